"""Turns the swaps of a plan into calls of the routines in dma.c.

usage: dma.py < PLANNED

The input is the output of `lower=none`, printed with `--mlir-print-local-scope`.
"""

import re
import sys
from collections.abc import Iterator

DECLARATIONS = """
llvm.func @dmaAddAxis(i32, i32, i32)
llvm.func @dmaStart(i32, i32, i32, i32, i32, i32) -> i32
llvm.func @dmaWait(i32)
"""
SWAP = re.compile(
    r"(%\w+) = stow\.swap_(?:in|out) (\S+) to (\S+)(?: if (\S+))?"
    r" (?:\{.*\} )?: (memref<((?:[\d?]+x)*)[a-z]+(\d+).*>) to (memref<.*>)"
)


def describe(name: str, buffer: str, kind: str, rank: int, bits: int) -> Iterator[str]:
    """Defines `name`_0 and so on: the address, the offset, the sizes and the strides."""
    indices = ", ".join(["index"] * (1 + 2 * rank))
    element = re.findall(rf"[a-wyz]+{bits}", kind)[0]
    yield (
        f"{name}:{2 + 2 * rank} = memref.extract_strided_metadata {buffer}"
        f" : {kind} -> memref<{element}>, {indices}"
    )
    yield f"{name}_at = memref.extract_aligned_pointer_as_index {buffer} : {kind} -> index"
    for n in range(2 + 2 * rank):
        field = f"{name}#{n}" if n else f"{name}_at"
        yield f"{name}_{n} = arith.index_cast {field} : index to i32"


def start(swap: re.Match[str]) -> str:
    token, source, target, condition, source_type, shape, bits, target_type = (
        swap.groups()
    )
    name, rank = f"%dma{token[1:]}", shape.count("x")
    a, b = f"{name}_from", f"{name}_to"
    lines = [
        *describe(a, source, source_type, rank, int(bits)),
        *describe(b, target, target_type, rank, int(bits)),
        f"{name}_bytes = arith.constant {(int(bits) + 7) // 8} : i32",
        f"{name}_on = arith.extui {condition} : i1 to i32"
        if condition
        else f"{name}_on = arith.constant 1 : i32",
    ]
    for size in range(2, 2 + rank):
        axis = f"{a}_{size}, {a}_{size + rank}, {b}_{size + rank}"
        lines.append(f"llvm.call @dmaAddAxis({axis}) : (i32, i32, i32) -> ()")
    operands = f"{name}_on, {name}_bytes, {a}_0, {a}_1, {b}_0, {b}_1"
    lines.append(
        f"{token} = llvm.call @dmaStart({operands}) : ({', '.join(['i32'] * 6)}) -> i32"
    )
    return "\n".join(lines)


def call_dma(planned: str) -> str:
    text = SWAP.sub(start, planned)
    text = re.sub(r"stow\.wait (%\w+).*", r"llvm.call @dmaWait(\1) : (i32) -> ()", text)
    return f"{text.rstrip().removesuffix('}')}{DECLARATIONS}}}\n"


if __name__ == "__main__":
    print(call_dma(sys.stdin.read()), end="")
