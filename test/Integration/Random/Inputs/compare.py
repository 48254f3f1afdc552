"""Runs seeded random programs plain and planned, and compares what they print.

usage: compare.py KIND FIRST_SEED COUNT [--show]

Also checks that nothing leaks, and that every buffer is planned unless the
program gives a reason.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

from buffers import BufferProgram, ChainProgram, PublicCalleeProgram, SmallBufferProgram
from execute import execute

KINDS = {
    "buffers": BufferProgram,
    "small-buffers": SmallBufferProgram,
    "public-callees": PublicCalleeProgram,
    "chains": ChainProgram,
}
BATCH = 20
OPTIONS = ["", "poison", "alignment=1", "alignment=1 poison"]
ALLOCATOR = Path(__file__).with_name("allocator.mlir").read_text()


def harness(programs):
    """Prints each program's checksum, and the allocations that it leaves."""
    calls = "".join(
        f"""
        memref.store %start, %sum[] : memref<i32>
        func.call @{program.name}(%zero, %sum) : (index, memref<i32>) -> ()
        %sum{i} = memref.load %sum[] : memref<i32>
        vector.print %sum{i} : i32
        %live{i} = llvm.call @count_allocations(%none) : (i64) -> i64
        vector.print %live{i} : i64"""
        for i, program in enumerate(programs)
    )
    return f"""
      func.func @main() {{
        %zero = arith.constant 0 : index
        %start = arith.constant 0 : i32
        %none = arith.constant 0 : i64
        %sum = memref.alloca() : memref<i32>{calls}
        return
      }}"""


def generate(kind, seeds):
    programs = [KINDS[kind](random.Random(seed), f"p{seed}") for seed in seeds]
    text = "\n".join(program.build() for program in programs)
    return programs, f"{text}\n{harness(programs)}\n{ALLOCATOR}"


def find_faults(kind, seeds, options):
    programs, text = generate(kind, seeds)
    planned = subprocess.run(
        ["stow-opt", f"--stow-pipeline=report=- {options}"],
        input=text,
        text=True,
        capture_output=True,
    )
    if planned.returncode:
        return [
            re.sub(r"(?m)^(@|  (pool|not|unplanned|  \w)).*\n", "", planned.stderr)[
                :2000
            ]
        ]

    try:
        want, got = (
            execute(each, count=True).split() for each in (text, planned.stdout)
        )
    except subprocess.CalledProcessError as error:
        return [str(error)]
    assert len(want) == len(got) == 2 * len(programs)
    faults = []
    for i, program in enumerate(programs):
        if want[2 * i] != got[2 * i]:
            faults.append(f"{program.name} gives {got[2 * i]}, not {want[2 * i]}")
        if got[2 * i + 1] != "0":
            faults.append(f"{program.name} leaks")
        allowed = ["the callee allocates it", *program.allowed_reasons()]
        for report in re.findall(
            rf"(?m)^@{program.name}(?:_\w+)?\n((?: .*\n)*)", planned.stderr
        ):
            for reason in re.findall(r"(?m)^  unplanned: .*: (.*)$", report):
                if reason not in allowed:
                    faults.append(f"{program.name} has an unplanned buffer: {reason}")
    return faults


def main():
    kind, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    if "--show" in sys.argv:
        print(generate(kind, range(first, first + count))[1])
        return 0
    faulty = 0
    for start in range(first, first + count, BATCH):
        seeds = range(start, min(start + BATCH, first + count))
        options = OPTIONS[start // BATCH % len(OPTIONS)]
        if not (together := find_faults(kind, seeds, options)):
            continue
        alone = {seed: find_faults(kind, [seed], options) for seed in seeds}
        for seed, faults in (
            alone.items() if any(alone.values()) else [(start, together)]
        ):
            if faults:
                faulty += 1
                print(f"seed {seed}, options '{options}': {faults[0]}", flush=True)
    print(f"{count} programs, {faulty} faulty")
    return faulty > 0


if __name__ == "__main__":
    sys.exit(main())
