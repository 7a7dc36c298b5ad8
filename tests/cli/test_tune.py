"""tune with real runs, and with a stand-in for those that go wrong."""

import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import unittest
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

from driver import INPUTS, CommandTest, fixture
from test_slurm_wrappers import MPS_CONTROL

STAND_IN = Path(__file__).resolve().parents[1] / "tune" / "stand_in.py"
FAKE_NVML = Path(os.environ["LOCKSTEP"]).parent / "tests/doctor/libfake_nvml.so"
FEW = "-nt 2 -nb gpu -pme gpu -update gpu -launcher none -repeats 1 -nsteps 2000"
TUNE_STAND_IN = f"tune -lockstep ./stand-in {FEW}"
POLYMER = fixture("polymer.tpr")
ONE_RANK = "-ntmpi 1 -ntomp 2 -bonded gpu -graphs"
needs_two_cores = unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "two ranks need two cores")


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


@needs_two_cores
@mock.patch.dict(os.environ, OMP_WAIT_POLICY="passive")
class RealRuns(CommandTest):
    def test_it_verifies_ranks_and_checks_and_its_lines_run(self):
        flags = f"-nb cpu -nt 2 -nsteps 20 -repeats 1 -comm staged,direct -launcher {os.environ['MPIEXEC']}"
        report = self.report(f"tune -system polymer -atoms 600 {flags}")
        self.assertEqual((report["schema"], report["verdict"], report["buffers"]), (1, "PASS", "host"))
        divided = [row for row in report["ranking"]["lockstep"] if row["layout"]["ranks"] == 2]
        self.assertEqual({row["remark"] for row in divided}, {"same bits as one rank"})
        self.assertEqual(len({(row["layout"]["threads"], row["layout"]["comm"]) for row in divided}), 4)
        findings = {finding["topic"]: finding for finding in report["record"]["findings"]}
        self.assertEqual(findings["transports"]["verdict"], "PASS")
        self.assertTrue(findings["links"]["series"][0]["points"])
        same, other = (max(p["y"] for p in series["points"]) for series in findings["divergence"]["series"])
        self.assertEqual(same, 0)
        self.assertGreater(other, 0)
        self.assertIn("These are CPU runs", Page(self.read("tune.html")).text)
        self.assertEqual(self.files(), {"report.json", "tune.csv", "tune.html", "tune.journal"})

        advice = next(one for one in report["recommendations"] if one["program"] == "lockstep")
        subprocess.run(
            f"{advice['mdrun']} -nsteps 2", shell=True, cwd=self.folder, capture_output=True, check=True
        )
        self.assertIn("Finished mdrun", self.read("md.log"))

    @unittest.skipUnless(shutil.which("gmx"), "GROMACS is not on PATH")
    def test_it_times_gromacs_on_a_built_in_system(self):
        flags = "-nb cpu -nt 2 -nsteps 20 -repeats 1 -comm direct -launcher none -gmx gmx"
        report = self.report(f"tune -system water -atoms 3000 {flags}")
        self.assertGreater(report["agreement"]["pairs"], 1)
        self.assertEqual(report["recommendations"][0]["timed"], "gromacs")
        check = next(one for one in report["record"]["findings"] if one["topic"] == "gromacs_paths")
        self.assertEqual(check["verdict"], "UNAVAILABLE")
        self.assertIn("on CPUs it has only one way", check["remarks"][0])

    def test_it_refuses_what_it_cannot_do_and_writes_nothing(self):
        done = self.lockstep(f"tune {POLYMER}", ranks=2, code=2)
        self.assertEqual(done.stderr.count("without mpirun or srun"), 1)
        for flags, words in {
            "-budget 0": "-budget takes",
            "-nsteps -1": "-nsteps takes",
            "-maxh 1": "give -budget",
            "-gmx ./absent": "there is no program",
            "-gmx-version new": "takes a release from 2021 on",
            "-gmx true": "does not answer -version",
            "-s absent": "cannot read absent.tpr",
            "-gmx true -replicate 2 1 1": "no -replicate",
            "-ntmpi 1 -npme 1": "no layout to run",
            "-html absent/page": "cannot write",
            f"-from {shlex.quote(str(INPUTS / 'polymer.json'))}": "no JSON report",
        }.items():
            self.assertIn(words, self.lockstep(f"tune {POLYMER} {flags}", code=2).stderr)
        self.lockstep(f"tune {POLYMER} -gpu_id 63,64", code=3)
        self.assertEqual(self.files(), set())


@needs_two_cores
class StandInTest(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ("stand-in", "gmx"):
            (self.folder / name).write_text(f"#!{sys.executable} -S\n{STAND_IN.read_text()}")
            (self.folder / name).chmod(0o755)
        self.log = self.folder / "launches"
        self.log.touch()

    def tune(self, flags, *, faults="", code=0, checks="-nochecks", **env):
        env |= {"LAUNCHES": str(self.log), "FAULTS": faults, "GMX_DISABLE_DIRECT_GPU_COMM": "1"}
        return self.report(f"{TUNE_STAND_IN} {flags} {checks}", env=env, code=code)

    def launches(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def hanging(self):
        return [process for launch in self.launches() for process in launch["hanging"]]

    def fake_driver(self):
        """The variable that makes the programs load a stand-in for NVML."""
        driver = self.folder / "driver"
        driver.mkdir()
        (driver / "libnvidia-ml.so.1").symlink_to(FAKE_NVML)
        return {"LD_LIBRARY_PATH": f"{driver}:{os.environ.get('LD_LIBRARY_PATH', '')}"}


class StandInRuns(StandInTest):
    def test_it_survives_runs_that_crash_hang_and_write_rubbish(self):
        flags = f"{POLYMER} -bonded gpu -npme 1 -timeout 2"
        report = self.tune(flags, faults="peer:hang direct:crash")
        statuses = {row["layout"]["comm"]: row["status"] for row in report["ranking"]["lockstep"]}
        self.assertEqual(statuses, {"none": "ranked", "staged": "ranked", "peer": "hung", "direct": "failed"})
        self.assertEqual([is_alive(process) for process in self.hanging()], [False, False])
        self.assertIn("exit code 1: <i>it broke</i>", Page(self.read("tune.html")).text)
        self.tune(f"{flags} -deffnm other", faults="mdrun:garble", code=4)

    def test_other_bits_fail_the_sweep(self):
        report = self.tune(f"{POLYMER} -bonded gpu -npme 1", faults="peer:differ", code=1)
        self.assertEqual(report["verdict"], "FAIL")
        self.assertNotIn("peer", {advice["layout"]["comm"] for advice in report["recommendations"]})

    def test_a_run_that_lacked_mps_is_marked(self):
        rows = self.tune(f"{POLYMER} -bonded gpu -npme 1", faults="peer:nomps")["ranking"]["lockstep"]
        self.assertEqual([row["layout"]["comm"] for row in rows if "without MPS" in row["remark"]], ["peer"])

    def test_nt_is_a_limit_and_need_not_be_a_multiple_of_ntomp(self):
        flags = "-nt 8 -ntomp 3 -launcher none -repeats 1 -nsteps 2000 -nochecks"
        report = self.report(f"tune -lockstep ./stand-in {POLYMER} {flags}", env={"LAUNCHES": str(self.log)})
        self.assertEqual(report["verdict"], "PASS")

    def test_a_signal_ends_the_children_and_the_sweep_resumes(self):
        prelude = f"export LAUNCHES={shlex.quote(str(self.log))} FAULTS=staged:hang"
        run = self.start(f"{TUNE_STAND_IN} {POLYMER} -nochecks >/dev/null", prelude=prelude)
        while not self.hanging() and run.poll() is None:
            time.sleep(0.05)
        self.assertIn("another tune", self.lockstep(f"{TUNE_STAND_IN} {POLYMER}", code=2).stderr)
        run.send_signal(signal.SIGTERM)
        self.assertEqual(run.wait(timeout=20), 0)
        self.assertFalse(any(map(is_alive, self.hanging())))
        self.assertIn("A signal stopped the sweep", self.read("tune.html"))

        with (self.folder / "tune.journal").open("a") as journal:
            journal.write('{"trial": {"cut sh')
        report = self.tune(POLYMER)
        launched = len(self.launches())
        self.assertEqual(sum(trial["layout"]["copies"] for trial in report["record"]["trials"]), launched - 1)
        page = self.read("tune.html")
        self.assertEqual(self.tune(POLYMER), report)
        del report["record"]["setup"]["site"]["wrapper"]  # It is optional.
        (self.folder / "report.json").write_text(json.dumps(report))
        self.lockstep("tune -from report.json -html again")
        self.assertEqual(self.read("again.html"), page)
        self.assertEqual(len(self.launches()), launched)

        self.tune(f"{POLYMER} -nstlist 10 -ntmpi 1")
        self.assertGreater(len(self.launches()), launched)
        self.assertIn("#tune.journal.1#", self.files())

    def test_another_mpi_or_driver_starts_the_sweep_afresh(self):
        flags = f"{POLYMER} {ONE_RANK}"
        self.tune(flags)
        env = {}
        for part, change in (
            ("MPI", {"MPI": "Some MPI 2.0"}),
            ("MPI", {"LD_PRELOAD": str(shutil.copy(FAKE_NVML, self.folder / "libmpi_rebuilt.so"))}),
            ("MPI's settings", {"UCX_TLS": "self,sm"}),
            ("the GPU driver", self.fake_driver()),
        ):
            env |= change
            launched = len(self.launches())
            report = self.tune(flags, **env)
            self.assertIn(f"before a change of {part}, so it was backed up", report["caveats"][0])
            self.assertEqual(len(self.launches()) - launched, len(report["record"]["trials"]))

    def test_a_journal_that_names_no_software_keeps_its_trials_but_not_its_checks(self):
        flags = f"{POLYMER} {ONE_RANK}"
        self.tune(flags)
        launched = len(self.launches())
        lines = self.read("tune.journal").splitlines()
        lines.append('{"finding": {"topic": "transports", "verdict": "PASS", "remarks": [], "series": []}}')
        (self.folder / "tune.journal").write_text("\n".join(lines) + "\n")
        self.assertNotIn("compare", self.tune(flags)["checks_without_verdict"])
        (self.folder / "tune.journal").write_text("\n".join([lines[0], *lines[2:]]) + "\n")
        for _ in range(2):
            report = self.tune(flags)
            self.assertIn("compare", report["checks_without_verdict"])
            self.assertIn("does not say which MPI and driver", report["caveats"][0])
        self.assertEqual(len(self.launches()), launched)

    def test_the_summary_names_the_checks_that_gave_no_verdict(self):
        command = f"{TUNE_STAND_IN} {POLYMER} {ONE_RANK}"
        for flags, why in (("-nochecks", "skipped"), ("", "not measured")):
            text = self.lockstep(f"{command} {flags}", env={"LAUNCHES": str(self.log)}).stdout
            named = f"checks: compare ({why}), divergence ({why}), doctor ({why})."
            self.assertIn(named, text.partition("\nPASS. ")[2])
            self.assertIn(named, Page(self.read("tune.html")).text)

    def test_it_does_not_pass_if_every_run_of_gromacs_failed(self):
        report = self.tune(f"{POLYMER} -ntmpi 1 -bonded gpu -gmx ./gmx", faults="-pin:crash", code=4)
        statuses = {name: {row["status"] for row in rows} for name, rows in report["ranking"].items()}
        self.assertIn("ranked", statuses["lockstep"])
        self.assertEqual((report["verdict"], statuses["gromacs"]), ("UNAVAILABLE", {"failed"}))
        self.assertIn("no run of GROMACS", self.lockstep("tune -from report.json", code=4).stderr)

    def test_the_budget_ends_a_run_that_does_not(self):
        start = time.monotonic()
        self.tune(f"{POLYMER} -budget 0.02", faults="mdrun:hang", code=4)
        self.assertLess(time.monotonic() - start, 20)

    def test_gromacs_runs_the_same_layouts_on_the_same_cores(self):
        report = self.tune(f"{POLYMER} -gmx ./gmx")
        rows = report["ranking"]["gromacs"]
        self.assertEqual((rows[0]["ns_per_day"], report["agreement"]["reversed"]), (100, 0))
        self.assertEqual({row["layout"]["comm"] for row in rows}, {"none", "direct", "staged"})
        self.assertEqual(
            [launch["cores"] for launch in self.launches()],
            [t["layout"]["cores"] for t in report["record"]["trials"] for _ in range(t["layout"]["copies"])],
        )
        self.assertEqual({launch["cores"] for launch in self.launches()}, {1, 2})
        self.assertEqual(
            sum("GMX_DISABLE_DIRECT_GPU_COMM" in launch["variables"] for launch in self.launches()),
            sum(row["layout"]["comm"] == "staged" for row in rows),
        )

    def test_it_reads_what_gromacs_really_did(self):
        report = self.tune(f"{POLYMER} -bonded gpu -gmx ./gmx -npme 1")
        remarks = {row["layout"]["comm"]: row["remark"] for row in report["ranking"]["gromacs"]}
        self.assertIn("did not use direct", remarks["direct"])
        self.assertNotIn("did not use direct", remarks["staged"])
        self.assertIn("GROMACS staged its messages", " ".join(report["conclusions"]))
        (self.folder / "earlier.json").write_text(json.dumps(report))
        self.assertEqual(self.report("tune -from earlier.json")["conclusions"], report["conclusions"])
        report = self.tune(f"{POLYMER} -bonded gpu -gmx ./gmx -npme 1 -deffnm other", faults="mdrun:alone")
        self.assertIn("the launcher does not match", report["ranking"]["gromacs"][-1]["remark"])

    def test_the_lines_are_for_the_release_of_gmx_or_else_of_gmx_version(self):
        def line(report):
            return next(one["mdrun"] for one in report["recommendations"] if one["program"] == "gromacs")

        flags = "-system water -atoms 3000 -ntmpi 1 -ntomp 2 -graphs"
        self.assertIn("-update gpu -pin off", line(self.tune(flags)))
        launched = len(self.launches())
        self.assertIn("-pme gpu -pin inherit", line(self.tune(f"{flags} -gmx-version 2026.3")))
        self.assertEqual(len(self.launches()), launched)
        shutil.copy(self.folder / "report.json", self.folder / "earlier.json")
        self.assertIn("-update gpu -pin off", line(self.report("tune -from earlier.json -gmx-version 2022")))

        flags = f"{POLYMER} {ONE_RANK} -gmx ./gmx -gmx-version 2026.3"
        self.assertIn("-pin off", line(self.tune(flags, RELEASE="2024.5")))
        self.lockstep("tune -from report.json -gmx-version 2022", code=2)

    def test_several_inputs_and_builds_share_a_sweep_and_resume(self):
        flags = f"{POLYMER} {fixture('sites.tpr')} {ONE_RANK} -gmx ./gmx -gmx 'env RELEASE=2024.5 ./gmx'"
        report = self.tune(flags)
        self.assertEqual(
            [(Path(one["input"]).name, one["gromacs_version"], one["verdict"]) for one in report["sweeps"]],
            [
                (name, release, "PASS")
                for name in ("polymer.tpr", "sites.tpr")
                for release in ("2026.0", "2024.5")
            ],
        )
        self.assertIn("RELEASE=2024.5", report["sweeps"][1]["recommendations"][0]["mdrun"])
        self.assertRegex(report["date"], r"^\d{4}-\d\d-\d\dT")
        own = [[t for t in one["record"]["trials"] if t["program"] == "lockstep"] for one in report["sweeps"]]
        self.assertEqual(own[0], own[1])  # Lockstep runs once for each input.
        launches = self.launches()
        self.assertEqual(
            sum(not launch["gromacs"] for launch in launches),
            sum(t["layout"]["copies"] for t in own[0] + own[2]),
        )
        self.assertIn("tune-sites-2024.5.journal", self.files())
        self.assertEqual(self.tune(flags), report)
        self.assertEqual(self.launches(), launches)
        (self.folder / "sorted.json").write_text(json.dumps(report, sort_keys=True))
        self.assertEqual(self.report("tune -from sorted.json"), report)

    def test_a_sweep_that_uses_up_its_share_leaves_the_others_theirs(self):
        flags = f"{POLYMER} {fixture('sites.tpr')} {ONE_RANK} -budget 0.12"
        report = self.tune(flags, faults=f"{INPUTS / 'polymer.tpr'}:stall", code=4)
        self.assertEqual([one["verdict"] for one in report["sweeps"]], ["UNAVAILABLE", "PASS"])

    def test_the_verdict_on_gromacs_counts(self):
        flags = f"{POLYMER} -bonded gpu -npme 1 -comm direct -gmx './gmx'"
        report = self.tune(flags, checks="", code=1, VERDICT="FAIL")
        self.assertIn("GROMACS failed its check", report["headline"])
        (check,) = (one["arguments"] for one in self.launches() if one["arguments"][0] == "compare")
        self.assertRegex(
            " ".join(check), r"-gmx taskset -c \S+ /\S+/gmx -s \S+polymer.tpr .*-ntmpi 2 .*-npme 1"
        )
        report = self.tune(f"{flags} -deffnm other", checks="", VERDICT="PASS")
        self.assertNotIn("compare -gmx", report["checks_without_verdict"])

    def test_gromacs_is_timed_on_an_input_that_lockstep_cannot_run(self):
        flags = f"{fixture('unsupported-biases.tpr')} {ONE_RANK}"
        self.lockstep(f"{TUNE_STAND_IN} {flags}", code=2)
        report = self.tune(f"{flags} -gmx ./gmx", checks="")
        self.assertEqual({launch["gromacs"] for launch in self.launches()}, {True})
        self.assertEqual({advice["timed"] for advice in report["recommendations"]}, {"gromacs"})
        self.assertIn("compare -gmx", report["checks_without_verdict"])
        self.assertRegex(
            " ".join(report["conclusions"]), r"Only GROMACS was timed, because Lockstep lacks: \w"
        )

    def test_only_runs_that_share_a_gpu_get_mps_and_a_kill_leaves_no_daemon(self):
        control = self.folder / "nvidia-cuda-mps-control"
        control.write_text(f"#!/bin/sh\n{MPS_CONTROL}")
        control.chmod(0o755)
        env = {"PATH": f"{self.folder}:{os.environ['PATH']}", "NODE": str(self.folder)}
        report = self.tune(
            f"{POLYMER} -ntmpi 1 -bonded gpu -graphs -timeout 1.5", faults="shared:hang", **env
        )
        if report["record"]["setup"]["site"]["wrapper"] == "scripts/slurm/with-mps":
            self.skipTest("this binary is outside the checkout, so it does not find with-mps")
        folders = [launch["mps"] for launch in self.launches() if launch["mps"]]
        self.assertEqual((len(folders), len(set(folders))), (2, 1))
        self.assertGreater(len(self.launches()), 2)
        self.assertEqual(self.read("requests").split(), ["start", "quit"])
        self.assertFalse(Path(folders[0]).exists())

    def test_power_is_that_of_the_gpu_in_use_and_only_from_runs_that_are_long_enough(self):
        env = self.fake_driver() | {"CUDA_VISIBLE_DEVICES": "GPU-2", "LAUNCHES": str(self.log)}
        flags = f"{TUNE_STAND_IN.replace('-nsteps 2000', '')} {POLYMER} {ONE_RANK} -nochecks"
        (row,) = self.report(f"{flags} -nsteps 2000", env=env | {"FAULTS": "2000:linger"})["ranking"][
            "lockstep"
        ]
        self.assertAlmostEqual(row["gpu_hours_per_ns"], 24 / 200)
        self.assertAlmostEqual(row["watt_hours_per_ns"] / (300 * 24 / 200), 1, delta=0.1)
        report = self.report(f"{flags} -nsteps 200", env=env | {"FAULTS": "mdrun:linger"})
        self.assertEqual(
            (report["ranking"]["lockstep"][0]["watt_hours_per_ns"], report["driver"]), (None, "580.1")
        )

    def test_a_damaged_report_is_refused_with_the_cause(self):
        text = json.dumps(self.tune(f"{POLYMER} {ONE_RANK}"))
        for damaged, words in (
            (text[:-9], "it may have been cut short"),
            (text.replace(",", ";", 1), "not valid JSON at line 1, column 13"),
            (text.replace('"timestep"', '"step"'), '"timestep" is missing'),
            (text.replace('"pilot": true', '"pilot": "yes"'), '"pilot" holds the wrong kind of value'),
        ):
            (self.folder / "damaged.json").write_text(damaged)
            self.assertIn(words, self.lockstep("tune -from damaged.json", code=2).stderr)

    def test_awkward_names_stay_text(self):
        name = "=cmd|'a',\"b\" $(touch x) `touch y`;\t<script>&amp;.tpr"
        shutil.copy(INPUTS / "polymer.tpr", self.folder / name)
        report = self.tune(f"-s {shlex.quote(name)} -ntmpi 1", checks="")
        page = Page(self.read("tune.html"))
        self.assertIn(name, page.text)
        self.assertIn("Not measured: exit code 1: no doctor here", page.text)
        self.assertFalse(page.tags & {"script", "img", "link"} or page.attributes & {"src", "href"})
        with (self.folder / "tune.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual({(row["input"], row["gpu"]) for row in rows}, {(f"'{name}", "'=A1 <img>")})

        advice = next(one for one in report["recommendations"] if one["program"] == "lockstep")
        script = f'sbatch() {{ shift $(($# - 1)); sh -c "$1 -nsteps 7"; }}; {advice["sbatch"]}'
        subprocess.run(["sh", "-c", script], cwd=self.folder, env={"LAUNCHES": str(self.log)}, check=True)
        self.assertEqual(self.launches()[-1]["arguments"][:3], ["mdrun", "-s", name])
        self.assertFalse(self.files() & {"x", "y"})
