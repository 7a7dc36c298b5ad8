"""What sites' and users' scripts for gmx mdrun do."""

import re
import signal
import time

from driver import SMALL, CommandTest, fixture

ARGON = "-system argon -atoms 500 -nstlist 10"

# Every flag of gmx mdrun 2026 that is not a file, with its default value.
DEFAULTS = (
    "-xvg xmgrace -dd 0 0 0 -ddorder interleave -npme -1 -nt 0 -ntmpi 0 -ntomp 0 -ntomp_pme 0 -pin auto "
    "-pinoffset 0 -pinstride 0 -gpu_id '' -gputasks '' -ddcheck -ddbondcomm -rdd 0 -rcon 0 -dlb auto -dds "
    "0.8 -ddcsx '' -ddcsy '' -ddcsz '' -nb auto -nbfe auto -nstlist 0 -tunepme -pme auto -pmefft auto "
    "-bonded auto -update auto -nov -pforce -1 -noreprod -cpt 15 -nocpnum -append -maxh -1 -replex 0 -nex "
    "0 -reseed -1 -imdport 8888 -noimdwait -noimdterm -noimdpull -norerunvsite -confout -stepout 100 "
    "-resetstep -1 -noresethway -nice 0 -backup -noquiet -nocopyright -nohidden "
)


class Spellings(CommandTest):
    def test_default_values_change_nothing(self):
        self.assertEqual(self.report(f"{SMALL} {DEFAULTS}")["state_hash"], self.report(SMALL)["state_hash"])

    def test_switches_that_ask_for_nothing_may_be_turned_either_way(self):
        self.lockstep(
            f"{SMALL} -noddcheck -noddbondcomm -v -quiet -reprod -cpnum -noappend -rerunvsite -noconfout"
        )

    def test_a_missing_feature_is_still_refused_when_it_is_on(self):
        for flag in ("-replex 100", "-replex", "-nex 5", "-imdwait", "-imdterm yes", "-imdpull"):
            self.assertIn(
                f"not implemented: {flag.split()[0]}", self.lockstep(f"{SMALL} {flag}", code=2).stderr
            )

    def test_short_forms(self):
        report = self.report(
            "-quiet -nobackup mdrun -system argon -atoms 2k -nsteps +5 -ntmpi 8 -dd 2 -dlb y -nb c"
        )
        self.assertEqual((report["steps"], report["ranks"]["grid"]), (5, [2, 2, 2]))
        self.assertEqual((report["load_balance"]["enabled"], report["placement"]["nb"]), (True, "cpu"))

    def test_a_value_may_be_the_name_of_a_command(self):
        self.lockstep(f"-quiet -deffnm tune {SMALL}")
        self.assertIn("tune.log", self.files())

    def test_the_final_configuration_as_pdb(self):
        flags = f"{fixture('polymer-triclinic')} -nsteps 2"
        self.lockstep(f"{flags} -c out.pdb")
        self.lockstep(f"{flags} -c out.gro")
        gro, pdb = self.read("out.gro").splitlines(), self.read("out.pdb").splitlines()
        atoms = [line for line in pdb if line.startswith("ATOM")]
        self.assertEqual(len(atoms), int(gro[1]))
        for theirs, ours in zip(gro[2:-1], atoms, strict=True):
            self.assertEqual(
                (ours[12:16].strip(), ours[17:21].strip(), int(ours[22:26])),
                (theirs[10:15].strip(), theirs[5:10].strip(), int(theirs[:5])),
            )
            for axis in range(3):
                angstroms, nm = float(ours[30 + 8 * axis :][:8]), float(theirs[20 + 8 * axis :][:8])
                self.assertAlmostEqual(angstroms / 10, nm, delta=6e-4)
        self.assertAlmostEqual(float(pdb[1][6:15]) / 10, float(gro[-1].split()[0]), delta=1e-4)


class Timers(CommandTest):
    def reset_steps(self):
        return [int(step) for step in re.findall(r"step (\d+): resetting all time", self.read("md.log"))]

    def test_halfway_is_half_of_maxh_where_that_comes_first(self):
        for steps in (-1, 10**9):
            report = self.report(f"{ARGON} -nsteps {steps} -maxh 0.001 -resethway -cpt 0 -noconfout")
            (reset,) = self.reset_steps()
            self.assertEqual(report["timed_steps"], report["steps"] + 1 - reset)
            self.assertLess(report["timed_steps"] * report["ms_per_step"], 0.75 * 3600)
            self.assertNotIn("WARNING", self.read("md.log"))

    def test_halfway_is_half_the_steps_where_those_come_first(self):
        self.lockstep(f"{ARGON} -nsteps 40 -maxh 1 -resethway -resetstep 5")
        self.assertEqual(self.reset_steps(), [20])

    def test_a_run_that_stops_before_the_restart_says_so(self):
        screen = self.lockstep(f"{ARGON} -nsteps -1 -maxh 0.00001 -resetstep 100000000 -quiet").stderr
        self.assertIn("the timings include warm-up", screen)


class EnergyBlock(CommandTest):
    def constraint_errors(self, flags):
        self.lockstep(f"{flags} -nsteps 2 -nobackup")
        found = re.findall(r"Pressure \(bar\)\s+Constr\. rmsd\n.* (\S+)\n", self.read("md.log"))
        return [float(error) for error in found]

    def test_the_error_of_the_constraints_follows_the_pressure(self):
        alone = self.constraint_errors(fixture("polymer"))
        self.assertEqual(len(alone), 2)
        self.assertTrue(all(0 < error < 1e-6 for error in alone), alone)
        self.assertEqual(self.constraint_errors(f"{fixture('polymer')} -ntmpi 2 -npme 0"), alone)

    def test_an_input_without_constraints_has_no_such_figure(self):
        self.lockstep(f"{ARGON} -nsteps 0")
        self.assertNotIn("Constr. rmsd", self.read("md.log"))


class Files(CommandTest):
    def test_an_explicit_append_needs_its_checkpoint(self):
        self.assertIn("-append asks", self.lockstep(f"{SMALL} -cpi mistyped -append", code=2).stderr)
        self.assertEqual(self.files(), set())

    def test_a_second_job_on_the_same_files_is_refused(self):
        first = self.start(f"{ARGON} -nsteps -1 -nstxout 1000 -cpt 0")
        while not (self.folder / "state.cpt").exists():
            self.assertIsNone(first.poll())
            time.sleep(0.05)
        for flags in ("", "-nobackup", "-cpi", "-g other.log"):
            message = self.lockstep(f"{ARGON} -nsteps 10 -nstxout 1000 {flags}", code=2).stderr
            self.assertIn("is being written by another run", message)
        self.assertFalse([name for name in self.files() if name.startswith("#")])

    def test_sigterm_ends_a_long_set_up_at_once(self):
        run = self.start("-system water -atoms 20M -ntmpi 1")
        time.sleep(1)
        run.terminate()
        self.assertEqual(run.wait(timeout=5), -signal.SIGTERM)
        self.assertEqual(self.files(), set())

    def test_gmx_maxbackup(self):
        flags = f"{ARGON} -nsteps 0 -noconfout"
        for most, code, backups in ((-1, 0, 0), (-1, 0, 0), (0, 2, 0), (1, 0, 1), (1, 2, 1), ("many", 2, 1)):
            self.lockstep(flags, env={"GMX_MAXBACKUP": str(most)}, code=code)
            self.assertEqual(len([name for name in self.files() if name.startswith("#md.log")]), backups)


class UnderALauncher(CommandTest):
    def test_commands_without_ranks_print_once(self):
        self.lockstep(f"{SMALL} -nstxout 5")
        for flags, line, code in (
            (f"plan {SMALL}", "Runnable", 0),
            (f"plan {SMALL} -predict -gpus 2 -machine hgx-h100", "PREDICTION", 0),
            ("plan -s missing", "cannot read", 2),
            ("compare traj.trr traj.trr", "PASS", 0),
            (f"export {SMALL}", "Wrote", 0),
        ):
            done = self.lockstep(flags, ranks=2, code=code)
            self.assertEqual((done.stdout + done.stderr).count(line), 1, flags)
