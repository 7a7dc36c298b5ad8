"""The Spack recipe. docs/building.md says how to use it."""

# Spack cannot be installed as a package, so the type checker does not see it.
# mypy: disable-error-code="import-not-found"
from pathlib import Path

from spack.package import EnvironmentModifications, conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Lockstep(CMakePackage, CudaPackage):  # type: ignore[misc]
    """A proxy for GPU-resident molecular dynamics, with the same bits over every transport."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("nvshmem", default=False, when="+cuda", description="The nvshmem transport")

    depends_on("cxx", type="build")
    depends_on("cmake@3.24:", type="build")
    depends_on("cxxopts@3.1:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("fmt@9:")
    depends_on("fftw@3: precision=float")
    depends_on("mpi")
    depends_on("cuda@12:", when="+cuda")
    depends_on("nvshmem@3:", when="+nvshmem")
    depends_on("catch2@3.3:", type="test")

    conflicts("%gcc@:10", msg="Lockstep needs C++20")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("LOCKSTEP_CUDA", "cuda"),
            self.define("LOCKSTEP_TESTS", self.run_tests),
            self.define("LOCKSTEP_CPU_FLAGS", ""),  # Spack's compiler wrapper sets those of the target.
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", self.spec.variants["cuda_arch"].value))
        if self.spec.satisfies("+nvshmem"):
            arguments.append(self.define("NVSHMEM_ROOT", self.spec["nvshmem"].prefix))
        return arguments

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("LOCKSTEP_HOME", self.prefix.share.lockstep)
