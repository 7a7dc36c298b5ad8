"""scripts/slurm/bind and with-mps, on a made-up node with stand-ins for NVIDIA's programs."""

import os
import signal
import subprocess
from pathlib import Path

from driver import CommandTest, environment, launcher

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts" / "slurm"

# Logs its requests. Its daemon is a file in the pipe folder.
MPS_CONTROL = """
daemon=${CUDA_MPS_PIPE_DIRECTORY:-$NODE/site}/control
if [ "$1" = -d ]; then
    [ -z "$BROKEN" ] || { echo no driver; exit 1; }
    touch "$daemon"; echo "start $CUDA_VISIBLE_DEVICES" >>"$NODE/requests"; exit
fi
[ -e "$daemon" ] || exit 1
if [ "$(cat)" = quit ]; then rm "$daemon"; echo quit >>"$NODE/requests"; fi
"""
TASKSET = """
if [ "$1" = -pc ]; then echo "pid $2's current affinity list: $ALLOWED"; exit; fi
export BOUND=$2; shift 2; exec "$@"
"""


def under_srun(rank, ranks):
    return {"SLURM_LOCALID": str(rank), "SLURM_NODEID": "2", "SLURM_STEP_TASKS_PER_NODE": f"9(x2),{ranks}"}


class FakeNode(CommandTest):
    """Two sockets of 8 cores with 2 threads each. On each, two PCIe switches hold 2 GPUs and a card each."""

    def setUp(self):
        super().setUp()
        for processor in range(32):
            core = processor % 16
            self.write(
                f"sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list", f"{core},{core + 16}"
            )
        listing = ""
        for gpu in range(8):
            address = self.add_device(gpu // 2, f"0000:{0xA0 + gpu:x}:00.0").name
            listing += f"{gpu}, GPU-{gpu}abc, 0000{address.upper()}\n"
        for switch in range(4):
            self.add_card(switch, f"mlx5_{switch}")
        self.add_program("nvidia-smi", f"cat <<END\n{listing}END")
        self.add_program("nvidia-cuda-mps-control", MPS_CONTROL)
        self.add_program("taskset", TASKSET)
        inherited = environment().items()
        self.env = {
            name: value for name, value in inherited if not name.startswith(("SLURM_", "CUDA_", "UCX_"))
        } | {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "LOCKSTEP_SYSFS": f"{self.folder}/sys",
            "NODE": str(self.folder),
            "ALLOWED": "0-31",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        return path

    def add_program(self, name, body):
        self.write(f"bin/{name}", f"#!/bin/sh\n{body}").chmod(0o755)

    def add_device(self, switch, address):
        socket = switch // 2
        device = self.folder / f"sys/devices/pci0000:0{socket}/0000:1{switch}:00.0/{address}"
        self.write(device / "numa_node", str(socket))
        self.write(device / "local_cpulist", ["0-7,16-23", "8-15,24-31"][socket])
        (self.folder / "sys/bus/pci/devices").mkdir(parents=True, exist_ok=True)
        (self.folder / "sys/bus/pci/devices" / address).symlink_to(device)
        return device

    def add_card(self, switch, name, layer="InfiniBand"):
        port = self.write(f"sys/class/infiniband/{name}/ports/1/state", "4: ACTIVE").parent
        self.write(port / "link_layer", layer)
        (port.parents[1] / "device").symlink_to(self.add_device(switch, f"0000:c{name[-1]}:00.0"))

    def run_script(self, *command, env=None, code=0, stdin=""):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done


class Bind(FakeNode):
    def bound(self, env, flags=""):
        """The first threads of the rank's cores, and its port."""
        show = 'echo "$BOUND ${UCX_NET_DEVICES:-any} ${CUDA_VISIBLE_DEVICES-all}"'
        threads, port, gpus = self.run_script(
            SCRIPTS / "bind", "sh", "-c", show, "sh", *flags.split(), env=env
        ).stdout.split()
        self.assertEqual(gpus, env.get("CUDA_VISIBLE_DEVICES", "all"))
        return [int(thread) for thread in threads.split(",") if int(thread) < 16], port

    def test_each_rank_gets_whole_cores_and_the_card_beside_its_gpu(self):
        for rank in range(8):
            self.assertEqual(
                self.bound(under_srun(rank, 8)), ([2 * rank, 2 * rank + 1], f"mlx5_{rank // 2}:1")
            )
        done = self.run_script(SCRIPTS / "bind", "--report", "true", env=under_srun(5, 8))
        self.assertIn("rank 5 of 8: GPU 5, processors 10,26,11,27, network mlx5_2:1", done.stderr)

    def test_it_deals_gpus_as_lockstep_does(self):
        self.assertEqual(self.bound(under_srun(1, 2)), ([4, 5, 6, 7], "mlx5_0:1"))
        self.assertEqual(self.bound(under_srun(9, 16)), ([9], "mlx5_2:1"))
        self.assertEqual(self.bound(under_srun(1, 4), "-gpu_id 70"), ([12, 13, 14, 15], "mlx5_3:1"))
        self.assertEqual(self.bound(under_srun(2, 3), "--gputasks 0,0,4")[1], "mlx5_2:1")
        self.assertEqual(self.bound(under_srun(4, 10), "-pme cpu -npme 2 -gpu_id 01234567")[1], "mlx5_2:1")
        for visible in ("6,2", "GPU-6a,GPU-2a"):
            env = under_srun(0, 2) | {"CUDA_VISIBLE_DEVICES": visible}
            self.assertEqual(self.bound(env), (list(range(8, 16)), "mlx5_3:1"))

    def test_mpirun_outranks_what_its_ranks_inherit_from_slurm(self):
        mpich = {"MPI_LOCALRANKID": "6", "MPI_LOCALNRANKS": "8"}
        open_mpi = {"OMPI_COMM_WORLD_LOCAL_RANK": "6", "OMPI_COMM_WORLD_LOCAL_SIZE": "8"}
        for variables in (mpich, open_mpi):
            self.assertEqual(self.bound(under_srun(0, 1) | variables), ([12, 13], "mlx5_3:1"))

    def test_it_stays_within_the_allocation(self):
        far = under_srun(1, 2) | {"CUDA_VISIBLE_DEVICES": "0", "ALLOWED": "7-10"}
        self.assertEqual(self.bound(far)[0], [9, 10])
        masks = {"SLURM_CPU_BIND_TYPE": "mask_cpu:", "SLURM_CPU_BIND_LIST": "0x0006,0x0600", "ALLOWED": "1-2"}
        self.assertEqual(self.bound(under_srun(0, 2) | masks | {"CUDA_VISIBLE_DEVICES": "7,0"})[0], [9, 10])
        self.assertEqual(self.bound(under_srun(2, 3) | {"ALLOWED": "5"})[0], [5])

    def test_it_skips_ports_that_are_down_or_for_storage_and_keeps_the_users(self):
        self.add_card(0, "mlx5_9", "Ethernet")
        self.write("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN")
        self.assertEqual(self.bound(under_srun(0, 8))[1], "mlx5_1:1")
        self.assertEqual(self.bound(under_srun(0, 8) | {"UCX_NET_DEVICES": "eth7"})[1], "eth7")

    def test_without_gpus_real_ranks_get_real_processors_of_their_own(self):
        self.add_program("nvidia-smi", "exit 9")
        (self.folder / "bin/taskset").unlink()
        show = [
            SCRIPTS / "bind",
            "python3",
            "-c",
            "import os; os.write(1, b'%a\\n' % sorted(os.sched_getaffinity(0)))",
        ]
        lines = self.run_script(*launcher(2), *show, env={"LOCKSTEP_SYSFS": "/nowhere"}).stdout.splitlines()
        allowed = sorted(os.sched_getaffinity(0))
        half = len(allowed) // 2
        self.assertCountEqual(lines, [str(allowed[:half] or allowed), str(allowed[half:])])

    def test_it_refuses_nonsense(self):
        self.assertIn("usage", self.run_script(SCRIPTS / "bind", code=2).stderr)
        self.run_script(SCRIPTS / "bind", "true", env=under_srun(3, 2), code=2)


class WithMps(FakeNode):
    def wrap(self, script, *, ranks=1, **more):
        return self.run_script(*launcher(ranks), SCRIPTS / "with-mps", "sh", "-c", script, **more)

    def test_it_passes_input_and_the_exit_code_and_cleans_up(self):
        script = 'cat; cd "$CUDA_MPS_PIPE_DIRECTORY"; echo $CUDA_VISIBLE_DEVICES $(stat -c %a .) $PWD; exit 3'
        done = self.wrap(script, env={"CUDA_VISIBLE_DEVICES": "5,2"}, stdin="typed\n", code=3)
        *words, folder = done.stdout.split()
        self.assertEqual(words, ["typed", "0,1", "700"])
        self.assertEqual(self.read("requests"), "start GPU-5abc,GPU-2abc\nquit\n")
        self.assertFalse(Path(folder).exists())

    def test_bind_still_finds_the_gpu_behind_the_daemons_number(self):
        command = (SCRIPTS / "with-mps", SCRIPTS / "with-mps", SCRIPTS / "bind", "sh", "-c")
        show = "echo $CUDA_VISIBLE_DEVICES $UCX_NET_DEVICES"
        for visible in ("6", "GPU-6a"):
            done = self.run_script(*command, show, env={"CUDA_VISIBLE_DEVICES": visible})
            self.assertEqual(done.stdout, "0 mlx5_3:1\n")

    def test_a_later_client_gets_the_numbers_of_the_daemon_that_it_joins(self):
        show = "sh -c 'echo $CUDA_VISIBLE_DEVICES ${CUDA_MPS_PIPE_DIRECTORY:+mps}'"
        fresh = "env -u CUDA_MPS_PIPE_DIRECTORY -u LOCKSTEP_MPS_GPUS"
        script = "; ".join(f"{fresh} CUDA_VISIBLE_DEVICES={gpu} {SCRIPTS}/with-mps {show}" for gpu in "27")
        group = {"CUDA_VISIBLE_DEVICES": "5,2", "LOCKSTEP_MPS_GROUP": f"test-{os.getpid()}"}
        done = self.wrap(script, env=group)
        self.assertEqual(done.stdout, "1 mps\n7\n")
        self.assertIn("does not serve GPU-7abc", done.stderr)

    def test_the_ranks_of_a_node_share_one_daemon_until_the_last_ends(self):
        meet = "mktemp here.XXXX >/dev/null; until [ $(ls here.* | wc -l) = 3 ]; do sleep 0.05; done"
        linger = 'if mkdir last 2>/dev/null; then sleep 1; fi; ls "$CUDA_MPS_PIPE_DIRECTORY/control"'
        self.assertEqual(len(set(self.wrap(f"{meet}; {linger}", ranks=3).stdout.split())), 1)
        self.assertEqual(self.read("requests").split(), ["start", "quit"])

    def test_it_leaves_a_running_daemon_alone(self):
        self.write("site/control", "")
        self.assertEqual(self.wrap("echo ${CUDA_MPS_PIPE_DIRECTORY-default}").stdout, "default\n")
        self.assertNotIn("requests", self.files())

    def test_it_says_when_mps_does_not_start(self):
        done = self.wrap("echo ran $CUDA_VISIBLE_DEVICES", env={"BROKEN": "1", "CUDA_VISIBLE_DEVICES": "5"})
        self.assertEqual(done.stdout, "ran 5\n")
        self.assertIn("take turns on a GPU: no driver", done.stderr)

    def test_it_passes_signals_and_waits_for_the_command(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
            finish = 'sleep 0.2; ls "$CUDA_MPS_PIPE_DIRECTORY/control"; exit 7'
            script = f"trap '{finish}' {number.value}; echo ready; for i in $(seq 200); do sleep 0.05; done"
            command = [SCRIPTS / "with-mps", "sh", "-c", script]
            with self.subTest(number), subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE) as run:
                run.stdout.readline()
                run.send_signal(number)
                self.assertIn(b"control", run.stdout.read())
                self.assertEqual(run.wait(), 7)
        self.assertEqual(self.read("requests").split(), ["start", "quit"] * 3)
