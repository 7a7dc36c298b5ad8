"""compare on runs of one input."""

import json
import os
import shlex
import shutil
import subprocess
from typing import Any

from driver import INPUTS, SMALL, CommandTest

HOST = f"{SMALL} -nb cpu -nstlist 4"
THREADS = ["staged", "direct", "peer"]
PROCESSES = ["staged", "direct", "peer", "rma"]


class CompareTest(CommandTest):
    def assert_found(self, report: Any, step: int, link: str) -> None:
        """Every transport must fail there."""
        self.assertEqual((report["verdict"], report["first_difference"]["step"]), ("FAIL", step))
        for run in report["runs"]:
            found = run["first_difference"]
            self.assertEqual((found["earliest_step"], found["step"], found["link"]), (step, step, link), run)
            self.assertIn(found["atom"], range(1, report["atoms"] + 1))
            self.assertIn(found["rank"], range(report["ranks"]["pp"]))
            self.assertNotEqual(found["sender"], found["rank"])


class Verdicts(CommandTest):
    def test_a_pass_says_what_it_covers(self) -> None:
        flags = f"{HOST} -npme 1"
        verdict = self.lockstep(f"compare {flags} -comm staged,direct -json verdict.json", ranks=2).stdout
        for words in ("PASS:", "host buffers only", "1 PP (1 x 1 x 1) and 1 PME", "GROMACS's own code"):
            self.assertIn(words, verdict)
        self.assertEqual(self.files(), {"verdict.json"})

        report = json.loads(self.read("verdict.json"))
        self.assertEqual((report["verdict"], report["buffers"]), ("PASS", "host"))
        self.assertIsNone(report["first_difference"])
        self.assertEqual([run["comm"] for run in report["runs"]], ["staged", "direct"])
        wanted = self.report(flags, ranks=2)
        self.assertEqual(report["reference"]["state_hash"], wanted["state_hash"])
        for run in report["runs"]:
            self.assertEqual(run["state_hash"], wanted["state_hash"])
            self.assertIn(f"{run['ns_per_day']:.3f}", verdict)
            [path] = run["paths"]
            self.assertEqual((path["link"], path["path"]), ("pme", run["comm"]))
            self.assertEqual(path["bytes_per_step"], wanted["comm"]["bytes_per_step"])

    def test_one_path_gives_no_verdict(self) -> None:
        for flags in ("", "-ntmpi 2 -comm staged,staged", "-ntmpi 2 -comm-halo peer -comm-pme peer"):
            with self.subTest(flags):
                self.assertEqual(self.report(f"compare {HOST} {flags}", code=3)["verdict"], "UNAVAILABLE")

    def test_a_named_transport_that_is_missing_is_no_pass(self) -> None:
        report = self.report(f"compare {HOST} -ntmpi 2 -comm staged,direct,rma -repeats 1", code=3)
        self.assertIn("rma", report["reason"])

    def test_each_link_has_its_own_bytes(self) -> None:
        report = self.report(f"compare {HOST} -ntmpi 3 -npme 1 -comm-pme staged -repeats 1")
        self.assertIsNone(report["injected"])
        for run, halo in zip(report["runs"], THREADS, strict=True):
            paths = {path["link"]: path["path"] for path in run["paths"]}
            self.assertEqual(paths, {"halo": halo, "pme": "staged"})

    def test_jitter_gives_no_false_fail(self) -> None:
        report = self.report(f"compare {HOST} -npme 1 -jitter -repeats 2", ranks=3)
        self.assertEqual([run["comm"] for run in report["runs"]], PROCESSES)

    def test_the_commands_for_gromacs_survive_a_shell(self) -> None:
        name = "it's; $(a) name.tpr"
        shutil.copy(INPUTS / "polymer.tpr", self.folder / name)
        report = self.report(f"compare -s {shlex.quote(name)} -nsteps 2 -nb cpu -ntmpi 2 -npme 1 -repeats 1")
        staged, direct = map(shlex.split, report["gromacs_commands"])
        self.assertEqual(staged[staged.index("gmx") : -1], direct[1:-1])
        self.assertEqual(direct[1:7], ["gmx", "mdrun", "-s", name, "-ntmpi", "2"])

    def test_the_commands_for_gromacs_take_two_paths_whatever_a_module_has_set(self) -> None:
        (self.folder / "gmx").write_text("#!/bin/sh\nenv | grep ^GMX_ | cut -d= -f1\n")
        (self.folder / "gmx").chmod(0o755)
        enable, disable = "GMX_ENABLE_DIRECT_GPU_COMM", "GMX_DISABLE_DIRECT_GPU_COMM"

        def variables(command: str, *inherited: str) -> list[str]:
            env = {"PATH": f"{self.folder}:{os.defpath}"} | dict.fromkeys(inherited, "1")
            return subprocess.check_output(command, shell=True, env=env, text=True).split()

        for flag, for_staged, for_direct in (
            ("", [disable], [enable]),
            ("-gmx-version 2023.3", [], [enable]),
        ):
            report = self.report(f"compare {HOST} -ntmpi 2 -repeats 1 -comm staged,direct {flag}")
            staged, direct = report["gromacs_commands"]
            self.assertEqual(variables(staged, enable, "GMX_GPU_DD_COMMS"), for_staged)
            self.assertEqual(variables(direct), for_direct)

    def test_bad_flags_are_refused_once(self) -> None:
        for flags in (
            "-gmx-version 2020.7",
            "-gmx-version 2024.x",
            "-inject bend",
            "-inject flip -inject-step 0",
            "-inject flip -inject-step 11",
            "-inject flip -inject-link halo",
            "-inject-step 3",
            "-repeats 0",
            "-jitter soon",
            "-control c.trr",
        ):
            with self.subTest(flags):
                message = self.lockstep(f"compare {HOST} -ntmpi 2 -npme 1 {flags}", code=2).stderr
                self.assertEqual(message.count("lockstep: "), 1)
                self.assertIn(flags.split()[-2], message)
        self.assertIn("compare", self.lockstep(f"mdrun {HOST} -inject flip", code=2).stderr)


class Injection(CompareTest):
    def test_every_fault_is_found_on_every_transport(self) -> None:
        # Step 4 searches, and step 10 is the last.
        for fault, step, link in (("stale", 4, "halo"), ("flip", 10, "halo"), ("drop", 1, "pme")):
            flags = (
                f"compare {HOST} -npme 1 -repeats 1 -inject {fault} -inject-step {step} -inject-link {link}"
            )
            for ranks, more, transports in ((3, "", PROCESSES), (1, "-ntmpi 3", THREADS)):
                with self.subTest(f"{flags} {more}"):
                    report = self.report(f"{flags} {more}", ranks=ranks, code=1)
                    self.assertEqual([run["comm"] for run in report["runs"]], transports)
                    self.assert_found(report, step, link)
                    self.assertEqual(
                        report["injected"], {"fault": fault, "step": step, "link": link, "once": False}
                    )

    def test_one_flipped_bit_is_one_atom(self) -> None:
        report = self.report(f"compare {HOST} -ntmpi 2 -npme 1 -comm peer -repeats 1 -inject flip", code=1)
        self.assert_found(report, 5, "pme")
        self.assertEqual(report["first_difference"]["atoms_differing"], 1)

    def test_without_a_pme_rank_the_modes_of_the_mesh_are_corrupted(self) -> None:
        flags = "-ntmpi 2 -npme 0 -comm peer -repeats 1 -inject flip -inject-link pme"
        self.assert_found(self.report(f"compare {HOST} {flags}", code=1), 5, "mesh")

    def test_a_fault_that_does_not_recur_gets_a_range_of_steps(self) -> None:
        flags = "-ntmpi 2 -comm peer -repeats 1 -inject flip -inject-step 6 -inject-once"
        report = self.report(f"compare {HOST} {flags}", code=1)
        found = report["first_difference"]
        self.assertEqual((found["earliest_step"], found["step"]), (4, 7))
        self.assertEqual((found["recurred"], found["link"]), (False, None))
        self.assertIn("did not recur", report["reason"])

    def test_a_hang_is_a_fail_with_its_place(self) -> None:
        for ranks, more in ((3, ""), (1, "-ntmpi 3")):
            with self.subTest(ranks):
                flags = f"compare {HOST} {more} -npme 1 -comm direct -inject hang -inject-step 6 -timeout 3"
                report = self.report(flags, ranks=ranks, code=1)
                self.assertEqual((report["first_difference"]["step"], report["verdict"]), (6, "FAIL"))
                self.assertIn("waited more than 3 s", report["first_difference"]["failure"])
