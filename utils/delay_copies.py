"""Moves each swap down to its wait, the last moment at which it may run.

usage: delay_copies.py [FILE]

The input is the output of a pipeline with `lower=none`. Lowered with serial
copies, the result shows whatever relies on a copy having finished early.
"""

import re
import sys


def delay_copies(planned: str) -> str:
    lines, under_way = [], {}
    for line in planned.splitlines():
        if swap := re.match(r' *(%\w+) = "?stow\.swap_', line):
            under_way[swap[1]] = line
            continue
        wait = re.match(r' *"?stow\.wait[ "(]+(%\w+)', line)
        if wait and wait[1] in under_way:
            lines.append(under_way.pop(wait[1]))
        lines.append(line)
    return "\n".join(lines)


if __name__ == "__main__":
    with open(sys.argv[1] if len(sys.argv) > 1 else 0, encoding="utf-8") as file:
        print(delay_copies(file.read()))
