"""Runs seeded random programs before and after the partitioning passes.

usage: random_programs.py FIRST_SEED COUNT

Results are compared as bits, so a reordered reduction shows.
"""

import math
import random
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from execute import execute, pipe

PIPELINES = (
    "stow-partition,stow-fuse",
    "stow-partition{keep-peak=false max-inputs=3},stow-fuse,stow-outline",
    # Large partitions, with many reductions and shared broadcasts in each.
    "stow-partition{ops=linalg,tensor,arith,stow keep-peak=false},stow-fuse",
)
Shape = tuple[int, ...]


def tensor(shape: Shape, element: str = "f32") -> str:
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape

    @property
    def type(self) -> str:
        return tensor(self.shape)

    def __str__(self) -> str:
        return f"{self.name} : {self.type}"


class Function:
    """Each `add_` method appends one kind of op, applied to a given value."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.arguments: list[Value] = []
        self.values: list[Value] = []
        self.read: set[Value] = set()
        self.values.append(self.argument(self.factor(self.random.choice([12, 24]))))
        kinds = [name for name in dir(self) if name.startswith("add_")]
        kinds += ["add_elementwise"] * 5 + ["add_reshape", "add_broadcast"]
        for _ in range(self.random.randint(4, 16)):
            recent = self.values[-self.random.choice([1, 1, 2, 4]) :]
            value = self.random.choice(recent)
            self.read.add(value)
            self.values.append(getattr(self, self.random.choice(kinds))(value))
        self.results = [
            value
            for value in dict.fromkeys(self.values)
            if value not in self.read
            or value == self.values[-1]
            or self.random.random() < 0.1
        ]

    def factor(self, count: int) -> Shape:
        shape = []
        while count > 1 and len(shape) < 3:
            divisors = [d for d in range(1, count + 1) if count % d == 0]
            shape.append(self.random.choice(divisors))
            count //= shape[-1]
        return (*shape, count)

    def emit(self, text: str, shape: Shape) -> Value:
        value = Value(f"%v{len(self.lines)}", shape)
        self.lines.append(f"{value.name} = {text}")
        return value

    def argument(self, shape: Shape) -> Value:
        self.arguments.append(Value(f"%arg{len(self.arguments)}", shape))
        return self.arguments[-1]

    def find(self, shape: Shape) -> Value:
        known = [value for value in self.values if value.shape == shape]
        if not known or self.random.random() < 0.2:
            return self.argument(shape)
        value = self.random.choice(known)
        self.read.add(value)
        return value

    def empty(self, shape: Shape) -> Value:
        return self.emit(f"tensor.empty() : {tensor(shape)}", shape)

    def fill(self, shape: Shape) -> Value:
        init = self.empty(shape)
        text = f"linalg.fill ins(%half : f32) outs({init}) -> {init.type}"
        return self.emit(text, shape)

    def generic(
        self, inputs: Sequence[tuple[Value, Sequence[str]]], init: Value, body: str
    ) -> Value:
        loops = [f"d{loop}" for loop in range(len(init.shape))]
        maps = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({', '.join(indices)})>"
            for indices in [*(indices for _, indices in inputs), loops]
        )
        names = ", ".join(value.name for value, _ in inputs)
        types = ", ".join(value.type for value, _ in inputs)
        iterators = ", ".join(['"parallel"'] * len(loops))
        elements = "".join(f"%in{index}: f32, " for index in range(len(inputs)))
        return self.emit(
            f"linalg.generic {{indexing_maps = [{maps}], "
            f"iterator_types = [{iterators}]}} ins({names} : {types}) outs({init}) {{\n"
            f"^bb0({elements}%out: f32):\n{body}\nlinalg.yield %r : f32\n"
            f"}} -> {init.type}",
            init.shape,
        )

    def add_elementwise(self, x: Value) -> Value:
        op = self.random.choice(["arith.addf", "arith.subf", "arith.mulf"])
        form = self.random.randrange(5)
        if form == 0:
            y = self.find(x.shape)
            return self.emit(f"{op} {x.name}, {y}", x.shape)
        if form == 1:
            init = self.empty(x.shape)
            return self.emit(f"linalg.map {{math.sin}} ins({x}) outs({init})", x.shape)

        # The second operand is permuted, and lacks some loops or reads them at 0.
        loops = list(range(len(x.shape)))
        if form == 2:
            self.random.shuffle(loops)
        kept = [loop for loop in loops if self.random.random() < 0.9]
        shape = tuple(x.shape[i] if self.random.random() < 0.9 else 1 for i in kept)
        indices = ["0" if n == 1 else f"d{i}" for i, n in zip(kept, shape, strict=True)]
        inputs = [(x, [f"d{i}" for i in sorted(loops)]), (self.find(shape), indices)]
        body = f"%r = {op} %in0, %in1 : f32"
        if self.random.random() < 0.15:
            body = f"%t = {op} %in0, %in1 : f32\n%r = arith.addf %t, %out : f32"
            return self.generic(inputs, self.find(x.shape), body)
        init = x if self.random.random() < 0.2 else self.empty(x.shape)
        return self.generic(inputs, init, body)

    def add_indexed(self, x: Value) -> Value:
        """Reads a loop index, and an element of a tensor that is no operand."""
        rank, captured = len(x.shape), self.find(x.shape)
        if rank == 0:
            return x
        body = [f"%i{d} = linalg.index {d} : index" for d in range(rank)]
        body += [
            f"%n = arith.index_cast %i{self.random.randrange(rank)} : index to i32",
            "%f = arith.sitofp %n : i32 to f32",
            "%s = arith.addf %f, %in0 : f32",
        ]
        if self.random.random() < 0.5:
            place = ", ".join([*(f"%i{d}" for d in range(rank - 1)), "%c0"])
            body += [
                f"%e = tensor.extract {captured.name}[{place}] : {captured.type}",
                "%r = arith.subf %s, %e : f32",
            ]
        else:
            body += ["%r = arith.mulf %s, %half : f32"]
        inputs = [(x, [f"d{d}" for d in range(rank)])]
        return self.generic(inputs, self.empty(x.shape), "\n".join(body))

    def add_fill(self, x: Value) -> Value:
        return self.emit(f"arith.mulf {x.name}, {self.fill(x.shape)}", x.shape)

    def add_broadcast(self, x: Value) -> Value:
        if math.prod(x.shape) > 48 or len(x.shape) > 3:
            return self.add_reduce(x)
        at = self.random.randint(0, len(x.shape))
        shape = (*x.shape[:at], self.random.randint(1, 3), *x.shape[at:])
        init = self.empty(shape)
        text = f"linalg.broadcast ins({x}) outs({init}) dimensions = [{at}]"
        return self.emit(text, shape)

    def add_transpose(self, x: Value) -> Value:
        if not x.shape:
            return x
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        shape = tuple(x.shape[d] for d in order)
        if self.random.random() < 0.5:
            text = f"stow.shuffle {x.name} permute {order} : {x.type}"
            return self.emit(f"{text} -> {tensor(shape)}", shape)
        init = self.empty(shape)
        text = f"linalg.transpose ins({x}) outs({init}) permutation = {order}"
        return self.emit(text, shape)

    def reshape(self, x: Value, shape: Shape) -> Value:
        text = f"stow.shuffle {x} -> {tensor(shape)}"
        return self.emit(text, shape)

    def add_reshape(self, x: Value) -> Value:
        count = math.prod(x.shape)
        if len(x.shape) < 2 or self.random.random() < 0.5:
            return self.reshape(x, self.factor(count))
        at = self.random.randrange(len(x.shape) - 1)
        groups = [[d] for d in range(len(x.shape))]
        groups[at : at + 2] = [[at, at + 1]]
        shape = tuple(math.prod(x.shape[d] for d in group) for group in groups)
        text = f"tensor.collapse_shape {x.name} {groups} : {x.type}"
        return self.emit(f"{text} into {tensor(shape)}", shape)

    def add_padded_shuffle(self, x: Value) -> Value:
        if len(x.shape) != 2:
            return self.add_reshape(x)
        rows, blocks = x.shape[0], -(-x.shape[1] // 5)
        shape = (blocks, rows, 5)
        return self.emit(
            f"stow.shuffle {x.name} split [[{rows}], [{blocks}, 5]] permute [1, 0, 2] "
            f"pad(2.0 : f32) : {x.type} -> {tensor(shape)}",
            shape,
        )

    def add_casts(self, x: Value) -> Value:
        narrow = tensor(x.shape, self.random.choice(["f64", "f16"]))
        y = self.emit(f"stow.typecvt {x} -> {narrow}", x.shape)
        return self.emit(f"stow.typecvt {y.name} : {narrow} -> {x.type}", x.shape)

    def add_reduce(self, x: Value) -> Value:
        dims = [d for d in range(len(x.shape)) if self.random.random() < 0.4]
        if not dims:
            return x
        init = self.fill(tuple(n for d, n in enumerate(x.shape) if d not in dims))
        text = f"linalg.reduce {{arith.addf}} ins({x}) outs({init}) dimensions = {dims}"
        return self.emit(text, init.shape)

    def add_matmul(self, x: Value) -> Value:
        if len(x.shape) != 2:
            rows = self.factor(math.prod(x.shape))[0]
            x = self.reshape(x, (rows, math.prod(x.shape) // rows))
        other = self.random.randint(1, 3)
        a, b = x, self.find((x.shape[1], other))
        if self.random.random() < 0.5:
            a, b = self.find((other, x.shape[0])), x
        init = self.fill((a.shape[0], b.shape[1]))
        operands = f"{a.name}, {b.name} : {a.type}, {b.type}"
        text = f"linalg.matmul ins({operands}) outs({init}) -> {init.type}"
        return self.emit(text, init.shape)

    def add_convolution(self, x: Value) -> Value:
        if len(x.shape) != 2:
            return self.add_transpose(x)
        window = self.find(tuple(min(2, n) for n in x.shape))
        init = self.fill(tuple(max(1, n - 1) for n in x.shape))
        operands = f"{x.name}, {window.name} : {x.type}, {window.type}"
        text = f"linalg.conv_2d ins({operands}) outs({init}) -> {init.type}"
        return self.emit(text, init.shape)

    def add_kept(self, x: Value) -> Value:
        return self.emit(f"arith.negf {x.name} {{stow.keep}} : {x.type}", x.shape)

    def add_loop(self, x: Value) -> Value:
        return self.emit(
            f"scf.for %i = %c0 to %c2 step %c1 iter_args(%x = {x.name}) -> {x.type} {{\n"
            f"%a = arith.addf %x, {self.find(x.shape)}\n"
            f"%b = math.cos %a : {x.type}\n"
            f"scf.yield %b : {x.type}\n}}",
            x.shape,
        )

    def define(self, name: str) -> str:
        arguments = ", ".join(f"{a.name}: {a.type}" for a in self.arguments)
        types = ", ".join(value.type for value in self.results)
        return "\n".join(
            [
                f"func.func @{name}({arguments}) -> ({types}) {{",
                "%half = arith.constant 0.5 : f32",
                *(f"%c{n} = arith.constant {n} : index" for n in range(3)),
                *self.lines,
                f"return {', '.join(v.name for v in self.results)} : {types}\n}}",
            ]
        )

    def call(self, name: str) -> str:
        """A function that calls this one on constants and prints the results."""
        lines = [f"func.func @run_{name}() {{"]
        for argument in self.arguments:
            data = "".join(
                f"{self.random.getrandbits(24):06X}{self.random.choice('3B')}F"
                for _ in range(math.prod(argument.shape))
            )
            constant = f'arith.constant dense<"0x{data}"> : {argument.type}'
            lines.append(f"{argument.name} = {constant}")
        lines.append(
            f"%r:{len(self.results)} = call @{name}"
            f"({', '.join(a.name for a in self.arguments)}) : "
            f"({', '.join(a.type for a in self.arguments)}) -> "
            f"({', '.join(v.type for v in self.results)})"
        )
        for i, result in enumerate(self.results):
            bits = tensor(result.shape, "i32")
            lines += [
                f"%b{i} = arith.bitcast %r#{i} {{stow.keep}} : {result.type} to {bits}",
                f"%u{i} = tensor.cast %b{i} : {bits} to tensor<*xi32>",
                f"call @printMemrefI32(%u{i}) : (tensor<*xi32>) -> ()",
            ]
        return "\n".join([*lines, "return\n}"])


def make_program(seeds: range) -> str:
    parts = ["func.func private @printMemrefI32(tensor<*xi32>)"]
    for seed in seeds:
        function = Function(seed)
        parts += [function.define(f"f{seed}"), function.call(f"f{seed}")]
    calls = (f"call @run_f{seed}() : () -> ()" for seed in seeds)
    return "\n".join([*parts, "func.func @main() {", *calls, "return\n}"])


def run(program: str, passes: str) -> list[str]:
    pipeline = ",".join(filter(None, [passes, "stow-lower-tensors"]))
    lowered = pipe(["stow-opt", f"--pass-pipeline=builtin.module({pipeline})"], program)
    # A result may be a view, whose strides are printed.
    return re.sub(r"strides = \[.*?\]", "", execute(lowered)).split("sizes")


def main() -> None:
    first, count = map(int, sys.argv[1:])
    seeds = range(first, first + count)
    program = make_program(seeds)
    owners = [seed for seed in seeds for _ in Function(seed).results]
    expected = run(program, "")[1:]
    for passes in PIPELINES:
        actual = run(program, passes)[1:]
        for seed, want, got in zip(owners, expected, actual, strict=True):
            if want != got:
                sys.exit(f"{passes} changes\n{Function(seed).define('f')}")


if __name__ == "__main__":
    main()
