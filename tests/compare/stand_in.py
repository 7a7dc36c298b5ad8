#!/usr/bin/env python3
"""Stands in for a GROMACS with a GPU. Lockstep takes the steps, and the log has GROMACS's lines.

RELEASE and MPI change its answer to -version. STAGED and DIRECT say what that run does in the place of a
sound one: refuse, crash, hang, stop early, run the .tpr file that they name, or print a log that says
cpu, staged, direct or no-halo. With MOST_RANKS it refuses more ranks than that. It keeps its
trajectories in the folder TRAJECTORIES, so as to compute each only once.
"""

import os
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

arguments = sys.argv[1:]
release = os.environ.get("RELEASE", "2026.3")


def flag(name: str) -> str:
    return arguments[arguments.index(name) + 1]


def refuse(message: str) -> None:
    sys.exit(f"\nProgram:     gmx mdrun\n\nFatal error:\n{message}\n\nFor more information and tips, see")


def log_of(ranks: int, behaviour: str) -> str:
    if release >= "2025":
        is_direct = "GMX_DISABLE_DIRECT_GPU_COMM" not in os.environ
    else:
        is_direct = "GMX_ENABLE_DIRECT_GPU_COMM" in os.environ
    pme = int(flag("-npme"))
    lines = [f"Domain decomposition grid {ranks - pme} x 1 x 1, separate PME ranks {pme}"]
    if behaviour == "no-halo":
        lines += ["GPU halo exchange will not be activated because:"]
    if behaviour != "cpu":
        lines += [
            f"{'' if '-ntmpi' in arguments else 'On host node1 '}2 GPUs selected for this run.",
            "PP tasks will do (non-perturbed) short-ranged interactions on the GPU",
            "PP task will update and constrain coordinates on the GPU",
            "PME tasks will do all aspects on the GPU",
        ]
        if behaviour == "direct" or (is_direct and behaviour != "staged"):
            lines += ["GPU direct communication will be used between MPI ranks."]
    return "\n".join([*lines, "Started mdrun on rank 0\n"])


def trajectory_of(tpr: Path, steps: int) -> bytes:
    path = Path(os.environ["TRAJECTORIES"]) / f"{zlib.crc32(tpr.read_bytes())}-{steps}.trr"
    if not path.exists():
        flags = ["-s", tpr, "-o", path, "-nsteps", str(steps), "-notunepme", "-nb", "cpu", "-ntomp", "1"]
        frames = [] if tpr.name == flag("-s") else ["-nstxout", "10", "-nstvout", "10"]
        subprocess.run([os.environ["LOCKSTEP"], "mdrun", "-ntmpi", "1", *flags, *frames], check=True)
    return path.read_bytes()


def mdrun() -> None:
    name = flag("-deffnm")
    behaviour = os.environ.get(name.upper(), "")
    ranks = int(flag("-ntmpi")) if "-ntmpi" in arguments else 4
    if behaviour == "refuse" or ranks > int(os.environ.get("MOST_RANKS", ranks)):
        refuse(f"There is no domain decomposition for {ranks} ranks")
    steps = int(flag("-nsteps")) // (2 if behaviour == "stop" else 1)
    tpr = Path(behaviour if behaviour.endswith(".tpr") else flag("-s"))
    Path(f"{name}.trr").write_bytes(trajectory_of(tpr, steps))
    Path(f"{name}.log").write_text(log_of(ranks, behaviour))
    if behaviour == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(60 if behaviour == "hang" else 0)


if "-version" in arguments:
    print(f"GROMACS version: {release}\nMPI library: {os.environ.get('MPI', 'thread_mpi')}")
else:
    mdrun()
