"""Readers of the .xtc and .edr files that a run writes."""

import struct
from pathlib import Path
from typing import Any

from driver import Frame, Vectors


class Fields:
    def __init__(self, path: Path) -> None:
        self.rest = path.read_bytes()

    def take(self, form: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f">{form}", self.rest)
        self.rest = self.rest[struct.calcsize(f">{form}") :]
        return values

    def string(self) -> bytes:
        (size,) = self.take("i")
        return bytes(self.take(f"{size}s{-size % 4}x")[0])


class Bits:
    def __init__(self, data: bytes) -> None:
        self.digits = "".join(f"{byte:08b}" for byte in data)
        self.used = 0

    def take(self, count: int) -> int:
        self.used += count
        return int(self.digits[self.used - count : self.used], 2)

    def triple(self, count: int, radices: list[int]) -> list[int]:
        number = sum(self.take(min(8, count - shift)) << shift for shift in range(0, count, 8))
        return [number // radices[2] // radices[1], number // radices[2] % radices[1], number % radices[2]]


def unpack_positions(fields: Fields, atoms: int) -> Vectors:
    """Covers what Lockstep writes at the usual precision: joint coordinates, and hops of one width."""
    precision, *bounds, hop_bits = fields.take("f7i")
    extent = [high - low + 1 for low, high in zip(bounds[:3], bounds[3:], strict=True)]
    radix = int(2 ** (hop_bits / 3))
    bits = Bits(fields.string())
    points: list[list[int]] = []
    hops = 0
    while len(points) < atoms:
        place = bits.triple((extent[0] * extent[1] * extent[2]).bit_length(), extent)
        chain = [[place[axis] + bounds[axis] for axis in range(3)]]
        if bits.take(1):
            hops = bits.take(5) // 3
        for _ in range(hops):
            hop = bits.triple(hop_bits, [radix] * 3)
            chain.append([chain[-1][axis] + hop[axis] - radix // 2 for axis in range(3)])
        points += chain[1:2] + chain[:1] + chain[2:]
    return [tuple(steps / precision for steps in point) for point in points]


def read_xtc(path: Path) -> list[Frame]:
    fields = Fields(path)
    frames = []
    while fields.rest:
        magic, atoms, step, time = fields.take("3if")
        box = [fields.take("3f") for _ in range(3)]
        assert (magic, *fields.take("i")) == (1995, atoms)
        frames.append(Frame(step, time, {"box": box, "x": unpack_positions(fields, atoms)}))
    return frames


def read_edr(path: Path) -> tuple[dict[str, str], dict[int, dict[str, float]]]:
    """Return each term's unit, and each step's terms."""
    fields = Fields(path)
    magic, version, count = fields.take("3i")
    assert (magic, version) == (-55555, 5)
    units = {fields.string().decode(): fields.string().decode() for _ in range(count)}
    frames = {}
    while fields.rest:
        _, magic, _, _, step, sums, _, _, terms, _, blocks, size, _, _ = fields.take("f2idqiqd6i")
        assert (magic, sums, terms, blocks, size) == (-7777777, 0, count, 0, 16 * count)
        frames[step] = dict(zip(units, fields.take(f"{count}f"), strict=True))
    return units, frames
