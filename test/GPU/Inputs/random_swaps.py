"""Runs seeded random programs with swaps on the CPU and on the GPU's stand-in.

usage: random_swaps.py FIRST_SEED COUNT [PIPELINE_OPTION...]

The planner gives the bytes of swapped buffers to others, so each missing order
is a race. The tokens are also compared with the plan.
"""

import random
import sys

from execute import execute, pipe
from on_gpu import run_on_gpu
from token_order import check_order

BUFFER = "memref<8xi32>"
SAME = "affine_map<(i) -> (i)>"


class Program:
    def __init__(self, seed):
        self.rng, self.count = random.Random(seed), 0
        self.name, self.functions = f"@p{seed}", []

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def compute(self, lines, device):
        name, left, right = self.fresh(), *self.rng.choices(device, k=2)
        lines.append(f"""{name} = memref.alloc() : {BUFFER}
            linalg.generic {{iterator_types = ["parallel"],
                indexing_maps = [{SAME}, affine_map<(i) -> (7 - i)>, {SAME}]}}
                ins({left}, {right} : {BUFFER}, {BUFFER}) outs({name} : {BUFFER}) {{
              ^bb0(%a: i32, %b: i32, %old: i32):
              %i = linalg.index 0 : index
              %n = arith.index_cast %i : index to i32
              %k = arith.constant {self.rng.choice([3, 5, 7])} : i32
              %x = arith.muli %a, %k : i32
              %y = arith.addi %x, %b : i32
              %z = arith.xori %y, %n : i32
              linalg.yield %z : i32
            }}""")
        device.append(name)

    def observe(self, lines, buffer):
        value = self.fresh()
        lines.append(f"{value} = memref.load {buffer}[%c3] : {BUFFER}")
        lines.append(f"vector.print {value} : i32")

    def swap(self, lines, kind, source, arrivals):
        target, token = self.fresh(), self.fresh()
        pool = '{stow.pool = "host"}' if kind == "out" else ""
        lines.append(f"{target} = memref.alloc() {pool} : {BUFFER}")
        lines.append(
            f"{token} = stow.swap_{kind} {source} to {target} : {BUFFER} to {BUFFER}"
        )
        return token, target, arrivals

    def nest(self, lines, device, host, depth):
        kind, name = self.rng.choice(["for", "if", "call"]), self.fresh()
        if kind == "call":
            callee = f"{self.name}_{name[1:]}"
            self.function(f"private {callee}", depth + 1)
            lines.append(f"func.call {callee}({device[-1]}) : ({BUFFER}) -> ()")
            return
        body = self.block(list(device), list(host), depth + 1)
        if kind == "for":
            lines.append(f"scf.for {name} = %c0 to %c3 step %c1 {{\n{body}\n}}")
            return
        lines.append(f"{name} = memref.load {device[-1]}[%c1] : {BUFFER}")
        lines.append(f"{name}_odd = arith.trunci {name} : i32 to i1")
        lines.append(f"scf.if {name}_odd {{\n{body}\n}}")

    def block(self, device, host, depth):
        lines, in_flight = [], []

        def wait():
            token, target, arrivals = in_flight.pop(self.rng.randrange(len(in_flight)))
            lines.append(f"stow.wait {token}")
            arrivals.append(target)

        for _ in range(self.rng.randint(4, 30 >> depth)):
            step = self.rng.choice(
                ["compute"] * 4 + ["out", "in", "wait"] * 3 + ["observe", "nest"]
            )
            if step == "out":
                source = self.rng.choice(device)
                in_flight.append(self.swap(lines, "out", source, host))
                if len(device) > 1:
                    device.remove(source)
            elif step == "in" and host:
                in_flight.append(self.swap(lines, "in", self.rng.choice(host), device))
            elif step == "wait" and in_flight:
                wait()
            elif step == "observe":
                self.observe(lines, self.rng.choice(device))
            elif step == "nest" and depth < 2:
                self.nest(lines, device, host, depth)
            else:
                self.compute(lines, device)
        while in_flight:
            wait()
        for buffer in device[-2:] if self.rng.random() < 0.7 else []:
            self.observe(lines, buffer)
        return "\n".join(lines)

    def function(self, header, depth):
        body = self.block(["%input"], [], depth)
        constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 3))
        self.functions.append(
            f"func.func {header}(%input: {BUFFER}) {{\n{constants}\n{body}\nreturn\n}}"
        )


def generate(seeds):
    functions, calls = [], ""
    for seed in seeds:
        program = Program(seed)
        program.function(program.name, 0)
        functions += program.functions
        calls += f"func.call {program.name}(%input) : ({BUFFER}) -> ()\n"
    return (
        "\n".join(functions)
        + f"""
        memref.global "private" constant @input : {BUFFER} = dense<[3, 1, 4, 1, 5, 9, 2, 6]>
        func.func @main() {{
          %input = memref.get_global @input : {BUFFER}
          {calls}
          return
        }}"""
    )


def main():
    first, count = int(sys.argv[1]), int(sys.argv[2])
    text = generate(range(first, first + count))
    options = " ".join(["lower=none", "alignment=4", *sys.argv[3:]])
    planned = pipe(["stow-opt", f"--stow-plan-pipeline={options}"], text)
    if "poison" not in options:  # The host runs some of its fills, without tokens.
        print("{} pairs keep their order, {} may overlap".format(*check_order(planned)))
    want = execute(pipe(["stow-opt", "--stow-lower"], text))
    got = run_on_gpu(pipe(["stow-opt", "--stow-lower-gpu"], planned))
    assert got == want, "the values differ"
    print(f"{len(got.split())} values are equal")


if __name__ == "__main__":
    main()
