"""Runs planned programs from a caller that Stowage never sees."""

import re
from pathlib import Path
from typing import NamedTuple

from execute import execute

ALLOCATOR = (Path(__file__).parent.parent / "allocator.mlir").read_text()
ANY = "memref<?x?xi32>"
PRINT_CHECKSUM = f"""
func.func @print_checksum(%buffer: {ANY}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %factor = arith.constant 31 : i32
  %rows = memref.dim %buffer, %c0 : {ANY}
  %columns = memref.dim %buffer, %c1 : {ANY}
  %count = arith.muli %rows, %columns : index
  %start = arith.index_cast %rows : index to i32
  %sum = scf.for %n = %c0 to %count step %c1 iter_args(%old = %start) -> i32 {{
    %i = arith.divui %n, %columns : index
    %j = arith.remui %n, %columns : index
    %element = memref.load %buffer[%i, %j] : {ANY}
    %scaled = arith.muli %old, %factor : i32
    %new = arith.addi %scaled, %element : i32
    scf.yield %new : i32
  }}
  vector.print %sum : i32
  return
}}"""


class Outcome(NamedTuple):
    # Of the results, and of the arguments afterwards.
    checksums: list
    leaks: int
    # The most bytes that were allocated at once.
    peak: int


def write_caller(program, planned):
    """Calls the program twice, and last prints its leaks and its peak.

    Tensors that are neither donated nor aliased lie in read-only memory, where a write is fatal.
    """
    name, tables, lines = program.name, [], []
    for argument, data in program.inputs.items():
        kind, symbol = argument.type.memref, f"@{name}_{argument.name[1:]}_given"
        constant = "constant" * (argument in program.tensors)
        value = [list(row) for row in data]
        tables.append(
            f'memref.global "private" {constant} {symbol} : {kind} = dense<{value}>'
        )
        suffix = "_given" * (argument in program.given_up)
        lines.append(f"{argument}{suffix} = memref.get_global {symbol} : {kind}")
        if suffix:
            lines.append(f"{argument} = memref.alloca() : {kind}")

    arguments = [(a.name, a.type.memref) for a in program.inputs]
    header = re.search(rf"func\.func @{name}\((.*?)\)( ->| attributes| \{{)", planned)[
        1
    ]
    added = re.findall(r"memref<\S+?>", header)[len(arguments) :]
    has_out_parameters = "bufferize.result" in header
    checked = [a for a in program.inputs if a not in program.given_up]

    for run, counter in enumerate(program.counters):
        for donated in program.given_up:
            kind = donated.type.memref
            lines.append(f"memref.copy {donated}_given, {donated} : {kind} to {kind}")
        results = [
            (f"%r{run}_{n}", r.type.memref) for n, r in enumerate(program.returned)
        ]
        owned = results[: len(results) - len(program.aliased)]
        results = results[len(owned) * has_out_parameters :]
        owned *= not has_out_parameters
        extra = [(f"%extra{run}_{n}", kind) for n, kind in enumerate(added)]
        passed = [(f"%n{run}", "index"), *arguments, *extra]
        defined, kinds = (", ".join(result[n] for result in results) for n in (0, 1))
        operands, taken = (", ".join(operand[n] for operand in passed) for n in (0, 1))
        lines.append(f"%n{run} = arith.constant {counter} : index")
        for n, (value, kind) in enumerate(extra):
            # A caller has to know the size of a result that it provides.
            size = f"{value}_rows" * ("?" in kind)
            if size:
                rows = len(program.expected[run][n])
                lines.append(f"{size} = arith.constant {rows} : index")
            lines.append(f"{value} = memref.alloca({size}) {{alignment = 64}} : {kind}")
        lines.append(
            f"{defined}{' = ' * bool(results)}call @{name}({operands}) : ({taken}) -> ({kinds})"
        )
        shown = (owned or extra) + [
            (a.name, a.type.memref) for a in program.aliased + checked
        ]
        for n, (value, kind) in enumerate(shown):
            lines.append(f"%u{run}_{n} = memref.cast {value} : {kind} to {ANY}")
            lines.append(f"call @print_checksum(%u{run}_{n}) : ({ANY}) -> ()")
        lines += [f"memref.dealloc {value} : {kind}" for value, kind in owned]

    body = "\n".join(lines)
    return (
        "\n".join(tables)
        + f"""
      func.func @call_{name}() {{
        %none = arith.constant 0 : i64
        %before = llvm.call @count_allocations(%none) : (i64) -> i64
        {body}
        %after = llvm.call @count_allocations(%none) : (i64) -> i64
        %leaks = arith.subi %after, %before : i64
        %peak = llvm.call @take_peak() : () -> i64
        vector.print %leaks : i64
        vector.print %peak : i64
        vector.print str "next\\n"
        return
      }}"""
    )


def run(programs, modules):
    """The outcome of each program."""
    parts = []
    for program, module in zip(programs, modules, strict=True):
        body = "\n".join(module.strip().splitlines()[1:-1])
        # Symbols that Stowage adds are the same in each module.
        for symbol in set(
            re.findall(r"(?m)^  (?:func\.func|memref\.global) [^@]*@(\w+)", body)
        ):
            if not symbol.startswith(program.name):
                body = re.sub(rf"@{symbol}\b", f"@{program.name}_{symbol}", body)
        parts += [body, write_caller(program, body)]
    calls = [f"call @call_{program.name}() : () -> ()" for program in programs]
    main = "\n".join(["func.func @main() {", *calls, "return\n}"])
    printed = execute("\n".join([*parts, main, PRINT_CHECKSUM, ALLOCATOR]), count=True)
    return read_outcomes(printed)


def read_outcomes(printed):
    numbers = (list(map(int, text.split())) for text in printed.split("next")[:-1])
    return [Outcome(checksums, leaks, peak) for *checksums, leaks, peak in numbers]
