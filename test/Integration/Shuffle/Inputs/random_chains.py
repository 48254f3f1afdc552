"""Runs seeded chains of shuffles and casts, with fan-out and dynamic extents.

usage: random_chains.py SEED COUNT [PASS...]

Extents are small and often equal, so that types cannot expose a wrong map.
"""

import math
import random
import sys
from dataclasses import dataclass

from harness import Array, Index, Kernel, check, linear, tensor_type


@dataclass
class Value:
    name: str
    array: Array
    dynamic: list[bool]
    element: str = "i32"

    @property
    def type(self) -> str:
        shape = [
            "?" if d else n for n, d in zip(self.array.shape, self.dynamic, strict=True)
        ]
        return tensor_type(shape, self.element)


@dataclass
class Shuffle:
    """Pieces by their number; `spelling` has the text of each one's extent."""

    extents: list[int]
    spelling: list[str]
    split: list[list[int]]
    merge: list[list[int]]

    def sizes(self, groups: list[list[int]]) -> list[int]:
        return [math.prod(self.extents[piece] for piece in group) for group in groups]

    def apply(self, source: Array, shape: list[int], pad: int) -> Array:
        def at(index: Index) -> int:
            digits = {}
            for rest, group in zip(index, self.merge, strict=True):
                for piece in reversed(group):
                    rest, digits[piece] = divmod(rest, self.extents[piece])
            origin = [
                linear([digits[p] for p in group], [self.extents[p] for p in group])
                for group in self.split
            ]
            inside = all(i < n for i, n in zip(origin, source.shape, strict=True))
            return source[origin] if inside else pad

        return Array.build(shape, at)


class Chain:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.body: list[str] = []
        self.pads = rng.random() < 0.5
        shape = [rng.choice([1, 2, 2, 3, 4, 4, 6]) for _ in range(rng.randint(1, 4))]
        share = rng.choice([0, 0, 0.5])
        dynamic = [rng.random() < share for _ in shape]
        self.source = Value("%a0", Array.iota(shape), dynamic)
        self.undo: dict[str, tuple[Shuffle, Value]] = {}

    def emit(self, op: str) -> str:
        self.body.append(f"%v{len(self.body)} = {op}")
        return f"%v{len(self.body) - 1}"

    def choose_shuffle(self, value: Value) -> Shuffle:
        rng, chosen = self.rng, Shuffle([], [], [], [])
        for size, dynamic in zip(value.array.shape, value.dynamic, strict=True):
            block = rng.choice([1, 1, 2, 2, 3, 4])
            may_pad = self.pads and len(value.array.values) < 200
            if size % block and not (may_pad and rng.random() < 0.6):
                block = 1
            outer = -(-size // block)
            group = [(outer, "?" if dynamic else str(outer))]
            if block > 1 and rng.random() < 0.05:
                group = [(outer, "?")]
                group.append((block, self.emit(f"arith.constant {block} : index")))
            elif block > 1:
                group.insert(int(rng.random() < 0.8), (block, str(block)))
            first = len(chosen.extents)
            chosen.split.append(list(range(first, first + len(group))))
            chosen.extents += [extent for extent, _ in group]
            chosen.spelling += [text for _, text in group]
        order = list(range(len(chosen.extents)))
        if rng.random() < 0.7:
            rng.shuffle(order)
        for piece in order:
            if not chosen.merge or (len(chosen.merge) < 4 and rng.random() < 0.6):
                chosen.merge.append([])
            chosen.merge[-1].append(piece)
        if rng.random() < 0.1:
            chosen.merge.insert(rng.randint(0, len(chosen.merge)), [])
        return chosen

    def shuffle(
        self, value: Value, chosen: Shuffle, crops: dict[int, tuple[int, str]]
    ) -> Value:
        shape = chosen.sizes(chosen.merge)
        dynamic = [
            not all(chosen.spelling[piece].isdigit() for piece in group)
            for group in chosen.merge
        ]
        for axis, (size, text) in crops.items():
            shape[axis], dynamic[axis] = size, not text.isdigit()
        pad = self.rng.choice([0, 0, 0, -1])
        split = ", ".join(
            f"[{', '.join(chosen.spelling[p] for p in group)}]"
            for group in chosen.split
        )
        op = f"stow.shuffle {value.name} split [{split}] merge {chosen.merge}"
        if chosen.sizes(chosen.split) != list(value.array.shape):
            op += f" pad({pad}{'.0' * (value.element[0] == 'f')} : {value.element})"
        if crops:
            op += f" crop [{', '.join(f'{a} to {t}' for a, (_, t) in crops.items())}]"
        result = Value(
            "", chosen.apply(value.array, shape, pad), dynamic, value.element
        )
        result.name = self.emit(f"{op} : {value.type} -> {result.type}")
        if not crops:
            self.undo[result.name] = chosen, value
        return result

    def random_shuffle(self, value: Value) -> Value:
        chosen, crops = self.choose_shuffle(value), {}
        for axis, size in enumerate(chosen.sizes(chosen.merge)):
            if self.pads and size > 1 and self.rng.random() < 0.12:
                size -= self.rng.randint(1, size // 2)
                is_static = self.rng.random() < 0.8
                text = (
                    str(size)
                    if is_static
                    else self.emit(f"arith.constant {size} : index")
                )
                crops[axis] = size, text
        return self.shuffle(value, chosen, crops)

    def inverse(self, value: Value) -> Value:
        done, before = self.undo[value.name]
        if any([done.spelling[p] for p in g].count("?") > 1 for g in done.merge):
            return value
        order = [piece for group in done.merge for piece in group]
        chosen = Shuffle(
            [done.extents[piece] for piece in order],
            [done.spelling[piece] for piece in order],
            [[order.index(piece) for piece in group] for group in done.merge],
            [[order.index(piece) for piece in group] for group in done.split],
        )
        crops = {}
        for axis, size in enumerate(before.array.shape):
            if size == done.sizes(done.split)[axis]:
                continue
            text = str(size)
            if before.dynamic[axis]:
                index = self.emit(f"arith.constant {axis} : index")
                text = self.emit(f"tensor.dim {before.name}, {index} : {before.type}")
            crops[axis] = size, text
        return self.shuffle(value, chosen, crops)

    def reshape(self, value: Value) -> Value:
        shape = list(value.array.shape)
        self.rng.shuffle(shape)
        array = Array(tuple(shape), value.array.values)
        result = Value("", array, value.dynamic, value.element)
        result.name = self.emit(
            f"stow.shuffle {value.name} : {value.type} -> {result.type}"
        )
        return result

    def cast(self, value: Value, element: str) -> Value:
        values = value.array.values
        if element == "i8":
            values = [(number + 128) % 256 - 128 for number in values]
        result = Value("", Array(value.array.shape, values), value.dynamic, element)
        signs = "from signed " * (value.element[0] == "i") + "to signed" * (
            element[0] == "i"
        )
        result.name = self.emit(
            f"stow.typecvt {value.name} {signs} : {value.type} -> {result.type}"
        )
        if value.name in self.undo:
            self.undo[result.name] = self.undo[value.name]
        return result

    def kernel(self) -> Kernel:
        rng, values, unread = self.rng, [self.source], {}
        for _ in range(rng.randint(2, 6)):
            value = values[-1] if rng.random() < 0.85 else rng.choice(values)
            unread.pop(value.name, None)
            choice = rng.random()
            if choice < 0.2:
                value = self.cast(value, rng.choice(["i8", "i16", "i32", "f32", "f64"]))
            elif choice < 0.3 and not any(value.dynamic):
                value = self.reshape(value)
            elif choice < 0.55 and value.name in self.undo:
                value = self.inverse(value)
            else:
                value = self.random_shuffle(value)
            values.append(value)
            unread[value.name] = value
        results = [self.cast(value, "i32") for value in unread.values()]
        return Kernel(
            [(self.source.type, self.source.array)],
            self.body,
            [(value.name, value.type, value.array) for value in results],
        )


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:3])
    generator = random.Random(seed)
    check([Chain(generator).kernel() for _ in range(count)], *sys.argv[3:])
