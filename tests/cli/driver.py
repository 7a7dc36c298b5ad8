"""Runs the binary named by LOCKSTEP as a user would, with the launcher named by MPIEXEC."""

import functools
import json
import os
import shlex
import struct
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INPUTS = Path(__file__).resolve().parents[2] / "inputs"
SMALL = "-system polymer -atoms 600 -nsteps 10"

Vectors = list[tuple[float, ...]]


def fixture(name: str) -> str:
    """The flag that selects a file of inputs/."""
    return f"-s {shlex.quote(str(INPUTS / name))}"


@functools.cache
def has_gpu() -> bool:
    return "GPUs: 0" not in subprocess.check_output([os.environ["LOCKSTEP"], "-version"], text=True)


def launcher(ranks: int) -> list[str]:
    return [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []


def environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GMX_")}
    return inherited | {"OMP_NUM_THREADS": "1"}


@dataclass
class Frame:
    step: int
    time: float
    blocks: dict[str, Vectors]  # those of box, x, v and f that it holds


def read_trr(path: Path) -> list[Frame]:
    header = struct.Struct(">3i12s13i2f")
    frames = []
    with path.open("rb") as file:
        while start := file.read(header.size):
            magic, _, _, label, _, _, box, _, _, _, _, x, v, f, _, step, _, time, _ = header.unpack(start)
            assert (magic, label) == (1993, b"GMX_trn_file")
            sizes = {"box": box, "x": x, "v": v, "f": f}
            blocks = {name: list(struct.iter_unpack(">3f", file.read(n))) for name, n in sizes.items() if n}
            frames.append(Frame(step, time, blocks))
    return frames


class CommandTest(unittest.TestCase):
    """Gives each test an empty folder to run in."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def lockstep(
        self, flags: str, *, ranks: int = 1, code: int | None = 0, env: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run it, and require the exit code unless that is None."""
        done = subprocess.run(
            [*launcher(ranks), os.environ["LOCKSTEP"], *shlex.split(flags)],
            cwd=self.folder,
            env=environment() | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        if code is not None:
            self.assertEqual(done.returncode, code, f"lockstep {flags}\n{done.stdout}{done.stderr}")
        return done

    def start(self, flags: str, *, ranks: int = 1, prelude: str = ":") -> subprocess.Popen[bytes]:
        """Start it in the background. Each rank's process first runs the shell command `prelude`."""
        script = f"{prelude}; exec {shlex.quote(os.environ['LOCKSTEP'])} {flags}"
        run = subprocess.Popen(
            [*launcher(ranks), "sh", "-c", script],
            cwd=self.folder,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(run.wait)
        self.addCleanup(run.kill)
        return run

    def report(self, flags: str, *, ranks: int = 1, code: int = 0, env: dict[str, str] | None = None) -> Any:
        """Run it, and return what -json wrote."""
        self.lockstep(f"{flags} -json report.json", ranks=ranks, code=code, env=env)
        return json.loads(self.read("report.json"))

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def files(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()}
