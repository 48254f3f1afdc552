"""Runs generated programs on the GPU's stand-in, against the interpreter.

usage: random_tensors.py FIRST_SEED COUNT
"""

import sys
from itertools import compress
from pathlib import Path

from execute import pipe
from on_gpu import run_on_gpu

sys.path.append(str(Path(__file__).parents[2] / "Integration/Random/Inputs/generated"))
from interpreter import checksum  # noqa: E402
from program import Program  # noqa: E402
from writer import names, types  # noqa: E402


def write_caller(program):
    """On tensors, so that the lowering puts the arguments on the device."""
    with program.nested():
        passed = [program.constant(program.counters[0])]
        for argument, data in program.inputs.items():
            value = f"dense<{[list(row) for row in data]}> : {argument.type}"
            passed.append(program.emit(f"arith.constant {value}", argument.type))
        results = program.like(program.returned)
        program.lines.append(
            f"{names(results)} = func.call @{program.name}({names(passed)})"
            f" : ({types(passed)}) -> ({types(results)})"
        )
        kept = [argument not in program.donated for argument in program.inputs]
        for value in results + list(compress(passed[1:], kept)):
            program.lines.append(f"vector.print {program.checksum(value)} : i32")
        body = "\n".join(program.lines)
    return f"func.func @call_{program.name}() {{\n{body}\nreturn\n}}"


def main():
    first, count = int(sys.argv[1]), int(sys.argv[2])
    programs = [Program(seed, style="large") for seed in range(first, first + count)]
    calls = [f"call @call_{program.name}() : () -> ()" for program in programs]
    parts = [f"{program.text}\n{write_caller(program)}" for program in programs]
    text = "\n".join([*parts, "func.func @main() {", *calls, "return\n}"])
    got = run_on_gpu(pipe(["stow-opt", "--stow-pipeline=lower=gpu"], text))
    want = [checksum(value) for program in programs for value in program.expected[0]]
    assert list(map(int, got.split())) == want, "the checksums differ"
    print(f"{count} programs give the interpreter's values")


if __name__ == "__main__":
    main()
