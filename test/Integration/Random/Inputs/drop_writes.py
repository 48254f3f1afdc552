"""Drops writes from random programs, and plans them under budgets.

usage: drop_writes.py FIRST_SEED COUNT

The programs then read bytes that they never wrote, which is their right. The
verifier must not blame the plan. Their values mean nothing, so none is run.
"""

import random
import re
import sys

from budgets import BATCH, draw_options, generate, plan_batch

WRITE = re.compile(r"(?m)^(linalg\.generic .*\n(?:.*\n)+?}|memref\.(copy|store) .*)\n")


def drop_writes(seed):
    rng, case = random.Random(seed), generate("buffers", seed)
    share = rng.choice([0.2, 0.5, 0.8])
    case.text = WRITE.sub(lambda op: "" if rng.random() < share else op[0], case.text)
    return case


def main():
    first, count = map(int, sys.argv[1:])
    planned, faults = [], []

    def report(case, fault):
        faults.append(f"seed {case.seed}: {fault}")

    for start in range(first, first + count, BATCH):
        cases = [drop_writes(seed) for seed in range(start, start + BATCH)]
        planned += plan_batch(cases, draw_options("buffers", start // BATCH), report)
    assert not faults, "\n".join(faults)
    both = sum("stow.swap" in c.planned and "undefined" in c.planned for c in planned)
    print(f"{len(planned)} planned; {both} swap and read undefined bytes")


if __name__ == "__main__":
    main()
