"""GROMACS's environment variables. Transports run on host buffers here, which every MPI can send."""

from driver import SMALL, CommandTest, has_gpu

ENABLING = ("GMX_ENABLE_DIRECT_GPU_COMM", "GMX_GPU_DD_COMMS", "GMX_GPU_PME_PP_COMMS")
DISABLING = "GMX_DISABLE_DIRECT_GPU_COMM"


class Variables(CommandTest):
    def transport(self, *variables: str, flags: str = "") -> str:
        report = self.report(f"{SMALL} -nb cpu -npme 1 {flags}", ranks=2, env=dict.fromkeys(variables, "1"))
        return str(report["comm"]["pme"])

    def update(self, variable: str, flags: str = "") -> str:
        return str(self.report(f"{SMALL} {flags}", env={variable: "1"})["placement"]["update"])

    def test_without_variables_the_probe_decides(self) -> None:
        self.assertIn(f"PME link:   {self.transport()} on host buffers", self.read("md.log"))
        self.assertIn("the fastest that passed its probe", self.read("md.log"))

    def test_each_enabling_variable_selects_direct(self) -> None:
        for variable in ENABLING:
            with self.subTest(variable):
                self.assertEqual(self.transport(variable), "direct")
                self.assertIn(f"chosen by {variable}", self.read("md.log"))
                self.assertIn(f"GROMACS 2026 no longer reads {variable}", self.read("md.log"))

    def test_the_disabling_variable_selects_staged_over_the_others(self) -> None:
        self.assertEqual(self.transport(DISABLING, *ENABLING), "staged")
        self.assertIn(f"chosen by {DISABLING}", self.read("md.log"))

    def test_flags_outrank_variables(self) -> None:
        self.assertEqual(self.transport(DISABLING, flags="-comm direct"), "direct")
        self.assertEqual(self.transport(*ENABLING, flags="-comm direct -comm-pme staged"), "staged")

    def test_forcing_gpu_aware_mpi_is_logged(self) -> None:
        self.assertEqual(self.transport("GMX_FORCE_GPU_AWARE_MPI", flags="-comm direct"), "direct")
        self.assertIn("GMX_FORCE_GPU_AWARE_MPI overrides detection", self.read("md.log"))

    def test_the_update_can_default_to_the_cpu(self) -> None:
        self.assertEqual(self.update("GMX_FORCE_UPDATE_DEFAULT_CPU"), "cpu")
        self.assertIn("GMX_FORCE_UPDATE_DEFAULT_CPU", self.read("md.log"))

    def test_the_update_can_default_to_the_gpu(self) -> None:
        self.assertEqual(
            self.update("GMX_FORCE_UPDATE_DEFAULT_GPU", "-nb cpu"), "gpu" if has_gpu() else "cpu"
        )
        self.assertIn("GMX_FORCE_UPDATE_DEFAULT_GPU", self.read("md.log"))
        self.assertEqual(self.update("GMX_FORCE_UPDATE_DEFAULT_GPU", "-update cpu"), "cpu")
