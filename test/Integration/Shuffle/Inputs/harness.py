"""Runs many small kernels in one program, and holds them to index arithmetic."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from execute import execute, pipe

Index = tuple[int, ...]


def indices(shape: Sequence[int]) -> Iterator[Index]:
    return itertools.product(*map(range, shape))


def linear(index: Sequence[int], shape: Sequence[int]) -> int:
    offset = 0
    for digit, extent in zip(index, shape, strict=True):
        offset = offset * extent + digit
    return offset


def tensor_type(shape: Sequence[int | str], element: str = "i32") -> str:
    return "tensor<" + "".join(f"{extent}x" for extent in shape) + element + ">"


@dataclass
class Array:
    shape: Index
    values: list[int]

    def __getitem__(self, index: Sequence[int]) -> int:
        return self.values[linear(index, self.shape)]

    @staticmethod
    def build(shape: Sequence[int], at: Callable[[Index], int]) -> "Array":
        return Array(tuple(shape), [at(index) for index in indices(shape)])

    @staticmethod
    def iota(shape: Sequence[int], first: int = 1) -> "Array":
        return Array(tuple(shape), list(range(first, first + math.prod(shape))))

    def literal(self) -> str:
        data = b"".join(v.to_bytes(4, "little", signed=True) for v in self.values)
        return f'dense<"0x{data.hex()}"> : {tensor_type(self.shape)}'


@dataclass
class Kernel:
    """Ops on i32 tensors, from the arguments %a0, %a1, ... to `results`."""

    arguments: list[tuple[str, Array]]
    body: list[str]
    results: list[tuple[str, str, Array]]

    def function(self, name: str) -> str:
        arguments = ", ".join(f"%a{i}: {t}" for i, (t, _) in enumerate(self.arguments))
        values, types, _ = zip(*self.results, strict=True)
        return "\n".join(
            [
                f"func.func @{name}({arguments}) -> ({', '.join(types)}) {{",
                *self.body,
                f"return {', '.join(values)} : {', '.join(types)}",
                "}",
            ]
        )

    def caller(self, name: str) -> str:
        lines = [f"func.func @run_{name}() {{"]
        for i, (type_, array) in enumerate(self.arguments):
            static = tensor_type(array.shape)
            lines.append(f"%c{i} = arith.constant {array.literal()}")
            lines.append(f"%a{i} = tensor.cast %c{i} : {static} to {type_}")
        operands = ", ".join(f"%a{i}" for i in range(len(self.arguments)))
        inputs = ", ".join(type_ for type_, _ in self.arguments)
        outputs = ", ".join(type_ for _, type_, _ in self.results)
        lines.append(
            f"%r:{len(self.results)} = call @{name}({operands})"
            f" : ({inputs}) -> ({outputs})"
        )
        for i, (_, type_, _) in enumerate(self.results):
            lines.append(f"%u{i} = tensor.cast %r#{i} : {type_} to tensor<*xi32>")
            lines.append(f"call @printMemrefI32(%u{i}) : (tensor<*xi32>) -> ()")
        return "\n".join([*lines, "return", "}"])


def stow_opt(program: str, *passes: str) -> str:
    return pipe(["stow-opt", "--mlir-disable-threading", *passes], program)


def module(kernels: Sequence[Kernel]) -> str:
    return "\n".join(kernel.function(f"k{i}") for i, kernel in enumerate(kernels))


def printed_arrays(output: str) -> list[Array]:
    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"-?\d+", text)]

    arrays = []
    for text in output.split("sizes = ")[1:]:
        header, data = text.split("data =")
        arrays.append(Array(tuple(numbers(header.split("]")[0])), numbers(data)))
    return arrays


def check(kernels: Sequence[Kernel], *passes: str) -> None:
    """Fails unless each kernel gives its results after `passes` and lowering."""
    program = [
        "func.func private @printMemrefI32(tensor<*xi32>)",
        module(kernels),
        *(kernel.caller(f"k{i}") for i, kernel in enumerate(kernels)),
        "func.func @main() {",
        *(f"call @run_k{i}() : () -> ()" for i in range(len(kernels))),
        "return\n}",
    ]
    lowered = stow_opt("\n".join(program), *passes, "--stow-lower-tensors")
    assert "stow." not in lowered
    printed = iter(printed_arrays(execute(lowered)))
    for kernel in kernels:
        for name, _, expected in kernel.results:
            actual = next(printed)
            assert actual == expected, (
                f"{name} differs after {passes}:\n{kernel.function('kernel')}\n"
                f"expected {expected}\nactual {actual}"
            )
