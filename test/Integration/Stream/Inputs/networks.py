"""Streams seeded networks, and compares their bits with those of stock MLIR."""

import argparse
import random
import sys
from collections.abc import Callable
from pathlib import Path

from execute import BUFFERIZE, pipe

sys.path.append(str(Path(__file__).parents[2] / "Tile/Inputs"))
import harness  # noqa: E402
import mixes  # noqa: E402
import plans  # noqa: E402
import programs  # noqa: E402
import shapes  # noqa: E402
from builder import Function  # noqa: E402

FAMILIES = programs.FAMILIES | shapes.FAMILIES | mixes.FAMILIES


def generate(family: str, seed: int) -> Function:
    f = Function(f"{family}{seed}")
    f.results = FAMILIES[family](f, random.Random(f.name))
    return f


def draw_options(rng: random.Random) -> str:
    hosts = rng.choice([plans.ALL] * 4 + ["host=arguments", "host=results"])
    return f"{hosts} {rng.choice(['', 'alignment=4'])}"


def generate_all(given: argparse.Namespace) -> list[Function]:
    seeds = range(given.first, given.first + given.count)
    return [generate(family, seed) for family in given.families for seed in seeds]


def run(
    functions: list[Function], modules: list[str], is_planned: bool = True
) -> list[list[harness.Outcome]]:
    """Constants of one type have the same name in each module."""
    renamed = [
        module.replace("@__constant", f"@{f.name}_constant")
        for f, module in zip(functions, modules, strict=True)
    ]
    return harness.run(functions, renamed, is_planned)


def run_stock(functions: list[Function]) -> list[list[harness.Outcome]]:
    marker = "// -----\n"
    command = ["mlir-opt", "--split-input-file", "--mlir-print-local-scope"]
    command.append(f"--pass-pipeline=builtin.module({BUFFERIZE})")
    modules = pipe(command, marker.join(f.write() for f in functions))
    return run(functions, modules.split(marker), is_planned=False)


def check(given: argparse.Namespace, functions: list[Function], run: Callable) -> int:
    expected = dict(zip(functions, run_stock(functions), strict=True))

    def judge(f: Function, outcomes: list[harness.Outcome]) -> str | None:
        for lengths, got, wanted in zip(
            harness.choose_lengths(f), outcomes, expected[f], strict=True
        ):
            if got.digests != wanted.digests:
                return f"gives wrong values at {lengths}"
            if got.leaks:
                return f"leaks at {lengths}"
        return None

    texts = {f: f.write() for f in functions}
    return plans.check(given, texts, draw_options, run, judge)


def main() -> int:
    given = plans.make_parser(__doc__).parse_args()
    return check(given, generate_all(given), run)


if __name__ == "__main__":
    sys.exit(main())
