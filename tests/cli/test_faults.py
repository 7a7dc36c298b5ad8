"""Ranks that stop or die, full disks and a lack of memory: the job ends, and one message says why."""

import os
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

from driver import SMALL, CommandTest, environment, launcher

LOCKSTEP = os.environ["LOCKSTEP"]
STALLING_MPI = Path(LOCKSTEP).parent / "tests" / "comm" / "libstalling_mpi.so"
HOST = "-system polymer -atoms 600 -nb cpu"
ENDLESS = f"{HOST} -nsteps -1 -nstlog 10 -npme 1"
# Launchers number their processes in the environment.
NOTE_PID = "echo $$ > pid$PMI_RANK$OMPI_COMM_WORLD_RANK"


def stall_of(rank):
    """The pattern of the message with which a job ends after `rank` has stopped."""
    place = r"at step \d+ \([A-Za-z ]+\)"
    return rf"rank \d {place} waited more than \d+ s for .*; rank {rank} .*has stopped or died; -timeout"


class FaultTest(CommandTest):
    def launch(self, name, flags, *, starter=None, prelude=NOTE_PID):
        """Start a job of three ranks in the folder `name`."""
        (self.folder / name).mkdir()
        script = f"{prelude}; exec {shlex.quote(LOCKSTEP)} {flags}"
        job = subprocess.Popen(
            [*(launcher(3) if starter is None else starter), "sh", "-c", script],
            cwd=self.folder / name,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(job.communicate)
        self.addCleanup(job.terminate)
        return job

    def signal_once_running(self, name, rank, number):
        log = self.folder / name / "md.log"
        deadline = time.monotonic() + 100
        while not (log.exists() and log.read_text().count("Potential") > 1):
            self.assertLess(time.monotonic(), deadline, "the run did not start")
            time.sleep(0.05)
        os.kill(int(self.read(f"{name}/pid{rank}")), number)

    def error_line(self, job, code=4):
        output = job.communicate(timeout=100)[0]
        self.assertEqual((job.returncode, output.count("lockstep: ")), (code, 1), output)
        return output[output.index("lockstep: ") :].splitlines()[0]

    def assert_no_rank_is_left(self, name):
        time.sleep(0.5)
        for note in (self.folder / name).glob("pid*"):
            status = Path(f"/proc/{int(note.read_text())}/status")
            self.assertTrue(not status.exists() or "zombie" in status.read_text(), note)

    def assert_stopped_rank_is_named(self, name, job, rank):
        self.signal_once_running(name, rank, signal.SIGSTOP)
        self.assertRegex(self.error_line(job), stall_of(rank))
        self.assert_no_rank_is_left(name)


class Ranks(FaultTest):
    def test_a_stopped_rank_is_named_on_every_transport(self):
        for transport, rank in (("staged", 0), ("direct", 1), ("peer", 2), ("rma", 1)):
            with self.subTest(transport):
                job = self.launch(transport, f"{ENDLESS} -comm {transport} -timeout 4")
                self.assert_stopped_rank_is_named(transport, job, rank)

    def test_compare_ends_when_a_rank_stops(self):
        # The reference run is rank 0's alone, and comes first.
        flags = f"compare {HOST} -npme 1 -comm staged,direct -timeout 3"
        for name, rank, more in (("alone", 0, "-nsteps 1000000"), ("together", 1, "-nsteps 5 -repeats 1000")):
            with self.subTest(name):
                job = self.launch(name, f"{flags} {more}")
                time.sleep(4)
                os.kill(int(self.read(f"{name}/pid{rank}")), signal.SIGSTOP)
                self.assertRegex(self.error_line(job), f"rank {rank} .*has stopped or died")
                self.assert_no_rank_is_left(name)

    def test_a_killed_rank_ends_the_job(self):
        job = self.launch("run", f"{ENDLESS} -comm peer -timeout 5")
        self.signal_once_running("run", 1, signal.SIGKILL)
        job.communicate(timeout=60)
        self.assertNotEqual(job.returncode, 0)
        self.assert_no_rank_is_left("run")

    def test_a_job_that_was_suspended_goes_on(self):
        job = self.launch("run", f"{ENDLESS} -ntmpi 3 -timeout 4", starter=[])
        self.signal_once_running("run", "", signal.SIGSTOP)
        time.sleep(4.5)
        job.send_signal(signal.SIGCONT)
        job.terminate()
        self.assertIn("Received the TERM signal", job.communicate(timeout=60)[0])
        self.assertEqual(job.returncode, 0)

    def test_ranks_that_work_for_longer_than_the_time_out_go_on(self):
        job = self.launch("run", f"{ENDLESS} -comm peer -timeout 5 -maxh 0.004")
        output = job.communicate(timeout=100)[0]
        self.assertEqual(job.returncode, 0, output)

    def test_a_lone_rank_has_no_time_out(self):
        self.lockstep("-system water -atoms 10k -nsteps 1 -nb cpu -timeout 0.001")

    def test_a_thread_that_is_stuck_in_output_is_named(self):
        # Nobody reads the pipe, so rank 0 never gets to open it.
        flags = f"{HOST} -nsteps 10 -ntmpi 3 -timeout 3"
        message = self.error_line(self.launch("run", flags, starter=[], prelude="mkfifo confout.gro"))
        self.assertIn("rank 0 at step 10 (final output) is still busy", message)

    def test_no_call_of_mpi_blocks_for_good(self):
        preload = f"export LD_PRELOAD={shlex.quote(str(STALLING_MPI))}"
        flags = f"{HOST} -nsteps 4 -npme 1 -comm rma -timeout 5"
        for call, words in {
            "MPI_Init": r"rank 0 \(start-up\) waited .* in MPI_Init",
            "MPI_Comm_split": r"in MPI_Comm_split; rank 1 \(start-up\) has stopped",
            "MPI_Win_create": r"rank 0 .* in MPI_Win_create; rank 1 .*has stopped",
            "MPI_Finalize": r"\(shutdown\) waited .* in MPI_Finalize; rank 1 .*has stopped",
        }.items():
            with self.subTest(call):
                prelude = f"{NOTE_PID}; {preload} STALL_IN={call}"
                job = self.launch(call, flags, starter=launcher(2), prelude=prelude)
                self.assertRegex(self.error_line(job), words)
                self.assert_no_rank_is_left(call)

    def test_a_launcher_that_speaks_only_pmix_is_refused(self):
        if "MPICH" not in self.lockstep("-version").stdout:
            self.skipTest("only MPICH may lack PMIx")
        env = {"PMIX_RANK": "0", "PMIX_NAMESPACE": "job", "OMPI_COMM_WORLD_SIZE": "2"}
        self.assertRegex(self.lockstep(SMALL, code=2, env=env).stderr, "lockstep: .*launcher.*Use the mpirun")

    def test_an_mpi_without_threads_is_refused(self):
        env = {"LD_PRELOAD": str(STALLING_MPI), "STALL_IN": "no threads"}
        self.assertIn("MPI_THREAD_FUNNELED", self.lockstep(SMALL, code=3, env=env).stderr)


class Resources(FaultTest):
    def test_a_lack_of_host_memory_says_what_to_do(self):
        flags = "-system argon -atoms 100M -nb cpu -ntmpi 2"
        job = self.launch("run", flags, starter=[], prelude="ulimit -v 2000000; export CUDA_VISIBLE_DEVICES=")
        self.assertIn("out of host memory. Ask for more", self.error_line(job))

    def test_a_run_that_meets_its_file_size_limit_resumes_from_its_checkpoint(self):
        flags = f"{HOST} -nstlist 10 -nstxout 5"
        unbroken = self.report(f"{flags} -nsteps 200 -deffnm whole")["state_hash"]
        done = subprocess.run(
            [LOCKSTEP, *shlex.split(f"{flags} -nsteps 200 -cpt 0 -ntmpi 2")],
            cwd=self.folder,
            env=environment(),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)),
            capture_output=True,
            text=True,
            timeout=100,
        )
        self.assertEqual((done.returncode, done.stderr.count("lockstep: ")), (4, 1), done.stderr)
        self.assertRegex(done.stderr, "cannot write 'traj.trr'.*Make room")
        self.assertEqual(self.report(f"{flags} -cpi -nsteps 100")["state_hash"], unbroken)
        self.assertEqual(*((self.folder / name).read_bytes() for name in ("traj.trr", "whole.trr")))

    def on_small_disk(self, kilobytes, script):
        """Run `script` in the folder `disk`, which holds that much and is gone afterwards."""
        (self.folder / "disk").mkdir()
        mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        prelude = f"mount -t tmpfs -o size={kilobytes}k tmpfs disk && cd disk"
        if subprocess.run([*mount, prelude], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this system lets no user mount a small disk")
        return subprocess.run(
            [*mount, f"{prelude} && {{ {script}; }} 2>&1"],
            cwd=self.folder,
            env=environment(),
            stdout=subprocess.PIPE,
            text=True,
            timeout=100,
        ).stdout

    def test_a_disk_that_is_too_small_is_reported_before_the_run(self):
        script = f'"$LOCKSTEP" {HOST} -nsteps 10; echo "exit $? and files: $(ls)."'
        output = self.on_small_disk(32, f'{script}; "$LOCKSTEP" {HOST} -nsteps 10 -nstxout 1 -noconfout')
        self.assertRegex(output, r"cannot write 'confout.gro': it needs .*\nexit 4 and files: \.")
        self.assertIn("WARNING: traj.trr will not fit", output)

    def test_a_checkpoint_survives_the_disk_filling_up(self):
        run = f'"$LOCKSTEP" {HOST} -nstlist 10 -nsteps 20 -noconfout -cpo state.cpt -cpi state.cpt'
        # What is left passes the check at the start, but does not hold the frames and a checkpoint.
        fill = "head -c 32k /dev/zero >spare; cat /dev/zero >filler; rm spare"
        after = "cmp state.cpt ../before.cpt && echo intact; ls"
        script = f"{run}; cp state.cpt ../before.cpt; {fill}; {run} -nstxout 7; echo exit $?; {after}"
        output = self.on_small_disk(400, script)
        self.assertRegex(output, r"cannot write 'state.cpt.tmp': No space.*\nexit 4\nintact")
        self.assertNotIn("tmp", output.split("intact")[1])

    def test_a_read_only_folder_is_refused(self):
        output = self.on_small_disk(400, f'mount -o remount,ro . && "$LOCKSTEP" {SMALL}; echo exit $?')
        self.assertRegex(output, r"cannot write .*Read-only file system\nexit 2")
