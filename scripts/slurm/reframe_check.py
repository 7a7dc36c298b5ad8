"""ReFrame checks of a partition: is direct communication right there, and how fast is each transport?

    reframe -c scripts/slurm/reframe_check.py -S tpr=/data/system.tpr -r

See docs/slurm.md.
"""

# ReFrame ships no types, and the linters run without it.
# mypy: disable-error-code="import-not-found,import-untyped,misc,untyped-decorator"

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, performance_function, run_before, sanity_function, variable

HERE = Path(__file__).resolve().parent
HOME = HERE.parents[1]
IS_INSTALLED = HOME.match("share/lockstep")
BUILD = (
    HOME.parents[1] / "bin" if IS_INSTALLED else Path(os.environ.get("LOCKSTEP_BUILD_DIR", HOME / "build"))
)
BUILT_IN = {"system": "polymer", "atoms": "96k"}


class LockstepRun(rfm.RunOnlyRegressionTest):
    """Launches one command of Lockstep through the wrappers. Each variable can be set with -S."""

    binary = variable(str, value=os.environ.get("LOCKSTEP", str(BUILD / "lockstep")))
    tpr = variable(str, value="")  # Without one, a built-in system runs.
    flags = variable(str, value="")
    nodes = variable(int, value=1)
    ranks_per_node = variable(int, value=2)
    gpus_per_node = variable(int, value=2)
    cores_per_rank = variable(int, value=4)

    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    sourcesdir = None
    time_limit = "20m"

    def launch(self, command: str) -> None:
        self.num_tasks = self.nodes * self.ranks_per_node
        self.num_tasks_per_node = self.ranks_per_node
        self.num_cpus_per_task = self.cores_per_rank
        if self.gpus_per_node > 0 and self.job.scheduler.registered_name in ("slurm", "squeue"):
            self.job.options += [f"--gpus-per-node={self.gpus_per_node}"]
        wrappers = ["with-mps", "bind"] if self.ranks_per_node > self.gpus_per_node > 0 else ["bind"]
        programs = [*(HERE / wrapper for wrapper in wrappers), Path(self.binary).resolve()]
        source = {"s": shlex.quote(str(Path(self.tpr).resolve()))} if self.tpr else BUILT_IN
        # Lockstep refuses two values for one flag, so these give way to `flags`.
        given = {word.lstrip("-").partition("=")[0] for word in self.flags.split() if word.startswith("-")}
        usual = [
            f"-{name} {value}" for name, value in (source | {"nsteps": "2000"}).items() if name not in given
        ]
        self.executable = shlex.join(map(str, programs))
        self.executable_opts = [command, *usual, self.flags]


@rfm.simple_test
class LockstepVerdict(LockstepRun):
    descr = "Every transport that works gives the same bits, and none is slower than in the baseline"
    baseline = variable(str, value="")  # The compare.json that an earlier run of this test kept.
    noise = variable(float, value=5.0)  # The least change of speed that counts, in percent.

    @run_before("run")
    def compare(self) -> None:
        self.launch("compare -json compare.json")
        self.keep_files = ["compare.json"]
        # The sanity check runs in another folder.
        self.binary = str(Path(self.binary).resolve())
        self.baseline = self.baseline and str(Path(self.baseline).resolve())

    @sanity_function
    def passed(self) -> Any:
        verdict = sn.extractsingle(r'"verdict": "(\w+)"', "compare.json", 1)
        return sn.all([sn.assert_eq(verdict, "PASS", "the verdict is {0}"), self.keeps_to_baseline()])

    @sn.deferrable
    def keeps_to_baseline(self) -> Any:
        if not self.baseline:
            return True
        command = [
            self.binary,
            "report",
            "compare.json",
            "-baseline",
            self.baseline,
            "-noise",
            str(self.noise),
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        changes = (done.stdout.partition("Against the baseline")[2] + done.stderr).strip()
        return sn.assert_eq(
            done.returncode, 0, "against the baseline: " + changes.replace("{", "{{").replace("}", "}}")
        )


@rfm.simple_test
class LockstepSpeed(LockstepRun):
    descr = "The speed over one transport"
    comm = parameter(["staged", "direct", "auto"])

    @run_before("run")
    def mdrun(self) -> None:
        self.launch(f"mdrun -comm {self.comm} -resethway -noconfout -g md.log")
        self.keep_files = ["md.log"]

    @sanity_function
    def finished(self) -> Any:
        return sn.assert_found(r"^Finished mdrun", "md.log")

    @performance_function("ns/day")
    def speed(self) -> Any:
        return sn.extractsingle(r"^Performance:\s+(\S+)", "md.log", 1, float)
