"""lockstep plan -predict."""

import json

from driver import INPUTS, CommandTest, fixture

SYSTEM = "-system polymer -atoms 6000 -nstlist 10"
BYTES = ("bytes_per_step", "halo_bytes_per_step", "pme_bytes_per_step", "mesh_bytes_per_step")


def links(scope, latency, bandwidth, transports=("staged", "direct")):
    link = {"scope": scope, "latency_us": latency, "bandwidth_gb_s": bandwidth}
    return [{"comm": comm, "links": [link]} for comm in transports]


class Predict(CommandTest):
    def estimates(self, flags):
        return self.report(f"plan -predict {flags}")["prediction"]["estimates"]

    def write(self, name, machine):
        (self.folder / name).write_text(json.dumps(machine))

    def test_predicted_bytes_equal_measured_bytes(self):
        for system, counts in (
            (SYSTEM, "2,4,8,16"),
            (f"{fixture('sites-all-bonds')} -nstlist 5", "6"),
            (f"{fixture('perturbed-beutler')} -nstlist 5", "4"),
            (f"{fixture('polymer-triclinic')} -nstlist 5 -npme 20", "24"),
        ):
            for estimate in self.estimates(f"{system} -gpus {counts} -comm direct"):
                ranks = estimate["ranks"]
                layout = f"-ntmpi {ranks['pp'] + ranks['pme']} -npme {ranks['pme']}"
                with self.subTest(f"{system} {layout}"):
                    run = (
                        f"{system.removesuffix(' -npme 20')} {layout} -nsteps 2 -dlb no -noconfout -nobackup"
                    )
                    measured = self.report(run)["comm"]
                    self.assertEqual([estimate[key] for key in BYTES], [measured[key] for key in BYTES])

    def test_every_form_says_that_it_is_a_prediction_and_where_scaling_stops(self):
        done = self.lockstep(f"plan {SYSTEM} -predict -html page.html -json report.json")
        for text in (done.stdout, self.read("page.html")):
            self.assertIn("PREDICTION", text)
            self.assertRegex(text, r"direct, several PME ranks: scaling stops at \d+ GPUs")
        prediction = json.loads(self.read("report.json"))["prediction"]
        self.assertFalse(prediction["measured"])
        self.assertEqual(len(prediction["scaling"]), 6)

    def test_a_large_system_reaches_512_gpus_and_gains_from_several_pme_ranks(self):
        estimates = self.estimates("-system water -atoms 3000 -replicate 5 5 4 -gpus 1,64,512 -comm peer")
        self.assertEqual({estimate["count"] for estimate in estimates}, {1, 64, 512})
        at_64 = {estimate["ranks"]["pme"]: estimate for estimate in estimates if estimate["count"] == 64}
        self.assertLess(at_64[8]["parts_ms"]["PP-PME link"], at_64[1]["parts_ms"]["PP-PME link"] / 2)

    def test_shipped_costs_leave_a_small_system_the_time_of_its_launches(self):
        (estimate,) = self.estimates("-system water -atoms 3000 -machine hgx-h100 -gpus 1 -comm peer")
        self.assertGreater(estimate["ms_per_step"], 8 * 0.003)

    def test_ranks_that_replay_graphs_do_not_wait_for_launches(self):
        self.write("fast.json", {"transports": links("node", 0.01, 1e4, ("direct", "peer"))})
        flags = "-system water -atoms 3000 -nstlist 5 -npme 0 -gpus 8 -machine hgx-h100,fast.json"
        (direct,), (peer,) = (self.estimates(f"{flags} -comm {comm}") for comm in ("direct", "peer"))
        self.assertGreater(direct["parts_ms"]["launches"], 0)
        self.assertEqual(peer["parts_ms"]["launches"], 0)

    def test_a_later_file_overrides_an_earlier_one(self):
        self.write("slow.json", {"transports": links("network", 500, 0.1)})
        flags = f"{SYSTEM} -npme 1 -gpus 8,16 -comm direct -machine hgx-h100,infiniband"
        fast, slow = self.estimates(flags), self.estimates(f"{flags},slow.json")
        self.assertEqual(slow[0]["ms_per_step"], fast[0]["ms_per_step"])  # One node.
        self.assertGreater(slow[1]["ms_per_step"], fast[1]["ms_per_step"] + 1)

    def test_every_shipped_machine_cites_sources_and_predicts(self):
        for path in (INPUTS / "machines").glob("*.json"):
            self.assertTrue(any("url" in source for source in json.loads(path.read_text())["sources"]))
            flags = f"-system water -atoms 900 -gpus 2 -machine hgx-a100,{path.stem}"
            self.assertGreater(self.estimates(flags)[0]["ns_per_day"], 0)

    def test_one_cpu_rank_takes_the_time_of_its_report(self):
        self.write("host.json", {"buffers": "host", "transports": links("node", 1, 5)})
        self.lockstep(f"{SYSTEM} -nb cpu -nsteps 39 -json one.json")
        measured = json.loads(self.read("one.json"))["ms_per_step"]
        (self.folder / "one.json").write_text(json.dumps(json.loads(self.read("one.json")), sort_keys=True))
        flags = f"{SYSTEM} -machine host.json -npme 0 -comm direct -gpus 1,2"
        one, two = self.estimates(f"{flags} -timings one.json")
        self.assertAlmostEqual(one["ms_per_step"] / measured, 1, delta=0.02)
        self.assertTrue(measured / 2 < two["ms_per_step"] < measured)
        self.assertIn("measured for this input here", self.lockstep(f"plan -predict {flags}").stdout)
        other = "-system water -atoms 900 -machine host.json -timings one.json"
        self.assertIn("another input", self.lockstep(f"plan -predict {other}", code=2).stderr)

    def test_counts_beyond_the_known_links_are_left_out_with_a_note(self):
        done = self.lockstep(f"plan {SYSTEM} -predict -gpus 8,16 -machine hgx-h100")
        self.assertIn("16 GPUs need a link between nodes", done.stdout)

    def test_a_later_file_overrides_node_size_and_buffers(self):
        self.write("host.json", {"buffers": "host", "transports": links("node", 1, 5)})
        nodes = [{"gpus": [{}, {}]}]
        self.write("two.json", {"buffers": "device", "nodes": nodes, "transports": links("node", 1, 5)})
        flags = "plan -system water -atoms 900 -predict -gpus 2,4 -machine"
        self.assertNotIn("on host buffers", self.lockstep(f"{flags} host.json,hgx-h100").stdout)
        self.assertIn("between nodes of 2", self.lockstep(f"{flags} hgx-h100,two.json").stdout)

    def test_mistakes_are_refused(self):
        self.write("negative.json", {"transports": links("node", -1, 5)})
        self.write("other.json", {"verdict": "PASS"})
        (self.folder / "cut.json").write_text('{"transports": [')
        for flags, cause in (
            ("-predict -machine dgx", "hgx-h100"),
            ("-predict -machine negative.json", "latency_us"),
            ("-predict -machine other.json", "describes no machine"),
            ("-predict -machine cut.json", "cut.json: it ends in the middle"),
            ("-predict -machine roce", "no link within a node"),
            ("-predict -gpus 0", "-gpus takes"),
            ("-predict -dd 2 1 1 -gpus 64", "excludes -gpus"),
            ("-predict -dd 2 1 1 -npme 6000", "4096 at most"),
            ("-machine roce", "needs -predict"),
        ):
            with self.subTest(flags):
                self.assertIn(cause, self.lockstep(f"plan {SYSTEM} {flags}", code=2).stderr)
