"""ReFrame runs the shipped check through Slurm."""

import json
import shlex
import shutil

from test_slurm import SCRIPTS, TINY, SlurmTest

SITE = """site_configuration = {
    "systems": [{"name": "test", "hostnames": [".*"], "partitions": [
        {"name": "hgx", "scheduler": "squeue", "launcher": "srun", "environs": ["builtin"],
         "env_vars": [["SLURM_MPI_TYPE", "pmi2"]]}]}],
    "general": [{"remote_detect": False, "topology_prefix": "topology"}],
}"""


class Reframe(SlurmTest):
    def check(self, flags, *, only="Lockstep", code=0, settings=()):
        """Each test's result, by name."""
        if not shutil.which("reframe"):
            self.skipTest("there is no ReFrame to test on: reframe is not on PATH")
        (self.folder / "site.py").write_text(SITE)
        command = ["reframe", "-C", "site.py", "-c", str(SCRIPTS / "reframe_check.py"), "-n", only]
        command += ["-S", f"flags={flags}", "-S", "cores_per_rank=2", "--report-file=report.json", "--run"]
        command += [word for setting in settings for word in ("-S", setting)]
        self.beside_slurm(shlex.join(command), code=code, env={"HOME": str(self.folder)})
        return {
            case["display_name"]: case
            for case in json.loads(self.read("report.json"))["runs"][0]["testcases"]
        }

    def test_it_passes_and_reports_a_speed_for_each_transport(self):
        cases = self.check(TINY)
        self.assertEqual(cases.pop("LockstepVerdict")["result"], "pass")
        self.assertEqual(len(cases), 3)
        for case in cases.values():
            self.assertGreater(case["perfvalues"]["test:hgx:speed"][0], 0)

    def test_a_regression_against_the_baseline_fails(self):
        flags = f"{TINY} -comm staged,peer -repeats 1"
        earlier = self.report(f"compare {flags}", ranks=2)
        for run in earlier["runs"]:
            run["repeats"] = [1e9]
        (self.folder / "earlier.json").write_text(json.dumps(earlier))
        cases = self.check(flags, only="LockstepVerdict", code=1, settings=["baseline=earlier.json"])
        self.assertRegex(cases["LockstepVerdict"]["fail_reason"], "slower +compare: .* staged")

    def test_anything_but_pass_fails(self):
        cases = self.check(f"{TINY} -comm staged,nvshmem", only="LockstepVerdict", code=1)
        self.assertIn("the verdict is UNAVAILABLE", cases["LockstepVerdict"]["fail_reason"])
