"""Runs seeded programs with and without tiling, and compares their bits.

Each program is planned in several ways, always with `poison`:

  alone     by stow-tile on the program as it is written
  pipeline  by stow-pipeline, for the lowest peak
  budget    by stow-pipeline, for a budget from the least up to the untiled peak
"""

import argparse
import random
import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import harness
from builder import Function
from kinds import find_kinds, find_planned_kinds
from programs import FAMILIES, generate

BATCH = 10
# The seconds for a batch. A program that spoils the heap may hang the runner.
PATIENCE = 60
# The lowering to LLVM adds this to each allocation, in order to align it.
ALIGNMENT = 64


class Fault(Exception):
    pass


class Plan(NamedTuple):
    module: str
    # How to make it again.
    flags: str
    # The most bytes that it may take.
    total: int | None = None


def stow_opt(text: str, *flags: str, may_refuse: bool = False) -> tuple[str, str]:
    """Returns the output and the diagnostics."""
    command = ["stow-opt", "--mlir-print-local-scope", "--mlir-disable-threading"]
    done = subprocess.run(
        [*command, *flags], input=text, text=True, capture_output=True
    )
    if done.returncode != 0 and not (may_refuse and "least budget" in done.stderr):
        raise Fault(f"{' '.join(flags)} fails: {done.stderr[:300]}")
    return done.stdout, done.stderr


def measure(f: Function, options: str) -> tuple[Plan, int | None]:
    """The plan for the lowest peak, and the total without tiling if that has a bound."""
    flag = f"--stow-pipeline=poison {options}"
    module, report = stow_opt(f.write(), f"{flag} report=-")
    stages = re.search(rf"stages of @{f.name} in device\n((?:  .*\n)*)", report)
    totals = dict(re.findall(r"(\S+): (\d+) bytes", stages[1] if stages else ""))
    totals.pop("insert-swaps", None)
    tiled = int(totals.pop("tile")) if "tile" in totals else None
    untiled = int([*totals.values()][-1]) if tiled is not None and totals else None
    return Plan(module, flag, tiled), untiled


def plan_alone(f: Function, kinds: Counter[str]) -> Plan:
    tiled, remarks = stow_opt(f.write(), "--stow-tile", "--remarks-filter=stow")
    kinds.update(find_kinds(f, tiled, remarks))
    flag = "--stow-plan-pipeline=poison"
    return Plan(stow_opt(tiled, flag)[0], f"--stow-tile {flag}")


def plan_under_budget(f: Function, options: str, untiled: int) -> Plan:
    flag = f"--stow-pipeline=poison {options} budget="
    _, refusal = stow_opt(f.write(), f"{flag}0", may_refuse=True)
    least = re.search(r"the least budget that works is (\d+)", refusal)
    least = int(least[1]) if least else 0
    if least > untiled:
        raise Fault(
            f"its least budget is {least}, and {untiled} will do without tiling"
        )
    share = random.Random(f.name).choice([0, 0, 0.05, 0.2, 0.5, 0.9])
    budget = least + int(share * (untiled - least))
    return Plan(stow_opt(f.write(), f"{flag}{budget}")[0], f"{flag}{budget}", budget)


def make_plans(
    f: Function, ways: Sequence[str], options: str, kinds: Counter[str]
) -> Iterator[tuple[str, Plan]]:
    if "alone" in ways:
        yield "alone", plan_alone(f, kinds)
    if "pipeline" not in ways and "budget" not in ways:
        return
    lowest, untiled = measure(f, options)
    if "pipeline" in ways:
        kinds.update(find_planned_kinds(f, lowest.module))
        yield "pipeline", lowest
    if untiled is None:
        if all(it.is_bounded for value in f.arguments for it in value.dynamic):
            raise Fault(f"{lowest.flags} finds no bound")
        return
    if "budget" in ways:
        yield "budget", plan_under_budget(f, options, untiled)
    if lowest.total > untiled:
        raise Fault(f"{lowest.flags} raises the total from {untiled} to {lowest.total}")


def give_up(*_) -> None:
    raise TimeoutError


def run(plans: dict[Function, Plan]) -> dict[Function, list[harness.Outcome]]:
    """Leaves out the programs that crash or hang."""
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)
    try:
        outcomes = harness.run(list(plans), [plan.module for plan in plans.values()])
        return dict(zip(plans, outcomes, strict=True))
    except (subprocess.CalledProcessError, TimeoutError):
        if len(plans) == 1:
            return {}
    finally:
        signal.alarm(0)
    return {f: it for f, plan in plans.items() for it in run({f: plan}).values()}


def judge(
    f: Function,
    plan: Plan,
    actual: Sequence[harness.Outcome] | None,
    expected: Sequence[harness.Outcome],
) -> str | None:
    if actual is None:
        return "crashes or hangs"
    # The allocator cannot tell the host's bytes from the others.
    is_measured = plan.total is not None and '"host"' not in plan.module
    slack = ALIGNMENT * (len(f.results) + 1)
    for lengths, got, wanted in zip(
        harness.choose_lengths(f), actual, expected, strict=True
    ):
        if got.digests != wanted.digests:
            return f"gives wrong values at {lengths}"
        if got.leaks:
            return f"leaks at {lengths}"
        if is_measured and got.peak > plan.total + slack:
            return f"takes {got.peak} bytes at {lengths}, and not {plan.total}"
    return None


def find_faults(
    functions: Sequence[Function],
    ways: Sequence[str],
    options: str,
    kinds: Counter[str],
) -> Iterator[str]:
    expected = dict(zip(functions, harness.run_untiled(functions), strict=True))
    batches: dict[str, dict[Function, Plan]] = {}
    for f in functions:
        try:
            for way, plan in make_plans(f, ways, options, kinds):
                batches.setdefault(way, {})[f] = plan
        except Fault as fault:
            yield f"{f.name}: {fault}"
    for plans in batches.values():
        actual = run(plans)
        for f, plan in plans.items():
            if fault := judge(f, plan, actual.get(f), expected[f]):
                yield f"{f.name}: {plan.flags} {fault}"


def main() -> int:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", type=words, help=f"some of {','.join(FAMILIES)}")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="of seeds for each family")
    parser.add_argument("--ways", type=words, default="alone,pipeline,budget")
    # Swaps would take over from tiling under a budget.
    parser.add_argument(
        "--options", default="skip=insert-swaps", help="of the pipeline"
    )
    parser.add_argument(
        "--expect", type=words, default=[], help="kinds of split that must occur"
    )
    parser.add_argument("--show", action="store_true", help="print the first program")
    given = parser.parse_args()

    seeds = range(given.first, given.first + given.count)
    functions = [generate(family, seed) for family in given.families for seed in seeds]
    if given.show:
        print(functions[0].write())
        return 0

    kinds: Counter[str] = Counter()
    faulty = 0
    for start in range(0, len(functions), BATCH):
        batch = functions[start : start + BATCH]
        for fault in find_faults(batch, given.ways, given.options, kinds):
            print(fault, flush=True)
            faulty += 1
    print(f"{len(functions)} programs, {faulty} faults; {dict(sorted(kinds.items()))}")
    if missing := [kind for kind in given.expect if not kinds[kind]]:
        print(f"no program shows {', '.join(missing)}")
    return bool(faulty or missing)


if __name__ == "__main__":
    sys.exit(main())
