"""Exit codes 2, 3 and 4, and what a failed run leaves behind."""

import os
import subprocess
import unittest
from pathlib import Path

from driver import INPUTS, SMALL, CommandTest, fixture

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
FULL_DISK = Path("/dev/full")
needs_full_disk = unittest.skipUnless(FULL_DISK.is_char_device(), f"this system has no {FULL_DISK}")


class Failures(CommandTest):
    def refusal(self, flags: str, *, ranks: int = 1, code: int = 2, env: dict[str, str] | None = None) -> str:
        """Return the one message of a command that must touch no file."""
        (self.folder / "md.log").write_text("earlier")
        before = self.files()
        message = self.lockstep(flags, ranks=ranks, code=code, env=env).stderr
        self.assertEqual((self.files(), self.read("md.log")), (before, "earlier"))
        self.assertEqual(message.count("lockstep: "), 1, message)
        return message

    def test_bad_usage_is_explained(self) -> None:
        for flags, words in {
            "": "topol.tpr",
            "-system steel": "steel",
            "-system water -atoms 5": "atoms",
            f"{SMALL} -bogus": "-bogus",
            f"{SMALL} -nb fpga": "fpga",
            f"{SMALL} -resetstep 11": "-resetstep",
            f"{SMALL} -cpt soon": "-cpt",
            f"{SMALL} -deffnm 'two\nlines'": "-deffnm holds a line break",
            f"{SMALL} -nstlist '10\r'": "-nstlist holds a line break",
            f"{SMALL} -cpo nowhere/state": "nowhere",
            f"{SMALL} -npme 1": "-npme 1",
            f"{SMALL} -c nowhere/out": "nowhere",
            f"{SMALL} -json .": "folder",
            f"{SMALL} -json md.log": "another file",
        }.items():
            with self.subTest(flags):
                self.assertIn(words, self.refusal(flags))

    def test_flags_that_would_change_the_physics_are_refused_by_name(self) -> None:
        message = self.refusal(f"{SMALL} -replex 100 -plumed in.dat -rerun old.trr -multidir a b")
        for flag in ("-replex", "-plumed", "-rerun", "-multidir"):
            self.assertIn(flag, message)

    def test_all_unsupported_features_come_in_one_message(self) -> None:
        features = self.report(f"plan {fixture('unsupported')}")["unsupported"]
        self.assertGreater(len(features), 1)
        message = self.refusal(fixture("unsupported"), ranks=2)
        for feature in features:
            self.assertIn(feature, message)

    def test_an_approximation_shows_in_a_verdict_and_judges_no_other_program(self) -> None:
        run = f"{fixture('unsupported')} -approximate -nsteps 10"
        verdict = self.lockstep(f"compare {run} -ntmpi 2 -npme 1 -repeats 1 -quiet").stdout
        self.assertRegex(verdict, "PASS: .*\n-approximate left out: .*annealing")
        self.lockstep(f"{run} -nstxout 5 -nstvout 5")
        message = self.lockstep(
            f"compare {fixture('unsupported')} -approximate -against traj.trr", code=2
        ).stderr
        self.assertIn("annealing", message)

    def test_approximate_is_offered_and_names_what_it_leaves_out(self) -> None:
        for name in ("unsupported", "unsupported-biases", "unsupported-ensembles"):
            features = self.report(f"plan {fixture(name)}")["unsupported"]
            self.assertIn("-approximate", self.refusal(fixture(name)))
            plan = self.report(f"plan {fixture(name)} -approximate")
            self.assertEqual((plan["runnable"], plan["left_out_features"]), (True, features))
            run = self.report(f"{fixture(name)} -approximate -nsteps 4 -deffnm {name}")
            self.assertEqual(run["left_out_features"], features)
            for feature in features:
                self.assertIn(feature, " ".join(self.read(f"{name}.log").split()))
            for output in self.folder.iterdir():
                output.unlink()

    def test_a_damaged_input_is_refused(self) -> None:
        whole = (INPUTS / "polymer.tpr").read_bytes()
        for content in (b"", b"integrator = md\n" * 20, whole[: len(whole) // 2]):
            (self.folder / "topol.tpr").write_bytes(content)
            self.assertIn("topol.tpr", self.refusal("mdrun"))

    def test_the_input_is_never_an_output(self) -> None:
        (self.folder / "topol.tpr").write_bytes((INPUTS / "polymer.tpr").read_bytes())
        for command in ("mdrun", "plan", "compare"):
            self.assertIn("another file", self.refusal(f"{command} -json ./topol.tpr -nobackup"))

    def test_ranks_report_a_mistake_once(self) -> None:
        self.assertIn("-bogus", self.refusal("-bogus", ranks=2))
        self.assertIn("PME", self.refusal("-system argon -atoms 500 -npme 1", ranks=2))

    def test_a_launcher_of_another_mpi_is_refused(self) -> None:
        self.assertIn("launcher", self.refusal(SMALL, env={"SLURM_STEP_NUM_TASKS": "2"}))

    def test_an_explicit_gpu_never_falls_back(self) -> None:
        self.assertIn("-nb gpu", self.refusal(f"{SMALL} -nb gpu", code=3, env=NO_GPU))
        self.assertIn("-pme gpu", self.refusal(f"{SMALL} -pme gpu -npme 1", ranks=2, code=3, env=NO_GPU))

    def test_a_time_out_says_so(self) -> None:
        # The PME rank waits for a pair search that takes far longer.
        flags = "-system water -atoms 30k -nsteps 1 -nb cpu -npme 1 -timeout 0.02"
        self.assertIn("-timeout", self.lockstep(flags, ranks=2, code=4).stderr)

    @needs_full_disk
    def test_a_screen_redirected_to_a_full_disk_fails_the_command(self) -> None:
        for command in ("plan", "mdrun"):
            with self.subTest(command), FULL_DISK.open("w") as full:
                arguments = [os.environ["LOCKSTEP"], command, *SMALL.split()]
                self.assertEqual(subprocess.call(arguments, cwd=self.folder, stdout=full, stderr=full), 4)

    @needs_full_disk
    def test_a_full_disk_fails_the_run(self) -> None:
        kinds = {
            "-g": "log",
            "-o": "trr",
            "-x": "xtc",
            "-e": "edr",
            "-cpo": "cpt",
            "-c": "gro",
            "-json": "json",
        }
        for flag, kind in kinds.items():
            name = f"a.{kind}"
            (self.folder / name).symlink_to(FULL_DISK)
            for ranks in (1, 2):
                with self.subTest(flag=flag, ranks=ranks):
                    flags = f"{SMALL} -nstxout 5 -nstxout-compressed 5 -npme {ranks - 1} {flag} {name}"
                    self.assertIn(f"cannot write '{name}'", self.lockstep(flags, ranks=ranks, code=4).stderr)
                    if flag != "-g":
                        self.assertNotIn("Finished mdrun", self.read("md.log"))
                        self.assertIn("The run failed", self.read("md.log"))
