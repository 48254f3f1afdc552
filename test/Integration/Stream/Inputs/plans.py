"""Streams programs under drawn budgets, and lowers each plan in several ways.

serial   each copy runs where it starts
delayed  each copy runs at its wait
async    each copy is a task
"""

import argparse
import math
import random
import re
import signal
import subprocess
from collections import Counter
from typing import NamedTuple

from delay_copies import delay_copies

ALL = "host=arguments,constants,results"
LOWERINGS = {
    "serial": "--stow-lower",
    "delayed": "--stow-lower",
    "async": "--stow-lower=swaps=async",
    "gpu": "--stow-lower-gpu",
}
POOL = '#stow.pool<name = "device">'
# Copies must be cheap and ops slow, or small programs would not stream.
TARGETS = [
    "link = #stow.link<latency = 1.0e-9>",
    "flops = 1.0e9, bandwidth = 8.0e9,"
    " link = #stow.link<to_host = 1.0e9, from_host = 1.0e9, latency = 1.0e-9, burst = 4>",
    "flops = 1.0e9, link = #stow.link<to_host = 2.0e8, from_host = 2.0e8, latency = 1.0e-8>",
]
# The seconds for a run. A program that spoils the heap may hang the runner.
PATIENCE = 60


class Fault(Exception):
    pass


class Plan(NamedTuple):
    source: str
    flag: str
    # Its stow ops are not lowered yet.
    module: str


def stow_opt(text, *flags):
    command = ["stow-opt", "--mlir-print-local-scope", "--mlir-disable-threading"]
    return subprocess.run(
        [*command, *flags], input=text, text=True, capture_output=True
    )


def make_plan(name, text, options, must_fit):
    """Plans for a budget from the least up to a generous one."""
    rng = random.Random(name)
    target = f"#stow.target<pools = [{POOL}], {rng.choice(TARGETS)}>"
    source = f"module attributes {{stow.target = {target}}} {{\n{text}\n}}\n"
    flag = f"--stow-pipeline=poison lower=none {options} budget="
    refusal = stow_opt(source, f"{flag}0")
    least = re.search(r"the least budget that works is (\d+)", refusal.stderr)
    if not least and refusal.returncode:
        raise Fault(Plan(source, f"{flag}0", ""), f"fails: {refusal.stderr[:400]}")
    least = int(least[1]) if least else 0
    if ALL in options and least > must_fit:
        raise Fault(Plan(source, f"{flag}0", ""), f"needs {least} bytes")
    budget = least + rng.choice([0, 0, 64, 200, 500, 1000, 2000, 4000, least * 3])
    done = stow_opt(source, f"{flag}{budget} report=-")
    plan = Plan(source, f"{flag}{budget}", done.stdout)
    if done.returncode:
        raise Fault(plan, f"fails, and the least is {least}: {done.stderr[:400]}")
    totals = re.findall(rf"total: (\d+) bytes of {budget}\b", done.stderr)
    if not totals or max(map(int, totals)) > budget:
        raise Fault(plan, f"reports totals of {totals} bytes")
    return plan


def lower(plan, way):
    module = delay_copies(plan.module) if way == "delayed" else plan.module
    done = stow_opt(module, LOWERINGS[way])
    if done.returncode:
        raise Fault(plan, f"cannot be lowered: {done.stderr[:400]}")
    return done.stdout


def find_kinds(module):
    """What a plan does, from its IR."""
    kinds = {
        "streamed": re.search(r"(?m)^ {6,}%\S+ = stow\.swap_", module),
        "fetch-ahead": re.search(r"stow\.swap_in .* if ", module),
        "store-behind": re.search(r"stow\.swap_out .* if ", module),
        "two-offsets": re.search(r"stow\.slot %\w+\[\d+, \d+\]", module),
        "strided": re.search(r"stow\.swap_.*strided<", module),
        "dynamic": re.search(r"stow\.swap_.*<[\dx]*\?x", module),
        "split-sum": has_split_sum(module),
        "row-gather": has_row_gather(module),
        "nest-in-for": has_nest(find_loops(module)),
        "nest-in-while": has_nest(find_bodies(module, r"\} do")),
        "nest-in-branch": has_nest(find_bodies(module, r"(?:%\S+ = )?scf\.if")),
    }
    return {kind for kind, is_there in kinds.items() if is_there}


def find_bodies(module, header):
    """The region that each line with this header opens."""
    pattern = rf"(?ms)^(?=( *){header} [^\n]*\n(.*?)^\1\}})"
    return [body for _, body in re.findall(pattern, module)]


def find_loops(module):
    return find_bodies(module, r"(?:%\S+ = )?scf\.for")


def has_nest(bodies):
    return any("stow.swap_" in loop for body in bodies for loop in find_loops(body))


def has_split_sum(module):
    """A loop fetches terms, and adds them to a buffer from outside."""
    return any(
        f"{total} = " not in body and "linalg.fill" not in body
        for body in find_loops(module)
        if "stow.swap_in" in body
        for total in re.findall(
            r'(?:"reduction"|linalg\.(?:matmul|conv)).* outs\((%\w+)', body
        )
    )


def has_row_gather(module):
    """An innermost loop loads an index, and fetches."""
    return any(
        re.search(r"(?s)memref\.load.*stow\.swap_in", body)
        for body in find_loops(module)
        if "scf.for" not in body and "linalg." not in body
    )


def give_up(*_):
    raise TimeoutError


def run_apart(run, modules):
    """Calls `run` on the programs, and leaves out those that crash or hang."""
    if not modules:
        return {}
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)
    try:
        outcomes = run(list(modules), list(modules.values()))
        return dict(zip(modules, outcomes, strict=True))
    except (subprocess.CalledProcessError, TimeoutError):
        if len(modules) == 1:
            return {}
    finally:
        signal.alarm(0)
    outcomes = {}
    for program, module in modules.items():
        outcomes |= run_apart(run, {program: module})
    assert len(outcomes) < len(modules), "the programs fail together, but not alone"
    return outcomes


def make_parser(description):
    def words(text):
        return text.split(",")

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("families", type=words)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="of seeds for each family")
    parser.add_argument("--ways", type=words, default="serial,delayed,async")
    parser.add_argument("--options", help="of the pipeline, instead of drawn ones")
    parser.add_argument(
        "--expect", type=words, default=[], help="kinds of streaming that must occur"
    )
    parser.add_argument(
        "--must-fit", type=int, default=math.inf, help="bytes, if all lives on the host"
    )
    parser.add_argument("--keep", help="a folder for the programs that show faults")
    return parser


def check(given, texts, draw_options, run, judge):
    """Returns an exit code. `judge` describes what is wrong with an outcome."""
    faults, kinds, plans = [], Counter(), {}

    def note(program, plan, fault):
        faults.append(fault)
        print(f"{program.name}: '{plan.flag}' {fault}", flush=True)
        if given.keep:
            with open(f"{given.keep}/{program.name}.mlir", "w") as file:
                header = f"stow-opt '{plan.flag}'\n{fault}".replace("\n", "\n// ")
                file.write(f"// {header}\n{plan.source}")

    for program, text in texts.items():
        options = given.options or draw_options(random.Random(f"{program.name}+"))
        try:
            plans[program] = make_plan(program.name, text, options, given.must_fit)
            kinds.update(find_kinds(plans[program].module))
        except Fault as fault:
            note(program, *fault.args)

    for way in given.ways:
        modules = {}
        for program, plan in plans.items():
            try:
                modules[program] = lower(plan, way)
            except Fault as fault:
                note(program, *fault.args)
        outcomes = run_apart(run, modules)
        for program in modules:
            got = outcomes.get(program)
            if fault := "crashes or hangs" if got is None else judge(program, got):
                note(program, plans.pop(program), f"{fault} with {way} copies")

    print(f"{len(texts)} programs, {len(faults)} faults; {dict(sorted(kinds.items()))}")
    if missing := [kind for kind in given.expect if not kinds[kind]]:
        print(f"no program shows {', '.join(missing)}")
    return bool(faults or missing)
