"""No cast lowers to a type that a target may lack, unless the program has that type.

Tries each pair of types in each mode, and each chain of two arith casts.
"""

import itertools
import re

from harness import stow_opt

INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
FLOATS = ["f8E4M3FN", "f16", "bf16", "f32", "f64", "f80", "f128"]
QUANTIZED = "!quant.uniform<i8:f32, 0.5:3>"
ROUNDINGS = ["nearest_even", "nearest_away", "toward_zero", "upward", "downward"]


def get_width(name):
    return int(re.search(r"\d+", name)[0])


def typecvts():
    types = [*INTEGERS, *FLOATS, QUANTIZED]
    for source, result, rounding, overflow in itertools.product(
        types, types, ROUNDINGS, ["standard", "saturate"]
    ):
        if result == QUANTIZED and overflow == "saturate":
            continue
        signs = "from signed " * (source in INTEGERS) + "to signed " * (
            result in INTEGERS
        )
        op = f"stow.typecvt %0 {signs}round {rounding} overflow {overflow}"
        yield [source, result], f"%1 = {op} : tensor<4x{source}> -> tensor<4x{result}>"


def arith_casts(source, result):
    """Each op, with what follows its operand."""
    if (source in INTEGERS) != (result in INTEGERS):
        names = ["sitofp", "uitofp"] if source in INTEGERS else ["fptosi", "fptoui"]
    elif get_width(source) < get_width(result):
        names = ["extsi", "extui"] if source in INTEGERS else ["extf"]
    elif get_width(source) > get_width(result):
        names = ["trunci"] if source in INTEGERS else ["truncf", "truncf upward"]
    else:
        names = []
    return [name.partition(" ")[::2] for name in names]


def chains():
    for types in itertools.product(INTEGERS + FLOATS, repeat=3):
        steps = list(itertools.pairwise(types))
        for ops in itertools.product(*(arith_casts(*step) for step in steps)):
            lines = (
                f"%{i + 1} = arith.{name} %{i} {mode} : tensor<4x{a}> to tensor<4x{b}>"
                for i, ((name, mode), (a, b)) in enumerate(zip(ops, steps, strict=True))
            )
            yield types, "\n".join(lines)


cases = [*typecvts(), *chains()]
program = "\n".join(
    f"""func.func @case{number}(%0: tensor<4x{types[0]}>) -> tensor<4x{types[-1]}> {{
      {body}
      return %{len(types) - 1} : tensor<4x{types[-1]}>
    }}"""
    for number, (types, body) in enumerate(cases)
)
lowered = stow_opt(
    program, "--stow-raise", "--stow-canonicalize", "--stow-lower-tensors"
)
for (types, body), function in zip(cases, lowered.split("func.func")[1:], strict=True):
    # A constant's name may spell its type.
    used = set(re.findall(r"(?<![\w%])[if]\d+\b", function))
    bits = {f"i{get_width(name)}" for name in types if "arith.bitcast" in function}
    new = {name for name in used - {*types} - bits if get_width(name) > 32}
    assert not new, f"{body}\nneeds {new}:\n{function}"
