"""Shows how the CPU time of stow-pipeline grows with ten times the ops.

usage: growth.py [FOLDER] [--ops N] [--shapes SHAPE...]

Each program is compiled without a budget, with its least one, and with one that is
refused. The time for an empty program is taken off. Short runs are noisy, so they are
repeated, in turns with the empty program, and the best counts.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

TENSOR, BUFFER = "tensor<64x64xf32>", "memref<64xf32>"
CONSTANTS = """\
%zero = arith.constant dense<0.0> : tensor<64x64xf32>
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index"""


class Shape(NamedTuple):
    """A chain of links. In a link's text, `#` is its number and `@` the next one.

    A link makes `%v@` from `%v#`. One that opens a loop has a `close` too, which
    makes `%r#` from the `%r@` inside it.
    """

    type: str
    ops_per_link: int
    link: str
    close: str = ""


MATMUL = "linalg.matmul ins({}, {} : !t, !t) outs({} : !t) -> !t".format
LOOP = "scf.for %i# = %c0 to %c2 step %c1 iter_args({} = {}) -> !t {{".format
COPY = "%a# = memref.alloc() : !t\nmemref.copy %v#, %a# : !t to !t\n"
ABS = "%a# = math.absf %v# : !t\n"
BRANCH = "%v@ = scf.if %flag -> !t {{\n{}scf.yield %a# : !t\n}} else {{\nscf.yield %v# : !t\n}}".format
SELECT = "%v@ = arith.select %flag, %a#, %v# : !t"
SHAPES = {
    "matmuls": Shape(TENSOR, 1, f"%v@ = {MATMUL('%v#', '%v0', '%zero')}"),
    "sums": Shape(TENSOR, 1, f"%v@ = {MATMUL('%v0', '%v0', '%v#')}"),
    "slice-updates": Shape(
        TENSOR,
        3,
        "%a# = tensor.extract_slice %v#[%row, 0] [1, 64] [1, 1] : !t to !row\n"
        "%b# = math.absf %a# : !row\n"
        "%v@ = tensor.insert_slice %b# into %v#[1, 0] [1, 64] [1, 1] : !row into !t",
    ),
    "loops": Shape(
        TENSOR,
        4,
        f"%v@ = {LOOP('%p#', '%v#')}\n%a# = {MATMUL('%p#', '%p#', '%zero')}\n"
        f"%b# = {MATMUL('%a#', '%p#', '%zero')}\nscf.yield %b# : !t\n}}",
    ),
    "branches": Shape(TENSOR, 4, BRANCH(ABS)),
    "selects": Shape(TENSOR, 2, ABS + SELECT),
    "buffer-branches": Shape(BUFFER, 5, BRANCH(COPY)),
    "buffer-selects": Shape(BUFFER, 3, COPY + SELECT),
    "nested-loops": Shape(
        BUFFER, 4, f"{COPY}%r# = {LOOP('%v@', '%a#')}", "scf.yield %r@ : !t\n}"
    ),
}
# MLIR parses and walks regions by recursion, so its stack limits their depth.
MAX_DEPTH = 500
MAX_REPEATS, ENOUGH_SECONDS = 7, 0.7


def write_program(shape: Shape, links: int) -> str:
    def number(text: str, index: int) -> str:
        return text.replace("#", str(index)).replace("@", str(index + 1))

    body = [number(shape.link, index) for index in range(links)]
    last = f"%v{links}"
    if shape.close:
        body += [number(COPY, links).replace("%a", "%r")]
        body += [number(shape.close, index) for index in reversed(range(links))]
        last = "%r0"
    result = "!t"
    if shape.type == BUFFER:
        body += [f"%x = memref.load {last}[%c0] : !t"]
        last, result = "%x", "f32"
    return "\n".join(
        [
            f"!t = {shape.type}\n!row = tensor<1x64xf32>",
            f"func.func @f(%v0: !t, %flag: i1, %row: index) -> {result} {{",
            CONSTANTS,
            *body,
            f"return {last} : {result}\n}}",
        ]
    )


def compile_program(path: Path, options: str) -> tuple[float, str]:
    """The CPU seconds of the whole process, and its errors."""
    command = ["build/bin/stow-opt", str(path), f"--stow-pipeline={options}"]
    command += ["--mlir-disable-threading", "--emit-bytecode", "-o", os.devnull]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status and "the least budget that works" not in errors:
        sys.exit(f"{path.name} failed with '{options}':\n{errors}")
    return usage.ru_utime + usage.ru_stime, errors


def time_program(path: Path, options: str) -> tuple[float, str]:
    """As `compile_program`, less the start of the process."""
    times: list[float] = []
    startups = []
    while len(times) < MAX_REPEATS and sum(times) < ENOUGH_SECONDS:
        startups.append(compile_program(Path(os.devnull), "")[0])
        seconds, errors = compile_program(path, options)
        times.append(seconds)
    return min(times) - min(startups), errors


def measure(path: Path) -> tuple[float, float, float]:
    """Without a budget, with the least one, and with too little."""
    refused, refusal = time_program(path, "budget=1")
    least = re.findall(r"the least budget that works is (\d+)", refusal)[0]
    fitted, errors = time_program(path, f"budget={least}")
    if errors:
        sys.exit(errors)
    return time_program(path, "")[0], fitted, refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="ignored; the programs are generated")
    parser.add_argument("--ops", type=int, default=10_000, help="of the larger program")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    arguments = parser.parse_args()
    print(
        "| Shape | Ops | No budget | Ratio | Least budget | Ratio | Refused | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.shapes:
            shape, path = SHAPES[name], Path(folder, f"{name}.mlir")
            links = arguments.ops // shape.ops_per_link
            tenth = max((min(links, MAX_DEPTH) if shape.close else links) // 10, 1)
            times = []
            for size in (tenth, 10 * tenth):
                path.write_text(write_program(shape, size), encoding="utf-8")
                times.append(measure(path))
            ops = tenth * shape.ops_per_link
            cells = (
                f"{small:.3f} → {large:.2f} | {large / small:.1f}"
                for small, large in zip(*times, strict=True)
            )
            print(
                f"| {name} | {ops:,} → {10 * ops:,} | {' | '.join(cells)} |", flush=True
            )


if __name__ == "__main__":
    main()
