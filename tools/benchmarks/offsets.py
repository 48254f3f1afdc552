"""Measures stow-solve on public and generated offset problems.

Usage: offsets.py FOLDER [PART...]. Without a part, all run. The public problems are
FOLDER/offsets/SET/NAME.csv. FOLDER/offsets/best.csv may give the `best_known_height`
of each `instance`; without it, they are held against their bound. The comparison with
SuperMalloc needs `pip install omnimalloc`, and is left out without it.
"""

import csv
import importlib
import importlib.util
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOLVER = "build/bin/stow-solve"
HARD_CAPACITY = 1_048_576

Json = dict[str, Any]
Row = dict[str, str]


@dataclass
class Run:
    height: int
    bound: int
    seconds: float
    mebibytes: float

    def excess(self, base: int) -> str:
        return f"{100 * (self.height / base - 1):+.2f}%"


def solve(problem: Path, *flags: str) -> Run:
    """Times one process, then has a second one check the plan that it wrote."""
    with tempfile.TemporaryDirectory() as folder:
        plan = f"{folder}/plan.csv"
        with subprocess.Popen(
            [SOLVER, problem, "-o", plan, *flags], stderr=subprocess.PIPE, text=True
        ) as process:
            assert process.stderr
            summary = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(summary)
        height, bound = map(int, re.findall(r"\d+", summary))
        check = [SOLVER, str(problem), "--check", plan, f"--capacity={height}"]
        subprocess.run(check, check=True, capture_output=True)
    return Run(height, bound, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    def show(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.2f}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print("| " + " | ".join(map(show, cells)) + " |", flush=True)


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def public(folder: Path, scratch: Path) -> None:
    table(
        "Public problems: height against the best known, and CPU seconds",
        *("Problem", "Buffers", "Best known", "SOMAS", "s", "Default", "s"),
        *("High", "s", "Height at high", "Optimal"),
    )
    records = folder / "offsets/best.csv"
    heights = {
        best["instance"]: int(best["best_known_height"])
        for best in (read_rows(records) if records.exists() else [])
    }
    for path in sorted(folder.glob("offsets/*/*.csv")):
        runs = [solve(path, "--strategy=somas"), solve(path)]
        runs.append(solve(path, "--effort=high"))
        known = heights.get(path.stem, runs[-1].bound)
        row(
            path.stem,
            len(read_rows(path)),
            known,
            *(cell for run in runs for cell in (run.excess(known), run.seconds)),
            runs[-1].height,
            "proved" if runs[-1].height == runs[-1].bound else "",
        )


def supermalloc(rows: list[Row], bound: int) -> tuple[float, bool]:
    """CPU seconds with six searches, its published setting, and whether it got there."""
    peer = importlib.import_module("omnimalloc")
    allocator = importlib.import_module("omnimalloc.allocators.supermalloc")
    peer.set_max_threads(6)
    allocations = tuple(
        peer.Allocation(
            id=r["id"], size=int(r["size"]), start=int(r["lower"]), end=int(r["upper"])
        )
        for r in rows
    )
    start = time.process_time()
    placed = allocator.SupermallocAllocator(timeout=10, num_threads=6).allocate(
        allocations
    )
    seconds = time.process_time() - start
    return seconds, max(a.offset + a.size for a in placed) == bound


def shuffled(rows: list[Row]) -> list[Row]:
    return random.Random(0).sample(rows, len(rows))


def reversed_in_time(rows: list[Row]) -> list[Row]:
    end = max(int(r["upper"]) for r in rows)
    return [
        r | {"lower": str(end - int(r["upper"])), "upper": str(end - int(r["lower"]))}
        for r in rows
    ]


def hard(folder: Path, scratch: Path) -> None:
    problems = sorted(folder.glob("offsets/minimalloc/*.csv"))
    if not problems:
        print(f"\nThere are no problems in {folder}/offsets/minimalloc.")
        return
    has_peer = importlib.util.find_spec("omnimalloc") is not None
    table(
        "MiniMalloc's hard problems: total CPU seconds",
        *("Rows", "Eleven at 1,048,576", "Nine to the bound", "Reached"),
        *("SuperMalloc", "Reached", "Ratio"),
    )
    variants: dict[str, Callable[[list[Row]], list[Row]]] = {
        "as given": list,
        "shuffled": shuffled,
        "time reversed": reversed_in_time,
    }
    for name, vary in variants.items():
        fitting = 0.0
        ours: list[tuple[float, bool]] = []
        theirs: list[tuple[float, bool]] = []
        for path in problems:
            rows, varied = vary(read_rows(path)), scratch / path.name
            with varied.open("w", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
            fitting += solve(varied, f"--capacity={HARD_CAPACITY}").seconds
            # SuperMalloc does not reach the bound on these two.
            if path.stem[0] not in "DJ":
                run = solve(varied, "--effort=high")
                ours.append((run.seconds, run.height == run.bound))
                if has_peer:
                    theirs.append(supermalloc(rows, run.bound))
        seconds, reached = map(sum, zip(*ours, strict=True))
        peer: list[object] = ["not installed", "", ""]
        if has_peer:
            peer_seconds, peer_reached = map(sum, zip(*theirs, strict=True))
            peer = [peer_seconds, peer_reached, peer_seconds / seconds]
        row(name, fitting, seconds, reached, *peer)


def random_size(dice: random.Random) -> int:
    return int(2 ** dice.uniform(8, 22))


def program(count: int, dice: random.Random) -> Json:
    """One result a step. Most die soon, some late, and a few live very long."""
    buffers = []
    for step in range(count):
        reach = dice.choices([4, 60, 3000], [80, 18, 2])[0]
        upper = step + 1 + dice.randint(1, reach)
        size = random_size(dice)
        buffers.append({"lower": step, "upper": upper, "size": size, "alignment": 64})
    return {"version": 1, "buffers": buffers}


def training_step(count: int, dice: random.Random) -> Json:
    """A third of the forward results wait for their turn in the backward half."""
    problem = program(count, dice)
    for step, buffer in enumerate(problem["buffers"]):
        buffer["upper"] = step + 1 + dice.randint(1, 6)
        if step < count // 2 and dice.random() < 1 / 3:
            buffer["upper"] = count - step + dice.randint(1, 6)
    return problem


def with_gaps(count: int, dice: random.Random) -> Json:
    """Half of the long lives are swapped out for most of their time."""
    problem = training_step(count, dice)
    for buffer in problem["buffers"]:
        if buffer["upper"] - buffer["lower"] > 30 and dice.random() < 0.5:
            lower = buffer["lower"] + dice.randint(2, 14)
            upper = buffer["upper"] - dice.randint(2, 14)
            buffer["gaps"] = [{"lower": lower, "upper": upper}]
    return problem


def with_unions(count: int, dice: random.Random) -> Json:
    """Some results overwrite an input, and some are written into a concatenation."""
    problem = program(count, dice)
    buffers, problem["unions"] = problem["buffers"], []
    for step in range(0, count - 4, 4):
        a, b, c = buffers[step : step + 3]
        kind = dice.random()
        if kind < 0.4:
            a["upper"] = b["lower"] + 1
            problem["unions"].append([{"buffer": step}, {"buffer": step + 1}])
        elif kind < 0.6:
            a["upper"] = b["upper"] = c["lower"] + 1
            a["size"] += -a["size"] % 64
            c["size"] = a["size"] + b["size"]
            second = {"buffer": step + 1, "delta": a["size"]}
            problem["unions"].append([{"buffer": step}, second, {"buffer": step + 2}])
    return problem


def with_fixed_places(count: int, dice: random.Random) -> Json:
    """A reserved range, and a few fixed, lifelong and contiguous buffers."""
    problem = program(count, dice)
    buffers = problem["buffers"]
    problem["size_rule"] = {"granule": 512, "spare": 32}
    problem["reserved"] = [[0, 4096]]
    for index in range(3):
        buffers[index * count // 3] |= {"fixed_offset": index + 1 << 20, "size": 5000}
        buffers[index * count // 3 + 1]["lifelong"] = ["start", "end", "all"][index]
    problem["contiguous_lists"] = [
        {"members": [first, first + 1, first + 2], "guard": 512}
        for first in (count // 5, count // 2, count - 5)
    ]
    return problem


def with_bins(count: int, dice: random.Random) -> Json:
    """The results of a training step, written in its backward half, are lent."""
    problem = training_step(count, dice)
    problem["bins"] = [
        {
            "size": dice.choice(problem["buffers"])["size"],
            "free_until": dice.randint(count // 2, count),
            "alignment": 64,
        }
        for _ in range(count // 14)
    ]
    return problem


def on_streams(steps_per_wait: int) -> Callable[[int, random.Random], Json]:
    """Eight streams. Now and then one waits for another, and reads its result."""

    def generate(count: int, dice: random.Random) -> Json:
        clocks = [[0] * 8 for _ in range(8)]
        recent: list[list[Json]] = [[] for _ in clocks]
        problem = program(count, dice)
        problem["streams"] = 8
        for step, buffer in enumerate(problem["buffers"]):
            stream, other = dice.sample(range(8), 2)
            inputs = dice.sample(recent[stream], min(2, len(recent[stream])))
            if dice.randrange(steps_per_wait) == 0:
                clocks[stream] = list(map(max, clocks[stream], clocks[other]))
                inputs += recent[other][-1:]
            buffer |= {"ready": list(clocks[stream]), "done": [0] * 8}
            clocks[stream][stream] += 1
            for used in [buffer, *inputs]:
                used["upper"] = step + 1
                used["done"][stream] = clocks[stream][stream]
            recent[stream] = recent[stream][-7:] + [buffer]
        return problem

    return generate


KINDS: dict[str, Callable[[int, random.Random], Json]] = {
    "program": program,
    "training step": training_step,
    "gaps": with_gaps,
    "unions": with_unions,
    "fixed places": with_fixed_places,
    "bins": with_bins,
    "streams, frequent waits": on_streams(10),
    "streams, rare waits": on_streams(1000),
}


def write_generated(kind: str, count: int, path: Path) -> None:
    # A child reports at least the memory of its parent, so this one stays small.
    if (child := os.fork()) == 0:
        path.write_text(json.dumps(KINDS[kind](count, random.Random(count))))
        os._exit(0)
    os.waitpid(child, 0)


def constraints(folder: Path, scratch: Path) -> None:
    table(
        "Generated problems: height against the lower bound, and CPU seconds",
        *("Kind", "Buffers", "SOMAS", "Low", "s", "Default", "s"),
    )
    for kind in KINDS:
        for count in (60, 600, 6000):
            write_generated(kind, count, path := scratch / "problem.json")
            somas = solve(path, "--strategy=somas")
            low, default = solve(path, "--effort=low"), solve(path)
            row(
                *(kind, count, somas.excess(default.bound)),
                *(low.excess(default.bound), low.seconds),
                *(default.excess(default.bound), default.seconds),
            )


def scaling(folder: Path, scratch: Path) -> None:
    table(
        "Ten times the buffers",
        *("Kind", "Effort", "Buffers", "Over bound", "CPU s", "MiB"),
        *("Time ratio", "Memory ratio"),
    )
    for kind in KINDS:
        count = 100_000 if kind in ("program", "training step") else 10_000
        paths = [scratch / "small.json", scratch / "large.json"]
        write_generated(kind, count, paths[0])
        write_generated(kind, 10 * count, paths[1])
        for effort in ("low", "default"):
            small, large = (solve(path, f"--effort={effort}") for path in paths)
            row(
                *(kind, effort, 10 * count, large.excess(large.bound)),
                *(large.seconds, large.mebibytes),
                *(large.seconds / small.seconds, large.mebibytes / small.mebibytes),
            )


def main() -> None:
    parts = {part.__name__: part for part in (scaling, constraints, public, hard)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(f"{__doc__}Parts: {', '.join(parts)}")
    print("# Offsets")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]), Path(scratch))


if __name__ == "__main__":
    main()
