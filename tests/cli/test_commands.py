"""plan, export, and the help."""

import re

from driver import CommandTest, fixture


class Plan(CommandTest):
    def test_a_runnable_input(self) -> None:
        report = self.report(f"plan {fixture('polymer-triclinic')}")
        self.assertEqual((report["schema"], report["atoms"]), (1, 1201))
        self.assertEqual((report["runnable"], report["unsupported"]), (True, []))
        self.assertAlmostEqual(report["total_charge"], 0, places=3)
        self.assertAlmostEqual(report["total_mass"] / report["atoms"], 6, delta=0.5)
        self.assertNotEqual(report["box"][1][0], 0)
        self.assertGreater(report["tpx_version"], 130)
        self.assertIn({"pp": 1, "pme": 1, "grid": [1, 1, 1]}, report["layouts"])

    def test_an_unsupported_input_still_exits_zero(self) -> None:
        report = self.report(f"plan {fixture('unsupported-biases')}")
        self.assertEqual((report["runnable"], report["layouts"]), (False, []))

    def test_an_input_without_a_mesh_has_no_pme_rank(self) -> None:
        self.assertEqual({layout["pme"] for layout in self.report("plan -system argon")["layouts"]}, {0})


class Export(CommandTest):
    def test_it_writes_what_grompp_reads(self) -> None:
        report = self.report("export -system polymer -atoms 2k -nsteps 77 -dir new/folder")
        self.assertEqual(int(self.read("new/folder/conf.gro").splitlines()[1]), report["atoms"])
        self.assertIn("[ molecules ]", self.read("new/folder/topol.top"))
        self.assertRegex(self.read("new/folder/grompp.mdp"), r"nsteps += 77\n")

    def test_the_seed_decides_the_system(self) -> None:
        for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
            self.lockstep(f"export -system water -atoms 600 -seed {seed} -dir {folder}")
        self.assertEqual(self.read("a/conf.gro"), self.read("b/conf.gro"))
        self.assertNotEqual(self.read("a/conf.gro"), self.read("c/conf.gro"))

    def test_it_needs_a_built_in_system(self) -> None:
        self.assertIn("-system", self.lockstep(f"export {fixture('polymer')}", code=2).stderr)


class Help(CommandTest):
    def test_help_and_version_run_nothing(self) -> None:
        self.assertRegex(self.lockstep("-h").stdout, r"\s-nsteps N")
        self.assertRegex(self.lockstep("-version").stdout, r"^Lockstep \d")
        self.assertEqual(self.files(), set())

    def test_each_command_has_its_own_help_with_examples(self) -> None:
        commands = re.findall(r"^  ([a-z]+)  ", self.lockstep("help").stdout, re.MULTILINE)
        self.assertEqual(commands, ["mdrun", "compare", "doctor", "tune", "report", "plan", "export"])
        for command in commands:
            text = self.lockstep(f"help {command}").stdout
            self.assertEqual(text, self.lockstep(f"{command} -h").stdout)
            self.assertEqual("-budget MINUTES" in text, command == "tune")
            self.assertEqual("-cpo " in text, command == "mdrun")
            examples = re.findall(rf"^  (?:mpirun -np \d+ )?lockstep ({command} .*)", text, re.MULTILINE)
            self.assertIn(len(examples), (2, 3))
            for example in examples:
                self.lockstep(f"{example} -h")  # The flags are checked before the help is shown.
        self.assertIn("did you mean tune?", self.lockstep("help tuen", code=2).stderr)

    def test_mdrun_takes_one_transport(self) -> None:
        self.assertIn("one transport", self.lockstep("-system argon -comm staged,direct", code=2).stderr)
        self.assertEqual(self.files(), set())
