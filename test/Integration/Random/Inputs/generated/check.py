"""Plans seeded programs, runs them, and compares them with the interpreter.

Each batch of seeds has options of its own. In every fourth, each program also
gets a budget, at or a little above the least that its refusal names.
"""

import argparse
import random
import re
import subprocess
import sys

import harness
from program import STYLES, Program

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


def plan(texts, passes):
    """For each text, the module that the passes make, or nothing and the errors."""
    done = subprocess.run(
        ["stow-opt", "--split-input-file", "--mlir-print-local-scope"]
        + ["--mlir-disable-threading", f"--pass-pipeline=builtin.module({passes})"],
        input=MARKER.join(texts),
        text=True,
        capture_output=True,
    )
    if done.returncode == 0:
        return [(module, "") for module in done.stdout.split(MARKER)]
    if len(texts) == 1:
        return [("", done.stderr or "no message")]
    middle = len(texts) // 2
    return plan(texts[:middle], passes) + plan(texts[middle:], passes)


def plan_under_budget(program, options):
    [(module, error)] = plan([program.text], f"stow-pipeline{{{options} budget=0}}")
    if not (least := re.search(r"the least budget that works is (\d+)", error)):
        return module, error
    budget = int(int(least[1]) * program.rng.choice([1, 1, 1.1, 1.5]))
    return plan([program.text], f"stow-pipeline{{{options} budget={budget}}}")[0]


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


def judge(programs, plans, where):
    """Runs the plans, and describes each fault."""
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
        elif got.checksums != program.interpret():
            faults[program] = "gives wrong values"
        elif got.leaks:
            faults[program] = "leaks"
    return [
        f"{program.name} with {where}: {fault}" for program, fault in faults.items()
    ]


def make_programs(seeds, style):
    options, has_budget = draw_options(seeds[0] // BATCH)
    is_bounded = has_budget or "host" in options
    return [Program(seed, is_bounded, style) for seed in seeds], options, has_budget


def find_faults(seeds, style, pipelines):
    programs, options, has_budget = make_programs(seeds, style)
    if has_budget and not pipelines:
        plans = [plan_under_budget(program, options) for program in programs]
        return judge(programs, plans, f"'{options}' and a budget")
    texts = [program.text for program in programs]
    return [
        fault
        for passes in pipelines or [f"stow-pipeline{{{options}}}"]
        for fault in judge(programs, plan(texts, passes), f"'{passes}'")
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--show", action="store_true", help="print the first program")
    parser.add_argument("--style", choices=STYLES, default="any")
    parser.add_argument(
        "--passes", action="append", help="a pipeline to run instead; may be repeated"
    )
    given = parser.parse_args()
    if given.show:
        [program], options, _ = make_programs([given.first], given.style)
        print(f"// {options}\n{program.text}")
        return 0
    faulty, first, end = 0, given.first, given.first + given.count
    for start in range(first - first % BATCH, end, BATCH):
        seeds = range(max(start, first), min(start + BATCH, end))
        for fault in find_faults(seeds, given.style, given.passes):
            print(fault, flush=True)
            faulty += 1
    print(f"{given.count} programs, {faulty} faulty")
    return faulty > 0


if __name__ == "__main__":
    sys.exit(main())
