"""compare -against and compare -gmx: the verdict on another program's runs."""

import dataclasses
import os
import shlex
import shutil
import struct
from typing import Any

from driver import INPUTS, CommandTest, Frame, fixture, read_trr
from test_compare_files import encode

DATA = INPUTS.parent / "tests/compare"
COUPLED = f"compare {fixture('coupled')}"


def off_intervals(report: Any) -> list[int]:
    return [interval["to"] for interval in report["intervals"] if interval["result"] == "off"]


class CheckTest(CommandTest):
    def write_with_pulse(self, name: str, step: int, field: float = 1) -> None:
        """Write pulse.tpr: that input, with a field in V/nm along z in a single step."""
        data = bytearray((INPUTS / f"{name}.tpr").read_bytes())
        for key, value in ((b"E0", field), (b"t0", step * 0.002), (b"sigma", 0.0003)):
            struct.pack_into(">f", data, data.rindex(key + b"f") + len(key) + 1, value)
        (self.folder / "pulse.tpr").write_bytes(data)


class Against(CheckTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(DATA / "gromacs/coupled.trr", self.folder)
        self.frames = read_trr(self.folder / "coupled.trr")

    def check(self, frames: list[Frame], code: int) -> Any:
        (self.folder / "changed.trr").write_bytes(encode(frames))
        return self.report(f"{COUPLED} -against changed.trr", code=code)

    def test_gromacs_passes_under_stochastic_and_extended_couplings(self) -> None:
        for name in ("coupled", "coupled-extended-semi"):
            with self.subTest(name):
                report = self.report(f"compare {fixture(name)} -against {DATA}/gromacs/{name}.trr")
                self.assertEqual([interval["result"] for interval in report["intervals"]], ["sound"] * 2)
                self.assertIsNone(report["first_difference"])
                seen = report["sensitivity"]
                self.assertLess(seen["force_on_all_atoms"], seen["force_change_per_step"] / 50)

    def test_a_pulse_fails_in_its_interval_alone(self) -> None:
        for step, frame in ((19, 20), (20, 40)):
            with self.subTest(step):
                self.write_with_pulse("coupled", step)
                report = self.report("compare -s pulse.tpr -against coupled.trr", code=1)
                self.assertEqual(
                    (report["first_difference"]["step"], off_intervals(report)), (frame, [frame])
                )

    def test_a_stale_message_fails_in_its_interval_alone(self) -> None:
        for link, pme in (("halo", 0), ("pme", 1)):
            with self.subTest(link):
                run = (
                    f"-nb cpu -ntmpi 2 -npme {pme} -comm staged -nsteps 30 -repeats 1 -notunepme -nstxout 10"
                )
                fault = f"-inject stale -inject-link {link} -inject-step 15 -inject-trr {link}.trr"
                self.lockstep(f"{COUPLED} {run} {fault}", code=1)
                self.assertEqual(off_intervals(self.report(f"{COUPLED} -against {link}.trr", code=1)), [20])

    def test_it_names_the_atom_that_is_off(self) -> None:
        x, y, z = self.frames[1].blocks["v"][500]
        self.frames[1].blocks["v"][500] = (x + 0.05, y, z)
        found = self.check(self.frames[:2], code=1)["first_difference"]
        self.assertEqual((found["atom"], found["atoms_differing"], found["earliest_step"]), (501, 1, 0))
        self.assertAlmostEqual(found["atoms"][0]["off_nm_per_ps"], 0.05, delta=0.002)

    def test_the_size_of_fault_that_it_claims_to_see_is_right(self) -> None:
        seen = self.check(self.frames[:2], code=0)["sensitivity"]["force_on_all_atoms"]
        force_of_pulse = 96.485 * 0.58  # of 1 V/nm on the RMS charge of water, in kJ/mol/nm
        for times, code in ((2, 1), (0.25, 0)):
            self.write_with_pulse("coupled", 10, times * seen / force_of_pulse)
            self.lockstep("compare -s pulse.tpr -against changed.trr", code=code)

    def test_a_box_that_the_barostat_cannot_make_fails(self) -> None:
        box = self.frames[1].blocks["box"]
        box[2] = (box[2][0], box[2][1], box[2][2] * 1.001)
        self.assertIn("the box changes", self.check(self.frames[:2], code=1)["reason"])

    def test_frames_too_far_apart_give_no_verdict(self) -> None:
        late = dataclasses.replace(self.frames[1], step=1000, time=2.0)
        report = self.check([self.frames[0], late], code=3)
        self.assertIn("write frames more often", report["reason"])
        self.assertIsNone(report["sensitivity"])

    def test_a_run_that_tuned_its_mesh_gives_no_verdict(self) -> None:
        (self.folder / "changed.log").write_text(
            "step  200: timed with pme grid 20 20 20, coulomb cutoff 0.8\n"
        )
        self.frames[1].blocks["v"][0] = (9, 9, 9)
        self.assertIn("-notunepme", self.check(self.frames[:2], code=3)["reason"])

    def test_bad_and_mismatched_files_are_refused(self) -> None:
        first, second, _ = self.frames
        whole = encode(self.frames)
        files = {
            "only one frame": encode([first]),
            "no frame": encode([Frame(0, 0, {"box": first.blocks["box"], "x": first.blocks["x"]})]),
            "step 0 follows step 20": encode([second, first]),
            "step 20 is at 0.08 ps": encode([first, dataclasses.replace(second, time=0.08)]),
            "far from the input's": encode([Frame(0, 0, first.blocks | {"box": [(0, 0, 0)] * 3})]),
            "ends inside frame 3": whole[:-10],
            "neither a .trr": b"not a trajectory",
            "has 648 atoms": (DATA / "gromacs/run.trr").read_bytes(),
        }
        for words, data in files.items():
            (self.folder / "bad.trr").write_bytes(data)
            self.assertIn(words, self.lockstep(f"{COUPLED} -against bad.trr -json out.json", code=2).stderr)
        for flags, words in (
            ("-against absent.trr", "cannot read absent.trr"),
            ("-against coupled.trr -repeats 2", "-repeats is not for use with -against"),
            ("-against coupled.trr -json coupled.trr", "coupled.trr"),
            ("-inject-trr out.trr -ntmpi 2", "-inject-trr needs -inject"),
        ):
            self.assertIn(words, self.lockstep(f"{COUPLED} {flags}", code=2).stderr)
        self.assertEqual(self.files(), {"coupled.trr", "bad.trr"})


class Gmx(CheckTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(DATA / "stand_in.py", self.folder / "gmx.py")

    def gmx(self, code: int, flags: str = "-ntmpi 4", command: str = "./gmx.py", **env: str) -> Any:
        run = f"{fixture('sites')} -nsteps 20 -nstxout 10 {flags}"
        return self.report(f"compare {run} -gmx {shlex.quote(command)}", code=code, env=env)

    def test_it_passes_when_the_logs_show_both_paths(self) -> None:
        # Each variable, as a site's module may set it, would make the two runs take one path.
        for release, variable in (("2026.3", "DISABLE"), ("2022.5", "ENABLE")):
            report = self.gmx(0, RELEASE=release, **{f"GMX_{variable}_DIRECT_GPU_COMM": "1"})
            self.assertEqual((report["verdict"], report["gromacs_version"]), ("PASS", release))
            for run, path in zip(report["runs"], ("staged", "direct"), strict=True):
                self.assertEqual(run["log"]["paths"], {"halo": path, "pme": path})
                self.assertEqual(run["log"]["gpus"], 2)
                self.assertEqual([interval["to"] for interval in run["intervals"]], [10, 20])
            self.assertEqual(bool(report["gromacs_warnings"]), release == "2022.5")

    def test_it_keeps_files_only_where_asked_and_takes_arguments(self) -> None:
        report = self.gmx(0, "-ntmpi 4 -keep kept", "env 'DIRECT=no-halo' ./gmx.py -quiet")
        self.assertTrue(report["reason"].endswith("direct communication for the PME link"))
        self.assertEqual(self.files(), {"gmx.py", "report.json", "kept"})
        self.lockstep("compare -s kept/frames.tpr -against kept/direct.trr", ranks=2)
        self.lockstep("compare -s kept/frames.tpr -gmx ./gmx.py -keep kept -nobackup", code=2)
        original, copy = (INPUTS / "sites.tpr").read_bytes(), (self.folder / "kept/frames.tpr").read_bytes()
        changed = [index for index, (a, b) in enumerate(zip(original, copy, strict=True)) if a != b]
        self.assertLess(changed[-1] - changed[0], 20)

    def test_one_path_taken_twice_is_no_pass(self) -> None:
        for env, words in (
            ({"STAGED": "cpu", "DIRECT": "cpu"}, "used no GPU"),
            ({"STAGED": "direct"}, "the staged run used direct communication"),
            ({"DIRECT": "staged"}, "GROMACS staged its messages"),
        ):
            self.assertIn(words, self.gmx(3, "-ntmpi 4", "./gmx.py", **env)["reason"])

    def test_a_wrong_step_fails_and_names_its_run(self) -> None:
        self.write_with_pulse("sites", 12)
        report = self.gmx(1, DIRECT=str(self.folder / "pulse.tpr"))
        found = report["first_difference"]
        self.assertEqual((found["comm"], found["step"], report["runs"][0]["verdict"]), ("direct", 20, "PASS"))

    def test_a_direct_run_that_does_not_end_well_fails(self) -> None:
        for behaviour, words in (("crash", "exit code 137"), ("stop", "end at step 10 of 20")):
            self.assertIn(words, self.gmx(1, DIRECT=behaviour)["reason"])
        self.assertIn("-timeout", self.gmx(1, "-ntmpi 4 -timeout 3", DIRECT="hang")["reason"])

    def test_a_run_that_gromacs_refuses_is_unavailable(self) -> None:
        report = self.gmx(3, STAGED="refuse")
        self.assertIn("Fatal error: There is no domain decomposition for 4 ranks)", report["reason"])
        self.assertIsNone(report["runs"][1]["command"])
        self.assertIn("in the direct run", self.gmx(3, DIRECT="refuse")["reason"])

    def test_an_input_that_cannot_be_followed_is_not_run(self) -> None:
        for name, words in (("feature-langevin", "integrator = sd"), ("feature-shear", "angles of the box")):
            report = self.report(f"compare {fixture(name)} -gmx ./gmx.py", code=3)
            self.assertEqual(report["runs"], [])
            self.assertIn(words, report["reason"])

    def test_it_takes_fewer_ranks_for_a_small_box(self) -> None:
        report = self.gmx(0, "-gpu_id 0123", MOST_RANKS="2")
        self.assertEqual(report["runs"][1]["log"]["ranks"], {"pp": 1, "pme": 1})
        self.assertIn("-nb gpu -pme gpu", report["runs"][1]["command"])

    def test_an_mpi_build_gets_a_launcher(self) -> None:
        launcher = self.folder / "mpirun"
        launcher.write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
        launcher.chmod(0o755)
        path = f"{self.folder}:{os.environ['PATH']}"
        for command in ("./gmx.py", "mpirun -np 4 ./gmx.py"):
            run = self.gmx(0, command=command, MPI="MPI", PATH=path)["runs"][1]
            line = run["command"]
            self.assertEqual(run["log"]["gpus"], 2)
            self.assertEqual((line.count("mpirun -np 4 "), "-ntmpi" in line), (1, False))

    def test_a_bad_command_or_input_is_refused_before_anything_runs(self) -> None:
        for flags, words in (
            ("-gmx absent-gmx", "there is no program 'absent-gmx'"),
            ("-gmx true", "does not answer -version as GROMACS does"),
            (f"-gmx '{os.environ['MPIEXEC']} -n 2 ./gmx.py'", "several copies of GROMACS"),
            ("-gmx './gmx.py | cat'", "without pipes"),
            ("-gmx ./gmx.py -nsteps 10", "two frames 20 steps apart"),
            ("-gmx ./gmx.py -nsteps 1000000000000", "GB of frames"),
            ("-gmx ./gmx.py -nstxout 0", "writes no frames"),
            ("-gmx ./gmx.py -replicate 2 1 1", "needs a .tpr file"),
            ("-gmx ./gmx.py -against a.trr", "-against is not for use with -gmx"),
            ("-gmx ./gmx.py -keep gmx.py", "cannot make the folder"),
            ("-keep kept", "-keep needs -gmx"),
        ):
            self.assertIn(words, self.lockstep(f"{COUPLED} {flags} -json out.json", code=2).stderr)
        self.assertEqual(self.files(), {"gmx.py"})
