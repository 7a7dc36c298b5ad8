"""The batch scripts, as shipped, under a real Slurm of one node.

WITH_SLURM names a command that runs its arguments beside such a Slurm, with 16 CPUs and 8 GPUs in name.
"""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from driver import CommandTest, environment, fixture

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts" / "slurm"
WITH_SLURM = os.environ.get("WITH_SLURM", str(ROOT.parent / "shared" / "slurm" / "with-slurm"))
# MPICH names its shared memory after the job, and every new Slurm begins with job 1. What a killed job has
# left in /dev/shm would then crash MPI_Init, so each Slurm gets an empty one.
SLURM = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh", WITH_SLURM]
# The node's GPUs are only names, and its CPUs few.
TINY = "-system argon -atoms 1000 -nsteps 4 -ntomp 1 -nb cpu -update cpu"
# Ranks that share a core crawl over rma, because MPI's one-sided calls do not yield it.
QUICK = "-comm staged,peer doctor: -sizes 64,4096 compare: -repeats 1 tune: -budget 0.1"


@functools.cache
def why_no_slurm():
    missing = [name for name in (WITH_SLURM, "slurmctld", "slurmd", "munged", "ip") if not shutil.which(name)]
    if missing:
        return f"{', '.join(missing)} not found"
    if "MPICH" not in subprocess.check_output([os.environ["LOCKSTEP"], "-version"], text=True):
        return "its PMI-2 plugin needs a build with MPICH"
    done = subprocess.run(
        [*SLURM, "srun", "--immediate=20", "true"], capture_output=True, text=True, timeout=120
    )
    return f"it does not start ({done.stderr.strip()})" if done.returncode else None


class SlurmTest(CommandTest):
    def setUp(self):
        if why_no_slurm():
            self.skipTest(f"there is no Slurm to test on: {why_no_slurm()}")
        super().setUp()

    def beside_slurm(self, script, *, code=0, env=None):
        # A job would outlive its Slurm, so any that is left gets cancelled.
        bounded = 'timeout -k 10 240 sh -c "$0"; code=$?; scancel --user="$(id -un)"; sleep 0.2; exit $code'
        done = subprocess.run(
            [*SLURM, "sh", "-c", bounded, script],
            cwd=self.folder,
            env=environment() | {"LOCKSTEP_HOME": str(ROOT)} | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        output = done.stdout + "".join(path.read_text() for path in self.folder.glob("slurm-*.out"))
        self.assertEqual(done.returncode, code, output)
        return output


class BatchScripts(SlurmTest):
    def submit(self, name, flags, *, options="", **more):
        # sbatch --wait looks at the job ever more rarely.
        batch = shlex.quote(str(SCRIPTS / name))
        script = f"""job=$(sbatch --parsable {options} {batch} {flags}) || exit 99
            while squeue --noheader --jobs $job | grep -q .; do sleep 0.3; done
            exit $(scontrol show job $job | grep -oP ' ExitCode=\\K[0-9]+(?=:0)' || echo 98)"""
        return self.beside_slurm(script, **more)

    def result(self, name):
        return json.loads(self.read(f"lockstep-1/{name}.json"))

    def survey(self, name, ranks, options=""):
        output = self.submit(name, f"{TINY} {QUICK}", options=options)
        self.assertIn("doctor passed\ncompare passed\ntune passed\n", output)
        self.assertNotRegex(output, r"line \d+:")  # The shell's own complaints.
        self.assertIn(f"rank {ranks - 1} of {ranks}:", output)
        self.assertEqual(self.result("compare")["verdict"], "PASS")
        self.assertEqual(self.result("compare")["ranks"]["pp"], ranks)
        self.assertEqual([self.result(step)["command"] for step in ("doctor", "tune")], ["doctor", "tune"])
        return output

    def test_one_shared_gpu_with_several_inputs_and_builds_leaves_the_page(self):
        gmx = self.folder / "gmx"
        gmx.write_text(f"#!{sys.executable} -S\n{(ROOT / 'tests/tune/stand_in.py').read_text()}")
        gmx.chmod(0o755)
        inputs = " ".join(fixture(name) for name in ("unsupported-biases", "polymer", "sites"))
        flags = f"{inputs} -gmx ./gmx -gmx 'env RELEASE=2024.5 ./gmx' -efficiency 75"
        flags += " -nsteps 4 -ntomp 1 -nb cpu -comm staged,peer doctor: -sizes 64,4096 compare: -repeats 1"
        flags += " tune: -ntmpi 1 -nt 1 -repeats 1 -nochecks"
        output = self.submit("shared-gpu.sbatch", flags, env={"LAUNCHES": os.devnull})
        self.assertIn(
            "compare passed\ntune passed\ntune has no verdict from these checks: compare (in 6 of 6", output
        )
        self.assertRegex(output, r"== srun --mpi=pmi2 .*with-mps")
        self.assertNotRegex(output, r"line \d+:")
        self.assertEqual(self.result("compare")["ranks"]["pp"] + self.result("compare")["ranks"]["pme"], 2)
        self.assertEqual(Path(self.result("compare")["input"]).name, "polymer.tpr")
        self.assertEqual(
            len(re.findall(r"atoms, GROMACS 202\d.\d: use 1 core", output.partition("== Summary")[2])), 6
        )
        self.assertEqual(self.read("lockstep-1/page.md").count("#SBATCH --account=ACCOUNT"), 6)
        self.assertIn("75%", self.read("lockstep-1/page.html"))

    def test_a_whole_node(self):
        self.assertNotRegex(self.survey("hgx-node.sbatch", 8), r"== srun .*with-mps")

    def test_several_nodes(self):
        self.survey("multi-node.sbatch", 8, "--nodes=1")

    def test_a_fault_ends_the_job_before_tuning(self):
        output = self.submit("shared-gpu.sbatch", f"{TINY} {QUICK} compare: -inject flip", code=1)
        self.assertIn("compare found a fault\n", output)
        self.assertNotIn(" tune ", output)

    def test_a_job_that_can_use_none_of_its_gpus_does_not_pass(self):
        hidden = self.folder / "without-gpus"
        hidden.write_text(
            f'#!/bin/sh\nCUDA_VISIBLE_DEVICES= exec {shlex.quote(os.environ["LOCKSTEP"])} "$@"\n'
        )
        hidden.chmod(0o755)
        flags = f"-system argon -atoms 1000 -nsteps 4 -ntomp 1 {QUICK}"
        output = self.submit("shared-gpu.sbatch", flags, code=3, env={"LOCKSTEP": str(hidden)})
        self.assertIn("doctor could use none of the job's GPUs", output.splitlines()[-1])

    def test_the_wrong_plugin_gets_the_singleton_diagnosis(self):
        output = self.submit("shared-gpu.sbatch", TINY, code=2, env={"SLURM_MPI_TYPE": "none"})
        self.assertIn("sees one rank", output)
        self.assertIn("--mpi=pmi2", output)
        self.assertNotIn("compare", output)

    def test_a_doubt_of_doctor_is_the_exit_code_and_tune_gets_the_time_that_is_left(self):
        stand_in = self.folder / "stand-in"
        stand_in.write_text('#!/bin/sh\n[ "$1" != doctor ] || exit 3\n')
        stand_in.chmod(0o755)
        output = self.submit("shared-gpu.sbatch", "-gmx gmx -s in", code=3, env={"LOCKSTEP": str(stand_in)})
        self.assertRegex(output, r" tune .* -budget 2[0-4] -s in -gmx gmx\n")  # Of 30 minutes.
        self.assertEqual(output.count("-gmx"), 1)
        self.assertIn("doctor lacks a GPU or transport\ncompare passed\ntune passed\n", output)

    def test_the_release_of_gromacs_goes_to_compare_and_tune(self):
        output = self.submit(
            "shared-gpu.sbatch", "-gmx-version 2024.5", env={"LOCKSTEP": shutil.which("true")}
        )
        self.assertEqual(re.findall(r"/true (\w+) .*-gmx-version 2024.5", output), ["compare", "tune"])

    def test_a_lost_checkout_or_binary_is_named(self):
        self.assertIn(
            "set LOCKSTEP_HOME", self.submit("shared-gpu.sbatch", TINY, code=2, env={"LOCKSTEP_HOME": ""})
        )
        self.assertIn(
            "set LOCKSTEP to", self.submit("shared-gpu.sbatch", TINY, code=2, env={"LOCKSTEP": "/nowhere"})
        )

    def test_with_mps_can_be_the_batch_script(self):
        self.assertIn(
            "ran in 1", self.submit("with-mps", "sh -c 'echo ran in $SLURM_JOB_ID; exit 4'", code=4)
        )


class Launchers(SlurmTest):
    def test_bind_tells_ranks_apart_under_mpirun_inside_a_job(self):
        ranks = shlex.join([os.environ["MPIEXEC"], "-n", "3", str(SCRIPTS / "bind"), "--report", "true"])
        output = self.beside_slurm(f"salloc --ntasks=3 {ranks}")
        for rank in range(3):
            self.assertEqual(output.count(f"rank {rank} of 3:"), 1, output)
