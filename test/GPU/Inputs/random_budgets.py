"""Runs what stow-insert-swaps makes of random programs, on the CPU and the stand-in.

usage: random_budgets.py buffers|tensors FIRST_SEED COUNT [OPTION...]

The options are those of stow-pipeline. Without any, the first seed draws them.
"""

import random
import re
import sys
from pathlib import Path

from execute import execute, pipe
from on_gpu import run_on_gpu

sys.path.append(str(Path(__file__).parents[2] / "Integration" / "Random" / "Inputs"))
from budgets import draw_options, generate, plan_batch  # noqa: E402
from caller import MEMREF, extents, print_checksum  # noqa: E402
from kernels import HOST, dense  # noqa: E402


class Caller:
    """A @main that gives each buffer in its pool, and prints its checksum."""

    def __init__(self, length):
        self.length = length
        self.tables, self.before, self.after = [], [], []

    def allocate(self, name, dims, element, attributes=""):
        sizes = ", ".join(["%length"] * dims.count("?"))
        return f"{name} = memref.alloc({sizes}) {attributes} : memref<{dims}{element}>"

    def swap(self, op, source, target, kind):
        return f"""
          {source}_copy = stow.{op} {source} to {target} : {kind} to {kind}
          stow.wait {source}_copy"""

    def give(self, name, dims, element, attributes):
        kind, on_host = f"memref<{dims}{element}>", '"host"' in attributes
        self.before.append(self.allocate(name, dims, element, f"{{{HOST}}}" * on_host))
        if "stow.arena" in attributes:
            self.after.append(f"memref.dealloc {name} : {kind}")
            return
        rng, shape = random.Random(name), extents(dims.replace("?", self.length))
        data = dense(rng, shape[-1], element) if shape else "0"
        if len(shape) == 2:
            data = f"[{', '.join([data] * shape[0])}]"
        static, table = kind.replace("?", self.length), f"@given_{name[1:]}"
        self.tables.append(
            f'memref.global "private" constant {table} : {static} = dense<{data}>'
        )
        self.before += [
            f"{name}_table = memref.get_global {table} : {static}",
            f"{name}_data = memref.cast {name}_table : {static} to {kind}",
            self.swap("swap_out", f"{name}_data", name, kind)
            if on_host
            else f"memref.copy {name}_data, {name} : {kind} to {kind}",
        ]
        self.take(name, dims, element, attributes)

    def take(self, name, dims, element, attributes):
        kind = f"memref<{dims}{element}>"
        if '"host"' in attributes:
            near = f"{name}_near"
            if "?" in dims:
                self.after.append(f"{name}_size = memref.dim {name}, %zero : {kind}")
            self.after += [
                self.allocate(near, dims, element).replace("%length", f"{name}_size"),
                self.swap("swap_in", name, near, kind),
                f"memref.dealloc {name} : {kind}",
            ]
            name = near
        self.after.append(print_checksum(name, dims, element))
        self.after.append(f"memref.dealloc {name} : {kind}")


def find_length(case):
    """That of the dynamic argument, which the program casts to a static type."""
    bounded = re.search(r"(%\w+): \S+ \{stow.bound", case.text)
    cast = bounded and re.search(rf"cast {bounded[1]} .* to memref<(\d+)", case.text)
    return cast[1] if cast else "8"


def add_main(planned, length):
    header = re.search(r"func\.func (@\w+)\((.*?)\)( -> .*?)? attributes", planned)
    arguments, results = (
        re.findall(MEMREF + r"( \{.*?\})?", header[group] or "") for group in (2, 3)
    )
    caller = Caller(length)
    passed = [f"%a{i}" for i in range(len(arguments))]
    returned = [f"%r{i}" for i in range(len(results))]
    for name, argument in zip(passed, arguments, strict=True):
        caller.give(name, *argument)
    for name, result in zip(returned, results, strict=True):
        caller.take(name, *result)

    def listed(entries):
        return ", ".join(f"memref<{dims}{element}>" for dims, element, _ in entries)

    return "\n".join(
        [
            planned.removesuffix("}"),
            *caller.tables,
            f"""func.func @main() {{
              %zero = arith.constant 0 : index
              %length = arith.constant {length} : index
              %start = arith.constant 0 : i32
              %factor = arith.constant 31 : i32
              %total = memref.alloca() : memref<i32>""",
            *caller.before,
            ", ".join(returned) + " =" * bool(returned),
            f"func.call {header[1]}(%zero, {', '.join(passed)})",
            f" : (index, {listed(arguments)}) -> ({listed(results)})",
            *caller.after,
            "return\n}\n}",
        ]
    )


def main():
    kind, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    options = " ".join(sys.argv[4:]) or draw_options(kind, first)

    def report(case, fault):
        sys.exit(f"seed {case.seed}, 'budget={case.budget} {options}': {fault}")

    cases = [generate(kind, seed) for seed in range(first, first + count)]
    cases = [case for case in cases if "async." not in case.text]
    cases = [c for c in plan_batch(cases, options, report) if "stow.swap" in c.planned]
    for case in cases:
        program = add_main(case.planned, find_length(case))
        got = run_on_gpu(pipe(["stow-opt", "--stow-lower-gpu"], program))
        if got != execute(pipe(["stow-opt", "--stow-lower"], program)):
            report(case, "the checksums differ")
    print(f"{len(cases)} programs that swap give equal values")


if __name__ == "__main__":
    main()
