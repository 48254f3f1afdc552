"""Plans seeded random programs under budgets, runs them, and compares values.

usage: budgets.py buffers|tensors FIRST_SEED COUNT [--no-run|--show]

Each batch of seeds has options of its own, and each program a budget between
the least that its refusal names and what it needs without swaps.
"""

import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from caller import find_host_compute, run_kernels
from delay_copies import delay_copies
from execute import pipe
from kernels import BufferKernel

sys.path.append(str(Path(__file__).with_name("generated")))
from program import Program  # noqa: E402

BATCH = 10
WAYS = ["delayed", "serial", "async"]
MARKER = "// -----\n"
# One of each row is drawn.
OPTIONS = [
    ["", "", "", "host=arguments,constants,results", "host=results", "host=constants"],
    ["", "", "arena=argument", "arena=global", "arena=global host-budget=1GiB"],
    ["", "", "", "count=arguments,constants,stack"],
    ["", "alignment=1", "alignment=8"],
    ["", "", "poison"],
    ["", "", "", "effort=low"],
    ["", "", "", "swaps={strategy=greedy}", "swaps={serial}", "swaps={prefetch=2}"]
    + ["swaps={share=2}", "swaps={min-size=20}", "swaps={max-swaps=3}"]
    + ["swaps={max-bytes=300}", "swaps={strategy=greedy serial}"],
]
# Programs that no budget can hold, or whose host buffers cannot be fetched.
EXCUSES = re.compile(
    "cannot keep @|arena=global needs this buffer planned|with arena=global result"
    "|cannot bring a buffer of the host pool"
)


@dataclass
class Case:
    seed: int
    text: str
    rates: str
    # Of a program on tensors, which knows the values that it must give.
    program: Program | None = None
    budget: int = 0
    unswapped: str = ""
    planned: str = ""
    fits: bool = False

    def module(self, budget):
        capacity = "" if budget is None else f", capacity = {budget}"
        pools = f'pools = [#stow.pool<name = "device"{capacity}>]'
        target = f"#stow.target<{pools}{self.rates}>"
        return f"module attributes {{stow.target = {target}}} {{\n{self.text}\n}}\n"


def generate(kind, seed):
    rng = random.Random(seed)
    program = Program(seed, style="large") if kind == "tensors" else None
    text = program.text if program else BufferKernel(rng, f"p{seed}").build()
    link = "#stow.link<to_host = 1.0e12, from_host = 1.0e12, latency = 0.0>"
    return Case(seed, text, rng.choice(["", f", link = {link}"]), program)


def draw_options(kind, batch):
    rng = random.Random(batch)
    skips = ["skip=tile,schedule", "skip=tile,fuse", ""]
    skip = rng.choice(skips) if kind == "tensors" else ""
    return " ".join(filter(None, [skip, *map(rng.choice, OPTIONS)]))


def plan(modules, options):
    """Gives each module's plan and summary, or an empty plan and its error."""
    done = subprocess.run(
        ["stow-opt", "--split-input-file", "--mlir-print-local-scope"]
        + [f"--stow-pipeline=lower=none {options}"],
        input=MARKER.join(modules),
        text=True,
        capture_output=True,
    )
    plans = [text.strip() for text in done.stdout.split(MARKER)]
    errors = re.findall(r"error: (.*)", done.stderr)
    if done.returncode in (0, 1) and plans.count("") == len(errors):
        summaries = dict(re.findall(r"(?m)^(@p\d+)\n((?: .*\n)*)", done.stderr))
        return [
            (text, summaries.get(re.search(r"@p\d+", text)[0], ""))
            if text
            else ("", errors.pop(0))
            for text in plans
        ]
    if len(modules) == 1:
        return [("", done.stderr[:1000])]
    return [plan([module], options)[0] for module in modules]


def is_unchanged(case, options):
    # Tiling and recomputation do no more than a budget asks for.
    if case.program and "skip=tile,schedule" not in options:
        return "stow.swap" not in case.planned
    return case.planned.splitlines()[1:] == case.unswapped.splitlines()[1:]


def plan_batch(cases, options, report):
    """Gives the cases that have a plan. Calls `report` on each fault."""

    def attempt(cases, budget, options=options):
        modules = [case.module(budget(case)) for case in cases]
        return zip(cases, plan(modules, options) if cases else [], strict=True)

    least = {}
    for case, (_, error) in attempt(cases, lambda _: 0):
        if found := re.search(r"the least budget that works is (\d+)", error):
            least[case.seed] = int(found[1])
        elif not error:
            least[case.seed] = 0
        elif not EXCUSES.search(error):
            report(case, f"no least budget: {error}")
    cases = [case for case in cases if case.seed in least]

    # What the host pool would hold stays on the device here.
    plain = re.sub(r"host=\S+|skip=\S+", "", options)
    skip = ",".join(["insert-swaps", *re.findall(r"skip=(\S+)", options)])
    bare = [Case(c.seed, c.text.replace('stow.pool = "host"', ""), "") for c in cases]
    references = attempt(bare, lambda _: None, f"{plain} skip={skip} report=-")
    for case, (_, (text, summary)) in zip(cases, references, strict=True):
        if EXCUSES.search(summary):
            continue
        total = re.search(r"total: (\d+)", summary)
        assert total, f"seed {case.seed}: {summary}"
        most = int(total[1])
        rng = random.Random(case.seed)
        spare = rng.choice([0, 0, rng.random(), rng.random(), 1])
        case.budget = least[case.seed] + int(spare * max(most - least[case.seed], 0))
        case.unswapped = text
        if case.budget >= most and '"host"' not in case.text and "host=" not in options:
            case.fits = True

    cases = [case for case in cases if case.unswapped]
    for case, (text, error) in attempt(cases, lambda case: case.budget):
        case.planned = text
        if error:
            report(case, f"the least budget is {least[case.seed]}, but {error}")
        elif line := find_host_compute(text):
            report(case, f"computes on the host: {line}")
        elif case.fits and not is_unchanged(case, options):
            report(case, "fits as it is, but has changed")
    return [case for case in cases if case.planned]


def lower(plans, swaps="serial"):
    command = ["stow-opt", "--split-input-file", "--mlir-print-local-scope"]
    text = pipe([*command, f"--stow-lower=swaps={swaps}"], MARKER.join(plans))
    return text.split(MARKER)


def run_batch(cases, options, report):
    def run(modules, cases=cases):
        programs = [case.program for case in cases if case.program]
        try:
            return run_kernels(modules, "count=" in options, programs)
        except subprocess.CalledProcessError as error:
            if len(modules) == 1:
                return [error]
            return [run([m], [c])[0] for m, c in zip(modules, cases, strict=True)]

    plans = [case.planned for case in cases]
    if cases[0].program:
        wanted = [case.program.interpret() for case in cases]
    else:
        unswapped = run(lower([case.unswapped for case in cases]))
        wanted = [getattr(outcome, "checksums", outcome) for outcome in unswapped]
    for way in WAYS:
        if way == "delayed":
            modules = lower(map(delay_copies, plans))
        else:
            modules = lower(plans, way)
        for case, want, got in zip(cases, wanted, run(modules), strict=True):
            if isinstance(got, Exception):
                report(case, f"{way}: {got}")
            elif got.checksums != want:
                report(case, f"{way}: gives {got.checksums}, not {want}")
            elif got.leaks:
                report(case, f"{way}: leaks")
            elif got.peak > case.budget:
                report(case, f"{way}: takes {got.peak} bytes")


def main():
    kind, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    faulty, planned, swapped = set(), 0, 0

    def report(case, fault):
        if case.seed not in faulty:
            options = draw_options(kind, case.seed // BATCH)
            print(f"seed {case.seed}, 'budget={case.budget} {options}': {fault}")
        faulty.add(case.seed)

    seeds = range(first, first + count)
    for batch in sorted({seed // BATCH for seed in seeds}):
        cases = [generate(kind, seed) for seed in seeds if seed // BATCH == batch]
        if "--show" in sys.argv:
            print(MARKER.join(case.module(None) for case in cases))
            return 0
        options = draw_options(kind, batch)
        cases = plan_batch(cases, options, report)
        planned += len(cases)
        cases = [case for case in cases if "stow.swap" in case.planned]
        swapped += len(cases)
        if cases and "--no-run" not in sys.argv:
            run_batch(cases, options, report)
        sys.stdout.flush()
    print(f"{count} programs, {planned} planned, {swapped} swap, {len(faulty)} faulty")
    return bool(faulty)


if __name__ == "__main__":
    sys.exit(main())
