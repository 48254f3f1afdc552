"""Times a planned program on a model machine, sharing no code with the planner.

usage: simulate.py [FILE]

The input is the output of a pipeline with `lower=none`, printed with
`--mlir-print-op-generic --mlir-print-local-scope`. Shapes and trip counts must
be constant. Prints the microseconds that its first function takes.
"""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

FLOPS, BANDWIDTH, LINK, LATENCY = 20e12, 1e12, 25e9, 10e-6
PRINT_OPTIONS = ["--mlir-print-op-generic", "--mlir-print-local-scope"]

SWAPS = ("stow.swap_out", "stow.swap_in")
BUFFERS = ("stow.slot", "memref.alloc")
VIEWS = re.compile(r"memref\.(\w*view|\w*cast|\w+_shape|transpose)$")
FREE = re.compile(r"stow\.|func\.return|\w+\.yield|memref\.(dim|dealloc)")
HEAD = re.compile(r'(?:(%\w+)(?::\d+)? = )?"([\w.]+)"\(([^)]*)\)')


@dataclass(eq=False)
class Op:
    name: str
    result: str
    operands: list[str]
    # The op without its regions.
    text: str
    body: list["Op"] = field(default_factory=list)

    def walk(self) -> Iterator["Op"]:
        for op in self.body:
            yield op
            yield from op.walk()

    def types(self) -> list[str]:
        """Those of the operands, then those of the results."""
        signature = self.text[self.text.rindex(" : (") :]
        return re.findall(r"(?:memref<(?:[^<>]|<[^<>]*>)*>|[\w.!]+)", signature)

    def symbol(self, key: str) -> str:
        return str(re.findall(rf'{key} = [@"]([^",}}]+)', self.text)[0])


def parse(text: str) -> Op:
    """Gives the module. The ops of all of an op's regions form its body."""
    stack = [Op("", "", [], "")]
    for line in map(str.strip, text.splitlines()):
        if head := HEAD.match(line):
            op = Op(head[2], head[1] or "", re.findall(r"%[\w#]+", head[3]), line)
            stack[-1].body.append(op)
            if line.endswith("({"):
                stack.append(op)
        elif line.startswith("})"):
            stack.pop().text += line
    return stack[0].body[0]


def shape_of(memref: str) -> list[int]:
    return [int(d) for d in re.findall(r"(?<=[<x])([\d?]+)x", memref.split(",")[0])]


def element_bytes(memref: str) -> int:
    element = re.findall(r"<(?:\d+x)*(\w+)", memref)[0]
    return -(-int((re.findall(r"\d+", element) or [64])[0]) // 8)


def bytes_of(memref: str) -> int:
    return math.prod(shape_of(memref)) * element_bytes(memref)


def count_points(op: Op) -> int:
    """The size of a linalg op's iteration space."""
    shapes = [shape_of(kind) for kind in op.types()]
    maps = re.findall(r"affine_map<\([^)]*\)(?:\[[^]]*\])? -> \((.*?)\)>", op.text)
    if maps:
        extents = {
            index: extent
            for results, shape in zip(maps, shapes, strict=True)
            for index, extent in zip(results.split(", "), shape, strict=False)
            if re.fullmatch(r"d\d+", index)
        }
        return math.prod(extents.values())
    # These named ops print no maps.
    output = math.prod(shapes[-1])
    if op.name.startswith("linalg.pooling_"):
        return output * math.prod(shapes[1])
    if re.fullmatch(r"linalg\.conv_\dd_n\w+c_\w+", op.name):
        return output * math.prod(shapes[1]) // shapes[-1][-1]
    if re.search("conv|mat|dot|mmt", op.name):
        raise NotImplementedError(op.name)
    return max(map(math.prod, shapes))


@cache
def roofline(op: Op) -> float:
    if FREE.match(op.name) or VIEWS.match(op.name):
        return 0
    size = element_bytes if op.name.endswith((".load", ".store")) else bytes_of
    buffers = dict(zip(op.operands, op.types(), strict=False))
    moved = sum(size(kind) for kind in buffers.values() if kind.startswith("memref"))
    per_point = sum(
        bool(re.match(r"math\.|arith\.(?!constant)", inner.name))
        and inner.types()[-1] != "index"
        for inner in op.walk()
    )
    return max(per_point and per_point * count_points(op) / FLOPS, moved / BANDWIDTH)


class Run:
    """One run of a module's first function."""

    def __init__(self, text: str) -> None:
        functions = [op for op in parse(text).body if op.name == "func.func"]
        self.functions = {op.symbol("sym_name"): op for op in functions}
        self.function = functions[0]
        self.seconds = 0.0
        self.moved = dict.fromkeys(SWAPS, 0)
        self.link_is_free = dict.fromkeys(SWAPS, 0.0)
        # The time at which each op of the function's own block starts, and the end.
        self.starts = []
        known: dict[str, float] = {}
        for op in self.function.body:
            self.starts.append(self.seconds)
            self.step(op, known)
        self.starts.append(self.seconds)

    def step(self, op: Op, known: dict[str, float]) -> None:
        """`known` holds the constants in scope, and when each copy ends."""
        if op.name in SWAPS:
            size = bytes_of(op.types()[0])
            start = max(self.seconds, self.link_is_free[op.name])
            known[op.result] = start + LATENCY + size / LINK
            self.link_is_free[op.name] = known[op.result]
            self.moved[op.name] += size
        elif op.name == "stow.wait":
            self.seconds = max(self.seconds, known[op.operands[0]])
        elif op.name == "arith.constant":
            if value := re.search(r"value = (-?\d+) : index", op.text):
                known[op.result] = int(value[1])
        elif op.name == "scf.for":
            bounds = (int(known[value]) for value in op.operands[:3])
            for _ in range(*bounds):
                for inner in op.body:
                    self.step(inner, known)
        elif op.name == "func.call":
            local: dict[str, float] = {}
            for inner in self.functions[op.symbol("callee")].body:
                self.step(inner, local)
        elif op.body and not op.name.startswith("linalg."):
            raise NotImplementedError(op.name)
        else:
            self.seconds += roofline(op)

    def live_bytes(self, results_from_start: bool) -> list[int]:
        """At each op of the function's block: buffers from first to last use."""
        roots: dict[str, str] = {}
        first: dict[str, int] = {}
        sizes, last = {}, {}
        for index, op in enumerate(self.function.body):
            if op.name in BUFFERS:
                roots[op.result], sizes[op.result] = op.result, bytes_of(op.types()[-1])
                continue
            if VIEWS.match(op.name) and op.operands[0] in roots:
                roots[op.result] = roots[op.operands[0]]
                continue
            used = [value for each in (op, *op.walk()) for value in each.operands]
            for root in {roots[value] for value in used if value in roots}:
                first.setdefault(root, index)
                last[root] = index
                if results_from_start and op.name == "func.return":
                    first[root] = 0
        changes = [0] * (len(self.function.body) + 1)
        for root, index in first.items():
            changes[index] += sizes[root]
            changes[last[root] + 1] -= sizes[root]
        return list(accumulate(changes))[:-1]

    def lower_bound(self, budget: int, results_from_start: bool = False) -> float:
        """The least time in which this program, unswapped, could meet a budget.

        What exceeds the budget at an op must leave before it and return after it.
        """
        bound = self.seconds
        for index, live in enumerate(self.live_bytes(results_from_start)):
            # A loop or a call could swap as it runs.
            if self.function.body[index].name in ("scf.for", "func.call"):
                continue
            begin, end = self.starts[index : index + 2]
            copy = max(live - budget, 0) / LINK
            bound = max(
                bound, max(begin, copy) + end - begin + max(self.seconds - end, copy)
            )
        return bound


if __name__ == "__main__":
    with open(sys.argv[1] if len(sys.argv) > 1 else 0, encoding="utf-8") as file:
        print(f"{Run(file.read()).seconds * 1e6:.1f}")
