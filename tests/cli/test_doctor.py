"""lockstep doctor on host buffers, with a sound MPI and with one that is given faults."""

import json
import os
from pathlib import Path

from driver import SMALL, CommandTest

QUICK = "doctor -nb cpu -sizes 100,1000,100000"
BUILT = Path(os.environ["LOCKSTEP"]).parent / "tests/doctor"


def faulty(fault: str) -> dict[str, str]:
    return {"LD_PRELOAD": str(BUILT / "libfaulty_mpi.so"), "FAULTY_MPI": fault}


class Doctor(CommandTest):
    def test_alone_it_shows_the_machine_and_says_how_to_measure(self) -> None:
        done = self.lockstep("doctor")
        self.assertIn("mpirun -np 2", done.stdout)
        self.assertIn("PASS", done.stdout)
        self.assertEqual(self.files(), set())

    def test_only_an_input_that_was_named_must_be_sound(self) -> None:
        (self.folder / "topol.tpr").write_text("integrator = md")
        self.assertIn("sizes are left out", self.lockstep("doctor").stderr)
        self.lockstep("doctor -s topol.tpr", code=2)

    def test_processes_measure_each_transport(self) -> None:
        done = self.lockstep(f"{QUICK} -json report.json", ranks=2)
        self.assertIn("host buffers only", done.stdout)
        self.assertRegex(done.stdout, "Bytes +staged +host MPI +direct")
        self.assertEqual(self.files(), {"report.json"})
        report = json.loads(self.read("report.json"))
        self.assertEqual((report["schema"], report["verdict"], report["buffers"]), (1, "PASS", "host"))
        self.assertEqual([rank["rank"] for rank in report["ranks"]], [0, 1])
        working = [path for path in report["transports"] if path["available"]]
        self.assertEqual([path["comm"] for path in working[:4]], ["staged", "direct", "rma", "peer"])
        # A transport that is added to the table must work too, unless it needs a GPU.
        reasons = {path["comm"]: path["reason"] for path in report["transports"] if not path["available"]}
        self.assertIn("nvshmem", reasons)
        self.assertTrue(all("GPU" in reason for reason in reasons.values()), reasons)
        for path in [*working, report["peer_copy"], report["host_mpi"]]:
            (link,) = path["links"]
            self.assertEqual((link["scope"], link["ranks"]), ("node", [0, 1]))
            self.assertEqual([sample["bytes"] for sample in link["samples"]], [100, 1000, 100000])
            self.assertGreaterEqual(link["latency_us"], 0)
            self.assertGreater(link["bandwidth_gb_s"], 0)
        self.assertTrue(all(problem["fix"] for problem in report["problems"]))

    def test_the_sizes_are_those_that_the_input_sends(self) -> None:
        layout = f"{SMALL} -nb cpu -ntmpi 3 -npme 1"
        self.lockstep(layout.replace("-nsteps 10", "-nsteps 0") + " -trace trace.json")
        events = json.loads(self.read("trace.json"))["traceEvents"]
        sent = [event["args"]["bytes"] for event in events if event.get("cat") == "message"]
        report = self.report(f"doctor {layout} -comm peer -pair 1,2 -sizes 1,2")
        (link,) = report["transports"][0]["links"]
        self.assertEqual(link["ranks"], [1, 2])
        sizes = [sample["bytes"] for sample in link["samples"]]
        self.assertLessEqual(set(sizes[2:]), set(sent))
        self.assertEqual((sizes[2], sizes[-1]), (min(sent), max(sent)))
        self.assertEqual(sum(phase["count"] for phase in report["messages"]), len(sent))

    def test_two_nodes_are_measured_within_and_across(self) -> None:
        report = self.report(f"{QUICK} -comm direct,peer", ranks=4, code=3, env=faulty("two nodes"))
        direct, peer = report["transports"]
        self.assertEqual([link["scope"] for link in direct["links"]], ["node", "network"])
        self.assertEqual([link["scope"] for link in peer["links"]], ["node"])
        self.assertEqual([pair["ranks"] for pair in direct["pairs"]], [[0, 1], [2, 3], [0, 2], [1, 3]])
        self.assertEqual([pair["ranks"] for pair in peer["pairs"]], [[0, 1], [2, 3]])
        self.assertTrue(all(pair["us"] > 0 and pair["bytes"] == 100000 for pair in direct["pairs"]))
        self.assertIn("different nodes", peer["reason"])
        run = self.report(f"{SMALL} -nb cpu -npme 1", ranks=3, env=faulty("two nodes"))
        self.assertEqual(run["comm"]["pme"], "peer+direct")

    def test_nvml_and_sysfs_are_found_at_run_time(self) -> None:
        (self.folder / "libnvidia-ml.so.1").symlink_to(BUILT / "libfake_nvml.so")
        (self.folder / "sys/module/nvidia_peermem").mkdir(parents=True)
        env = {"LD_LIBRARY_PATH": f"{self.folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
        (node,) = self.report("doctor -nb cpu -ntmpi 1 -sysroot .", env=env)["nodes"]
        self.assertEqual([len(gpu["nvlinks"]) for gpu in node["gpus"]], [18] * 8)
        self.assertEqual(node["peer_memory_module"], "nvidia_peermem")

    def test_it_names_the_loaded_mpi_and_warns_if_a_module_has_another(self) -> None:
        loaded = Path(self.report("doctor -nb cpu")["mpi_library"])
        self.assertIn(b"PMPI_Init", loaded.read_bytes())
        for folder in ("same/lib", "other/lib", "other/bin"):
            (self.folder / folder).mkdir(parents=True)
        (self.folder / "same/lib/libmpi.so").symlink_to(loaded)
        other = self.folder.resolve() / "other/lib/libmpi.so.99"
        other.touch()
        (self.folder / "other/bin/mpicc").touch()
        inherited = os.environ.get("LD_LIBRARY_PATH", "")
        cases = [
            ({"LD_LIBRARY_PATH": f"absent:same/lib:other/lib:{inherited}"}, None),
            ({"LD_LIBRARY_PATH": f"other/lib:same/lib:{inherited}"}, str(other)),
        ]
        if not any(list(Path(folder).glob("libmpi*.so*")) for folder in inherited.split(":")):
            cases.append(({"PATH": f"other/bin:{os.environ['PATH']}"}, str(other)))
        for env, expected in cases:
            with self.subTest(env):
                text = self.lockstep("doctor -nb cpu -json report.json", env=env).stdout
                report = json.loads(self.read("report.json"))
                self.assertIn(f"Loaded from: {loaded}\n", text)
                self.assertEqual(report["other_mpi_library"], expected)
                warned = [one["severity"] for one in report["problems"] if str(other) in one["what"]]
                self.assertEqual(warned, ["warning"] if expected else [])

    def test_what_was_asked_for_and_cannot_be_had_is_unavailable(self) -> None:
        self.assertEqual(self.report(f"{QUICK} -ntmpi 2 -comm rma", code=3)["verdict"], "UNAVAILABLE")
        self.lockstep("doctor -nb gpu", code=3, env={"CUDA_VISIBLE_DEVICES": ""})

    def test_bad_usage_is_refused_once_and_writes_nothing(self) -> None:
        for flags in (
            "-sizes 5",
            "-sizes 0,x",
            "-pair 0,2",
            "-pair 1,1",
            "-sysroot no",
            "-s no",
            "-json no/a",
        ):
            with self.subTest(flags):
                report = "" if "-json" in flags else "-json report.json"
                done = self.lockstep(f"doctor -ntmpi 2 {report} {flags}", code=2)
                self.assertEqual(done.stderr.count("lockstep:"), 1)
                self.assertEqual(self.files(), set())


class FaultsFromTheField(CommandTest):
    def test_wrong_payloads_fail(self) -> None:
        for fault, ranks, finding in (
            ("probe size", 2, "received wrong data in a message of 64 bytes"),
            ("one size", 2, "8191 bytes between ranks 0 and 1"),
            ("stale", 2, "4097 bytes"),
            ("last in flight", 2, "wrong data"),
            ("timed size", 2, "1000 bytes"),
            ("one pair", 4, "ranks 1 and 3"),
        ):
            with self.subTest(fault):
                report = self.report(f"{QUICK} -comm direct", ranks=ranks, code=1, env=faulty(fault))
                self.assertEqual(report["verdict"], "FAIL")
                self.assertIn(finding, report["problems"][0]["what"])

    def test_a_claim_of_cuda_support_is_no_measurement(self) -> None:
        report = self.report("doctor -nb cpu", env=faulty("claims cuda"))
        self.assertEqual(report["mpi_cuda"], {"claimed": True, "measured": None})

    def test_a_crash_in_a_probe_becomes_a_diagnosis(self) -> None:
        runs = (("crash", f"{SMALL} -nb cpu"), ("exit", QUICK), ("crash", f"{QUICK} -json report.json"))
        for fault, command in runs:
            done = self.lockstep(f"{command} -comm direct", ranks=2, code=3, env=faulty(fault))
            self.assertRegex(done.stderr, "probe of direct between rank . and rank . crashed.*CUDA support")
        self.assertIn("direct did not end", json.loads(self.read("report.json"))["problems"][0]["what"])

    def test_the_verdict_on_the_other_transports_survives_rma(self) -> None:
        compare = f"compare {SMALL} -nb cpu -repeats 1"
        for fault, command, key in (("put fails", QUICK, "transports"), ("put crashes", compare, "runs")):
            with self.subTest(command):
                done = self.lockstep(f"{command} -json {key}.json", ranks=2, env=faulty(fault))
                self.assertIn("probe of rma", done.stderr)
                self.assertEqual(done.stdout.count("\nPASS: "), 1)
                self.assertIn("rma", done.stdout)
                report = json.loads(self.read(f"{key}.json"))
                self.assertEqual(report["verdict"], "PASS")
                self.assertEqual([path["comm"] for path in report[key]], ["staged", "direct", "peer"])
                self.assertRegex(json.dumps(report), "rma did not end|rma transport ended the process")
        self.assertEqual(self.files(), {"transports.json", "runs.json"})
        self.lockstep(f"{QUICK} -comm rma,staged", ranks=2, code=3, env=faulty("put crashes"))

    def test_a_probe_that_hangs_ends_and_names_the_pair(self) -> None:
        done = self.lockstep(f"{QUICK} -comm direct -timeout 5", ranks=3, code=4, env=faulty("hang"))
        self.assertRegex(done.stderr, "between rank [12] and rank [12] hung.*IOMMU")
        self.assertNotIn("rank 0", done.stderr)

    def test_a_launcher_of_another_mpi_is_refused_before_any_file(self) -> None:
        for variable in ("SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"):
            for command in ("doctor", SMALL, f"compare {SMALL}"):
                with self.subTest(f"{variable} {command}"):
                    done = self.lockstep(f"{command} -json report.json", code=2, env={variable: "2"})
                    self.assertRegex(done.stderr, f"{variable} is 2.*mpirun.*--mpi=pmi2")
                    self.assertEqual(self.files(), set())
        self.lockstep("doctor", env={"SLURM_NTASKS": "2"})
