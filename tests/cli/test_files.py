"""Compressed trajectories, energy files, and tiled inputs."""

import math

from driver import SMALL, CommandTest, fixture, read_trr
from formats import read_edr, read_xtc

# The removed momentum and the excluded pairs are a smaller share of a larger system.
SIZE_DEPENDENT = {"Temperature", "Disper. corr.", "Pres. DC (bar)", "Pressure (bar)"}


class Files(CommandTest):
    def test_the_compressed_trajectory_is_the_full_one_rounded(self) -> None:
        self.lockstep(f"{fixture('polymer-triclinic')} -nsteps 5 -nstxout 2 -nstxout-compressed 2")
        compressed = read_xtc(self.folder / "traj_comp.xtc")
        self.assertEqual([frame.step for frame in compressed], [0, 2, 4])
        for rounded, full in zip(compressed, read_trr(self.folder / "traj.trr"), strict=True):
            self.assertEqual((rounded.time, rounded.blocks["box"]), (full.time, full.blocks["box"]))
            for a, b in zip(rounded.blocks["x"], full.blocks["x"], strict=True):
                self.assertLess(math.dist(a, b), 0.000501 * math.sqrt(3))
        sizes = [(self.folder / name).stat().st_size for name in ("traj_comp.xtc", "traj.trr")]
        self.assertLess(sizes[0], sizes[1] / 3)

    def test_the_energy_file_has_the_names_and_units_of_gromacs(self) -> None:
        last = self.report(f"{fixture('coupled')} -nsteps 10 -nstenergy 4 -e terms")["energies"]["last"]
        units, frames = read_edr(self.folder / "terms.edr")
        self.assertEqual(list(frames), [0, 4, 8, 10])
        for name, value in last.items():
            self.assertAlmostEqual(frames[10][name.removesuffix(" (bar)")], value, delta=abs(value) * 1e-7)
        wanted = {"Potential": "kJ/mol", "Temperature": "K", "Pressure": "bar", "Density": "kg/m^3"}
        self.assertLessEqual(wanted.items(), units.items())


class Replicate(CommandTest):
    def test_energies_scale_with_the_copies(self) -> None:
        for name in ("polymer-triclinic", "sites"):
            one = self.report(f"{fixture(name)} -notunepme -nsteps 0")
            many = self.report(f"{fixture(name)} -notunepme -nsteps 0 -replicate 2 1 3")
            self.assertEqual(many["atoms"], 6 * one["atoms"])
            for term, value in one["energies"]["first"].items():
                with self.subTest(name=name, term=term):
                    wanted = value if term == "Temperature" or "(bar)" in term else 6 * value
                    tolerance = 5e-3 if term in SIZE_DEPENDENT else 3e-4
                    found = many["energies"]["first"][term]
                    self.assertAlmostEqual(found, wanted, delta=tolerance * abs(wanted) + 0.2)

    def test_plan_and_export_tile_too(self) -> None:
        one = self.report(f"plan {SMALL}")
        many = self.report(f"plan {SMALL} -replicate 1 2 3")
        self.assertEqual(many["box"], [[x * n for x in one["box"][n - 1]] for n in (1, 2, 3)])
        self.assertNotEqual(many["input_hash"], one["input_hash"])
        self.lockstep(f"export {SMALL} -replicate 1 2 3")
        self.assertEqual(int(self.read("conf.gro").splitlines()[1]), 6 * one["atoms"])

    def test_a_size_beyond_the_pair_list_is_refused_under_its_flag(self) -> None:
        for flags, origin in (
            ("-atoms 30M", "-atoms"),
            ("-atoms 30k -replicate 10 10 10", "-replicate 10 10 10"),
        ):
            with self.subTest(flags):
                error = self.lockstep(f"mdrun -system water {flags}", code=2).stderr
                self.assertRegex(error, rf"{origin} makes 30 million atoms; .* the limit is 25\.\d+ million")

    def test_impossible_counts_are_refused(self) -> None:
        for counts in ("2 2", "0 1 1", "1 -2 1", "1 1 x", "1 1 1.5", "200 200 200", "2000000000 " * 3):
            with self.subTest(counts):
                self.assertIn("-replicate", self.lockstep(f"{SMALL} -replicate {counts}", code=2).stderr)
        self.assertEqual(self.files(), set())
