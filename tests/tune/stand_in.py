#!/usr/bin/env python3
"""Stands in for Lockstep, or for GROMACS if its name says so, with invented results.

It appends each launch to the file LAUNCHES. FAULTS holds words such as staged:hang, which say what a run
does if its arguments have that word, or for "shared", under MPS: hang, stall, crash, garble, differ, alone,
nomps or linger. RELEASE and MPI change its answer to -version, and VERDICT is that of compare -gmx.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

arguments = sys.argv[1:]
is_gromacs = "gmx" in Path(sys.argv[0]).name


def flag(name: str) -> str:
    return arguments[arguments.index(name) + 1]


def note_launch(helper: int | None = None) -> None:
    launch = {
        "gromacs": is_gromacs,
        "arguments": arguments,
        "cores": len(os.sched_getaffinity(0)),
        "variables": [name for name in os.environ if name.startswith("GMX_")],
        "mps": os.environ.get("CUDA_MPS_PIPE_DIRECTORY"),
        "hanging": [os.getpid(), helper] if helper else [],
    }
    with Path(os.environ["LAUNCHES"]).open("a") as file:
        file.write(json.dumps(launch) + "\n")


def run(fault: str) -> None:
    if fault == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        note_launch(subprocess.Popen(["sleep", "60"]).pid)
        time.sleep(60)
    note_launch()
    if fault == "stall":  # Unlike a run that hangs, it ends on SIGTERM.
        time.sleep(60)
    if fault == "crash":
        sys.exit("lockstep: <i>it broke</i>")
    speed = 100.0 / int(flag("-ntmpi")) * int(flag("-ntomp"))
    if fault == "linger":  # It takes as long as its speed says.
        time.sleep(int(flag("-nsteps")) * 0.002 * 86.4 / (speed / 2 if is_gromacs else speed))
    if is_gromacs:
        terms = f"{'LJ (SR)':>15}{'Potential':>15}\n{5:15.5e}{-1e4:15.5e}"
        head = "Using 1 MPI process\n" if fault == "alone" else ""
        Path("run.log").write_text(
            f"{head}Energies (kJ/mol)\n{terms}\n\nPerformance:{speed / 2:13.3f}  1.0\n"
        )
        return
    result = {
        "gpu": "=A1 <img>",
        "steps": int(flag("-nsteps")),
        "ns_per_day": speed,
        "state_hash": "other" if fault == "differ" else "same",
        "energies": {"first": {"Potential": -1e4}},
        "phases": [{"rank": 0, "name": "Update", "kind": "compute", "ms_per_step": 0.1}],
    }
    if fault == "nomps":  # Otherwise it lacks the key, like an older build.
        result["shared_gpu_without_mps"] = True
    Path("run.json").write_text("{" if fault == "garble" else json.dumps(result))


if arguments == ["-version"]:
    if is_gromacs:
        print(f"GROMACS version: {os.environ.get('RELEASE', '2026.0')}\nMPI library: thread_mpi")
    else:
        print(f"Lockstep 0\nMPI: {os.environ.get('MPI', 'Some MPI 1.0')}\nGPUs: 1")
elif arguments[:2] == ["compare", "-gmx"] and "VERDICT" in os.environ:
    note_launch()
    Path("run.json").write_text(json.dumps({"verdict": os.environ["VERDICT"], "reason": "it was told so"}))
elif arguments[0] == "mdrun":
    faults = dict(entry.split(":") for entry in os.environ.get("FAULTS", "").split())
    words = [*arguments, "shared"] if "CUDA_MPS_PIPE_DIRECTORY" in os.environ else arguments
    run(next((fault for word, fault in faults.items() if word in words), ""))
else:
    sys.exit(f"lockstep: no {arguments[0]} here")
