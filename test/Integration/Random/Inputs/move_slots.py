"""Moves one slot of each valid plan onto another, and asks the verifier.

usage: move_slots.py COUNT

What the verifier accepts is run, and must print what the valid plan prints.
"""

import random
import re
import subprocess
import sys

from compare import generate
from execute import execute, pipe

SLOT = re.compile(r"stow\.slot (%\w+)\[(\d+)\] : \S+ to (memref<.*>)")


def move(rng, function):
    """Takes the offset of a near slot of the same type, which is likely alive."""
    slots = list(SLOT.finditer(function))
    pairs = [
        (slot, other)
        for index, slot in enumerate(slots)
        for other in slots[max(index - 4, 0) : index]
        if slot.group(1, 3) == other.group(1, 3) and slot[2] != other[2]
    ]
    if not pairs:
        return None
    slot, other = rng.choice(pairs)
    return function[: slot.start(2)] + other[2] + function[slot.end(2) :]


def main():
    count, rng = int(sys.argv[1]), random.Random(0)
    valid = pipe(
        ["stow-opt", "--stow-plan-pipeline=lower=none"],
        generate("buffers", range(count))[1],
    )
    accepted, refused, harmless = valid, 0, 0
    for seed in range(count):
        functions = re.findall(
            rf"(?ms)^  func\.func (?:private )?@p{seed}[_(].*?^  }}", valid
        )
        if not (moved := move(rng, functions[-1])):
            continue
        verdict = subprocess.run(
            ["stow-opt", "--stow-verify-plan"],
            input="\n".join(
                [*re.findall(r"(?m)^#.*", valid), *functions[:-1], moved]
            ).replace("func.call @stow_check_bound", "// "),
            text=True,
            capture_output=True,
        )
        if verdict.returncode:
            assert re.search(
                "error: .* uses (a buffer whose )?bytes", verdict.stderr
            ), verdict.stderr
            refused += 1
        else:
            accepted, harmless = accepted.replace(functions[-1], moved), harmless + 1

    want, got = (
        execute(pipe(["stow-opt", "--stow-lower"], text), count=True)
        for text in (valid, accepted)
    )
    assert want == got, f"{want}\n{got}"
    print(f"refused {refused} moves; the other {harmless} are harmless")


if __name__ == "__main__":
    main()
