"""Runs seeded random networks with and without tiling, and compares their bits.

usage: networks.py FIRST_SEED COUNT [PIPELINE_OPTIONS]
"""

import math
import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from execute import execute, pipe


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{extent}x' for extent in self.shape)}f32>"


def loops(count: int) -> list[str]:
    return [f"d{i}" for i in range(count)]


def typed(values: Sequence[Tensor]) -> str:
    names = ", ".join(value.name for value in values)
    return f"{names} : {', '.join(value.type for value in values)}"


class Function:
    """Builds one function's body, an op at a time."""

    def __init__(self) -> None:
        self.lines = ["%zero = arith.constant 0.0 : f32"]
        self.lines.append("%half = arith.constant 0.5 : f32")
        self.arguments: list[Tensor] = []

    def argument(self, *shape: int) -> Tensor:
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape))
        return self.arguments[-1]

    def emit(self, shape: Sequence[int], text: str) -> Tensor:
        """`$` in the text stands for the result's type."""
        value = Tensor(f"%v{len(self.lines)}", tuple(shape))
        self.lines.append(f"{value.name} = {text.replace('$', value.type)}")
        return value

    def empty(self, shape: Sequence[int]) -> Tensor:
        return self.emit(shape, "tensor.empty() : $")

    def zeros(self, shape: Sequence[int]) -> Tensor:
        into = typed([self.empty(shape)])
        return self.emit(shape, f"linalg.fill ins(%zero : f32) outs({into}) -> $")

    def named(self, op: str, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
        into = typed([self.zeros(shape)])
        return self.emit(shape, f"linalg.{op} ins({typed(inputs)}) outs({into}) -> $")

    def generic(
        self,
        inputs: Sequence[tuple[Tensor, Sequence[str]]],
        init: Tensor,
        body: str,
        reductions: int = 0,
    ) -> Tensor:
        """The body reads %a0, %a1, ... and %out, and defines %r."""
        rank = len(init.shape)
        domain = ", ".join(loops(rank + reductions))
        maps = ", ".join(
            f"affine_map<({domain}) -> ({', '.join(indices)})>"
            for indices in [*(indices for _, indices in inputs), loops(rank)]
        )
        kinds = ", ".join(['"parallel"'] * rank + ['"reduction"'] * reductions)
        ins = f"ins({typed([value for value, _ in inputs])})" if inputs else ""
        elements = "".join(f"%a{i}: f32, " for i in range(len(inputs)))
        return self.emit(
            init.shape,
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"{ins} outs({typed([init])}) {{\n^bb0({elements}%out: f32):\n{body}\n"
            "linalg.yield %r : f32\n} -> $",
        )

    def map(self, body: str, *inputs: Tensor) -> Tensor:
        """Inputs of a lower rank are broadcast along the last dimensions."""
        operands = [(value, loops(len(value.shape))) for value in inputs]
        return self.generic(operands, self.empty(inputs[0].shape), body)

    def add(self, left: Tensor, right: Tensor) -> Tensor:
        return self.map("%r = arith.addf %a0, %a1 : f32", left, right)

    def activate(self, x: Tensor) -> Tensor:
        return self.map("%r = math.tanh %a0 : f32", x)

    def add_position(self, x: Tensor, dim: int) -> Tensor:
        body = (
            f"%i = linalg.index {dim} : index\n"
            "%n = arith.index_cast %i : index to i32\n"
            "%f = arith.sitofp %n : i32 to f32\n%s = math.sin %f : f32\n"
            "%r = arith.addf %a0, %s : f32"
        )
        return self.map(body, x)

    def softmax(self, x: Tensor) -> Tensor:
        powers = self.map("%r = math.exp %a0 : f32", self.activate(x))
        total = self.generic(
            [(powers, loops(len(x.shape)))],
            self.zeros(x.shape[:-1]),
            "%r = arith.addf %a0, %out : f32",
            reductions=1,
        )
        return self.map("%r = arith.divf %a0, %a1 : f32", powers, total)

    def transpose(self, x: Tensor, order: list[int]) -> Tensor:
        into = self.empty([x.shape[dim] for dim in order])
        operands = f"ins({typed([x])}) outs({typed([into])})"
        return self.emit(
            into.shape, f"linalg.transpose {operands} permutation = {order}"
        )

    def pad(self, x: Tensor, low: list[int], high: list[int]) -> Tensor:
        indices = ", ".join(f"%i{i}: index" for i in range(len(low)))
        return self.emit(
            [sum(parts) for parts in zip(x.shape, low, high, strict=True)],
            f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({indices}):\n"
            f"tensor.yield %half : f32\n}} : {x.type} to $",
        )

    def slice(self, x: Tensor, dim: int, start: int, size: int, step: int) -> Tensor:
        rank = len(x.shape)
        offsets, sizes, strides = [0] * rank, list(x.shape), [1] * rank
        offsets[dim], sizes[dim], strides[dim] = start, size, step
        box = f"{offsets} {sizes} {strides}"
        return self.emit(sizes, f"tensor.extract_slice {x.name}{box} : {x.type} to $")

    def concat(self, dim: int, left: Tensor, right: Tensor) -> Tensor:
        shape = list(left.shape)
        shape[dim] += right.shape[dim]
        operands = f"{left.name}, {right.name} : ({left.type}, {right.type})"
        return self.emit(shape, f"tensor.concat dim({dim}) {operands} -> $")

    def concat_by_index(self, left: Tensor, right: Tensor) -> Tensor:
        """The form in which StableHLO's concatenation arrives."""
        body = "".join(f"%i{i} = linalg.index {i} : index\n" for i in range(4)) + (
            f"%n = arith.constant {left.shape[3]} : index\n"
            "%low = arith.cmpi ult, %i3, %n : index\n%r = scf.if %low -> f32 {\n"
            f"%e = tensor.extract {left.name}[%i0, %i1, %i2, %i3] : {left.type}\n"
            "scf.yield %e : f32\n} else {\n%j = arith.subi %i3, %n : index\n"
            f"%e = tensor.extract {right.name}[%i0, %i1, %i2, %j] : {right.type}\n"
            "scf.yield %e : f32\n}"
        )
        shape = [*left.shape[:3], left.shape[3] + right.shape[3]]
        return self.generic([], self.empty(shape), body)

    def spread(self, x: Tensor, low: int, step: int) -> Tensor:
        """The zeros between the pixels of a transposed convolution."""
        batch, height, width, channels = x.shape
        into = self.zeros([batch, low + height * step, width + 1, channels])
        box = f"[0, {low}, 1, 0] {list(x.shape)} [1, {step}, 1, 1]"
        op = f"tensor.insert_slice {x.name} into {into.name}{box} : {x.type} into $"
        return self.emit(into.shape, op)

    def convolve(
        self, x: Tensor, kernel: int, channels: int, stride: int = 1, dilation: int = 1
    ) -> Tensor:
        reach = (kernel - 1) * dilation + 1
        plane = [(extent - reach) // stride + 1 for extent in x.shape[1:3]]
        op = (
            f"conv_2d_nhwc_hwcf {{strides = dense<{stride}> : tensor<2xi64>, "
            f"dilations = dense<{dilation}> : tensor<2xi64>}}"
        )
        weights = self.argument(kernel, kernel, x.shape[3], channels)
        return self.named(op, [x, weights], [x.shape[0], *plane, channels])

    def dense(self, x: Tensor, width: int) -> Tensor:
        weights = self.argument(x.shape[1], width)
        return self.named("matmul", [x, weights], [x.shape[0], width])


def image_layer(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    def same(value: Tensor, kernel: int, channels: int) -> Tensor:
        low = rng.randrange(kernel)
        high = kernel - 1 - low
        padded = f.pad(value, [0, low, low, 0], [0, high, high, 0])
        return f.convolve(padded, kernel, channels)

    kind = rng.randrange(9) if min(x.shape[1:3]) > 8 else 0
    wide = rng.choice([8, 12, 16])
    if kind == 0:
        hidden = f.activate(same(x, rng.choice([1, 3]), wide))
        return f.add(x, same(hidden, rng.choice([1, 2, 3]), x.shape[3]))
    if kind == 1:
        low, high = ([0, rng.randrange(5), rng.randrange(3), 0] for _ in range(2))
        hidden = f.pad(f.activate(f.convolve(x, 1, wide)), low, high)
        return f.convolve(hidden, rng.randint(1, 3), 2, *rng.choices([1, 2, 3], k=2))
    if kind == 2:
        hidden = f.add_position(f.convolve(x, 1, wide), rng.randrange(4))
        return f.convolve(hidden, 2, 3, stride=rng.randint(1, 2))
    if kind == 3:
        hidden, dim = f.convolve(x, 1, wide), rng.randint(1, 2)
        step = rng.randint(1, 2)
        size = (x.shape[dim] - 3) // step
        parts = [f.slice(hidden, dim, rng.randrange(4), size, step) for _ in range(2)]
        return f.convolve(f.add(*parts), 1, 2)
    if kind == 4:
        return f.convolve(f.concat(3, f.activate(same(x, 3, wide)), x), 1, 2)
    if kind == 5:
        return f.convolve(f.concat_by_index(same(x, 3, wide), f.activate(x)), 2, 2)
    if kind == 6:
        sparse = f.spread(f.convolve(x, 1, wide), rng.randrange(4), rng.randint(1, 3))
        return f.convolve(sparse, rng.randint(2, 3), 1)
    if kind == 7:
        parts = [f.convolve(x, 1, wide), f.convolve(f.slice(x, 1, 1, 5, 1), 1, wide)]
        return f.convolve(f.concat(1, *rng.sample(parts, 2)), 2, 1)
    return f.activate(f.transpose(x, [0, 2, 1, 3]))


def attention(f: Function, x: Tensor, heads: int) -> Tensor:
    rows, width = x.shape

    def split(order: list[int]) -> Tensor:
        flat, shape = f.dense(x, heads * 2), [rows, heads, 2]
        op = f"tensor.expand_shape {flat.name} [[0], [1, 2]] output_shape {shape}"
        return f.transpose(f.emit(shape, f"{op} : {flat.type} into $"), order)

    queries, keys, values = split([1, 0, 2]), split([1, 2, 0]), split([1, 0, 2])
    scores = f.softmax(f.named("batch_matmul", [queries, keys], [heads, rows, rows]))
    mixed = f.named("batch_matmul", [scores, values], [heads, rows, 2])
    mixed = f.transpose(mixed, [1, 0, 2])
    op = f"tensor.collapse_shape {mixed.name} [[0], [1, 2]] : {mixed.type} into $"
    return f.add(x, f.dense(f.emit([rows, heads * 2], op), width))


def sequence_layer(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    width, wide = x.shape[1], rng.randint(30, 70)
    kind = rng.randrange(5)
    if kind == 0:
        return attention(f, x, rng.randint(1, 5))
    if kind == 1:
        return f.add(f.dense(f.activate(f.dense(x, wide)), width), x)
    if kind == 2:
        return f.dense(f.softmax(f.dense(x, wide)), rng.randint(3, 9))
    if kind == 3:
        gate = f.add_position(f.dense(x, wide), rng.randrange(2))
        gated = f.map("%r = arith.mulf %a0, %a1 : f32", gate, f.dense(x, wide))
        return f.dense(gated, width)
    # Every row reads all rows, so the result must not take the input's place.
    mixer = f.dense(f.activate(f.dense(x, wide)), x.shape[0])
    return f.add(x, f.named("matmul", [mixer, x], x.shape))


def network(seed: int) -> tuple[Function, list[Tensor]]:
    rng, f = random.Random(seed), Function()
    layer: Callable[[Function, Tensor, random.Random], Tensor]
    if seed % 2:
        shape = [rng.choice([1, 1, 3]), rng.randint(17, 41), rng.randint(9, 20), 2]
        layer = image_layer
    else:
        shape, layer = [rng.randint(13, 64), rng.randint(4, 9)], sequence_layer
    values = [f.argument(*shape)]
    for _ in range(rng.randint(1, 4)):
        values.append(layer(f, values[-1], rng))
    return f, [value for value in values[1:-1] if rng.random() < 0.3] + values[-1:]


HELPERS = """
func.func private @printI64(i64)
func.func private @printNewline()
func.func @noise(%count: index, %seed: i32) -> tensor<?xf32> {
  %scale = arith.constant 0.37 : f32
  %all = tensor.generate %count {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %moved = arith.addi %n, %seed : i32
    %square = arith.muli %moved, %moved : i32
    %angle = arith.sitofp %square : i32 to f32
    %sine = math.sin %angle : f32
    %value = arith.mulf %sine, %scale : f32
    tensor.yield %value : f32
  } : tensor<?xf32>
  return %all : tensor<?xf32>
}
func.func @digest(%values: tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %prime = arith.constant 1099511628211 : i64
  %count = tensor.dim %values, %c0 : tensor<?xf32>
  %hash = scf.for %i = %c0 to %count step %c1 iter_args(%old = %prime) -> i64 {
    %value = tensor.extract %values[%i] : tensor<?xf32>
    %bits = arith.bitcast %value : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    %mixed = arith.xori %old, %wide : i64
    %new = arith.muli %mixed, %prime : i64
    scf.yield %new : i64
  }
  call @printI64(%hash) : (i64) -> ()
  call @printNewline() : () -> ()
  return
}
"""


def program(seed: int) -> tuple[str, str]:
    """The network's function, and the lines of @main that run it."""
    f, results = network(seed)
    signature = ", ".join(f"{value.name}: {value.type}" for value in f.arguments)
    returns = ", ".join(value.type for value in results)
    body = "\n".join([*f.lines, f"return {typed(results)}"])

    def flat(value: Tensor) -> tuple[str, str]:
        return (
            f"tensor<{math.prod(value.shape)}xf32>",
            f"[{[*range(len(value.shape))]}]",
        )

    main = []
    for i, value in enumerate(f.arguments):
        name, (line, group) = f"%in{seed}_{i}", flat(value)
        main += [
            f"{name}n = arith.constant {math.prod(value.shape)} : index",
            f"{name}s = arith.constant {i * 7} : i32",
            f"{name}d = call @noise({name}n, {name}s) : (index, i32) -> tensor<?xf32>",
            f"{name}f = tensor.cast {name}d : tensor<?xf32> to {line}",
            f"{name} = tensor.expand_shape {name}f {group} output_shape "
            f"{list(value.shape)} : {line} into {value.type}",
        ]
    inputs = ", ".join(f"%in{seed}_{i}" for i in range(len(f.arguments)))
    types = ", ".join(value.type for value in f.arguments)
    outputs = [f"%out{seed}_{i}" for i in range(len(results))]
    main.append(
        f"{', '.join(outputs)} = call @net{seed}({inputs}) : ({types}) -> ({returns})"
    )
    for name, value in zip(outputs, results, strict=True):
        line, group = flat(value)
        main += [
            f"{name}f = tensor.collapse_shape {name} {group} : {value.type} into {line}",
            f"{name}d = tensor.cast {name}f : {line} to tensor<?xf32>",
            f"call @digest({name}d) : (tensor<?xf32>) -> ()",
        ]
    function = f"func.func @net{seed}({signature}) -> ({returns}) {{\n{body}\n}}\n"
    return function, "\n".join(main)


def main() -> None:
    first, count = int(sys.argv[1]), int(sys.argv[2])
    functions, calls = zip(*map(program, range(first, first + count)), strict=True)
    module = HELPERS + "".join(functions)
    module += "func.func @main() {\n" + "\n".join(calls) + "\nreturn\n}\n"
    options = " ".join(sys.argv[3:])
    planned = pipe(["stow-opt", f"--stow-pipeline=poison {options}"], module)

    expected, actual = execute(module).split(), execute(planned).split()
    assert len(set(expected)) >= count, "the networks' results are not distinct"
    assert len(actual) == len(expected)
    wrong = [i for i, digest in enumerate(expected) if digest != actual[i]]
    assert not wrong, f"results {wrong} differ"
    tiled = sum(
        text.lstrip().startswith("@net") and "scf.for" in text
        for text in planned.split("func.func")
    )
    assert tiled > count * 3 // 4, f"only {tiled} networks were tiled"


if __name__ == "__main__":
    main()
