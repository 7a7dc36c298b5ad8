"""What only a machine with a GPU can show."""

import itertools
import math
import unittest

from driver import SMALL, CommandTest, fixture, has_gpu, read_trr

RUN = "-system polymer -atoms 3000 -nsteps 200 -nstlist 20"
TASKS = ("nb", "pme", "bonded", "update")
# Its ordinary steps are enough for graphs of whole pruning intervals.
UNCOUPLED = f"{fixture('polymer-triclinic')} -nstlist 100"


@unittest.skipUnless(has_gpu(), "there is no GPU to test on")
class OnGpu(CommandTest):
    def check_link(self, transport: str) -> None:
        for placement in ("-nb gpu", "-update cpu", "-pme cpu"):
            with self.subTest(placement):
                wanted = self.report(f"{RUN} {placement}")["state_hash"]
                done = self.lockstep(f"{RUN} {placement} -npme 1 -comm {transport}", ranks=2, code=None)
                if transport == "direct" and done.returncode == 3 and "not CUDA-aware" in done.stderr:
                    self.skipTest("this MPI is not CUDA-aware")
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertIn(f"{transport} on device buffers", done.stderr)
                self.assertIn(f"State hash: {wanted}", done.stderr)

    def test_a_staged_link_changes_no_bit(self) -> None:
        self.check_link("staged")

    def test_a_direct_link_changes_no_bit(self) -> None:
        self.check_link("direct")

    def test_repeats_and_output_change_no_bit(self) -> None:
        hashes = {self.report(f"{RUN} {flags}")["state_hash"] for flags in ("", "", "-nstlog 7 -nstfout 13")}
        self.assertEqual(len(hashes), 1)

    def test_graphs_follow_a_pull_that_moves(self) -> None:
        run = f"{fixture('feature-pull')} -nsteps 60 -nstlist 20"
        wanted = self.report(f"{run} -nographs")["state_hash"]
        for layout in ("", "-ntmpi 3 -npme 0 -comm peer"):
            self.assertEqual(self.report(f"{run} {layout}")["state_hash"], wanted, layout)

    def test_graphs_change_no_bit(self) -> None:
        for system in (
            "-system polymer -atoms 3000",
            fixture("coupled"),
            fixture("coupled-extended"),
            fixture("feature-slab"),
            fixture("feature-shear"),
        ):
            run = f"{system} -nsteps 400 -nstlist 20 -nstenergy 100"
            wanted = self.report(f"{run} -nographs")["state_hash"]
            for layout in ("", "-ntmpi 4 -comm peer", "-ntmpi 2 -npme 0 -comm direct"):
                with self.subTest(f"{system} {layout}"):
                    self.assertEqual(self.report(f"{run} {layout}")["state_hash"], wanted)

    def test_graphs_between_processes_change_no_bit(self) -> None:
        runs = [
            f"{fixture(name)} -nsteps 100 -nstlist 20"
            for name in ("coupled", "sites-all-bonds", "feature-pull")
        ]
        for run in (*runs, f"{UNCOUPLED} -nsteps 310"):
            wanted = self.report(run)["state_hash"]
            for pme_ranks in (0, 1):
                with self.subTest(f"{run} -npme {pme_ranks}"):
                    report = self.report(f"{run} -npme {pme_ranks} -comm peer", ranks=3)
                    self.assertEqual(report["state_hash"], wanted)

    def test_graphs_of_processes_whose_halos_go_one_way_change_no_bit(self) -> None:
        run = "-system polymer -atoms 3000 -replicate 4 1 1 -nstlist 100 -nsteps 310"
        wanted = self.report(run)["state_hash"]
        for pme_ranks in (0, 1):
            report = self.report(f"{run} -dd 4 1 1 -npme {pme_ranks} -comm peer", ranks=4 + pme_ranks)
            self.assertEqual(report["state_hash"], wanted, pme_ranks)

    def test_ranks_alone_replay_their_messages_from_graphs(self) -> None:
        for system in (f"{fixture('coupled')} -nstlist 20", UNCOUPLED):
            for pme_ranks in (0, 2):
                done = self.lockstep(f"{system} -nsteps 10 -ntmpi 4 -npme {pme_ranks} -comm peer -solo")
                self.assertIn("Every rank ended in the same bits", done.stderr)

    def test_phases_are_timed_when_every_step_searches(self) -> None:
        phases = self.report("-system polymer -atoms 3000 -nsteps 200 -nstlist 1")["phases"]
        times = {phase["name"]: phase["ms_per_step"] for phase in phases}
        for name in ("Pair search", "Pair forces", "PME spread", "Update"):
            self.assertGreater(times[name], 0, name)

    def test_a_shared_mesh_has_the_hash_of_one_rank(self) -> None:
        for system in ("-system polymer -atoms 3000", fixture("perturbed-beutler"), fixture("coupled")):
            run = f"{system} -nsteps 200 -nstlist 20"
            wanted = self.report(run)["state_hash"]
            for layout, ranks in (
                ("-ntmpi 5 -npme 3 -comm peer", 1),
                ("-ntmpi 8 -npme 4 -comm direct", 1),
                ("-npme 0 -comm peer", 4),
            ):
                with self.subTest(f"{system} {layout}"):
                    self.assertEqual(self.report(f"{run} {layout}", ranks=ranks)["state_hash"], wanted)

    def test_the_default_layout_is_the_fastest_that_plan_predicts(self) -> None:
        system = "-system water -atoms 12k -nstlist 10"
        plan = self.report(f"plan {system} -predict -gpus 4 -comm peer -machine hgx-h100")
        fastest = min(plan["prediction"]["estimates"], key=lambda estimate: estimate["ms_per_step"])
        self.assertEqual(self.report(f"{system} -ntmpi 4 -nsteps 0")["ranks"], fastest["ranks"])

    def test_a_prediction_starts_from_the_ranks_timed_alone(self) -> None:
        plan = self.report(
            "plan -system water -atoms 1500 -nstlist 10 -nsteps 30 -predict -gpus 1,2 -comm peer"
        )
        whole, *divided = plan["prediction"]["estimates"]
        self.assertNotIn("alone_ms", whole)
        self.assertEqual({estimate["ranks"]["pme"] for estimate in divided}, {0, 1})
        for estimate in divided:
            parts, alone = estimate["parts_ms"], estimate["alone_ms"]
            self.assertGreaterEqual(estimate["ms_per_step"], max(alone.values()) * (1 - 1e-9))
            if estimate["ranks"]["pme"] == 0:
                self.assertLessEqual(parts["pair work"] + parts["PME work"] + parts["update"], alone["pp"])

    def test_all_placements_agree_to_rounding(self) -> None:
        velocities = []
        for places in itertools.product(("cpu", "gpu"), repeat=len(TASKS)):
            placement = dict(zip(TASKS, places, strict=True))
            flags = " ".join(f"-{task} {place}" for task, place in placement.items())
            with self.subTest(flags):
                report = self.report(f"{fixture('polymer')} -nsteps 20 -nstlist 10 -nstvout 20 {flags}")
                self.assertEqual(report["placement"], placement)
                velocities.append(read_trr(self.folder / "traj.trr")[-1].blocks["v"])
                self.assertLess(max(map(math.dist, velocities[-1], velocities[0])), 0.01)  # of about 2 nm/ps

    def test_a_gpu_that_is_not_there_is_unavailable(self) -> None:
        self.assertIn("no GPU 99", self.lockstep(f"{SMALL} -gpu_id 99,99", code=3).stderr)
