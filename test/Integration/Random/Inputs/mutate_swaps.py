"""Spoils one swap of each valid plan, and asks the verifier.

usage: mutate_swaps.py FIRST_SEED COUNT

What the verifier accepts is run with early and with late copies, and must print
what the valid plan prints.
"""

import random
import re
import subprocess
import sys

from budgets import MARKER, generate, lower, plan_batch
from caller import run_kernels
from delay_copies import delay_copies

SWAP = re.compile(r"( *)(%\w+) = stow\.swap_(in|out) (%\w+) to (%\w+)")
SLOT = re.compile(r" *(%\w+) = stow\.slot (%\w+)\[(\d+)\] : \S+ to (.*)")


def neighbours(lines, at, direction):
    """Where the other ops of the line's block start, nearest first."""
    indent = SWAP.match(lines[at])[1]
    for index in range(at + direction, len(lines) if direction > 0 else 0, direction):
        if not lines[index].startswith(indent):
            return
        if re.match(r"[%a-z]", lines[index][len(indent) :]):
            yield index


def find_wait(lines, at):
    wait = f"stow.wait {SWAP.match(lines[at])[2]}"
    return next(i for i in neighbours(lines, at, 1) if lines[i].strip() == wait)


def wait_later(rng, lines, at):
    wait = find_wait(lines, at)
    if later := [i for i in neighbours(lines, at, 1) if i > wait + 1][:3]:
        lines.insert(rng.choice(later) - 1, lines.pop(wait))


def start_earlier(rng, lines, at):
    if earlier := list(neighbours(lines, at, -1))[:3]:
        lines.insert(rng.choice(earlier), lines.pop(at))


def move_slot_over_copy(rng, lines, at):
    ends = SWAP.match(lines[at]).group(4, 5)
    near = {i: SLOT.match(lines[i]) for i in range(max(at - 40, 0), len(lines))[:60]}
    slots = {i: slot for i, slot in near.items() if slot}
    if pairs := [
        (index, end)
        for end in slots.values()
        for index, slot in slots.items()
        if end[1] in ends and slot.group(2, 4) == end.group(2, 4) and slot[3] != end[3]
    ]:
        index, end = rng.choice(pairs)
        lines[index] = re.sub(r"\[\d+\]", f"[{end[3]}]", lines[index], count=1)


def compute_on_host(_, lines, at):
    direction, source, target = SWAP.match(lines[at]).group(3, 4, 5)
    for index in neighbours(lines, at, 1) if direction == "in" else []:
        if "linalg." in lines[index] and re.search(rf"{target}\b", lines[index]):
            lines[index] = re.sub(rf"{target}\b", source, lines[index])
            return


def delete_swap(_, lines, at):
    del lines[find_wait(lines, at)], lines[at]


def delete_wait(_, lines, at):
    del lines[find_wait(lines, at)]


MUTATIONS = [wait_later, start_earlier, move_slot_over_copy, compute_on_host]
MUTATIONS += [delete_wait] + [delete_swap] * 3


def main():
    first, count = map(int, sys.argv[1:])
    cases = [generate("buffers", seed) for seed in range(first, first + count)]
    cases = plan_batch(cases, "", lambda _, fault: sys.exit(fault))
    rng, mutants = random.Random(0), []
    for case in cases:
        for mutate in MUTATIONS:
            lines = case.planned.splitlines()
            if swaps := [i for i, line in enumerate(lines) if SWAP.match(line)]:
                mutate(rng, lines, rng.choice(swaps))
            if (text := "\n".join(lines)) != case.planned:
                mutants.append((case, mutate, text + "\n"))

    verdicts = subprocess.run(
        ["stow-opt", "--split-input-file", "--stow-verify-plan"],
        input=MARKER.join(text for _, _, text in mutants),
        text=True,
        capture_output=True,
    )
    # A swap that moves above its own operands is no plan at all.
    errors = re.findall(r"error: (?!.*(?:dominate|SSA value))", verdicts.stderr)
    outputs = verdicts.stdout.split(MARKER)
    accepted = [each for each, out in zip(mutants, outputs, strict=True) if out.strip()]
    assert not {compute_on_host, delete_wait} & {mutate for _, mutate, _ in accepted}

    def run(texts):
        """Names each function apart, since several mutants share a program."""
        named = [re.sub(r"@p\d+", f"@p{i}", text) for i, text in enumerate(texts)]
        return [outcome.checksums for outcome in run_kernels(lower(named), False)]

    texts = [text for _, _, text in accepted]
    want = run(case.planned + "\n" for case, _, _ in accepted)
    for got in (run(texts), run(map(delay_copies, texts))):
        for (case, mutate, _), a, b in zip(accepted, want, got, strict=True):
            assert a == b, f"seed {case.seed}: {mutate.__name__} changes the values"
    print(f"refused {len(errors)} changes; {len(accepted)} others are harmless")


if __name__ == "__main__":
    main()
