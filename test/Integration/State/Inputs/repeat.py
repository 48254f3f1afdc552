"""Calls @step on its own results, and compares with the unmarked program.

usage: repeat.py FILE COUNT

The caller is added after planning, and reads the state from the buffers that it
passed. An index argument counts the calls. The unmarked program is straight-line
code, which stock MLIR bufferizes.
"""

import math
import random
import re
import sys
from pathlib import Path

from execute import execute, pipe

PIPELINES = [
    "",
    "poison skip=fuse",
    "skip=schedule",
    "host=arguments,results lower=async",
    "host=arguments budget=34KiB",
]
STOCK = (
    "bufferize-function-boundaries copy-before-write"
    " function-boundary-type-conversion=identity-layout-map"
)


def read_signature(text):
    arguments, results = re.search(r"@step\((.*?)\) -> \((.*?)\) \{", text).groups()
    found = re.findall(
        r"%\w+: (\S+?)(?: \{stow.alias = (\d+).*?\})?(?:, |$)", arguments
    )
    return found, results.split(", ")


def draw(kind, seed):
    rng = random.Random(seed)
    count = math.prod(map(int, re.findall(r"(\d+)x", kind)))
    rows = int(re.search(r"\d+", kind)[0])
    return [
        [rng.randint(-8, 8) / 33 for _ in range(count // rows)] for _ in range(rows)
    ]


def show(value, kind, name):
    """Prints a checksum of a buffer's bits."""
    return f"""
      %{name}_sum = memref.alloca() : memref<i32>
      memref.store %start, %{name}_sum[] : memref<i32>
      linalg.generic {{iterator_types = ["reduction", "reduction"], indexing_maps =
          [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}}
          ins({value} : {kind}) outs(%{name}_sum : memref<i32>) {{
      ^bb0(%x: f32, %old: i32):
        %bits = arith.bitcast %x : f32 to i32
        %scaled = arith.muli %old, %start : i32
        %new = arith.addi %scaled, %bits : i32
        linalg.yield %new : i32
      }}
      %{name} = memref.load %{name}_sum[] : memref<i32>
      vector.print %{name} : i32"""


def add_caller(module, arguments, results, count, is_marked):
    tables, lines, values = [], ["%start = arith.constant 31 : i32"], []
    kinds = [kind.replace("tensor", "memref") for kind, _ in arguments]
    results = [kind.replace("tensor", "memref") for kind in results]
    for n, kind in enumerate(kinds):
        values.append(f"%a{n}")
        if kind != "index":
            tables.append(f"memref.global @g{n} : {kind} = dense<{draw(kind, n)}>")
            lines.append(f"%a{n} = memref.get_global @g{n} : {kind}")
    tied = {int(result): n for n, (_, result) in enumerate(arguments) if result}
    for call in range(count):
        lines.append(f"%n{call} = arith.constant {call} : index")
        passed = [
            f"%n{call}" if kind == "index" else value
            for value, kind in zip(values, kinds, strict=True)
        ]
        lines.append(
            f"%r{call}:{len(results)} = call @step({', '.join(passed)})"
            f" : ({', '.join(kinds)}) -> ({', '.join(results)})"
        )
        for n, kind in enumerate(results):
            value = f"%r{call}#{n}"
            if n in tied and not is_marked:
                values[tied[n]] = value
            lines.append(
                show(values[tied[n]] if n in tied else value, kind, f"s{call}_{n}")
            )
    main = "\n".join([*tables, "func.func @main() {", *lines, "return\n}\n}"])
    return module.rstrip().removesuffix("}") + main


def main():
    text, count = pipe(["stow-opt"], Path(sys.argv[1]).read_text()), int(sys.argv[2])
    arguments, results = read_signature(text)
    plain = pipe(
        ["stow-opt", "--stow-lower-elementwise"],
        re.sub(r" \{stow.alias.*?\}", "", text),
    )
    plain = pipe(["mlir-opt", f"--one-shot-bufferize={STOCK}"], plain)
    expected = execute(add_caller(plain, arguments, results, count, False))
    # Each call changes all of the state.
    tied = sum(bool(result) for _, result in arguments)
    assert len(set(expected.split())) > count * tied, expected
    for options in PIPELINES:
        planned = pipe(["stow-opt", f"--stow-pipeline={options}"], text)
        got = execute(add_caller(planned, arguments, results, count, True))
        assert got == expected, options
    print(f"{len(PIPELINES)} pipelines agree")


if __name__ == "__main__":
    main()
