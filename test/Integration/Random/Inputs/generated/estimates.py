"""Holds the tensor model's estimate of each trial against that trial's plan.

usage: estimates.py FIRST_SEED COUNT

The model counts a result while it is alive, and a plan counts it throughout. So
a plan takes the estimate, and at most the results on top of it.
"""

import sys

from fit import compile_all, read_trials
from program import Program

# The model may give a slice a buffer of its own where it is computed in place.
LEAST_SHARE_WITH_LOOPS = 0.9


def main():
    first, count = map(int, sys.argv[1:])
    programs = [Program(seed, style="straight") for seed in range(first, first + count)]
    texts = [program.text for program in programs]
    # Nothing fits, so every kind of trial is made.
    _, messages = compile_all(texts, "budget=0 skip=insert-swaps")
    total = tiled = exact = 0
    for program, remarks in zip(programs, messages.split("error:")[:-1], strict=True):
        results = sum(4 * r.type.rows * r.type.columns for r in program.returned)
        trials = read_trials(remarks)
        assert trials, f"{program.name} has no trial"
        for trial in trials:
            estimate, taken = int(trial["Estimate"]), int(trial["Bytes"])
            has_loops = trial["Loops"] != "0"
            least = estimate * (LEAST_SHARE_WITH_LOOPS if has_loops else 1)
            assert least <= taken <= estimate + results, (program.name, results, trial)
            total, tiled, exact = (
                total + 1,
                tiled + has_loops,
                exact + (taken == estimate),
            )
    print(f"{total} trials, {tiled} with loops, {exact} estimated exactly")


if __name__ == "__main__":
    main()
