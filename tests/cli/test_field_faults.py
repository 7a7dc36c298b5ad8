"""Kinds of fault that people have met in GROMACS and its tools, each under the name of its report.

Two need systems that no input gives: GROMACS 4858 is in tests/compare, and 5322 in tests/decomposition.
"""

import itertools
import json
import re
import statistics
from typing import Any

from driver import SMALL, CommandTest, fixture, has_gpu

TASKS = ("nb", "pme", "bonded", "update")
SIDES = ("cpu", "gpu") if has_gpu() else ("cpu",)
PLACEMENTS = [
    " ".join(f"-{task} {side}" for task, side in zip(TASKS, sides, strict=True))
    for sides in itertools.product(SIDES, repeat=len(TASKS))
]
PERTURBED = f"{fixture('perturbed-beutler')} -nsteps 8 -nstlist 4 -nstenergy 2"


class FieldFaults(CommandTest):
    def agree(self, flags: str) -> Any:
        """Require one rank's bits over every transport that threads have."""
        report = self.report(f"compare -repeats 1 {flags}")
        self.assertEqual({run["state_hash"] for run in report["runs"]}, {report["reference"]["state_hash"]})
        return report

    def test_gromacs_4471_no_placement_reads_the_halo_early(self) -> None:
        for placement in PLACEMENTS:
            with self.subTest(placement):
                self.agree(f"{PERTURBED} {placement} -ntmpi 3 -npme 1 -jitter")

    def test_gromacs_4474_a_pme_rank_gives_one_ranks_dhdl(self) -> None:
        alone, apart = (self.report(f"{PERTURBED} {ranks}")["energies"] for ranks in ("", "-ntmpi 2 -npme 1"))
        self.assertTrue(any(name.endswith("/dl") and dhdl for name, dhdl in alone["last"].items()))
        self.assertEqual(apart, alone)

    def test_gromacs_4474_a_fault_common_to_all_transports_fails(self) -> None:
        report = self.report(f"compare {PERTURBED} -ntmpi 2 -npme 1 -repeats 1 -inject drop", code=1)
        [shared_hash] = {run["state_hash"] for run in report["runs"]}
        self.assertGreater(len(report["runs"]), 1)
        self.assertNotEqual(shared_hash, report["reference"]["state_hash"])

    def test_gromacs_4732_several_pp_ranks_share_a_pme_rank(self) -> None:
        report = self.agree("-system polymer -atoms 2000 -nsteps 6 -nstlist 3 -ntmpi 5 -npme 1 -dd 2 2 1")
        self.assertEqual(report["ranks"], {"pp": 4, "pme": 1, "grid": [2, 2, 1]})

    def test_gromacs_5283_a_small_system_runs_long_with_delays(self) -> None:
        self.agree("-system argon -atoms 300 -nsteps 2000 -ntmpi 2 -comm direct,peer -jitter 50")

    def test_gromacs_4345_every_placement_and_npme_finishes_or_is_refused(self) -> None:
        run = "-system polymer -atoms 2000 -nsteps 10"
        # Bonded terms have no part in the link.
        for placement, pme in itertools.product((p for p in PLACEMENTS if "-bonded cpu" in p), (0, 1, 2)):
            with self.subTest(f"{placement} -npme {pme}"):
                done = self.lockstep(f"{run} {placement} -ntmpi 4 -npme {pme} -timeout 60", code=None)
                self.assertIn(done.returncode, (0, 2) if has_gpu() else (0,), done.stderr)
                self.assertIn("Performance:" if done.returncode == 0 else "lockstep: ", done.stderr)
        self.assertIn("-npme 4", self.lockstep(f"{SMALL} -ntmpi 4 -npme 4", code=2).stderr)

    def test_biosimspace_305_the_counts_that_are_offered_run(self) -> None:
        run = "-system polymer -atoms 2000 -nsteps 1"
        message = self.lockstep(f"compare {run} -ntmpi 7 -npme 0", code=2).stderr
        offers = re.findall(r"(\d+) with -npme (\d+)", message.partition("nearest valid rank counts")[2])
        self.assertTrue(offers, message)
        for ranks, pme in offers:
            self.lockstep(f"{run} -ntmpi {ranks} -npme {pme}")

    def test_mdbenchmark_44_timings_leave_warm_up_out_and_show_their_spread(self) -> None:
        done = self.lockstep(f"compare {SMALL} -ntmpi 2 -comm staged,peer -repeats 3 -json report.json")
        rounds = ["checking messages", *(f"repeat {number} of 3" for number in (1, 2, 3))]
        self.assertEqual(
            re.findall(r"^(\w+), (.*): step 10 of", done.stderr, re.MULTILINE),
            [(transport, name) for name in rounds for transport in ("staged", "peer")],
        )
        self.assertIn("over 6 steps", done.stderr)  # 5 to 10
        staged, peer = json.loads(self.read("report.json"))["runs"]
        self.assertEqual(peer["ns_per_day"], statistics.median(peer["repeats"]))
        ratios = sorted(a / b for a, b in zip(peer["repeats"], staged["repeats"], strict=True))
        self.assertEqual([peer["speed_up"][key] for key in ("min", "median", "max")], ratios)
        self.assertIn(f"({ratios[0]:.2f} to {ratios[2]:.2f})", done.stdout)
