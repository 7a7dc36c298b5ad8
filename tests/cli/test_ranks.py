"""Many ranks end in one rank's bits, on the GPU where there is one."""

import json

from driver import SMALL, CommandTest, fixture

RUN = "-nsteps 30 -nstlist 5"
POLYMER = f"-system polymer -atoms 2000 {RUN}"
TRICLINIC = f"{fixture('polymer-triclinic')} {RUN}"
ALL_BONDS = f"{fixture('sites-all-bonds')} {RUN}"
ARGON = f"-system argon -atoms 3000 {RUN}"

# Input with placement, PP ranks, PME ranks, whether the ranks are threads, transport, other flags.
LAYOUTS = (
    (POLYMER, 2, 0, False, "rma", ""),
    (POLYMER, 3, 1, True, "peer", "-nooverlap"),
    (POLYMER, 8, 1, True, "staged", "-dd 2 2 2"),
    (POLYMER, 2, 3, False, "direct", "-comm-halo peer"),
    (f"{POLYMER} -bonded cpu", 4, 0, True, "direct", "-dd 4 1 1"),
    (f"{POLYMER} -bonded cpu", 3, 0, False, "peer", ""),
    (f"{POLYMER} -update cpu", 2, 1, False, "staged", "-nooverlap"),
    (TRICLINIC, 2, 4, True, "direct", ""),
    (TRICLINIC, 3, 0, False, "staged", ""),
    (TRICLINIC, 4, 1, False, "rma", "-dd 2 1 2 -dlb yes"),
    (TRICLINIC, 8, 0, True, "peer", "-dd 2 2 2"),
    (ALL_BONDS, 2, 2, False, "direct", ""),
    (ALL_BONDS, 8, 0, True, "peer", "-dd 2 2 2"),
    (f"{ALL_BONDS} -update cpu -pme cpu", 3, 0, False, "rma", ""),
    (ARGON, 3, 0, False, "direct", ""),
    (ARGON, 8, 0, True, "auto", ""),
)


class Ranks(CommandTest):
    def test_each_rank_repeats_its_steps_alone(self) -> None:
        # Between them, these have every kind of message and of sum over ranks.
        for run, ranks, threads in (
            (f"{fixture('feature-langevin')} -npme 1 -comm staged", 3, False),
            (f"{fixture('feature-pull')} -npme 0 -comm peer", 2, True),
            (f"{fixture('coupled')} -npme 2 -comm direct", 4, True),
            (fixture("polymer"), 1, True),
        ):
            with self.subTest(run):
                flags = f"{run} -nsteps 5 -nstlist 8 -solo -json solo.json -ntmpi {ranks if threads else 0}"
                message = self.lockstep(flags, ranks=1 if threads else ranks).stderr
                self.assertIn("over 56 steps", message)
                self.assertIn("Every rank ended in the same bits", message)
                solo = json.loads(self.read("solo.json"))["solo"]
                self.assertEqual([entry["rank"] for entry in solo], list(range(ranks)))
                self.assertGreater(min(entry["ms_per_step"] for entry in solo), 0)

    def test_the_rarer_features_keep_their_bits_over_processes_and_placements(self) -> None:
        for name, flags in (
            ("pull", "-update cpu"),
            ("slab", "-bonded cpu"),
            ("langevin", "-pme cpu"),
            ("lj-pme", "-nb auto"),
        ):
            with self.subTest(name):
                run = f"{fixture(f'feature-{name}')} -nstlist 5 {flags}"
                # Only staged and direct join a host buffer to one on a GPU.
                transport = "staged" if name in ("pull", "langevin") else "peer"
                divided = self.report(f"{run} -npme 0 -comm {transport}", ranks=3)
                self.assertEqual(divided["state_hash"], self.report(run)["state_hash"])

    def test_no_layout_or_transport_changes_a_bit(self) -> None:
        alone = {run: self.report(run) for run in {layout[0] for layout in LAYOUTS}}
        for run, pp, pme, threads, transport, more in LAYOUTS:
            flags = f"{run} -npme {pme} -comm {transport} {more} -ntmpi {pp + pme if threads else 0}"
            with self.subTest(flags):
                done = self.lockstep(
                    f"{flags} -json report.json", ranks=1 if threads else pp + pme, code=None
                )
                if done.returncode == 3 and "not CUDA-aware" in done.stderr:
                    self.skipTest("this MPI is not CUDA-aware")
                self.assertEqual(done.returncode, 0, done.stderr)
                report = json.loads(self.read("report.json"))
                self.assertEqual((report["ranks"]["pp"], report["ranks"]["pme"]), (pp, pme))
                self.assertGreater(report["comm"]["halo_bytes_per_step"], 0)
                for key in ("state_hash", "energies", "pair_list"):
                    self.assertEqual(report[key], alone[run][key], key)

    def test_32_ranks_give_the_same_bits(self) -> None:
        run = "-system polymer -atoms 2000 -nsteps 10 -nstlist 5"
        self.assertEqual(
            self.report(f"{run} -ntmpi 32 -npme 0")["state_hash"], self.report(run)["state_hash"]
        )

    def test_all_bonds_constrained_resume_on_another_layout(self) -> None:
        run = f"{fixture('sites-all-bonds')} -nstlist 5"
        self.lockstep(f"{run} -nsteps 13 -ntmpi 3 -npme 0 -cpo half.cpt")
        resumed = self.report(f"{run} -nsteps 17 -ntmpi 6 -npme 4 -cpi half.cpt -cpo half.cpt")
        self.assertEqual(resumed["state_hash"], self.report(ALL_BONDS)["state_hash"])

    def test_dlb_decides_whether_boundaries_move(self) -> None:
        for flag, moves in (("", False), ("-dlb no", False), ("-dlb yes", True)):
            with self.subTest(flag):
                load = self.report(f"{ARGON} -ntmpi 2 -dd 2 1 1 {flag}")["load_balance"]
                self.assertEqual(load["enabled"], moves)
                lower, upper = load["boundaries"]
                self.assertEqual(lower["high"][0], upper["low"][0])
                self.assertEqual(lower["high"] != [0.5, 1, 1], moves)
                work = load["pair_work"]
                self.assertAlmostEqual(load["imbalance"]["last"], 2 * max(work) / sum(work) - 1)
                self.assertRegex(self.read("md.log"), r"Average load imbalance: \d+\.\d%")

    def test_a_rank_needs_less_memory_among_more(self) -> None:
        run = "-system argon -atoms 200k -nsteps 2 -nstlist 1 -nb cpu -noconfout"
        one, two, eight = (max(self.report(run, ranks=n)["memory"]["resident_mb"]) for n in (1, 2, 8))
        self.assertLess(two, one)
        self.assertLess(eight, 0.75 * two)

    def test_the_trajectory_is_the_same_file(self) -> None:
        output = f"{SMALL} -nstxout 5 -nstvout 5 -nstfout 5"
        self.lockstep(f"{output} -deffnm one")
        self.lockstep(f"{output} -deffnm four -ntmpi 4")
        for extension in ("trr", "gro"):
            one, four = ((self.folder / f"{name}.{extension}").read_bytes() for name in ("one", "four"))
            self.assertEqual(one, four)

    def test_the_report_shows_grid_links_and_overlap(self) -> None:
        report = self.report(f"{SMALL} -ntmpi 3 -dd 1 2 1 -comm staged -comm-pme direct")
        self.assertEqual((report["comm"]["halo"], report["comm"]["pme"]), ("staged", "direct"))
        self.assertIn("Domain decomposition grid 1 x 2 x 1, separate PME ranks 1", self.read("md.log"))
        self.assertEqual([rank["rank"] for rank in report["overlap"]], [0, 1])
        for rank in report["overlap"]:
            ideal = max(rank["interior_ms"], rank["communication_ms"]) + rank["boundary_ms"]
            self.assertAlmostEqual(rank["ideal_ms"], ideal)
            self.assertGreater(rank["boundary_ms"], 0)

    def test_the_trace_has_every_rank_and_all_bytes(self) -> None:
        report = self.report(f"{ALL_BONDS} -ntmpi 3 -trace trace.json")
        events = [event for event in json.loads(self.read("trace.json"))["traceEvents"] if event["ph"] == "X"]
        self.assertEqual({event["pid"] for event in events}, {1, 2, 3})
        self.assertLessEqual(
            {"Pair forces", "Boundary pairs", "PME spread", "Halo constraints"},
            {event["name"] for event in events},
        )
        sent = sum(event["args"]["bytes"] for event in events if event["cat"] == "message")
        self.assertEqual(sent // report["timed_steps"], report["comm"]["bytes_per_step"])

    def test_an_impossible_layout_is_refused_with_valid_ones(self) -> None:
        message = self.lockstep(f"{POLYMER} -ntmpi 7 -npme 0", code=2).stderr
        self.assertIn("nearest valid rank counts", message)
        self.assertIn("6 with -npme 0", message)
        self.assertEqual(self.files(), set())
        layouts = self.report(f"plan {POLYMER}")["layouts"]
        self.assertLessEqual({1, 2, 6}, {layout["pp"] for layout in layouts})
        self.assertNotIn(7, {layout["pp"] for layout in layouts})

    def test_a_transport_that_needs_processes_is_unavailable_to_threads(self) -> None:
        self.assertIn("rma", self.lockstep(f"{SMALL} -ntmpi 2 -comm rma", code=3).stderr)

    def test_compare_covers_the_halo(self) -> None:
        report = self.report(f"compare {SMALL} -ntmpi 3 -comm staged,direct,peer")
        self.assertEqual(report["verdict"], "PASS")
        self.assertEqual([run["comm"] for run in report["runs"]], ["staged", "direct", "peer"])
