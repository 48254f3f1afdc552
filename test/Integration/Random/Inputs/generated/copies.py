"""Checks on seeded programs that reusing a tensor's bytes adds no copy.

usage: copies.py FIRST_SEED COUNT
"""

import re
import sys

from check import plan
from program import Program


def count_copies(texts):
    plans = plan(texts, "stow-bufferize")
    assert all(module for module, _ in plans), [error for _, error in plans]
    return [module.count("memref.copy") for module, _ in plans]


def main():
    first, count = map(int, sys.argv[1:])
    programs = [Program(seed, style="reuse") for seed in range(first, first + count)]
    texts = [program.text for program in programs]
    # Nothing is reused in a function whose ops may run in any order.
    unordered = [
        re.sub(r"(?m)^(func\.func .*) \{$", r"\1 attributes {stow.any_order} {", text)
        for text in texts
    ]
    saved = 0
    for program, copies, without_reuse in zip(
        programs, count_copies(texts), count_copies(unordered), strict=True
    ):
        # A generic op that concatenates turns into two copies at most.
        if copies > without_reuse + 2 * program.text.count("%is_first ="):
            sys.exit(f"reuse adds a copy to\n{program.text}")
        saved += without_reuse - copies
    print(f"reuse saves {saved} copies")


if __name__ == "__main__":
    main()
