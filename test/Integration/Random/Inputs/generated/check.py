"""Plans seeded programs, runs them, and compares them with the interpreter.

usage: check.py FIRST_SEED COUNT [--show]

Each batch of seeds has options of its own. In every fourth, each program also
gets a budget, at or a little above the least that its refusal names.
"""

import random
import re
import subprocess
import sys

import harness
from program import Program

BATCH = 25
MARKER = "// -----\n"
# One of each row is drawn.
OPTIONS = [
    [
        "",
        "",
        "",
        "skip=fuse",
        "skip=raise,canonicalize",
        "skip=partition,schedule,tile",
    ],
    ["", "", "", "host=arguments", "host=arguments,constants,results"],
    ["", "", "", "arena=argument", "arena=global host-budget=1GiB"],
    ["", "alignment=1"],
    ["", "poison"],
]


def draw_options(batch):
    rng = random.Random(batch)
    return " ".join(filter(None, map(rng.choice, OPTIONS))), batch % 4 == 3


def plan(texts, options):
    """For each text, the lowered module, or nothing and the errors."""
    done = subprocess.run(
        [
            "stow-opt",
            "--split-input-file",
            "--mlir-print-local-scope",
            "--mlir-disable-threading",
        ]
        + [f"--stow-pipeline={options}"],
        input=MARKER.join(texts),
        text=True,
        capture_output=True,
    )
    if done.returncode == 0:
        return [(module, "") for module in done.stdout.split(MARKER)]
    if len(texts) == 1:
        return [("", done.stderr or "no message")]
    middle = len(texts) // 2
    return plan(texts[:middle], options) + plan(texts[middle:], options)


def plan_under_budget(program, options):
    [(module, error)] = plan([program.text], f"{options} budget=0")
    if not (least := re.search(r"the least budget that works is (\d+)", error)):
        return module, error
    budget = int(int(least[1]) * program.rng.choice([1, 1, 1.1, 1.5]))
    return plan([program.text], f"{options} budget={budget}")[0]


def run(programs, modules):
    """As `harness.run`, with None for a program that crashes."""
    try:
        return harness.run(programs, modules) if programs else []
    except subprocess.CalledProcessError:
        if len(programs) == 1:
            return [None]
    middle = len(programs) // 2
    return run(programs[:middle], modules[:middle]) + run(
        programs[middle:], modules[middle:]
    )


def make_programs(seeds):
    options, has_budget = draw_options(seeds[0] // BATCH)
    is_bounded = has_budget or "host" in options
    return [Program(seed, is_bounded) for seed in seeds], options, has_budget


def find_faults(seeds):
    programs, options, has_budget = make_programs(seeds)
    if has_budget:
        plans = [plan_under_budget(program, options) for program in programs]
    else:
        plans = plan([program.text for program in programs], options)

    faults, planned = {}, {}
    for program, (module, error) in zip(programs, plans, strict=True):
        if module:
            planned[program] = module
        else:
            faults[program] = error[:300]
    for program, got in zip(
        planned, run(list(planned), list(planned.values())), strict=True
    ):
        if got is None:
            faults[program] = "crashes"
        elif got[:-1] != program.interpret():
            faults[program] = "gives wrong values"
        elif got[-1]:
            faults[program] = "leaks"
    where = f"'{options}'{' and a budget' * has_budget}"
    return [
        f"{program.name} with {where}: {fault}" for program, fault in faults.items()
    ]


def main():
    first, count = int(sys.argv[1]), int(sys.argv[2])
    if "--show" in sys.argv:
        [program], options, _ = make_programs([first])
        print(f"// {options}\n{program.text}")
        return 0
    faulty, end = 0, first + count
    for start in range(first - first % BATCH, end, BATCH):
        for fault in find_faults(range(max(start, first), min(start + BATCH, end))):
            print(fault, flush=True)
            faulty += 1
    print(f"{count} programs, {faulty} faulty")
    return faulty > 0


if __name__ == "__main__":
    sys.exit(main())
