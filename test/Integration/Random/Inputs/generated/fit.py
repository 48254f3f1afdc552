"""Holds the refusals of seeded programs to what they promise.

usage: fit.py FIRST_SEED COUNT

The least budget works, and so do larger ones; smaller ones do not. A refusal's
figures are those of the plans that it names. A capacity acts as a budget does.
"""

import json
import re
import subprocess
import sys
import tempfile

from check import MARKER
from program import Program

# The lengths have no common factor, so that seeds meet in all combinations.
STYLES = ["large", "straight", "any"]
OPTIONS = [
    "",
    "skip=insert-swaps",
    "host=arguments,constants,results",
    "arena=global host-budget=1GiB",
    "count=arguments,constants",
    "skip=tile host=arguments host-budget=1GiB",
    "arena=global",
]
MOST_TRIALS = 8
LEAST = re.compile(r"error: .*the least budget that works is (\d+)")


class Broken(Exception):
    pass


def expect(holds, promise):
    if not holds:
        raise Broken(promise)


def compile_all(texts, options):
    """Gives each text's plan, which is empty if it has none, and all messages."""
    done = subprocess.run(
        ["stow-opt", "--split-input-file", "--mlir-print-local-scope"]
        + ["--remarks-filter=stow", f"--stow-pipeline=lower=none {options}"],
        input=MARKER.join(texts),
        text=True,
        capture_output=True,
    )
    expect(done.returncode in (0, 1), f"stow-opt crashes: {done.stderr[-2000:]}")
    return [plan.strip() for plan in done.stdout.split(MARKER)], done.stderr


def read_trials(messages):
    return [
        dict(re.findall(r"(\w+)=([^,\s]+)", metrics))
        for metrics in re.findall(r"remark: \[Analysis\] Trial (.*)", messages)
    ]


def compile_with_report(text, options):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        [plan], messages = compile_all([text], f"{options} report={file.name}")
        with open(file.name, encoding="utf-8") as report:
            return plan, messages, json.loads(report.read() or "{}")


def with_capacity(text, capacity):
    target = (
        f'#stow.target<pools = [#stow.pool<name = "device", capacity = {capacity}>]>'
    )
    return f"module attributes {{stow.target = {target}}} {{\n{text}\n}}\n"


def get_entry(report):
    """What the report says of the public function, whatever its budget."""
    [entry] = [function for function in report["functions"] if function["entry"]]
    pools = [pool | {"capacity": None} for pool in entry["pools"]]
    return entry | {"pools": pools}


def is_close(a, b):
    return abs(a - b) <= 1e-3 * b


def check_recommended_plan(text, options, refused):
    refusal = refused["refusal"]
    least = refusal["least_budget"]
    plan, messages, report = compile_with_report(text, f"{options} budget={least}")
    expect(plan and "refusal" not in report, f"{least} does not work")
    entry = get_entry(report)
    expect(entry["pools"][0]["total"] == least, f"{least} gives a smaller plan")
    expect(
        entry == get_entry(refused), f"{least} gives another plan than the refusal's"
    )
    if "swaps" in entry:
        times = [entry["swaps"]["seconds"]]
    else:
        trials = read_trials(messages)
        times = [float(t["Seconds"]) for t in trials if int(t["Bytes"]) == least]
    expect(
        any(is_close(refusal["seconds"], seconds) for seconds in times),
        f"the refusal predicts {refusal['seconds']} s, and the plan {times}",
    )
    return plan


def check_capacities(text, options, least, plan):
    below = [n for n in (least // 2, int(least * 0.97), least - 1) if n > 0]
    above = [least, least + 1, *(int(least * n) for n in (1.05, 1.3, 2, 8))]
    modules = [with_capacity(text, capacity) for capacity in below + above]
    plans, messages = compile_all(modules, options)
    for capacity, got in zip(below + above, plans, strict=True):
        expect(
            bool(got) == (capacity >= least), f"{capacity} belies the least, {least}"
        )
    named = list(map(int, LEAST.findall(messages)))
    expect(named == [least] * len(below), f"{below} name {named}, and 0 names {least}")
    # The first line has the target.
    expect(
        plans[len(below)].splitlines()[1:] == plan.splitlines()[1:],
        f"a capacity of {least} gives other IR than that budget",
    )


def check_without_swaps(text, options, refusal, plan):
    other = refusal.get("without_swaps")
    if "host=" in options:
        # Copies of the host's buffers remain, so there is nothing to compare with.
        if other:
            budget = other["least_budget"]
            expect(
                budget > refusal["least_budget"], f"swaps are of no use for {budget}"
            )
        return
    expect(bool(other) == ("stow.swap" in plan), "swaps and the figure without differ")
    if "insert-swaps" in options:
        return
    _, _, report = compile_with_report(text, f"{options} skip=insert-swaps budget=0")
    said, found = other or refusal, report["refusal"]
    expect(
        said["least_budget"] == found["least_budget"]
        and is_close(said["seconds"], found["seconds"]),
        f"without swaps the refusal says {said}, and skip=insert-swaps {found}",
    )


def check(text, options):
    """Gives the refusal of a budget of 0."""
    plan, messages, report = compile_with_report(text, f"{options} budget=0")
    if plan:
        return {}
    refusal = report.get("refusal", {})
    expect("least_budget" in refusal, f"no least budget: {messages[:500]}")
    least = refusal["least_budget"]
    expect(LEAST.findall(messages) == [str(least)], "the error and the report differ")
    expect(len(read_trials(messages)) <= MOST_TRIALS, "too many trials")
    plan = check_recommended_plan(text, options, report)
    check_capacities(text, options, least, plan)
    check_without_swaps(text, options, refusal, plan)
    return refusal


def main():
    first, count = map(int, sys.argv[1:])
    refused = swapping = faulty = 0
    for seed in range(first, first + count):
        style, options = (each[seed % len(each)] for each in (STYLES, OPTIONS))
        try:
            refusal = check(Program(seed, True, style).text, options)
            refused += bool(refusal)
            swapping += "without_swaps" in refusal
        except Broken as fault:
            print(f"seed {seed} of style {style} with '{options}': {fault}", flush=True)
            faulty += 1
    print(f"{refused} refusals hold, {swapping} need swaps, {faulty} faulty")
    return faulty > 0


if __name__ == "__main__":
    sys.exit(main())
