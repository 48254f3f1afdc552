"""Runs seeded training steps under budgets, and compares bits with stock MLIR's.

usage: steps.py FIRST_SEED COUNT [--show]

A step has a forward pass of random layers, and a backward pass that reads what
those made and updates their weights. Some steps are the body of a loop.
"""

import json
import random
import re
import subprocess
import sys
import tempfile

from execute import BUFFERIZE, execute, pipe

ROWS, WEIGHTS, SUMS = "tensor<48x8xf32>", "tensor<8x8xf32>", "tensor<48xf32>"
IMAGE, PADDED = "tensor<6x8x8xf32>", "tensor<6x10x8xf32>"
LOOPS = ["", "for", "", "while", ""]
OPTIONS = ["skip=insert-swaps,tile", "skip=insert-swaps", "", "skip=fuse,tile"]
# A link over which some swaps pay, and some do not.
TARGET = (
    '#stow.target<pools = [#stow.pool<name = "device">], link = #stow.link<'
    "to_host = 1.0e11, from_host = 1.0e11, latency = 0.0>>"
)


class Step:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.count = self.rng.randint(6, 10)
        self.loop = LOOPS[seed % len(LOOPS)]
        self.is_in_place = seed % 3 == 0
        self.results = self.train()

    def emit(self, text, results=1):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}:{results} = {text}")
        return name if results == 1 else [f"{name}#{n}" for n in range(results)]

    def empty(self, kind):
        return self.emit(f"tensor.empty() : {kind}")

    def zeros(self, kind):
        return self.emit(
            f"linalg.fill ins(%zero : f32) outs({self.empty(kind)} : {kind}) -> {kind}"
        )

    def multiply(self, left, right, axes="i, k; k, j", kinds=(ROWS, WEIGHTS, ROWS)):
        maps = [f"affine_map<(i, j, k) -> ({it})>" for it in f"{axes}; i, j".split(";")]
        return self.emit(
            f"linalg.matmul indexing_maps = [{', '.join(maps)}]"
            f" ins({left}, {right} : {kinds[0]}, {kinds[1]})"
            f" outs({self.zeros(kinds[2])} : {kinds[2]}) -> {kinds[2]}"
        )

    def convolve(self, rows, weights):
        image = self.emit(
            f"tensor.expand_shape {rows} [[0, 1], [2]] output_shape [6, 8, 8]"
            f" : {ROWS} into {IMAGE}"
        )
        padded = self.emit(
            f"tensor.pad {image} low[0, 1, 0] high[0, 1, 0] {{\n"
            "^bb0(%i: index, %j: index, %k: index):\n"
            f"tensor.yield %zero : f32\n}} : {IMAGE} to {PADDED}"
        )
        taps = "tensor<3x8xf32>"
        kernel = self.emit(
            f"tensor.extract_slice {weights}[2, 0] [3, 8] [1, 1] : {WEIGHTS} to {taps}"
        )
        result = self.emit(
            f"linalg.depthwise_conv_1d_nwc_wc ins({padded}, {kernel}"
            f" : {PADDED}, {taps}) outs({self.zeros(IMAGE)} : {IMAGE}) -> {IMAGE}"
        )
        return self.emit(
            f"tensor.collapse_shape {result} [[0, 1], [2]] : {IMAGE} into {ROWS}"
        )

    def normalize(self, rows):
        """Two sums come from one op, which cannot be split."""
        both, row = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (i)>"
        sums, squares = self.emit(
            f"linalg.generic {{indexing_maps = [{both}, {row}, {row}],"
            f' iterator_types = ["parallel", "reduction"]}} ins({rows} : {ROWS})'
            f" outs({self.zeros(SUMS)}, {self.zeros(SUMS)} : {SUMS}, {SUMS}) {{\n"
            "^bb0(%x: f32, %s: f32, %q: f32):\n"
            "%xx = arith.mulf %x, %x : f32\n"
            "%s1 = arith.addf %s, %x : f32\n%q1 = arith.addf %q, %xx : f32\n"
            f"linalg.yield %s1, %q1 : f32, f32\n}} -> ({SUMS}, {SUMS})",
            results=2,
        )
        sums, squares = (
            self.emit(
                f"linalg.broadcast ins({it} : {SUMS})"
                f" outs({self.empty(ROWS)} : {ROWS}) dimensions = [1]"
            )
            for it in (sums, squares)
        )
        return self.apply("arith.subf", rows, self.apply("arith.mulf", sums, squares))

    def update_rows(self, rows, other):
        half = "tensor<24x8xf32>"
        part = self.emit(
            f"tensor.extract_slice {other}[3, 0] [24, 8] [1, 1] : {ROWS} to {half}"
        )
        return self.emit(
            f"tensor.insert_slice {part} into {rows}[8, 0] [24, 8] [1, 1]"
            f" : {half} into {ROWS}"
        )

    def repeat(self, rows):
        return self.emit(
            f"scf.for %n = %c0 to %c2 step %c1 iter_args(%it = {rows}) -> {ROWS} {{\n"
            f"%next = math.sin %it : {ROWS}\nscf.yield %next : {ROWS}\n}}"
        )

    def apply(self, op, *operands, kind=ROWS):
        return self.emit(f"{op} {', '.join(operands)} : {kind}")

    def train(self):
        inputs, saved = ["%input"], []
        for n in range(self.count):
            layer = self.rng.choice([self.multiply, self.multiply, self.convolve])
            value = layer(inputs[-1], f"%w{n}")
            extra = self.rng.randrange(7)
            if extra == 0:
                value = self.normalize(value)
            elif extra == 1:
                value = self.update_rows(value, inputs[-1])
            elif extra == 2:
                value = self.repeat(value)
            elif extra == 3:
                value = self.apply("arith.addf", value, self.rng.choice(inputs))
            inputs.append(self.apply("math.sin", value))
            saved.append(self.rng.choice([value, inputs[-1]]))

        error, results = inputs[-1], []
        for n in reversed(range(self.count)):
            error = self.apply("arith.mulf", error, self.apply("math.cos", saved[n]))
            change = self.multiply(
                inputs[n], error, "k, i; k, j", (ROWS, ROWS, WEIGHTS)
            )
            error = self.apply("math.sin", self.multiply(error, f"%w{n}", "i, k; j, k"))
            results.insert(0, self.apply("arith.subf", f"%w{n}", change, kind=WEIGHTS))
        return results

    def module(self):
        def join(pattern):
            return ", ".join(pattern.format(n=n) for n in range(self.count))

        kinds, body = join(WEIGHTS), "\n".join(self.lines)
        results, given = ", ".join(self.results), "%g{n}" if self.loop else "%w{n}"
        if self.loop == "for":
            body = (
                f"%r:{self.count} = scf.for %trip = %c0 to %c2 step %c1"
                f" iter_args({join('%w{n} = %g{n}')}) -> ({kinds}) {{\n"
                f"{body}\nscf.yield {results} : {kinds}\n}}"
            )
        elif self.loop == "while":
            state = f"{kinds}, index"
            body = (
                f"%r:{self.count + 1} = scf.while ({join('%b{n} = %g{n}')}, %t = %c0)"
                f" : ({state}) -> ({state}) {{\n"
                "%goes = arith.cmpi ult, %t, %c2 : index\n"
                f"scf.condition(%goes) {join('%b{n}')}, %t : {state}\n}} do {{\n"
                f"^bb0({join('%w{n}: ' + WEIGHTS)}, %trip: index):\n{body}\n"
                "%later = arith.addi %trip, %c1 : index\n"
                f"scf.yield {results}, %later : {state}\n}}"
            )
        alias = " {{stow.alias = {n}}}" * self.is_in_place
        return (
            f"module attributes {{stow.target = {TARGET}}} {{\n"
            f"func.func @step(%input: {ROWS}, {join(f'{given}: {WEIGHTS}{alias}')})"
            f" -> ({kinds}) {{\n%zero = arith.constant 0.0 : f32\n"
            + "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(3))
            + f"{body}\nreturn {join('%r#{n}') if self.loop else results} : {kinds}\n"
            "}\n}\n"
        )

    def run(self, lowered):
        """The bits of the new weights."""
        kinds = ["memref<48x8xf32>", *["memref<8x8xf32>"] * self.count]
        body = [
            f"""%a{n} = memref.alloc() : {kind}
            affine.for %i = 0 to {8 if n else 48} {{ affine.for %j = 0 to 8 {{
              %k = affine.apply affine_map<(i, j) -> ((i * 37 + j * 11 + {n * 7})
                                                      mod 101 - 50)>(%i, %j)
              %whole = arith.index_cast %k : index to i32
              %large = arith.sitofp %whole : i32 to f32
              %x = arith.divf %large, %scale : f32
              memref.store %x, %a{n}[%i, %j] : {kind}
            }} }}"""
            for n, kind in enumerate(kinds)
        ]
        body.append(
            f"%r:{self.count} = call @step("
            + ", ".join(f"%a{n}" for n in range(len(kinds)))
            + f") : ({', '.join(kinds)}) -> ({', '.join(kinds[1:])})"
        )
        body += [
            f"""affine.for %i = 0 to 64 {{
              %x = affine.load %r#{n}[%i floordiv 8, %i mod 8] : {kinds[1]}
              %bits = arith.bitcast %x : f32 to i32
              vector.print %bits : i32
            }}"""
            for n in range(self.count)
        ]
        main = "func.func @main() {\n%scale = arith.constant 97.0 : f32\n"
        return execute(
            lowered.rstrip().removesuffix("}") + "\n".join([main, *body, "return }}"])
        )


def plan(text, options):
    """The lowered program, which is empty if it is refused, and the report."""
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        done = subprocess.run(
            ["stow-opt", f"--stow-pipeline={options} report={file.name}", "--cse"],
            input=text,
            text=True,
            capture_output=True,
        )
        assert done.stdout or "the least budget" in done.stderr, done.stderr
        with open(file.name, encoding="utf-8") as report:
            return done.stdout, json.load(report)


def check(seed):
    """Gives the plans that were run."""
    step, options = Step(seed), OPTIONS[seed % len(OPTIONS)]
    text = step.module()
    stock = re.sub(r" attributes \{stow.*\}(?= \{)| \{stow.alias = \d+\}", "", text)
    pipeline = f"--pass-pipeline=builtin.module({BUFFERIZE})"
    want = step.run(pipe(["mlir-opt", pipeline], stock))
    assert len(set(want.split())) > 50 * step.count, "the weights must differ"

    def get_total(report):
        return report["functions"][0]["pools"][0]["total"]

    most = get_total(plan(text, f"{options} budget=1GiB")[1])
    least = plan(text, f"{options} budget=0")[1]["refusal"]["least_budget"]
    assert not plan(text, f"{options} budget={least - 1}")[0], f"seed {seed} fits less"
    plans = []
    for share in (0, 0.25, 0.6):
        budget = least + int(share * (most - least))
        lowered, report = plan(text, f"{options} budget={budget}")
        where = f"seed {seed}, '{options} budget={budget}'"
        assert lowered and get_total(report) <= budget, f"{where} does not fit"
        assert step.run(lowered) == want, f"{where} gives other bits"
        plans.append((step.loop, lowered, report["functions"][0]))
    return plans


def main():
    first, count = map(int, sys.argv[1:3])
    if "--show" in sys.argv:
        print(Step(first).module())
        return
    plans = [plan for seed in range(first, first + count) for plan in check(seed)]
    print(f"{len(plans)} plans keep their bits")
    for op in ("matmul", "depthwise_conv"):
        marked = re.compile(rf"linalg\.{op}.*stow\.recomputed")
        print(f"{sum(bool(marked.search(it[1])) for it in plans)} repeat a {op}")
    repeating = [(loop, report) for loop, _, report in plans if "recomputed" in report]
    for kind in ("for", "while"):
        print(f"{sum(loop == kind for loop, _ in repeating)} repeat ops in scf.{kind}")
    print(f"{sum('swaps' in report for _, report in repeating)} also swap")


if __name__ == "__main__":
    main()
