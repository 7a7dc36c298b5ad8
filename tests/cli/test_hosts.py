"""Ranks on two hosts made of namespaces, each with its own name and /dev/shm, joined by a veth pair."""

import json
import os
import re
import shlex
import subprocess

from driver import CommandTest, environment

RUN = "-system polymer -atoms 3000 -nsteps 12 -nstlist 5 -nb cpu -pme cpu -update cpu -bonded cpu"
ADDRESSES = {"left": "192.0.2.1", "right": "192.0.2.2"}
LEFT, RIGHT = ADDRESSES.values()
AS_ROOT = os.geteuid() == 0


class Host:
    """Its namespaces last while a process in them reads this test's pipe, so they cannot outlive the test."""

    def __init__(self, test, name, maker):
        # UCX finds network devices in /sys, which shows those of the namespace that mounted it.
        mounts = "mount -t tmpfs tmpfs /dev/shm && mount -t sysfs sysfs /sys"
        script = f"hostname {name} && {mounts} && ip link set lo up && echo up && exec cat"
        holder = subprocess.Popen(
            [*maker, "--net", "--uts", "--ipc", "--mount", "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        test.addCleanup(holder.communicate)
        if (answer := holder.stdout.readline().strip()) != "up":
            raise OSError(answer)
        self.pid = holder.pid
        self.entry = [
            "nsenter",
            f"--target={self.pid}",
            "--net",
            "--uts",
            "--ipc",
            "--mount",
            f"--wd={test.folder}",
        ]
        self.entry += [] if AS_ROOT else ["--user", "--preserve-credentials"]

    def run(self, command):
        done = subprocess.run([*self.entry, "sh", "-c", command], capture_output=True, text=True)
        if done.returncode != 0:
            raise OSError(done.stderr.strip())
        return done.stdout


class TwoHosts(CommandTest):
    def setUp(self):
        super().setUp()
        if "HYDRA" not in subprocess.check_output([os.environ["MPIEXEC"], "--version"], text=True):
            self.skipTest("there is no MPICH to test on: the hosts are given to its launcher")
        try:
            self.left = Host(self, "left", ["unshare"] if AS_ROOT else ["unshare", "--map-root-user"])
            right = Host(self, "right", [*self.left.entry, "unshare"])
            self.left.run(f"ip link add wire type veth peer name wire netns {right.pid}")
            for host, address in ((self.left, LEFT), (right, RIGHT)):
                host.run(f"ip address add {address}/24 dev wire && ip link set wire up")
            for host in (self.left, right):  # The link takes up to a second to come up.
                host.run("timeout 20 sh -c 'until ip link show wire | grep state.UP; do sleep 0.1; done'")
        except OSError as error:
            self.skipTest(f"there is no second host to test on: namespaces cannot be made ({error})")
        # The launcher takes this for ssh. It runs on the left, and knows only these two hosts.
        shell = self.folder / "remote-shell"
        enter_right = shlex.join(
            word for word in right.entry if word not in ("--user", "--preserve-credentials")
        )
        shell.write_text(
            f'#!/bin/sh\nhost=$1; shift\ncase $host in\n{LEFT}) exec sh -c "$*" ;;\n'
            f'{RIGHT}) exec {enter_right} sh -c "$*" ;;\nesac\nexit 1\n'
        )
        shell.chmod(0o755)

    def bytes_on_wire(self):
        counters = json.loads(self.left.run("ip -json -statistics link show wire"))[0]["stats64"]
        return counters["rx"]["bytes"] + counters["tx"]["bytes"]

    def across(self, flags, *, ranks, slots=(1, 1), code=0):
        """Deals the ranks to the hosts in turn, so many `slots` at a time."""
        hosts = f"{LEFT}:{slots[0]},{RIGHT}:{slots[1]}"
        launch = f"-launcher rsh -launcher-exec ./remote-shell -localhost {LEFT} -hosts {hosts} -n {ranks}"
        command = [*self.left.entry, "timeout", "-k", "5", "200", os.environ["MPIEXEC"], *launch.split()]
        done = subprocess.run(
            [*command, os.environ["LOCKSTEP"], *shlex.split(f"{flags} -timeout 60 -json report.json")],
            env=environment() | {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "wire"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, code, f"{flags}\n{done.stdout}{done.stderr}")
        return json.loads(self.read("report.json")) if code == 0 else done

    def hosts_of_ranks(self):
        return re.findall(r"Rank \d+ \(\w+\) on (\w+)", self.read("md.log"))

    def test_every_transport_gives_the_one_rank_hash_over_the_wire(self):
        alone = self.report(RUN)["state_hash"]
        before = self.bytes_on_wire()
        self.across(RUN.replace("-nsteps 12", "-nsteps 0") + " -npme 0 -comm direct", ranks=2)
        start_up = self.bytes_on_wire() - before
        for transport in ("staged", "direct", "rma", "auto"):
            with self.subTest(transport):
                before = self.bytes_on_wire()
                report = self.across(f"{RUN} -npme 0 -comm {transport}", ranks=2)
                self.assertEqual(report["state_hash"], alone)
                self.assertEqual(report["comm"]["halo"], transport.replace("auto", "direct"))
                # With a rank on each host, every message crosses. Halos vary a little from step to step.
                sent = report["steps"] * report["comm"]["bytes_per_step"]
                self.assertGreater(self.bytes_on_wire() - before - start_up, 0.9 * sent)
                self.assertGreater(sent, 0)

    def test_auto_mixes_peer_and_direct_and_cyclic_ranks_are_reordered(self):
        report = self.across(f"{RUN} -npme 1 -dd 4 1 1", ranks=5)
        self.assertEqual((report["comm"]["halo"], report["comm"]["pme"]), ("peer+direct", "peer+direct"))
        self.assertEqual(self.hosts_of_ranks(), ["left"] * 3 + ["right"] * 2)
        self.assertIn("Running on 2 nodes", self.read("md.log"))
        self.assertIn("Ranks are numbered anew", self.read("md.log"))
        self.assertEqual(report["state_hash"], self.report(RUN)["state_hash"])

    def test_pme_ranks_are_spread_over_the_hosts(self):
        report = self.across(f"{RUN} -npme 2", ranks=6, slots=(3, 3))
        self.assertEqual(self.hosts_of_ranks(), ["left", "left", "right", "right", "left", "right"])
        self.assertEqual(report["state_hash"], self.report(RUN)["state_hash"])

    def test_compare_passes_on_uneven_hosts(self):
        report = self.across(f"compare {RUN} -npme 0 -comm staged,rma", ranks=3, slots=(1, 2))
        self.assertEqual(report["verdict"], "PASS")

    def test_peer_alone_cannot_join_hosts(self):
        done = self.across(f"{RUN} -comm peer", ranks=4, slots=(2, 2), code=3)
        self.assertEqual(done.stderr.count("are on different nodes"), 1)
        self.assertNotIn("md.log", self.files())
