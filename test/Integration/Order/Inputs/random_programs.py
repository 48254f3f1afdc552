"""Runs random tensor programs before and after scheduling and in-place reuse.

usage: random_programs.py FIRST_SEED COUNT

The results must equal those of stock MLIR, and reuse must add no copy.
"""

import math
import random
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from execute import execute, pipe

Shape = tuple[int, int]
SHAPES: list[Shape] = [(4, 4), (4, 4), (2, 8), (8, 2), (4, 8), (1, 16)]
SAME, SWAPPED = "(i, j) -> (i, j)", "(i, j) -> (j, i)"
PIPELINES = [
    "stow-plan-pipeline",
    "stow-schedule,stow-plan-pipeline",
    "stow-pipeline",
]
PRELUDE = """
func.func private @printMemrefI32(tensor<*xi32>)
func.func private @identity(%t: tensor<4x4xi32>) -> tensor<4x4xi32> {
  return %t : tensor<4x4xi32>
}
"""


def type_of(shape: Sequence[int]) -> str:
    return "tensor<" + "".join(f"{extent}x" for extent in shape) + "i32>"


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape

    @property
    def type(self) -> str:
        return type_of(self.shape)


def names(tensors: Sequence[Tensor]) -> str:
    return ", ".join(tensor.name for tensor in tensors)


def types(tensors: Sequence[Tensor]) -> str:
    return ", ".join(tensor.type for tensor in tensors)


def typed(tensors: Sequence[Tensor]) -> str:
    return f"{names(tensors)} : {types(tensors)}"


class Function:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.count = 0
        self.depth = 0
        self.lines = [f"%c{n} = arith.constant {n} : index" for n in range(17)]
        self.lines += [f"%k{n} = arith.constant {n} : i32" for n in range(9)]
        self.arguments = [Tensor(f"%a{i}", shape) for i, shape in enumerate(SHAPES)]
        self.donated = [self.random.random() < 0.2 for _ in SHAPES]
        self.pool = list(self.arguments)
        self.grow(self.random.randint(4, 24))
        self.results = self.pool[-2:] + self.random.sample(self.pool, 2)

    def fresh(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text: str, shape: Shape) -> Tensor:
        return self.emit_all(text, [shape])[0]

    def emit_all(self, text: str, shapes: Sequence[Shape]) -> list[Tensor]:
        results = [Tensor(self.fresh(), shape) for shape in shapes]
        self.lines.append(f"{names(results)} = {text}")
        return results

    def constant(self) -> str:
        return f"%k{self.random.randint(1, 8)}"

    def pick(self, shape: Shape | None = None) -> Tensor:
        """Mostly a recent tensor, so that many die at their first use."""
        fitting = [t for t in self.pool if shape in (None, t.shape)]
        if not fitting or (shape and self.random.random() < 0.15):
            return self.make(shape or (4, 4))
        if self.random.random() < 0.7:
            return fitting[-1]
        return self.random.choice(fitting)

    def pick_small(self) -> Tensor:
        tensor = self.pick()
        return tensor if math.prod(tensor.shape) <= 48 else self.slice(tensor)

    def empty(self, shape: Shape) -> Tensor:
        return self.emit(f"tensor.empty() : {type_of(shape)}", shape)

    def fill(self, shape: Shape) -> Tensor:
        out = self.empty(shape)
        return self.emit(
            f"linalg.fill ins({self.constant()} : i32) outs({typed([out])}) "
            f"-> {out.type}",
            shape,
        )

    def generic(
        self,
        inputs: Sequence[tuple[Tensor, str]],
        outputs: Sequence[tuple[Tensor, str]],
        body: str,
    ) -> list[Tensor]:
        """The body has the indices %i and %j, and the elements %x0, %x1, ..."""
        operands = [*inputs, *outputs]
        ins, outs = [t for t, _ in inputs], [t for t, _ in outputs]
        maps = ", ".join(f"affine_map<{indexing}>" for _, indexing in operands)
        elements = ", ".join(f"%x{n}: i32" for n in range(len(operands)))
        return self.emit_all(
            f"linalg.generic {{indexing_maps = [{maps}], "
            'iterator_types = ["parallel", "parallel"]} '
            f"{f'ins({typed(ins)})' if ins else ''} outs({typed(outs)}) {{\n"
            f"^bb0({elements}):\n%i = linalg.index 0 : index\n"
            f"%j = linalg.index 1 : index\n{body}\n}} -> ({types(outs)})",
            [t.shape for t in outs],
        )

    def make(self, shape: Shape) -> Tensor:
        body = (
            "%p = arith.muli %i, %c7 : index\n%q = arith.addi %p, %j : index\n"
            "%r = arith.index_cast %q : index to i32\n"
            f"%s = arith.addi %r, {self.constant()} : i32\nlinalg.yield %s : i32"
        )
        return self.generic([], [(self.empty(shape), SAME)], body)[0]

    def access(
        self, shape: Shape, get: Callable[[Shape], Tensor]
    ) -> tuple[Tensor, str]:
        draw = self.random.random()
        if draw < 0.15:
            return get((shape[1], shape[0])), SWAPPED
        if draw < 0.5 and shape[0] == 1:
            return get(shape), "(i, j) -> (0, j)"
        return get(shape), SAME

    def combine(self, first: Tensor, count: int = 1) -> list[Tensor]:
        inputs = [(first, SAME), self.access(first.shape, self.pick)]
        self.random.shuffle(inputs)
        outputs = [(self.empty(first.shape), SAME)]
        outputs += [self.access(first.shape, self.empty) for _ in range(count - 1)]
        body = (
            f"%y0 = arith.muli %x0, {self.constant()} : i32\n"
            "%y1 = arith.addi %y0, %x1 : i32\n%y2 = arith.xori %x1, %k5 : i32\n"
            f"linalg.yield {', '.join(['%y1', '%y2', '%y0'][:count])} : "
            + ", ".join(["i32"] * count)
        )
        return self.generic(inputs, outputs, body)

    def elementwise(self) -> list[Tensor]:
        return self.combine(self.pick(), self.random.choice([1, 1, 1, 2, 3]))

    def accumulate(self) -> list[Tensor]:
        out = self.pick()
        body = "%s = arith.subi %x1, %x0 : i32\nlinalg.yield %s : i32"
        return self.generic([self.access(out.shape, self.pick)], [(out, SAME)], body)

    def gather(self) -> list[Tensor]:
        """The body reads a tensor, maybe its own input, out of step."""
        source = self.pick()
        table = self.pick(source.shape)
        body = (
            f"%e = tensor.extract {table.name}[%c0, %j] : {table.type}\n"
            "%s = arith.addi %x0, %e : i32\nlinalg.yield %s : i32"
        )
        return self.generic([(source, SAME)], [(self.empty(source.shape), SAME)], body)

    def matmul(self) -> list[Tensor]:
        left = self.pick_small()
        right = self.pick((left.shape[1], 4))
        out = self.fill((left.shape[0], 4))
        text = f"ins({typed([left, right])}) outs({typed([out])}) -> {out.type}"
        return [self.emit(f"linalg.matmul {text}", out.shape)]

    def reshape(self) -> list[Tensor]:
        source = self.pick()
        size = math.prod(source.shape)
        rows = self.random.choice([n for n in (1, 2, 4) if size % n == 0])
        flat, shape = self.fresh(), (rows, size // rows)
        self.lines.append(
            f"{flat} = tensor.collapse_shape {source.name} [[0, 1]] : "
            f"{source.type} into {type_of([size])}"
        )
        text = f"{list(shape)} : {type_of([size])} into {type_of(shape)}"
        return [
            self.emit(f"tensor.expand_shape {flat} [[0, 1]] output_shape {text}", shape)
        ]

    def extract(self, source: Tensor, offsets: str, shape: Shape) -> Tensor:
        return self.emit(
            f"tensor.extract_slice {source.name}[{offsets}] {list(shape)} [1, 1] : "
            f"{source.type} to {type_of(shape)}",
            shape,
        )

    def slice(self, source: Tensor) -> Tensor:
        shape = (min(source.shape[0], 4), min(source.shape[1], 4))
        offsets = [
            self.random.randint(0, n - m)
            for n, m in zip(source.shape, shape, strict=True)
        ]
        return self.extract(source, f"{offsets[0]}, {offsets[1]}", shape)

    def insert(self, part: Tensor, whole: Tensor, at: str, stride: int = 1) -> Tensor:
        return self.emit(
            f"tensor.insert_slice {part.name} into {whole.name}[{at}] "
            f"{list(part.shape)} [{stride}, 1] : {part.type} into {whole.type}",
            whole.shape,
        )

    def update(self) -> list[Tensor]:
        whole = self.pick()
        shape = (1, whole.shape[1])
        rows = [self.random.randrange(whole.shape[0]) for _ in range(2)]
        old = self.extract(whole, f"{rows[0]}, 0", shape)
        part = self.combine(self.random.choice([old, self.pick(shape)]))[0]
        return [part, self.insert(part, whole, f"{rows[1]}, 0")]

    def dilate(self) -> list[Tensor]:
        part = self.pick_small()
        whole = self.fill((part.shape[0] * 2, part.shape[1]))
        return [self.insert(part, whole, "1, 0", stride=2)]

    def pad(self) -> list[Tensor]:
        source = self.pick_small()
        low, high = ([self.random.randint(0, 2) for _ in range(2)] for _ in range(2))
        shape = (source.shape[0] + low[0] + high[0], source.shape[1] + low[1] + high[1])
        text = (
            f"tensor.pad {source.name} low{low} high{high} {{\n"
            f"^bb0(%i: index, %j: index):\ntensor.yield {self.constant()} : i32\n}} : "
            f"{source.type} to {type_of(shape)}"
        )
        return [self.emit(text, shape)]

    def concat(self) -> list[Tensor]:
        a = self.pick_small()
        b = self.pick(a.shape)
        if self.random.random() < 0.6:
            b = self.combine(b)[0]
        self.pool.insert(0, b)
        axis = self.random.randrange(2)
        shape = (a.shape[0] * (2 - axis), a.shape[1] * (1 + axis))
        form = self.random.randrange(3)
        if form == 0:
            text = f"{names([a, b])} : ({types([a, b])}) -> {type_of(shape)}"
            return [self.emit(f"tensor.concat dim({axis}) {text}", shape)]
        length = a.shape[axis]
        if form == 1:
            first = self.insert(a, self.empty(shape), "0, 0")
            return [self.insert(b, first, f"0, {length}" if axis else f"{length}, 0")]
        index, shifted = ("%j", "%i, %n") if axis else ("%i", "%n, %j")
        body = (
            f"%end = arith.constant {length} : index\n"
            f"%low = arith.cmpi ult, {index}, %end : index\n"
            f"%s = scf.if %low -> i32 {{\n"
            f"%e = tensor.extract {a.name}[%i, %j] : {a.type}\nscf.yield %e : i32\n"
            f"}} else {{\n%n = arith.subi {index}, %end : index\n"
            f"%e = tensor.extract {b.name}[{shifted}] : {b.type}\n"
            "scf.yield %e : i32\n}\nlinalg.yield %s : i32"
        )
        return self.generic([], [(self.empty(shape), SAME)], body)

    def region(self, visible: Sequence[Tensor], finish: Callable[[], str]) -> str:
        """The text of a block of a few ops, with the terminator from `finish`."""
        outer, pool = self.lines, self.pool
        self.lines, self.pool = [], [*pool, *visible]
        self.depth += 1
        self.grow(self.random.randint(0, 3))
        self.lines.append(finish())
        self.depth -= 1
        text, self.lines, self.pool = "\n".join(self.lines), outer, pool
        return text

    def yield_like(self, models: Sequence[Tensor]) -> str:
        values = [self.combine(self.pick(model.shape))[0] for model in models]
        return f"scf.yield {typed(values)}"

    def loop(self) -> list[Tensor]:
        inits = [self.pick() for _ in range(self.random.randint(1, 2))]
        carried = [Tensor(self.fresh(), init.shape) for init in inits]
        pairs = ", ".join(
            f"{c.name} = {i.name}" for c, i in zip(carried, inits, strict=True)
        )
        body = self.region(carried, lambda: self.yield_like(inits))
        text = (
            f"scf.for {self.fresh()} = %c0 to %c{self.random.choice([0, 2, 3])} "
            f"step %c1 iter_args({pairs}) -> ({types(inits)}) {{\n{body}\n}}"
        )
        return self.emit_all(text, [init.shape for init in inits])

    def tiled_loop(self) -> list[Tensor]:
        source = self.pick((4, self.random.choice([4, 8])))
        updates = self.random.random() < 0.3
        init = source if updates else self.empty(source.shape)
        row, out = self.fresh(), Tensor(self.fresh(), source.shape)
        is_parallel = self.random.random() < 0.3

        def finish() -> str:
            shape = (1, source.shape[1])
            tile = self.extract(out if updates else source, f"{row}, 0", shape)
            for _ in range(self.random.randint(1, 2)):
                tile = self.combine(tile)[0]
            if not is_parallel:
                return f"scf.yield {typed([self.insert(tile, out, f'{row}, 0')])}"
            return (
                f"scf.forall.in_parallel {{ tensor.parallel_insert_slice {tile.name} "
                f"into {out.name}[{row}, 0] {list(shape)} [1, 1] : "
                f"{tile.type} into {out.type} }}"
            )

        head = (
            f"scf.forall ({row}) in (4) shared_outs"
            if is_parallel
            else f"scf.for {row} = %c0 to %c4 step %c1 iter_args"
        )
        body = self.region([], finish)
        text = f"{head}({out.name} = {init.name}) -> ({out.type}) {{\n{body}\n}}"
        return [self.emit(text, out.shape)]

    def alias(self) -> list[Tensor]:
        """A result that may be either of two older tensors."""
        a, b = self.pick((4, 4)), self.pick((4, 4))
        form = self.random.randrange(3)
        if form == 0:
            text = f"func.call @identity({a.name}) : ({a.type}) -> {a.type}"
        elif form == 1:
            text = f"arith.select %flag, {names([a, b])} : {a.type}"
        else:
            other = self.region([], lambda: self.yield_like([b]))
            arms = [f"scf.yield {typed([a])}", other]
            self.random.shuffle(arms)
            text = f"scf.if %flag -> {a.type} {{\n{arms[0]}\n}} else {{\n{arms[1]}\n}}"
        return [self.emit(text, a.shape)]

    def grow(self, count: int) -> None:
        steps = [self.elementwise] * 6 + [self.concat, self.pad, self.reshape] * 2
        steps += [self.accumulate, self.gather, self.matmul, self.update, self.dilate]
        steps += [lambda: [self.slice(self.pick())], lambda: [self.fill((4, 4))]]
        if self.depth < 2:
            steps += [self.loop, self.tiled_loop, self.tiled_loop, self.alias]
        for _ in range(count):
            made = self.random.choice(steps)()
            self.pool += made

    def define(self, name: str) -> str:
        arguments = ", ".join(
            f"{a.name}: {a.type}{' {stow.donate}' if donated else ''}"
            for a, donated in zip(self.arguments, self.donated, strict=True)
        )
        head = (
            f"func.func @{name}(%flag: i1, {arguments}) -> ({types(self.results)}) {{"
        )
        return "\n".join([head, *self.lines, f"return {typed(self.results)}\n}}"])

    def call(self, name: str) -> str:
        """A function that calls this one and prints the results."""
        flag = self.random.choice(["true", "false"])
        lines = [f"func.func @run_{name}() {{", f"%flag = arith.constant {flag}"]
        for argument in self.arguments:
            data = self.random.randbytes(4 * math.prod(argument.shape)).hex()
            value = f'dense<"0x{data}"> : {argument.type}'
            lines.append(f"{argument.name} = arith.constant {value}")
        lines.append(
            f"%r:{len(self.results)} = call @{name}(%flag, {names(self.arguments)}) : "
            f"(i1, {types(self.arguments)}) -> ({types(self.results)})"
        )
        for n, result in enumerate(self.results):
            lines += [
                f"%u{n} = tensor.cast %r#{n} : {result.type} to tensor<*xi32>",
                f"call @printMemrefI32(%u{n}) : (tensor<*xi32>) -> ()",
            ]
        return "\n".join([*lines, "return\n}"])


def transform(program: str, passes: str) -> str:
    return pipe(["stow-opt", f"--pass-pipeline=builtin.module({passes})"], program)


def run(program: str) -> list[str]:
    return re.sub(r"strides = \[.*?\]", "", execute(program)).split("sizes")[1:]


def count_copies(program: str) -> dict[str, int]:
    functions = transform(program, "stow-bufferize").split("func.func @f")[1:]
    return {text.split("(")[0]: text.count("memref.copy") for text in functions}


def main() -> None:
    first, count = map(int, sys.argv[1:])
    functions = {seed: Function(seed) for seed in range(first, first + count)}
    parts = [PRELUDE]
    for seed, function in functions.items():
        parts += [function.define(f"f{seed}"), function.call(f"f{seed}")]
    calls = (f"call @run_f{seed}() : () -> ()" for seed in functions)
    program = "\n".join([*parts, "func.func @main() {", *calls, "return\n}"])

    owners = [seed for seed, f in functions.items() for _ in f.results]
    expected = run(program.replace(" {stow.donate}", ""))
    for passes in PIPELINES:
        actual = run(transform(program, passes))
        for seed, want, got in zip(owners, expected, actual, strict=True):
            if want != got:
                sys.exit(f"{passes} changes\n{functions[seed].define(f'f{seed}')}")

    # Nothing is reused in a function whose ops may run in any order.
    without_reuse = count_copies(
        re.sub(
            r"(func\.func @f\d.*) \{\n", r"\1 attributes {stow.any_order} {\n", program
        )
    )
    # A generic op that concatenates turns into two copies at most.
    for name, copies in count_copies(program).items():
        text = functions[int(name)].define(f"f{name}")
        if copies > without_reuse[name] + 2 * text.count("%low ="):
            sys.exit(f"reuse adds a copy to\n{text}")


if __name__ == "__main__":
    main()
