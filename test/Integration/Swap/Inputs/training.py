"""Runs a step of gradient descent on a deep tanh network under three budgets."""

import json
import re
import tempfile

from delay_copies import delay_copies
from execute import execute, pipe
from simulate import PRINT_OPTIONS, Run

LAYERS = 10
RESULTS = LAYERS * 8 * 8 * 4
ROWS, WEIGHTS = "tensor<64x8xf32>", "tensor<8x8xf32>"


def multiply(name, left, right, axes, kind):
    """`axes` indexes the operands, with rows i, columns j and sums over k."""
    maps = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in (*axes, "i, j"))
    kinds = ", ".join(WEIGHTS if "w" in each else ROWS for each in (left, right))
    return f"""
      {name}.empty = tensor.empty() : {kind}
      {name}.zeros = linalg.fill ins(%zero : f32) outs({name}.empty : {kind}) -> {kind}
      {name} = linalg.matmul indexing_maps = [{maps}] ins({left}, {right} : {kinds})
        outs({name}.zeros : {kind}) -> {kind}"""


def step():
    lines = ["%zero = arith.constant 0.0 : f32"]
    for n in range(LAYERS):
        lines.append(multiply(f"%s{n}", f"%y{n}", f"%w{n}", ("i, k", "k, j"), ROWS))
        lines.append(f"%y{n + 1} = math.tanh %s{n} : {ROWS}")
    error = f"%y{LAYERS}"
    for n in reversed(range(LAYERS)):
        lines += [
            f"%q{n} = arith.mulf %y{n + 1}, %y{n + 1} : {ROWS}",
            f"%p{n} = arith.mulf %q{n}, {error} : {ROWS}",
            f"%d{n} = arith.subf {error}, %p{n} : {ROWS}",
            multiply(f"%g{n}", f"%y{n}", f"%d{n}", ("k, i", "k, j"), WEIGHTS),
            multiply(f"%e{n}", f"%d{n}", f"%w{n}", ("i, k", "j, k"), ROWS),
            f"%new{n} = arith.subf %w{n}, %g{n} : {WEIGHTS}",
        ]
        error = f"%e{n}"
    arguments = "".join(f", %w{n}: {WEIGHTS}" for n in range(LAYERS))
    results = ", ".join([WEIGHTS] * LAYERS)
    lines.append(f"return {', '.join(f'%new{n}' for n in range(LAYERS))} : {results}")
    header = f"func.func @step(%y0: {ROWS}{arguments}) -> ({results}) {{"
    return "\n".join([header, *lines, "}"])


def run(planned, swaps="serial"):
    """Prints the bits of the new weights."""

    def table(name, rows, seed):
        data = [
            [((seed + 7 * i + 3 * j) * (i + 2) % 19 - 9) / 16 for j in range(8)]
            for i in range(rows)
        ]
        return f"memref.global constant @{name} : memref<{rows}x8xf32> = dense<{data}>"

    kinds = ["memref<64x8xf32>", *["memref<8x8xf32>"] * LAYERS]
    tables = [table(f"a{n}", 8 if n else 64, n) for n in range(LAYERS + 1)]
    body = [f"%a{n} = memref.get_global @a{n} : {kind}" for n, kind in enumerate(kinds)]
    body.append(
        f"%r:{LAYERS} = call @step({', '.join(f'%a{n}' for n in range(LAYERS + 1))})"
        f" : ({', '.join(kinds)}) -> ({', '.join(kinds[1:])})"
    )
    body += [f"call @show(%r#{n}) : (memref<8x8xf32>) -> ()" for n in range(LAYERS)]
    harness = "\n".join([*tables, "func.func @main() {", *body, "return\n}"])
    harness += """
      func.func @show(%weights: memref<8x8xf32>) {
        affine.for %i = 0 to 64 {
          %x = affine.load %weights[%i floordiv 8, %i mod 8] : memref<8x8xf32>
          %bits = arith.bitcast %x : f32 to i32
          vector.print %bits : i32
        }
        return
      }
    }"""
    lowered = pipe(["stow-opt", f"--stow-lower=swaps={swaps}"], planned)
    return execute(lowered.rstrip().removesuffix("}") + harness)


def plan(options):
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        pipeline = f"--stow-pipeline=skip=tile,recompute lower=none report={report.name} {options}"
        planned = pipe(["stow-opt", pipeline, *PRINT_OPTIONS], step())
        with open(report.name, encoding="utf-8") as file:
            return planned, json.load(file)["functions"][0]


def allocated(planned):
    arena = re.search(r'pool = "device".* -> memref<(\d+)xi8>', planned)
    return int(arena[1]) + RESULTS


unswapped, _ = plan("")
want = run(unswapped)
assert len(set(want.split())) > 500, "the weights must be numbers that differ"
for share in (75, 50, 35):
    budget = RESULTS + (allocated(unswapped) - RESULTS) * share // 100
    planned, report = plan(f"budget={budget}")
    assert allocated(planned) <= budget
    assert want == run(planned) == run(planned, "async") == run(delay_copies(planned))

    simulated, swaps = Run(planned), report["swaps"]
    assert abs(simulated.seconds / swaps["seconds"] - 1) < 1e-6, (
        simulated.seconds,
        swaps,
    )
    assert simulated.moved["stow.swap_in"] == swaps["bytes_from_host"]
    assert simulated.seconds >= Run(unswapped).lower_bound(budget)
    print(f"{share}%: fits, same bits, same time")
