"""The files of a run, as job scripts and parsers rely on them."""

import json
import math
import re
from collections import defaultdict

from driver import INPUTS, SMALL, CommandTest, fixture, read_trr

# Each line's key words, and its whole form.
LOG_LINES = {
    "Running on": r"Running on 1 node with total \d+ cores, \d+ processing units, \d+ compatible GPUs?",
    "Domain decomposition": r"Domain decomposition grid 1 x 1 x 1, separate PME ranks 1",
    "resetting": r"step 5: resetting all time and cycle counters",
    "drift": r"  Conserved energy drift: -?\d\.\d\de[-+]\d\d kJ/mol/ps per atom",
    "Core t": r" {15}Core t \(s\)   Wall t \(s\) {8}\(%\)",
    "Time:": r" {7}Time: +[\d.]+ +[\d.]+ +[\d.]+",
    "(ns/day)": r" {17}\(ns/day\)    \(hour/ns\)",
    "Performance": r"Performance: +[\d.]+ +[\d.]+",
    "Finished": r"Finished mdrun on rank 0 \w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}",
}


class Output(CommandTest):
    def test_the_log_keeps_the_lines_of_gromacs(self) -> None:
        screen = self.lockstep(f"{SMALL} -npme 1 -resethway", ranks=2).stderr
        lines = self.read("md.log").splitlines()
        self.assertIn("Lockstep's figures, not GROMACS's", lines[0])
        for words, form in LOG_LINES.items():
            with self.subTest(words):
                self.assertRegex(next(line for line in lines if words in line), f"^{form}$")
        self.assertIn("\n".join(lines[-5:-1]), screen)
        self.assertRegex(screen, r"step 10 of 10, \d+:\d\d:\d\d left")

    def test_quiet_leaves_the_performance_block(self) -> None:
        self.assertEqual(self.lockstep(f"{SMALL} -quiet").stderr.split()[:2], ["Core", "t"])

    def test_the_report_has_its_keys(self) -> None:
        report = self.report(f"{SMALL} -npme 1 -comm staged", ranks=2)
        self.assertEqual((report["schema"], report["steps"]), (1, 10))
        self.assertLessEqual({"version", "host", "gpu", "mpi", "input_hash", "atoms"}, report.keys())
        self.assertEqual(report["ranks"], {"pp": 1, "pme": 1, "grid": [1, 1, 1]})
        self.assertEqual(report["placement"].keys(), {"nb", "pme", "bonded", "update"})
        self.assertLessEqual({"halo", "pme", "buffers", "bytes_per_step"}, report["comm"].keys())
        self.assertGreater(report["comm"]["bytes_per_step"], 24 * report["atoms"])
        self.assertAlmostEqual(report["ns_per_day"] * report["ms_per_step"], 0.002 * 86400)
        self.assertRegex(report["state_hash"], "^[0-9a-f]{16}$")
        for when in ("first", "last"):
            self.assertLessEqual(
                {"Potential", "Temperature", "Pressure (bar)"}, report["energies"][when].keys()
            )
        self.assertEqual(
            {(phase["rank"], phase["kind"]) for phase in report["phases"]},
            {(rank, kind) for rank in (0, 1) for kind in ("compute", "transfer", "waiting")},
        )

    def test_the_trajectory_holds_what_each_interval_asks(self) -> None:
        intervals = "-nstxout 2 -nstvout 3 -nstfout 6"
        self.lockstep(f"{fixture('polymer-triclinic')} -notunepme -nsteps 6 {intervals}")
        frames = read_trr(self.folder / "traj.trr")
        self.assertEqual(
            {frame.step: " ".join(frame.blocks) for frame in frames},
            {0: "box x v f", 2: "box x", 3: "box v", 4: "box x", 6: "box x v f"},
        )
        self.assertAlmostEqual(frames[-1].time - frames[0].time, 0.012, places=5)
        wanted = json.loads((INPUTS / "polymer-triclinic.json").read_text())["forces"]
        errors = [math.dist(a, b) for a, b in zip(frames[0].blocks["f"], wanted, strict=True)]
        self.assertLess(math.hypot(*errors) / math.hypot(*(math.hypot(*force) for force in wanted)), 5e-5)

    def test_the_final_configuration_is_the_last_frame_with_whole_molecules(self) -> None:
        self.lockstep(f"{fixture('polymer')} -nsteps 4 -nstxout 4")
        last = read_trr(self.folder / "traj.trr")[-1].blocks
        edge = last["box"][0][0]
        residues = defaultdict(list)
        moved = 0
        for line, wrapped in zip(self.read("confout.gro").splitlines()[2:-1], last["x"], strict=True):
            point = [float(line[start : start + 8]) for start in (20, 28, 36)]
            residues[line[:10]].append(point)
            moved += math.dist(point, wrapped) > edge / 2
            for axis in range(3):
                shift = point[axis] - wrapped[axis]
                self.assertLess(abs(math.remainder(shift, last["box"][axis][axis])), 6e-4)
        self.assertGreater(moved, 0)
        for name, points in residues.items():
            for index in range(1, len(points)):
                self.assertLess(min(math.dist(points[index], other) for other in points[:index]), 0.2, name)

    def test_file_names_follow_the_flags(self) -> None:
        self.lockstep(f"{SMALL} -deffnm 'my run' -nstxout 5 -c final")
        self.assertEqual(
            self.files(), {f"my run.{kind}" for kind in ("log", "trr", "edr", "cpt")} | {"final.gro"}
        )

    def test_old_files_are_kept_unless_told_otherwise(self) -> None:
        (self.folder / "md.log").write_text("oldest")
        for flags in ("", "", "-nobackup"):
            self.lockstep(f"{SMALL} -noconfout -nstenergy 0 {flags}")
        self.assertEqual(self.files(), {"md.log", "#md.log.1#", "#md.log.2#"})
        self.assertEqual(self.read("#md.log.1#"), "oldest")

    def test_energies_are_logged_at_the_interval_and_at_both_ends(self) -> None:
        self.lockstep(f"{SMALL} -nstlog 4")
        self.assertEqual(re.findall(r"Step +Time\n +(\d+)", self.read("md.log")), ["0", "4", "8", "10"])

    def test_a_flag_that_changes_nothing_gets_a_note(self) -> None:
        self.lockstep(f"{SMALL} -reprod")
        self.assertIn("Note: -reprod changes nothing", self.read("md.log"))
