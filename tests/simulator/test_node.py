"""Whole runs on a simulated node of eight GPUs: the same bits, and no broken device rule."""

import json

from driver import CommandTest, fixture

SYSTEM = "-system polymer -atoms 3000 -nstlist 8"
RUN = f"{SYSTEM} -nsteps 12"
ALL_PEERS = {"SIMULATED_GPUS": "aaaaaaaa"}
NO_PEERS = {"SIMULATED_GPUS": "abcdefgh"}
TWO_ISLANDS = {"SIMULATED_GPUS": "aaaabbbb"}


class OnEightGpus(CommandTest):
    def check_layouts(self, run, node, *layouts):
        """Each layout is its flags and its number of processes."""
        wanted = self.report(f"{run} -ntmpi 1 -nographs", env=node)["state_hash"]
        for flags, ranks in layouts:
            with self.subTest(f"{flags}, {ranks} processes"):
                self.assertEqual(self.report(f"{run} {flags}", ranks=ranks, env=node)["state_hash"], wanted)

    def test_every_npme_and_transport_has_the_hash_of_one_gpu(self):
        self.check_layouts(
            RUN,
            ALL_PEERS,
            ("-ntmpi 8 -npme 0 -dd 2 2 2 -comm peer", 1),
            ("-ntmpi 8 -npme 2 -dd 1 3 2 -comm direct", 1),
            ("-ntmpi 8 -npme 4 -dd 4 1 1 -comm staged", 1),
            ("-npme 0 -dd 2 1 4 -comm staged", 8),
            ("-npme 1 -comm direct", 5),
            ("-npme 2 -comm rma", 4),
            ("-npme 3 -comm peer", 7),
        )

    def test_graphs_over_several_gpus_follow_couplings_and_searches(self):
        # The first 33 steps are timed, and so are launched without graphs.
        self.check_layouts(
            f"{fixture('coupled')} -nsteps 70 -nstlist 20",
            ALL_PEERS,
            ("-ntmpi 4 -npme 0 -comm peer", 1),
            ("-ntmpi 4 -npme 2 -comm direct", 1),
            ("-npme 0 -comm peer", 4),
            ("-npme 2 -comm peer", 5),
            ("-npme 1 -comm peer -noprocess-graphs", 3),
        )

    def test_graphs_of_processes_whose_halos_go_one_way(self):
        self.check_layouts(
            "-system water -atoms 900 -replicate 4 1 1 -nstlist 24 -nsteps 70",
            ALL_PEERS,
            ("-npme 1 -dd 4 1 1 -comm peer", 5),
        )

    def test_a_restart_on_other_gpus_changes_no_bit(self):
        wanted = self.report(f"{RUN} -ntmpi 1", env=ALL_PEERS)["state_hash"]
        self.lockstep(f"{SYSTEM} -nsteps 9 -ntmpi 8 -npme 0 -cpo state.cpt", env=ALL_PEERS)
        resumed = self.report(f"{SYSTEM} -nsteps 3 -npme 2 -cpi state.cpt", ranks=6, env=ALL_PEERS)
        self.assertEqual(resumed["state_hash"], wanted)

    def test_auto_finds_a_way_between_gpus_that_are_no_peers(self):
        for node in (NO_PEERS, TWO_ISLANDS):
            self.check_layouts(RUN, node, ("-ntmpi 8 -npme 0", 1), ("-npme 2", 8))

    def test_transports_that_need_peer_access_are_refused_without_it(self):
        for flags, ranks in (("-ntmpi 4 -comm direct", 1), ("-ntmpi 4 -comm peer", 1), ("-comm peer", 4)):
            with self.subTest(flags):
                self.assertIn(
                    "no peer access",
                    self.lockstep(f"{RUN} {flags}", ranks=ranks, code=3, env=NO_PEERS).stderr,
                )

    def test_ranks_that_see_only_their_own_gpu_do_without_peer(self):
        hide = "export SIMULATED_GPUS=aaaaaaaa CUDA_VISIBLE_DEVICES=${PMI_RANK:-$OMPI_COMM_WORLD_RANK}"
        self.assertEqual(self.start(f"{RUN} -comm peer", ranks=4, prelude=hide).wait(), 3)
        self.assertEqual(self.start(f"{RUN} -npme 1 -json hidden.json", ranks=4, prelude=hide).wait(), 0)
        self.assertEqual(json.loads(self.read("hidden.json"))["state_hash"], self.report(RUN)["state_hash"])
