"""Plans programs on several streams, then runs their ops in a random legal order.

usage: reorder.py COUNT
"""

import random
import re
import sys

from execute import execute, pipe

TYPE = "memref<16xi32>"


def generate(rng, name, any_order):
    """Returns the function, and for each op the ops that it waits for."""
    allocations, ops, waits_for, writers, last = [], [], [], {}, {}

    def add(text, stream, after):
        waits_for.append({*after, *([] if any_order else last.get(stream, []))})
        last[stream] = [len(ops)]
        ops.append(text.replace("@", f"{{stow.stream = {stream}, op = {len(ops)}}}"))

    for index in range(40):
        stream, buffer = rng.randrange(3), f"%b{index}"
        allocations.append(f"{buffer} = memref.alloc() : {TYPE}")
        if not any_order and rng.random() < 0.15:
            add(f"%e{index} = stow.record @", rng.randrange(3), [])
            add(f"stow.wait %e{index} @", stream, [len(ops) - 1])
        if index < 3:
            ops_text = f"linalg.fill @ ins(%seed{index} : i32) outs({buffer} : {TYPE})"
            add(ops_text, stream, [])
        else:
            a, b = rng.sample(list(writers)[-4:], 2)
            op = rng.choice(["add", "sub"])
            text = (
                f"linalg.{op} @ ins({a}, {b} : {TYPE}, {TYPE}) outs({buffer} : {TYPE})"
            )
            add(text, stream, [writers[a], writers[b]])
        writers[buffer] = len(ops) - 1
    add(f"%result = memref.load %b39[%c0] @ : {TYPE}", 0, [writers["%b39"]])

    seeds = [f"%seed{i} = arith.constant {rng.randrange(9999)} : i32" for i in range(3)]
    body = "\n".join(["%c0 = arith.constant 0 : index", *seeds, *allocations, *ops])
    attributes = "attributes {stow.any_order}" if any_order else ""
    return (
        f"func.func @{name}() -> i32 {attributes} {{\n{body}\nreturn %result : i32\n}}",
        waits_for,
    )


def shuffle(rng, function, waits_for):
    lines = function.splitlines()
    numbered = {
        int(found[1]): line
        for line in lines
        if (found := re.search(r"op = (\d+)", line))
    }
    order = []
    while len(order) < len(waits_for):
        ready = [
            op
            for op, after in enumerate(waits_for)
            if op not in order and after <= set(order)
        ]
        # The latest op that may run is the likeliest to expose a race.
        order.append(max(ready) if rng.random() < 0.7 else rng.choice(ready))
    head = [line for line in lines if line not in numbered.values()]
    return "\n".join([*head[:-2], *(numbered[op] for op in order), *head[-2:]])


def main():
    count, rng = int(sys.argv[1]), random.Random(0)
    programs = [generate(rng, f"p{i}", any_order=i % 3 == 2) for i in range(count)]
    calls = (
        f"%{i} = call @p{i}() : () -> i32\nvector.print %{i} : i32\n"
        for i in range(count)
    )
    harness = f"\nfunc.func @main() {{\n{''.join(calls)}return\n}}"
    plain = "\n".join(text for text, _ in programs)

    planned = pipe(["stow-opt", "--stow-plan-pipeline=lower=none strict"], plain)
    functions = re.findall(r"(?ms)^  func\.func.*?^  }", planned)
    pairs = zip(functions, programs, strict=True)
    shuffled = "\n".join(
        shuffle(rng, text, waits_for) for text, (_, waits_for) in pairs
    )
    want, got = (
        execute(pipe(["stow-opt", "--stow-lower"], text + harness))
        for text in (plain, shuffled)
    )
    assert want == got, f"{want}\n{got}"

    offsets = [re.findall(r"%arena\[(\d+)\]", text) for text in functions]
    reused = sum(len(each) - len(set(each)) for each in offsets)
    print(f"{count} programs agree, and {reused} slots reuse bytes")


if __name__ == "__main__":
    main()
