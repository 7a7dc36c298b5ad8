"""Checkpoints, and runs that are stopped, killed and resumed."""

import fcntl
import json
import os
import re
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from driver import CommandTest, fixture

FRAMES = "-nstxout 10 -nstxout-compressed 10 -nstenergy 10"
NPT = f"{fixture('coupled')} -nb cpu -nstlist 20 {FRAMES}"
ARGON = f"-system argon -atoms 500 -nb cpu -nstlist 10 {FRAMES}"


class RestartTest(CommandTest):
    def contents(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def assert_same_outputs(self, a: str, b: str) -> None:
        contents = self.contents()
        for extension in ("trr", "xtc", "edr", "gro"):
            self.assertTrue(contents[f"{a}.{extension}"] == contents[f"{b}.{extension}"], extension)

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class SameBits(RestartTest):
    def test_a_run_stopped_between_searches_or_killed_ends_like_the_unbroken_one(self) -> None:
        wanted = self.report(f"{NPT} -deffnm whole -nsteps 180")["state_hash"]
        self.lockstep(f"{NPT} -deffnm broken -nsteps 137")
        resume = f"{NPT} -deffnm broken -cpi -nsteps 43"

        self.kill_while_saving(f"{resume} -cpt 0", self.folder / "broken.cpt.tmp")
        report = self.report(f"{resume} -npme 2 -comm rma", ranks=3)
        self.assertEqual((report["first_step"], report["steps"], report["state_hash"]), (137, 43, wanted))
        self.assert_same_outputs("whole", "broken")
        self.assertEqual(self.read("broken.log").count("Finished mdrun"), 1)
        self.assertNotIn("broken.cpt.tmp", self.files())

        # The checkpoint before is still that of step 137, and now the files have grown well past it.
        report = self.report(f"{NPT} -deffnm broken -cpi broken_prev -nsteps 43 -ntmpi 2 -npme 0 -comm peer")
        self.assertEqual((report["first_step"], report["state_hash"]), (137, wanted))
        self.assert_same_outputs("whole", "broken")

    def test_beads_with_sites_and_restraints_resume_on_other_ranks(self) -> None:
        beads = f"{fixture('beads')} -nb cpu -nstlist 5"
        wanted = self.report(f"{beads} -deffnm whole -nsteps 30")["state_hash"]
        self.lockstep(f"{beads} -deffnm broken -nsteps 17")
        resumed = self.report(f"{beads} -deffnm broken -cpi -nsteps 13 -ntmpi 2")
        self.assertEqual((resumed["first_step"], resumed["state_hash"]), (17, wanted))

    def test_every_rarer_feature_resumes_on_other_ranks(self) -> None:
        for name in ("frozen", "shear", "pull", "langevin", "lj-pme", "slab"):
            with self.subTest(name):
                flags = f"{fixture(f'feature-{name}')} -nb cpu -nstlist 5"
                wanted = self.report(f"{flags} -deffnm whole-{name}")["state_hash"]
                self.lockstep(f"{flags} -deffnm {name} -nsteps 12")
                resumed = self.report(f"{flags} -deffnm {name} -cpi -ntmpi 3 -npme 1")
                self.assertEqual((resumed["first_step"], resumed["state_hash"]), (12, wanted))

    def test_a_resumed_run_keeps_the_split_of_its_checkpoint(self) -> None:
        for first, second in (("tunepme", "notunepme"), ("notunepme", "tunepme")):
            whole = self.report(f"{NPT} -deffnm whole -nsteps 30 -{first}")
            self.assertEqual(whole["pme_split"]["tuned"], first == "tunepme")
            self.assertIn("tuned" if first == "tunepme" else "as in the input", self.read("whole.log"))
            self.lockstep(f"{NPT} -deffnm {first} -nsteps 23 -{first}")
            resumed = self.report(f"{NPT} -deffnm {first} -cpi -nsteps 7 -{second}")
            for key in ("pme_split", "state_hash"):
                self.assertEqual(resumed[key], whole[key])

    def kill_while_saving(self, flags: str, temporary: Path) -> None:
        """A small pipe in the place of the temporary file holds the run in the middle of its write."""
        os.mkfifo(temporary)
        with os.fdopen(os.open(temporary, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
            run = self.start(flags)
            self.wait_until(lambda: select.select([pipe], [], [], 0)[0])
            run.kill()
            self.assertEqual(run.wait(), -signal.SIGKILL)
            written = pipe.read()
        temporary.unlink()
        temporary.write_bytes(written)


class Stops(RestartTest):
    def assert_resumes(self, name: str, words: str) -> None:
        report = json.loads(self.read(f"{name}.json"))
        self.assertTrue(report["stopped_early"])
        self.assertIn(words, self.read(f"{name}.log"))
        self.assertIn("Finished mdrun", self.read(f"{name}.log"))
        self.assertNotIn(f"{name}.gro", self.files())
        self.lockstep(f"{ARGON} -deffnm {name} -cpi -nsteps 15")
        self.lockstep(f"{ARGON} -deffnm whole -nsteps {report['steps'] + 15}")
        self.assert_same_outputs("whole", name)

    def start_endless(self, name: str, *, ranks: int = 1, prelude: str = ":") -> subprocess.Popen[bytes]:
        run = self.start(f"{ARGON} -deffnm {name} -nsteps -1 -json {name}.json", ranks=ranks, prelude=prelude)
        self.wait_until((self.folder / f"{name}.edr").exists)
        return run

    def test_a_signal_ends_the_run_at_a_checkpoint(self) -> None:
        for name in ("TERM", "INT", "USR1"):
            with self.subTest(name):
                run = self.start_endless(name)
                run.send_signal(signal.Signals[f"SIG{name}"])
                self.assertEqual(run.wait(120), 0)
                self.assert_resumes(name, f"Received the {name} signal")

    def test_a_signal_to_one_rank_stops_all(self) -> None:
        run = self.start_endless("run", ranks=2, prelude="echo $$ > ${PMI_RANK:-$OMPI_COMM_WORLD_RANK}.pid")
        os.kill(int(self.read("1.pid")), signal.SIGTERM)
        self.assertEqual(run.wait(120), 0)
        self.assert_resumes("run", "Received the TERM signal")

    def test_maxh_ends_the_run_at_a_checkpoint(self) -> None:
        self.lockstep(f"{ARGON} -deffnm run -nsteps -1 -maxh 0.00003 -json run.json")
        self.assert_resumes("run", "Run time exceeded 0.000 hours, will terminate the run")


class Files(RestartTest):
    def refusal(self, flags: str) -> str:
        before = self.contents()
        message = self.lockstep(flags, code=2).stderr
        self.assertTrue(self.contents() == before)
        return message

    def test_flags_decide_which_checkpoints_are_written(self) -> None:
        for number, (flags, steps) in enumerate(
            {
                "": ["25"],
                "-noconfout": [],
                "-noconfout -cpo": ["25"],
                "-noconfout -cpi": ["25"],
                "-cpt -1": [],
                "-cpt 0": ["10", "20", "25"],
            }.items()
        ):
            with self.subTest(flags):
                self.lockstep(f"{ARGON} -nsteps 25 -deffnm {number} {flags}")
                self.assertEqual(
                    re.findall(r"Writing checkpoint, step (\d+)", self.read(f"{number}.log")), steps
                )
                self.assertEqual(f"{number}.cpt" in self.files(), len(steps) > 0)
                self.assertEqual(f"{number}_prev.cpt" in self.files(), len(steps) > 1)

    def test_a_new_run_keeps_every_file_of_the_old_one(self) -> None:
        self.lockstep(f"{ARGON} -nsteps 15 -cpt 0")
        old = self.contents()
        self.lockstep(f"{ARGON} -nsteps 35 -cpt 0 -seed 2")
        self.assertLessEqual({(f"#{name}.1#", data) for name, data in old.items()}, self.contents().items())

    def test_other_names_start_afresh_and_noappend_numbers_the_parts(self) -> None:
        self.lockstep(f"{ARGON} -nsteps 15 -deffnm old")
        old = self.contents()
        (self.folder / "new.xtc").write_text("unrelated")
        self.assertEqual(self.report(f"{ARGON} -nsteps 5 -cpi old -deffnm new")["first_step"], 15)
        self.assertEqual(self.read("#new.xtc.1#"), "unrelated")
        self.assertLessEqual(old.items(), self.contents().items())

        self.lockstep(f"{ARGON} -nsteps 5 -deffnm old -cpi -noappend")
        self.lockstep(f"{ARGON} -nsteps 5 -deffnm old -cpi")
        self.assertLessEqual({"old.part0002.xtc", "old.part0002.gro", "old.part0003.log"}, self.files())
        self.assertEqual(self.contents()["old.xtc"], old["old.xtc"])

    def test_a_folder_may_move_and_a_checkpoint_may_travel_alone(self) -> None:
        (self.folder / "first").mkdir()
        self.lockstep(f"{ARGON} -nsteps 15 -deffnm first/run")
        (self.folder / "first").rename(self.folder / "second")
        shutil.copy(self.folder / "second/run.cpt", self.folder)
        for stem, appends in (("second/run", True), ("run", False)):
            self.lockstep(f"{ARGON} -nsteps 5 -deffnm {stem} -cpi")
            self.assertEqual("appending to previous log" in self.read(f"{stem}.log"), appends)

    def test_a_missing_checkpoint_is_only_for_a_first_run(self) -> None:
        self.lockstep(f"{ARGON} -nsteps 5 -cpi")
        self.assertIn("Note: The checkpoint state.cpt does not exist", self.read("md.log"))
        self.assertIn("typo.cpt: it does not exist", self.refusal(f"{ARGON} -cpi typo"))

    def test_a_checkpoint_that_does_not_fit_is_refused_by_name(self) -> None:
        self.lockstep(f"{ARGON} -nsteps 5")
        whole = self.contents()["state.cpt"]
        for words, content in {
            "GROMACS checkpoint": (171817).to_bytes(4, "big") + bytes(100),
            "not a Lockstep checkpoint": b"integrator = md\n",
            "empty": b"",
            "damaged": whole[: len(whole) // 2],
            "checksum": whole[:500] + bytes([whole[500] ^ 1]) + whole[501:],
            "version 2": whole[:15] + b"\2" + whole[16:],
        }.items():
            with self.subTest(words):
                (self.folder / "bad.cpt").write_bytes(content)
                self.assertRegex(self.refusal(f"{ARGON} -cpi bad"), f"bad.cpt: .*{words}")
        for flags in ("-seed 2", "-replicate 2 1 1"):
            self.assertIn("another input", self.refusal(f"{ARGON} -cpi {flags}"))

    def test_outputs_that_are_not_the_checkpoints_are_never_cut(self) -> None:
        self.lockstep(f"{ARGON} -nsteps 15")
        energies = self.folder / "ener.edr"
        whole = energies.read_bytes()
        for content in (whole[:100], bytes(len(whole))):
            energies.write_bytes(content)
            self.assertIn("ener.edr has changed", self.refusal(f"{ARGON} -cpi"))
        energies.write_bytes(whole)
        with energies.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.assertIn("another run", self.refusal(f"{ARGON} -cpi"))
        energies.unlink()
        self.assertIn("ener.edr is missing", self.refusal(f"{ARGON} -cpi"))

    def test_compare_and_plan_start_from_a_checkpoint(self) -> None:
        wanted = self.report(f"{ARGON} -nsteps 25")["state_hash"]
        self.lockstep(f"{ARGON} -nsteps 15")
        self.assertEqual(self.report(f"plan {ARGON} -cpi")["checkpoint_step"], 15)
        report = self.report(f"compare {ARGON} -cpi -nsteps 10 -ntmpi 2 -comm staged,peer")
        self.assertEqual({run["state_hash"] for run in report["runs"]}, {wanted})
        self.assertIn("absent.cpt", self.refusal(f"compare {ARGON} -cpi absent"))
        self.assertIn("-cpi", self.refusal(f"export {ARGON} -cpi"))
