"""How partitioning and fusion scale, and what they do to each model's peak.

usage: partitions.py [FOLDER]

Run it from the repository root. FOLDER holds models/; without it, only
the scaling is measured.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from corpus import meter
from corpus.baselines import get_baseline

STOW_OPT = "build/bin/stow-opt"
SIZES = (0, 10_000, 100_000)
ROUNDS = 3

# An op's name and the numbers of its operands. Value 0 is the argument.
Op = tuple[str, Sequence[int]]
# No partition takes this op, so paths through it can close cycles.
OPAQUE = "math.absf"


def chain(size: int) -> Iterator[Op]:
    for last in range(size):
        yield "math.sin", [last]


def fan(size: int) -> Iterator[Op]:
    """One value with half of the ops as its readers, which a tree then sums."""
    yield "math.sin", [0]
    for _ in range(size // 2):
        yield "math.cos", [1]
    for left in range(2, size, 2):
        yield "arith.addf", [left, left + 1]


def ladder(size: int) -> Iterator[Op]:
    """Two rails with a rung at each step. One rail has an opaque op in eight."""
    yield "math.sin", [0]
    for step, last in enumerate(range(1, size, 2)):
        yield OPAQUE if step % 8 == 0 else "math.sin", [last - 1]
        yield "arith.addf", [last, last + 1]


def long_skips(size: int) -> Iterator[Op]:
    """A chain whose second half also reads the first, as training steps do."""
    for last in range(0, size, 2):
        yield OPAQUE, [last]
        yield "arith.addf", [last + 1, min(last, size - last)]


def write_program(path: Path, ops: Iterator[Op]) -> None:
    lines = ["!t = tensor<64xf32>", "func.func @f(%v0: !t) -> !t {"]
    number = 0
    for number, (name, operands) in enumerate(ops, 1):
        listed = ", ".join(f"%v{operand}" for operand in operands)
        keep = " {stow.keep}" if name == OPAQUE else ""
        lines.append(f"%v{number} = {name} {listed}{keep} : !t")
    path.write_text("\n".join([*lines, f"return %v{number} : !t", "}"]))


def cpu_seconds(program: Path, passes: Sequence[str]) -> float:
    """The CPU time that stow-opt takes to read, transform and write a program."""
    command = [STOW_OPT, str(program), "--mlir-disable-threading"]
    command += [f"--stow-{name}" for name in passes]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "--emit-bytecode", "-o", "/dev/null"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_sizes(programs: Sequence[Path], passes: Sequence[str]) -> tuple[float, float]:
    """Mean times less start-up. The sizes take turns, to meet the same noise."""
    times: list[list[float]] = [[], [], []]
    for index in [*[0, 1] * 3, 2] * ROUNDS:
        times[index].append(cpu_seconds(programs[index], passes))
    startup, small, large = map(statistics.mean, times)
    return small - startup, large - startup


def print_scaling() -> None:
    print("| Graph | Passes | 10,000 ops (s) | 100,000 ops (s) | Ratio |")
    print("|---|---|--:|--:|--:|")
    shapes: list[Callable[[int], Iterator[Op]]] = [chain, fan, ladder, long_skips]
    with tempfile.TemporaryDirectory() as folder:
        programs = [Path(folder, f"{size}.mlir") for size in SIZES]
        for shape in shapes:
            for program, size in zip(programs, SIZES, strict=True):
                write_program(program, shape(size))
            for passes in (["partition"], ["partition", "fuse"]):
                small, large = time_sizes(programs, passes)
                print(
                    f"| {shape.__name__.replace('_', ' ')} | {', '.join(passes)} "
                    f"| {small:.2f} | {large:.2f} | {large / small:.1f} |",
                    flush=True,
                )


def measure(model: Path, skip: str) -> meter.Measurement:
    via = f"{STOW_OPT} --stow-pipeline=skip={skip}"
    result = meter.measure(model, meter.bufferize(model, via))
    if result.faults:
        sys.exit(f"{model.stem} with skip={skip}: {result.faults}")
    return result


def print_models(folder: Path) -> None:
    print("| Model | Peak without | Peak with | Ratio | Work / unfused work |")
    print("|---|--:|--:|--:|--:|")
    ratios = []
    for model in sorted(folder.glob("models/*.mlir")):
        without = measure(model, "tile,schedule,partition,fuse").peak
        fused = measure(model, "tile,schedule")
        ratios.append(fused.peak / without)
        print(
            f"| {model.stem} | {without:,} | {fused.peak:,} | {ratios[-1]:.2f} "
            f"| {fused.work / get_baseline(model).plain_work:.2f} |",
            flush=True,
        )
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} | |")


if __name__ == "__main__":
    print_scaling()
    if len(sys.argv) > 1:
        print()
        print_models(Path(sys.argv[1]))
