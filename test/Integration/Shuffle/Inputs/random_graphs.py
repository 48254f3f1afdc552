"""Runs seeded graphs of upstream ops that have layout changes at their edges.

usage: random_graphs.py SEED COUNT

The values must not change, and the bytes moved must not rise in any graph.
"""

import math
import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Array, Index, Kernel, check, indices, module, stow_opt, tensor_type

sys.path.append(str(Path(__file__).parents[4] / "tools" / "benchmarks"))
from shuffles import traffic


def wrap(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


@dataclass
class Value:
    name: str
    array: Array

    @property
    def shape(self) -> Index:
        return self.array.shape

    @property
    def type(self) -> str:
        return tensor_type(self.shape)

    def __str__(self) -> str:
        return f"{self.name} : {self.type}"


class Graph:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.body: list[str] = []
        self.arguments: list[tuple[str, Array]] = []
        self.order = rng.sample(range(4), 4)
        self.packed_axis = rng.choice([None, None, 0, 1])

    def emit(self, op: str) -> str:
        self.body.append(f"%v{len(self.body)} = {op}")
        return f"%v{len(self.body) - 1}"

    def make(self, op: str, shape: Sequence[int], at: Callable[[Index], int]) -> Value:
        """In `op`, TYPE is the result's type and OUTS a fresh destination."""
        type_ = tensor_type(shape)
        if "OUTS" in op:
            op = op.replace(
                "OUTS", f"{self.emit(f'tensor.empty() : {type_}')} : {type_}"
            )
        return Value(self.emit(op.replace("TYPE", type_)), Array.build(shape, at))

    def leaf(self, shape: Sequence[int], constant: bool = False) -> Value:
        array = Array.iota(shape, self.rng.randint(-50, 50))
        if constant:
            return Value(self.emit(f"arith.constant {array.literal()}"), array)
        self.arguments.append((tensor_type(shape), array))
        return Value(f"%a{len(self.arguments) - 1}", array)

    def transpose(self, x: Value, order: list[int]) -> Value:
        return self.make(
            f"linalg.transpose ins({x}) outs(OUTS) permutation = {order}",
            [x.shape[axis] for axis in order],
            lambda i: x.array[[i[order.index(axis)] for axis in range(len(i))]],
        )

    def foreign_layout(self, shape: Index) -> tuple[list[int], int | None, list[int]]:
        """Mostly the same for all edges of a graph, so that changes can cancel."""
        order = [axis for axis in self.order if axis < len(shape)]
        if self.rng.random() < 0.1:
            self.rng.shuffle(order)
        axis = self.packed_axis
        if axis is None or axis >= len(shape):
            return order, None, [shape[a] for a in order]
        return (
            order,
            axis,
            [-(-shape[a] // 2) if a == axis else shape[a] for a in order] + [2],
        )

    def enter(self, shape: Index) -> Value:
        order, axis, foreign = self.foreign_layout(shape)
        x, back = self.leaf(foreign), [order.index(a) for a in range(len(shape))]
        if axis is None:
            return self.transpose(x, back)
        return self.make(
            f"linalg.unpack {x.name} outer_dims_perm = {order} inner_dims_pos = [{axis}]"
            f" inner_tiles = [2] into {self.emit(f'tensor.empty() : {tensor_type(shape)}')}"
            f" : {x.type} -> TYPE",
            shape,
            lambda i: x.array[
                [i[a] // 2 if a == axis else i[a] for a in order] + [i[axis] % 2]
            ],
        )

    def leave(self, x: Value) -> Value:
        order, axis, foreign = self.foreign_layout(x.shape)
        if axis is None:
            return self.transpose(x, order)

        def at(i: Index) -> int:
            origin = [i[order.index(a)] for a in range(len(x.shape))]
            origin[axis] = 2 * origin[axis] + i[-1]
            return x.array[origin] if origin[axis] < x.shape[axis] else 9

        nine = self.emit("arith.constant 9 : i32")
        if self.rng.random() < 0.2:
            nine = self.emit(f"arith.maxsi {nine}, {nine} : i32")
        return self.make(
            f"linalg.pack {x.name} padding_value({nine} : i32) outer_dims_perm = {order}"
            f" inner_dims_pos = [{axis}] inner_tiles = [2]"
            f" into {self.emit(f'tensor.empty() : {tensor_type(foreign)}')}"
            f" : {x.type} -> TYPE",
            foreign,
            at,
        )

    def other(self, shape: Index) -> Value:
        alike = [value for value in self.values if value.shape == shape]
        choice = self.rng.random()
        if alike and choice < 0.3:
            return self.rng.choice(alike)
        return self.enter(shape) if choice < 0.7 else self.leaf(shape, choice < 0.9)

    def subtract(self, x: Value, y: Value | None = None) -> Value:
        z = y or self.other(x.shape)
        operands = f"ins({x.name}, {z.name} : TYPE, TYPE) outs(OUTS)"
        op = self.rng.choice(
            [
                f"arith.subi {x.name}, {z.name} : TYPE",
                f"linalg.map {{ arith.subi }} {operands}",
                f"linalg.sub {operands} -> TYPE",
                f"linalg.elementwise kind=#linalg.elementwise_kind<sub> {operands} -> TYPE",
            ]
        )
        return self.make(op, x.shape, lambda i: wrap(x.array[i] - z.array[i]))

    def generic(self, x: Value) -> Value:
        """Adds an operand that is broadcast along some axes, and an index."""
        rank = len(x.shape)
        kept = [self.rng.random() < 0.5 for _ in x.shape]
        y = self.leaf([n if k else 1 for n, k in zip(x.shape, kept, strict=True)], True)
        loops = self.rng.sample(range(rank), rank)
        whole = [f"d{loop}" for loop in loops]
        part = [d if k else "0" for d, k in zip(whole, kept, strict=True)]
        maps = ", ".join(
            f"affine_map<({', '.join(sorted(whole))}) -> ({', '.join(results)})>"
            for results in (whole, part, whole)
        )
        axis = self.rng.choice([None, self.rng.randrange(rank)])
        index = "arith.constant 0" if axis is None else f"linalg.index {loops[axis]}"
        iterators = str(["parallel"] * rank).replace("'", '"')
        return self.make(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = {iterators}}}"
            f" ins({x.name}, {y.name} : TYPE, {y.type}) outs(OUTS) {{\n"
            f"^bb0(%x: i32, %y: i32, %out: i32):\n%i = {index} : index\n"
            "%n = arith.index_cast %i : index to i32\n%s = arith.addi %x, %y : i32\n"
            "%t = arith.addi %s, %n : i32\nlinalg.yield %t : i32\n} -> TYPE",
            x.shape,
            lambda i: wrap(
                x.array[i]
                + y.array[[n * k for n, k in zip(i, kept, strict=True)]]
                + (0 if axis is None else i[axis])
            ),
        )

    def reduce(self, x: Value) -> Value:
        """The reduction is not associative, so any change of order shows."""
        rank = len(x.shape)
        if rank < 3:
            return x
        axes = sorted(self.rng.sample(range(rank), self.rng.randint(1, 2)))
        kept = [axis for axis in range(rank) if axis not in axes]
        shape = [x.shape[axis] for axis in kept]
        one = self.emit("arith.constant 1 : i32")
        init = self.make(
            f"linalg.fill ins({one} : i32) outs(OUTS) -> TYPE", shape, lambda _: 1
        )

        def at(i: Index) -> int:
            total = 1
            for rest in indices([x.shape[axis] for axis in axes]):
                origin = dict(zip(kept + axes, i + rest, strict=True))
                total = wrap(2 * total + x.array[[origin[a] for a in range(rank)]])
            return total

        reduced = self.make(
            f"linalg.reduce ins({x}) outs({init}) dimensions = {axes}"
            " (%x: i32, %sum: i32) {\n%s = arith.addi %sum, %sum : i32\n"
            "%t = arith.addi %s, %x : i32\nlinalg.yield %t : i32\n}",
            shape,
            at,
        )
        if self.rng.random() < 0.4:
            return reduced
        spread = self.make(
            f"linalg.broadcast ins({reduced}) outs(OUTS) dimensions = {axes}",
            x.shape,
            lambda i: reduced.array[[i[axis] for axis in kept]],
        )
        return self.subtract(x, spread)

    def pad(self, x: Value) -> Value:
        low, high = (
            [self.rng.choice([0, 0, 0, 0, 1, 2]) for _ in x.shape] for _ in "lh"
        )
        block = ", ".join(f"%i{axis}: index" for axis in range(len(x.shape)))

        def at(i: Index) -> int:
            origin = [n - before for n, before in zip(i, low, strict=True)]
            inside = all(0 <= n < size for n, size in zip(origin, x.shape, strict=True))
            return x.array[origin] if inside else 5

        return self.make(
            f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({block}):\n"
            f"%p = arith.constant 5 : i32\ntensor.yield %p : i32\n}} : {x.type} to TYPE",
            [sum(amounts) for amounts in zip(low, x.shape, high, strict=True)],
            at,
        )

    def slice(self, x: Value) -> Value:
        """Extracts a part, and may put another in its place."""
        rng = self.rng
        ranges = [
            range(n)
            if rng.random() < 0.6
            else range(rng.randrange(n), n, rng.choice([1, 1, 2]))
            for n in x.shape
        ]
        where = f"{[r.start for r in ranges]} {[len(r) for r in ranges]} {[r.step for r in ranges]}"
        shape = [len(r) for r in ranges]
        whole = Array.build(
            shape, lambda i: x.array[[r[n] for r, n in zip(ranges, i, strict=True)]]
        )
        if shape.count(1) == 1 and len(shape) > 2 and all(r.step == 1 for r in ranges):
            shape.remove(1)
        if rng.random() < 0.5:
            return self.make(
                f"tensor.extract_slice {x.name}{where} : {x.type} to TYPE",
                shape,
                Array(tuple(shape), whole.values).__getitem__,
            )
        y = self.other(tuple(shape))
        patch = Array(whole.shape, y.array.values)

        def at(i: Index) -> int:
            if all(n in r for r, n in zip(ranges, i, strict=True)):
                return patch[[r.index(n) for r, n in zip(ranges, i, strict=True)]]
            return x.array[i]

        return self.make(
            f"tensor.insert_slice {y.name} into {x.name}{where} : {y.type} into TYPE",
            x.shape,
            at,
        )

    def concat(self, x: Value) -> Value:
        y, axis = self.other(x.shape), self.rng.randrange(len(x.shape))

        def at(i: Index) -> int:
            second, rest = divmod(i[axis], x.shape[axis])
            return (y if second else x).array[[*i[:axis], rest, *i[axis + 1 :]]]

        return self.make(
            f"tensor.concat dim({axis}) {x.name}, {y.name} : ({x.type}, {y.type}) -> TYPE",
            [n * 2 if a == axis else n for a, n in enumerate(x.shape)],
            at,
        )

    def flattened(self, x: Value) -> Value:
        """An elementwise op between two reshapes."""
        groups, count = [list(range(len(x.shape)))], math.prod(x.shape)
        flat = self.make(
            f"tensor.collapse_shape {x.name} {groups} : {x.type} into TYPE",
            [count],
            lambda i: x.array.values[i[0]],
        )
        flat = self.subtract(flat, self.leaf([count], constant=True))
        return self.make(
            f"tensor.expand_shape {flat.name} {groups} output_shape {list(x.shape)}"
            f" : {flat.type} into TYPE",
            x.shape,
            Array(x.shape, flat.array.values).__getitem__,
        )

    def kernel(self) -> Kernel:
        rng = self.rng
        shape = tuple(rng.choice([1, 2, 2, 4, 4, 4]) for _ in range(rng.randint(2, 4)))
        self.values = [self.enter(shape)]
        steps: list[Callable[[Value], Value]] = [
            *(self.subtract, self.generic, self.reduce, self.pad),
            *(self.slice, self.concat, self.flattened),
        ]
        while len(self.values[-1].array.values) < 400 and rng.random() < 0.8:
            self.values.append(rng.choice(steps)(self.values[-1]))
        outputs = [self.values[-1], *(v for v in self.values if rng.random() < 0.15)]
        results = [self.leave(v) if rng.random() < 0.85 else v for v in outputs]
        return Kernel(
            self.arguments, self.body, [(v.name, v.type, v.array) for v in results]
        )


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:3])
    generator = random.Random(seed)
    kernels = [Graph(generator).kernel() for _ in range(count)]
    check(kernels, "--stow-raise", "--stow-canonicalize")

    raised = stow_opt(module(kernels), "--stow-raise")
    before, after = (
        [traffic(function)[2] for function in program.split("func.func")[1:]]
        for program in (raised, stow_opt(raised, "--stow-canonicalize"))
    )
    for kernel, old, new in zip(kernels, before, after, strict=True):
        assert new <= old, f"{old} bytes became {new}:\n{kernel.function('kernel')}"
    assert sum(after) < 0.6 * sum(before), f"{sum(before)} bytes became {sum(after)}"
