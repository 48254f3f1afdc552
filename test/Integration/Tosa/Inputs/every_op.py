"""Runs the cases of each TOSA op through stow-pipeline, and compares the values.

usage: every_op.py FORM...

| Form      | The operands are                       | The results are  |
| arguments | arguments                              | static           |
| constants | constants, which a folder could fold   | static           |
| batch     | dynamic in their first dimension       | dynamic          |
| dynamic   | dynamic in all that the op allows      | static           |
| unranked  | the unranked results of other TOSA ops | unranked, then cast |
"""

import math
import re
import subprocess
import sys

import specification as spec
from cases import GROUPS, Constant, Tensor
from execute import execute, pipe

ONLY_BATCH_IS_DYNAMIC = {"avg_pool2d", "rescale", "resize", "transpose_conv2d"}


def shaped(tensor, dynamic=0):
    """The type's text between the brackets, with the first extents left open."""
    extents = ["?" if i < dynamic else n for i, n in enumerate(tensor.shape)]
    return "".join(f"{n}x" for n in extents) + tensor.kind


def dense(tensor):
    def nest(shape, items):
        if not shape:
            return next(items)
        return f"[{', '.join(nest(shape[1:], items) for _ in range(shape[0]))}]"

    def literal(x):
        if spec.is_float(tensor.kind):
            return f"0x{spec.to_bits(x, tensor.kind):X}"
        return str(x)

    return f"dense<{nest(tensor.shape, map(literal, tensor.data))}>"


def write_kernel(name, case, form):
    """Gives the function, its arguments with their types, and its result types."""
    dynamic = {"batch": 1, "dynamic": 9}.get(form, 0)
    if case.op in ONLY_BATCH_IS_DYNAMIC:
        dynamic = min(dynamic, 1)
    # The verifier lets a table's result be dynamic only where its input is.
    if case.op == "table" and form == "dynamic":
        form = "batch"
    lines, arguments, operands = [], {}, {}
    values = [f"%v{[id(y) for y in case.operands].index(id(x))}" for x in case.operands]
    for value, x in dict(zip(values, case.operands, strict=True)).items():
        if isinstance(x, list):
            kind = f"!tosa.shape<{len(x)}>"
            lines.append(
                f"{value} = tosa.const_shape"
                f" {{values = dense<{x}> : tensor<{len(x)}xindex>}} : () -> {kind}"
            )
        elif isinstance(x, Constant) or form == "constants":
            kind = f"tensor<{shaped(x)}>"
            lines.append(
                f'{value} = "tosa.const"() <{{values = {dense(x)} : {kind}}}> : () -> {kind}'
            )
        elif form == "unranked" and type(x) is Tensor:
            kind = f"tensor<*x{x.kind}>"
            arguments[f"{value}_given"] = x, shaped(x)
            lines.append(
                f"{value} = tosa.identity {value}_given : (tensor<{shaped(x)}>) -> {kind}"
            )
        else:
            arguments[value] = x, shaped(x, dynamic * (type(x) is Tensor))
            kind = f"tensor<{arguments[value][1]}>"
        operands[value] = kind

    results = [shaped(x, 9 * (form == "batch")) for x in case.results]
    made = [f"*x{x.kind}" for x in case.results] if form == "unranked" else results

    def listed(kinds):
        return ", ".join(f"tensor<{kind}>" for kind in kinds)

    attributes = case.attributes
    for key, kind in (
        ("nan_mode", "nan_mode"),
        ("rounding_mode", "rounding_mode"),
        (" mode", "resize_mode"),
    ):
        attributes = re.sub(
            rf"{key} = (\w+)", rf"{key} = #tosa.{kind}<\1>", f" {attributes}"
        )
    lines.append(
        f'%r:{len(made)} = "tosa.{case.op}"({", ".join(values)}) {{{attributes}}}'
        f" : ({', '.join(operands[value] for value in values)}) -> ({listed(made)})"
    )
    for i, (source, target) in enumerate(zip(made, results, strict=True)):
        lines.append(
            f"%s{i} = tosa.identity %r#{i} : (tensor<{source}>) -> tensor<{target}>"
        )
    returned = ", ".join(f"%s{i}" for i in range(len(results)))
    formal = ", ".join(
        f"{value}: tensor<{kind}>" for value, (_, kind) in arguments.items()
    )
    header = f"func.func @{name}({formal}) -> ({listed(results)}) {{"
    text = "\n".join([header, *lines, f"return {returned} : {listed(results)}\n}}"])
    return text, list(arguments.values()), results


def name_printer(tensor):
    return f"print_{len(tensor.shape)}_{tensor.kind}"


def write_printer(tensor):
    """A function that prints the extents, then the bits of each element."""
    value, kind = "%buffer", shaped(tensor, dynamic=9)
    rank, bits = len(tensor.shape), spec.width(tensor.kind)
    axes = ", ".join(f"d{i}" for i in range(rank))
    convert = (
        "arith.bitcast"
        if spec.is_float(tensor.kind)
        else "builtin.unrealized_conversion_cast"
    )
    extents = "".join(
        f"%c{i} = arith.constant {i} : index\n"
        f"{value}_{i} = memref.dim {value}, %c{i} : memref<{kind}>\n"
        f"vector.print {value}_{i} : index\n"
        for i in range(rank)
    )
    return f"""func.func @{name_printer(tensor)}({value}: memref<{kind}>) {{
      {extents}
      linalg.generic {{indexing_maps = [affine_map<({axes}) -> ({axes})>],
          iterator_types = [{", ".join(['"parallel"'] * rank)}]}} outs({value} : memref<{kind}>) {{
      ^bb0(%x: {tensor.kind}):
        %bits = {convert} %x : {tensor.kind} to i{bits}
        %wide = arith.extui %bits : i{bits} to i64
        vector.print %wide : i64
        linalg.yield %x : {tensor.kind}
      }}
      return
    }}"""


def write_caller(name, case, arguments, results):
    """The caller works on memrefs, and does not pass through Stowage."""
    tables, lines = [], []
    for i, (x, kind) in enumerate(arguments):
        static = f"memref<{shaped(x)}>"
        tables.append(
            f'memref.global "private" constant @{name}_{i} : {static} = {dense(x)}'
        )
        lines.append(f"%g{i} = memref.get_global @{name}_{i} : {static}")
        lines.append(f"%a{i} = memref.cast %g{i} : {static} to memref<{kind}>")
    lines.append(
        f"{', '.join(f'%r{i}' for i in range(len(results)))} = call @{name}"
        f"({', '.join(f'%a{i}' for i in range(len(arguments)))})"
        f" : ({', '.join(f'memref<{kind}>' for _, kind in arguments)})"
        f" -> ({', '.join(f'memref<{kind}>' for kind in results)})"
    )
    for i, (kind, x) in enumerate(zip(results, case.results, strict=True)):
        any_shape = f"memref<{shaped(x, dynamic=9)}>"
        lines.append(f"%p{i} = memref.cast %r{i} : memref<{kind}> to {any_shape}")
        lines.append(f"call @{name_printer(x)}(%p{i}) : ({any_shape}) -> ()")
    lines.append('vector.print str "next\\n"')
    return "\n".join([*tables, f"func.func @call_{name}() {{", *lines, "return\n}"])


def run(cases, form):
    """Gives what each case prints."""
    kernels, callers = [], []
    for i, case in enumerate(cases):
        text, arguments, results = write_kernel(f"k{i}", case, form)
        kernels.append(text)
        callers.append(write_caller(f"k{i}", case, arguments, results))
    callers += sorted({write_printer(x) for case in cases for x in case.results})
    command = ["stow-opt", "--stow-pipeline", "--mlir-print-local-scope"]
    planned = pipe(command, "\n".join(kernels)).strip().splitlines()[1:-1]
    calls = [f"call @call_k{i}() : () -> ()" for i in range(len(cases))]
    main = ["func.func @main() {", *calls, "return\n}"]
    return execute("\n".join([*planned, *callers, *main])).split("next")[:-1]


def run_apart(cases, form):
    """As `run`, but one case that fails leaves the others their output."""
    try:
        return run(cases, form)
    except subprocess.CalledProcessError:
        half = len(cases) // 2
        return (
            run_apart(cases[:half], form) + run_apart(cases[half:], form)
            if half
            else [""]
        )


def find_fault(case, printed):
    numbers = list(map(int, printed.split()))
    for x in case.results:
        rank = len(x.shape)
        if tuple(numbers[:rank]) != x.shape:
            return f"has the shape {numbers[:rank]}, not {x.shape}"
        got = [spec.from_bits(n, x.kind) for n in numbers[rank : rank + len(x.data)]]
        numbers = numbers[rank + len(x.data) :]
        for a, b in zip(got, x.data, strict=True):
            # A sum may give either zero.
            is_exact = not case.tolerance and case.op in (
                "abs",
                "add",
                "mul",
                "negate",
                "sub",
            )
            tolerances = {"rel_tol": case.tolerance, "abs_tol": case.tolerance}
            if repr(a) != repr(b) and (
                is_exact or not math.isclose(a, b, **tolerances)
            ):
                return f"gives {got}, not {x.data}"
    return None


def main():
    cases = [case for group in GROUPS for case in group()]
    faults = 0
    for form in sys.argv[1:]:
        for case, printed in zip(cases, run_apart(cases, form), strict=True):
            if fault := find_fault(case, printed):
                kinds = [
                    f"{type(x).__name__} {shaped(x)}"
                    for x in case.operands
                    if isinstance(x, Tensor)
                ]
                print(f"{form}: tosa.{case.op} {kinds} {{{case.attributes}}} {fault}")
                faults += 1
    print(
        f"{len({case.op for case in cases})} ops, {len(cases)} cases, {faults} faults"
    )


if __name__ == "__main__":
    main()
