"""Compares the order that a plan relies on with the one that its tokens give.

usage: token_order.py < PLANNED_PROGRAM

It reads both programs as text, and matches their ops by line number.
"""

import re
import sys
from dataclasses import dataclass, field
from itertools import combinations

from execute import pipe

SWAPS = ("stow.swap_out", "stow.swap_in")
WORK = re.compile(r"linalg\.(?!index|yield)|memref\.(copy|load|store)|func\.call")
DEVICE_WORK = ("gpu.launch_func", "gpu.memcpy")


@dataclass(eq=False)
class Op:
    name: str
    results: list
    operands: list
    line: int
    blocks: list = field(default_factory=list)

    def walk(self):
        yield self
        for block in self.blocks:
            for op in block:
                yield from op.walk()


def parse(text):
    """Reads the generic form. An op's line is that of its location, if it has one."""
    stack = [Op("file", [], [], 0, [[]])]
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        op = None
        if found := re.match(r'(?:(%\w+)(?::(\d+))? = )?"([\w.]+)"\((.*?)\)', line):
            result, count, name, operands = found.groups()
            results = [f"{result}#{i}" for i in range(int(count or 0))] or [result]
            op = Op(name, results, operands.split(", ") if operands else [], number)
            stack[-1].blocks[-1].append(op)
            if line.endswith("({"):
                op.blocks.append([])
                stack.append(op)
        elif line.startswith(("^", "}, {")):
            stack[-1].blocks.append([])
        elif line.startswith("})"):
            op = stack.pop()
        if op and (place := re.search(r'loc\("<stdin>":(\d+):\d+\)$', line)):
            op.line = int(place[1])
    return stack[0]


def follow_tokens(block, finished_before):
    """Notes, for the line of each op with device work, the lines that precede it."""
    known_to_host, started = set(), set()
    tokens, streams, live = {}, {}, set()
    for op in block:
        if op.name.startswith("gpu.") and not op.name.startswith("gpu.host_"):
            waits = [operand for operand in op.operands if operand in tokens]
            before = known_to_host.union(*(tokens[token] for token in waits))
            assert all(streams[token] in live for token in waits), "a destroyed stream"
            if op.name == "gpu.wait":
                assert waits == op.operands, "a token from another block"
                if op.results == [None]:
                    known_to_host = before
                    for token in waits:
                        live.remove(streams[token])
                    continue
                stream = op
                live.add(stream)
            else:
                assert len(waits) == 1, "upstream lowers exactly one dependency"
                stream = streams[waits[0]]
            if op.name in DEVICE_WORK:
                finished_before[op.line] = before
                started.add(op.line)
                before = before | {op.line}
            tokens[op.results[-1]], streams[op.results[-1]] = before, stream
        elif any(inner.name in (*DEVICE_WORK, "func.call") for inner in op.walk()):
            # Its own blocks finish their work, as is checked below.
            finished_before[op.line] = known_to_host
            known_to_host = known_to_host | {op.line}
    assert started <= known_to_host, "work outlives its block"
    assert not live, "a stream is never destroyed"


def compare(block, finished_before):
    """Returns how many pairs of ops must keep their order, and how many may overlap."""
    wait_of = {op.operands[0]: op.line for op in block if op.name == "stow.wait"}
    ops = [
        op
        for op in block
        if any(WORK.match(inner.name) or inner.name in SWAPS for inner in op.walk())
    ]
    ordered = free = 0
    for first, second in combinations(ops, 2):
        in_flight = first.name in SWAPS and second.line < wait_of[first.results[0]]
        is_ordered = first.line in finished_before[second.line]
        if not in_flight or first.name == second.name:
            assert is_ordered, f"line {second.line} does not wait for {first.line}"
            ordered += 1
        elif not any(
            other.name == first.name
            and first.line < other.line
            and wait_of[other.results[0]] < second.line
            or other.name == second.name in SWAPS
            and first.line in finished_before[other.line]
            for other in ops
        ):
            # Only a later copy that queues behind this one may hold `second` up.
            assert not is_ordered, f"line {second.line} waits for {first.line}"
            free += 1
    return ordered, free


def check_order(planned, change=lambda lowered: lowered):
    generic = ["stow-opt", "--mlir-print-op-generic", "--mlir-print-local-scope"]
    planned = pipe(generic, planned)
    lowered = pipe([*generic, "--stow-lower-gpu", "--mlir-print-debuginfo"], planned)
    finished_before = {}
    for function in parse(change(lowered)).walk():
        for op in function.walk() if function.name == "func.func" else []:
            for block in op.blocks:
                follow_tokens(block, finished_before)

    counts, pending = [], [op for op in parse(planned).walk() if op.name == "func.func"]
    while pending:
        for block in pending.pop().blocks:
            # A block inside a kernel has no tokens.
            if any(op.line in finished_before or op.name in SWAPS for op in block):
                counts.append(compare(block, finished_before))
                pending += block
    return tuple(map(sum, zip(*counts, strict=True)))


if __name__ == "__main__":
    print(
        "{} pairs keep their order, {} may overlap".format(
            *check_order(sys.stdin.read())
        )
    )
