"""The time of the best layer-by-layer tiling of a model on the model NPU.

Each convolution and contraction gets the tile sizes and the loop order with the least
traffic. Sums keep their order, and an input that changes from tile to tile takes two
buffers. A layer lasts as long as the slower of its arithmetic and its copies. All other
ops, and the latency, are free, so a real layer-by-layer tiler is slower than this.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import meter
from .replay import NPU

GENERIC = re.compile(
    r"linalg\.generic \{indexing_maps = \[(.*?)\], iterator_types = \[(.*?)\]\} "
    r"ins\(.*? : (.*?)\) outs\(.*? : (.*?)\).*? \{\n(.*?)linalg\.yield",
    re.S,
)


# An index is a sum of loops, each with its factor. An operand has its indices and its
# element's bytes.
Index = tuple[tuple[int, int], ...]
Operands = tuple[tuple[tuple[Index, ...], int], ...]
Layer = tuple[tuple[int, ...], tuple[bool, ...], Operands, int]


def terms(expression: str) -> Index:
    return tuple(
        (int(d), int(c or 1))
        for d, c in re.findall(r"d(\d+)(?: \* (\d+))?", expression)
    )


def layers(model: Path) -> Iterator[Layer]:
    """(extents, which loops are sums, operands as (index terms, element bytes), ops per point)."""
    text = model.read_text()
    ir = meter.opt(
        text,
        (meter.TOSA + "," if "tosa." in text else "")
        + "inline,func.func(linalg-generalize-named-ops)",
    )
    maps = dict(re.findall(r"(#map\d*) = affine_map<\(.*?\) -> \((.*)\)>", ir))
    for names, kinds, ins, outs, body in GENERIC.findall(ir):
        is_sum = tuple("reduction" in kind for kind in kinds.split(", "))
        operands = []
        extents: dict[int, int] = {}
        for name, kind in zip(
            names.split(", "), f"{ins}, {outs}".split(", "), strict=False
        ):
            if shaped := re.match(r"tensor<((?:[\d?]+x)*)(\w+)>", kind):
                index = tuple(terms(e) for e in maps[name].split(", ") if e)
                extents |= {
                    t[0][0]: n
                    for t, n in zip(index, meter.extents(shaped[1]), strict=False)
                    if len(t) == 1 and t[0][1] == 1
                }
                operands.append((index, meter.byte_size("", shaped[2])))
        if any(is_sum) and len(operands) == 3 and "arith.mul" in body:
            work = sum(
                bool(meter.ARITHMETIC.search(line)) for line in body.splitlines()
            )
            yield (
                tuple(extents[d] for d in range(len(is_sum))),
                is_sum,
                tuple(operands),
                work,
            )


@functools.cache
def least_traffic(
    extents: tuple[int, ...],
    is_sum: tuple[bool, ...],
    operands: Operands,
    capacity: int,
) -> float:
    """The bytes of the busier direction."""
    counts = sorted({round(2 ** (k / 2)) for k in range(40)})
    choices = [sorted({-(-n // c) for c in counts}) for n in extents]
    tiles = [
        t.ravel()
        for t in np.meshgrid(*map(np.array, choices), indexing="ij", sparse=False)
    ]
    trips = [-(-n // t) for n, t in zip(extents, tiles, strict=False)]
    sums = [d for d in range(len(extents)) if is_sum[d]]
    legal = np.ones(len(tiles[0]), bool)
    for outer, inner in itertools.combinations(sums, 2):
        legal &= (trips[inner] == 1) | (tiles[outer] == 1)

    elements = [
        math.prod(1 + sum(c * (tiles[d] - 1) for d, c in dim) for dim in index)
        for index, _ in operands
    ]
    loops = [{d for dim in index for d, _ in dim} for index, _ in operands]
    changes = [math.prod(trips[d] for d in own) > 1 for own in loops]
    held = sum(
        n * size * (1 + changed)
        for n, (_, size), changed in zip(elements[:2], operands, changes, strict=False)
    )
    legal &= held + elements[2] * operands[2][1] <= capacity
    trips, elements = (
        [t[legal] for t in trips],
        [(n + 0 * legal)[legal] for n in elements],
    )

    best = math.inf
    for order in itertools.permutations(
        d for d in range(len(extents)) if not is_sum[d] and extents[d] > 1
    ):
        total = np.array(0)
        for n, (_, size), own in zip(elements[:2], operands, loops, strict=False):
            loads, so_far = np.array(1), np.array(1)
            for d in [*order, *sums]:
                so_far = so_far * trips[d]
                loads = np.where(trips[d] > 1, so_far, loads) if d in own else loads
            total = total + n * size * loads
        best = min(best, float(np.min(total)))
    written = (
        math.prod(n for n, summed in zip(extents, is_sum, strict=False) if not summed)
        * operands[0][1]
    )
    return max(best, written)


def seconds(model: Path, capacity: int) -> float:
    return sum(
        max(
            math.prod(extents) * work / NPU.flops,
            least_traffic(extents, is_sum, operands, capacity) / NPU.link,
        )
        for extents, is_sum, operands, work in layers(model)
    )
