"""Runs bufferized functions from a caller that Stowage never sees."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from builder import Function, Tensor
from execute import BUFFERIZE, execute, pipe

ALLOCATOR = Path(__file__).parent.parent.parent / "Random/Inputs/allocator.mlir"
HELPERS = """
func.func @noise(%bytes: memref<?xi8>, %count: index, %seed: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scale = arith.constant 0.37 : f32
  %floats = memref.view %bytes[%c0][%count] : memref<?xi8> to memref<?xf32>
  scf.for %i = %c0 to %count step %c1 {
    %n = arith.index_cast %i : index to i32
    %moved = arith.addi %n, %seed : i32
    %square = arith.muli %moved, %moved : i32
    %angle = arith.sitofp %square : i32 to f32
    %sine = math.sin %angle : f32
    %value = arith.mulf %sine, %scale : f32
    memref.store %value, %floats[%i] : memref<?xf32>
  }
  return
}
func.func @digest(%values: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %prime = arith.constant 1099511628211 : i64
  %count = memref.dim %values, %c0 : memref<?xf32>
  %hash = scf.for %i = %c0 to %count step %c1 iter_args(%old = %prime) -> i64 {
    %value = memref.load %values[%i] : memref<?xf32>
    %bits = arith.bitcast %value : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    %mixed = arith.xori %old, %wide : i64
    %new = arith.muli %mixed, %prime : i64
    scf.yield %new : i64
  }
  vector.print %hash : i64
  return
}
"""


class Outcome(NamedTuple):
    # Of the results, and of the arguments that must stay as they were.
    digests: list[int]
    leaks: int
    # The most bytes that were allocated at once.
    peak: int


def choose_lengths(f: Function) -> list[dict[str, int]]:
    """For each run, the dynamic extents: 1, 2, a prime, the bound, and 0."""
    extents = {it.name: it for value in f.arguments for it in value.dynamic}
    runs = [
        {
            name: min(bound, [1, 2, 13, bound][(run + shift) % 4])
            for shift, (name, bound) in enumerate(extents.items())
        }
        for run in range(4)
    ]
    runs += [extents, dict.fromkeys(extents, 0)]
    return [run for n, run in enumerate(runs) if run not in runs[:n]]


def memref(value: Tensor) -> str:
    return value.type.replace("tensor", "memref")


def write_caller(f: Function, is_planned: bool) -> str:
    """A function that takes the dynamic extents, and prints an `Outcome`."""

    def count(value: Tensor, name: str) -> list[str]:
        fixed = math.prod(it for it in value.shape if not hasattr(it, "name"))
        lines = [f"{name}_n0 = arith.constant {fixed} : index"]
        for n, it in enumerate(value.dynamic):
            lines.append(f"{name}_n{n + 1} = arith.muli {name}_n{n}, {it.name} : index")
        return [
            *lines,
            f"{name}_n = arith.addi {name}_n{len(value.dynamic)}, %c0 : index",
        ]

    def digest(value: Tensor, name: str) -> list[str]:
        return [
            f"{name}_flat = memref.reinterpret_cast {name} to offset: [0], "
            f"sizes: [{name}_n], strides: [1] : {memref(value)} to memref<?xf32>",
            f"call @digest({name}_flat) : (memref<?xf32>) -> ()",
        ]

    lines = ["%c0 = arith.constant 0 : index", "%none = arith.constant 0 : i64"]
    for n, value in enumerate(f.arguments):
        name, size = value.name, 4 * math.prod(value.shape)
        sizes = ", ".join(extent.name for extent in value.dynamic)
        lines += [
            *count(value, name),
            f"{name}_size = arith.constant {size} : index",
            f"{name}_seed = arith.constant {n * 7 + 1} : i32",
            f"{name}_bytes = memref.alloca({name}_size) {{alignment = 64}} : memref<?xi8>",
            f"call @noise({name}_bytes, {name}_n, {name}_seed)"
            " : (memref<?xi8>, index, i32) -> ()",
            f"{name} = memref.view {name}_bytes[%c0][{sizes}]"
            f" : memref<?xi8> to {memref(value)}",
        ]

    # Upstream's bufferization may overwrite arguments. Stowage must not.
    kept = [it for it in f.arguments if it not in f.aliases and it.element == "f32"]
    checks = [line for value in kept for line in digest(value, value.name)]
    results = {f"%result{n}": value for n, value in enumerate(f.results)}
    lines += checks * (not is_planned)
    lines += [
        "%before = llvm.call @count_allocations(%none) : (i64) -> i64",
        f"{', '.join(results)} = call @{f.name}({', '.join(it.name for it in f.arguments)})"
        f" : ({', '.join(map(memref, f.arguments))}) -> ({', '.join(map(memref, f.results))})",
    ]
    lines += checks * is_planned
    for name, value in results.items():
        lines += count(value, name) + digest(value, name)
        if is_planned and value not in f.aliases.values():
            lines.append(f"memref.dealloc {name} : {memref(value)}")

    extents = ", ".join(f"{name}: index" for name in choose_lengths(f)[0])
    body = "\n".join(lines)
    return f"""
      func.func @call_{f.name}({extents}) {{
        {body}
        %after = llvm.call @count_allocations(%none) : (i64) -> i64
        %leaks = arith.subi %after, %before : i64
        %peak = llvm.call @take_peak() : () -> i64
        vector.print %leaks : i64
        vector.print %peak : i64
        vector.print str "run\\n"
        return
      }}"""


def run(
    functions: Sequence[Function], modules: Sequence[str], is_planned: bool = True
) -> list[list[Outcome]]:
    """For each function, the outcomes of its runs. Modules must have no aliases."""
    parts, main = [HELPERS, ALLOCATOR.read_text()], []
    for f, module in zip(functions, modules, strict=True):
        parts += [*module.strip().splitlines()[1:-1], write_caller(f, is_planned)]
        for lengths in choose_lengths(f):
            names = [f"%n{len(main) + n}" for n in range(len(lengths))]
            for name, length in zip(names, lengths.values(), strict=True):
                main.append(f"{name} = arith.constant {length} : index")
            kinds = ", ".join(["index"] * len(names))
            main.append(f"call @call_{f.name}({', '.join(names)}) : ({kinds}) -> ()")
        main.append('vector.print str "function\\n"')
    parts += ["func.func @main() {", *main, "return\n}"]
    return [
        [
            Outcome(digests, leaks, peak)
            for *digests, leaks, peak in (
                map(int, numbers.split()) for numbers in runs.split("run")[:-1]
            )
        ]
        for runs in execute("\n".join(parts), count=True).split("function")[:-1]
    ]


def run_untiled(functions: Sequence[Function]) -> list[list[Outcome]]:
    """As stock MLIR runs them."""
    marker = "// -----\n"
    texts = [f.write() for f in functions]
    command = ["mlir-opt", "--split-input-file", "--mlir-print-local-scope"]
    command += [
        "--mlir-disable-threading",
        f"--pass-pipeline=builtin.module({BUFFERIZE})",
    ]
    modules = pipe(command, marker.join(texts)).split(marker)
    return run(functions, modules, is_planned=False)
