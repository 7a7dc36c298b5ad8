"""report, on what the other commands wrote."""

import json
import os
import re
import subprocess

from driver import SMALL, CommandTest, fixture
from test_tune import ONE_RANK, POLYMER, Page, StandInTest


class Pages(StandInTest):
    def sweep(self, folder, flags, **more):
        (self.folder / folder).mkdir()
        self.tune(f"{flags} -deffnm {folder}/tune", **more)
        (self.folder / "report.json").rename(self.folder / folder / "tune.json")

    def test_the_page_is_for_users_and_its_scripts_run(self):
        flags = f"{POLYMER} {fixture('sites')} -bonded gpu -ntomp 1 -npme 1 -nstlist 10 -comm direct"
        flags += " -gmx ./gmx -gmx 'env RELEASE=2022.5 ./gmx'"
        self.sweep("job", flags, checks="", VERDICT="PASS")
        summary = self.report("report job -html page -md page")
        self.assertEqual(
            [(one["release"], one["verdict"]) for one in summary["releases"]],
            [("2022.5", "PASS"), ("2026.0", "PASS")],
        )
        html, markdown = Page(self.read("page.html")), self.read("page.md")
        self.assertFalse(html.tags & {"script", "img", "link"} or html.attributes & {"src", "href"})
        for text in (html.text, markdown):
            self.assertNotRegex(text, f"(?i)lockstep|stand-in|polymer|{re.escape(str(self.folder))}")
            self.assertIn("links between GPUs were not tested", text)
            self.assertEqual(text.count("Job script for one run"), 4)
        self.assertIn(r"=A1 \<img\>", markdown)

        atoms_with_sites = json.loads(self.read("job/tune.json"))["sweeps"][-1]["atoms"]
        for advice in summary["advice"]:
            self.assertIn(advice["one_run"]["script"], markdown)
            script = "module() { :; }\n" + advice["one_run"]["script"]
            env = {"PATH": f"{self.folder}:{os.environ['PATH']}", "LAUNCHES": str(self.log)}
            subprocess.run(["bash", "-ec", script], cwd=self.folder, env=env, check=True)
            line = " ".join(self.launches()[-1]["arguments"])
            self.assertRegex(line, r"^mdrun -s INPUT.tpr .* -cpi -maxh 23.8 -deffnm INPUT$")
            has_sites = advice["atoms"] == atoms_with_sites  # With virtual sites, -update gpu is fatal.
            self.assertEqual("-update gpu" in line, advice["release"] == "2022.5" and not has_sites)

    def test_both_pages_name_the_features_that_were_left_out(self):
        flags = f"{fixture('unsupported-biases')} -approximate {ONE_RANK} -gmx ./gmx"
        self.sweep("job", flags, checks="", VERDICT="FAIL")  # GROMACS cannot be checked on such an input.
        for launch in self.launches():
            self.assertEqual("-approximate" in launch["arguments"], not launch["gromacs"])
        feature, *_ = self.report("report job -html page")["left_out_features"]
        for page in ("page.html", "job/tune.html"):
            self.assertIn(feature, Page(self.read(page)).text)

    def test_an_upgrade_of_gromacs_is_compared_with_the_release_that_it_replaced(self):
        self.sweep("old", f"{POLYMER} {ONE_RANK} -gmx ./gmx", RELEASE="2024.5")
        self.sweep("new", f"{POLYMER} {ONE_RANK} -gmx ./gmx")
        self.assertIn("GROMACS: 2024.5, now 2026.0", self.lockstep("report new -baseline old").stdout)
        report = json.loads(self.read("new/tune.json"))
        for trial in report["record"]["trials"]:
            trial["speed"] *= 0.8 if trial["program"] == "gromacs" else 1
        (self.folder / "new/tune.json").write_text(json.dumps(report))
        self.lockstep("report old -json old/page.json")
        for baseline in ("old", "old/page.json"):
            changes = self.report(f"report new -baseline {baseline}", code=1)["baseline"]["changes"]
            (regression,) = (change["text"] for change in changes if change["regression"])
            self.assertRegex(regression, r"^GROMACS: 1 GPU.* 2026.0.* \(-20%")
        self.lockstep("report new -baseline old -noise 15")


class Files(CommandTest):
    def test_it_reads_each_command_and_refuses_what_would_mislead(self):
        compare = f"compare {SMALL} -ntmpi 2 -ntomp 1 -nb cpu -comm staged,direct -repeats 1"
        self.lockstep(f"{compare} -json compare.json")
        self.lockstep(f"{compare} -inject flip -json injected.json", code=1)
        self.lockstep(f"{SMALL} -json mdrun.json")
        self.lockstep(f"plan {SMALL} -json plan.json")
        done = self.lockstep("report . -json all.json")
        self.assertEqual(re.findall(r"(\w+).json is left out", done.stderr), ["injected", "plan"])
        summary = json.loads(self.read("all.json"))
        self.assertEqual([check["verdict"] for check in summary["checks"]], ["PASS"])
        self.assertEqual((summary["verdict"], len(summary["timings"])), ("UNAVAILABLE", 3))
        self.assertEqual(summary["date"], json.loads(self.read("compare.json"))["date"])

        original = self.read("compare.json")
        for name, change in {
            "old": {"driver": "1"},
            "new": {"driver": "2", "verdict": "FAIL"},
            "later": {"schema": 2},
        }.items():
            (self.folder / f"{name}.json").write_text(json.dumps(json.loads(original) | change))
        self.assertIn("PASS, now FAIL", self.lockstep("report new.json -baseline old.json", code=1).stdout)
        self.lockstep("report compare.json -baseline mdrun.json", code=3)
        before = self.files()
        for flags, words in {
            "": "takes a job's folder",
            "absent": "cannot read absent",
            "plan.json": "there is no result",
            "later.json": "newer Lockstep",
            "old.json new.json": "different drivers (1, 2)",
            "compare.json -efficiency 0.6": "-efficiency takes",
            "compare.json -json compare.json": "compare.json",
            "compare.json -html absent/page": "cannot write",
        }.items():
            self.assertIn(words, self.lockstep(f"report {flags} -md page", code=2).stderr)
        self.assertEqual((self.files(), self.read("compare.json")), (before, original))
