"""Tells from the IR which kinds of split a program got."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from builder import Function

# The most ops in a run that the planner grows op by op.
LONGEST_RUN = 160


class Loop(NamedTuple):
    header: str
    body: str
    # 1 for an outermost loop.
    depth: int


def find_loops(module: str) -> Iterator[Loop]:
    around: list[tuple[str, int]] = []
    lines = module.splitlines()
    for n, line in enumerate(lines):
        if found := re.match(r"( *)%\S+ = scf\.for ", line):
            around.append((found[1], n))
        elif around and line.startswith(around[-1][0] + "}"):
            start = around.pop()[1]
            yield Loop(lines[start], "\n".join(lines[start + 1 : n]), len(around) + 1)


def find_planned_kinds(f: Function, module: str) -> set[str]:
    """What only the pipeline does, from its output."""
    kinds = {
        "inlined": f.callees and "call @" not in module,
        "passed-bound": re.search(r"private @.*\?.*stow\.arena_size = [1-9]", module),
        "planned-ring": "stow.taken" in module,
    }
    return {kind for kind, is_there in kinds.items() if is_there}


def find_kinds(f: Function, module: str, remarks: str) -> set[str]:
    """From the output of stow-tile."""
    source = f.write()
    kinds = {
        "long-run": any(
            int(count) > LONGEST_RUN for count in re.findall(r"ops=(\d+)", remarks)
        ),
        "loop": "Tiled" in remarks,
        "ring": "stow.taken" in module,
        "strided-ring": "stow.taken" in module and "arith.remui" in module,
        "short-slice": "arith.ceildivui" in module,
        "narrowed": "tensor<211x" in source
        and not re.search(r"outs\(\S+ : tensor<211x", module),
    }
    found = {kind for kind, is_there in kinds.items() if is_there}

    for header, body, depth in find_loops(module):
        carried = dict(re.findall(r"(%arg\d+) = (%[\w#]+)(?=[,)])", header))
        if "scf.for" in source:
            # A loop inside the program's own goes on with what that carries.
            if depth == 2 and any(it.startswith("%arg") for it in carried.values()):
                found.add("carried-in-place")
            continue

        sums = [it for it in carried if f"outs({it} :" in body]
        parts = [it for it in carried if f"into {it}[" in body]
        is_dynamic = not re.search(r" to %c\d+(_\d+)? step", header)
        has_rings = "stow.taken" in body
        kinds = {
            "sum": sums,
            "side-sum": sums and parts and not has_rings,
            "ring-sum": sums and has_rings,
            "ring-outputs": has_rings
            and len(set(re.findall(rf"{header.split()[0].split(':')[0]}#\d+", module)))
            > 1,
            f"nest-{depth}": depth > 1,
            "dynamic": is_dynamic,
            "dynamic-sum": is_dynamic and sums,
            "two-dynamic": is_dynamic and re.search(r"<[^>]*\?x[^>]*\?x", body),
            "alias-in-place": any(it.name in carried.values() for it in f.aliases),
        }
        found |= {kind for kind, is_there in kinds.items() if is_there}
    return found
