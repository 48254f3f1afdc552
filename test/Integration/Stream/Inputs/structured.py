"""Streams seeded programs with loops, branches, calls and state, against their interpreter.

The families are the generator's styles.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random/Inputs/generated"))
import harness  # noqa: E402
import plans  # noqa: E402
from program import Program  # noqa: E402

# One of each row is drawn.
OPTIONS = [
    [plans.ALL] * 3 + ["host=arguments", "host=constants,results", "host=results"],
    ["", "", "arena=argument", "arena=global host-budget=1GiB"],
    ["", "alignment=4"],
    ["", "", "", "skip=fuse"],
]


def draw_options(rng):
    return " ".join(filter(None, map(rng.choice, OPTIONS)))


def judge(program, got):
    if got.checksums != program.interpret():
        return "gives wrong values"
    return "leaks" if got.leaks else None


def main():
    given = plans.make_parser(__doc__).parse_args()
    seeds = range(given.first, given.first + given.count)
    is_faulty = False
    for style in given.families:
        programs = [Program(seed, True, style) for seed in seeds]
        texts = {program: program.text for program in programs}
        is_faulty |= plans.check(given, texts, draw_options, harness.run, judge)
    return is_faulty


if __name__ == "__main__":
    sys.exit(main())
