"""Holds lowered casts to exact rational arithmetic, in every mode.

The folder is held to the same values, wherever it folds.
"""

import itertools
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import execute
from harness import printed_arrays, stow_opt

# Finite values other than zero are fractions; the rest are floats.
Number = Fraction | float
HALF = Fraction(1, 2)
ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "nearest_even": round,
    "nearest_away": lambda x: math.trunc(x + HALF if x > 0 else x - HALF),
    "toward_zero": math.trunc,
    "upward": math.ceil,
    "downward": math.floor,
}


@dataclass
class Integer:
    width: int
    sign: str

    @property
    def name(self) -> str:
        return f"i{self.width}"

    def convert(self, x: Number, rounding: str, overflow: str) -> Number:
        low = -(2 ** (self.width - 1)) if self.sign == "signed" else 0
        if math.isnan(x) or (math.isinf(x) and overflow == "standard"):
            return 0.0
        whole = x if math.isinf(x) else ROUNDINGS[rounding](Fraction(x))
        if overflow == "saturate":
            return Fraction(max(low, min(whole, low + 2**self.width - 1)))
        return Fraction((whole - low) % 2**self.width + low)


@dataclass
class Float:
    name: str
    precision: int
    min_exponent: int
    largest: Fraction
    beyond: float = math.inf
    """What overflows: infinity, NaN, or zero if the format has neither."""

    def convert(self, x: Number, rounding: str, overflow: str = "standard") -> Number:
        if math.isnan(x) or x == 0:
            return 0.0 if math.isnan(x) and not self.beyond else float(x)
        sign = 1 if x > 0 else -1
        clamps = overflow == "saturate" or not self.beyond
        if not math.isinf(x):
            x = Fraction(x)
            exponent = abs(x.numerator).bit_length() - x.denominator.bit_length()
            step = Fraction(2) ** (
                max(exponent, self.min_exponent) + 1 - self.precision
            )
            x = ROUNDINGS[rounding](x / step) * step
            clamps |= rounding in ("toward_zero", "downward" if sign > 0 else "upward")
        if abs(x) > self.largest:
            return sign * (self.largest if clamps else self.beyond)
        return x or sign * 0.0


def ieee(name: str, precision: int, max_exponent: int) -> Float:
    largest = (2 - Fraction(2) ** (1 - precision)) * 2**max_exponent
    return Float(name, precision, 1 - max_exponent, largest)


F16, F32, F64 = ieee("f16", 11, 15), ieee("f32", 24, 127), ieee("f64", 53, 1023)
BF16, E5M2 = ieee("bf16", 8, 127), ieee("f8E5M2", 3, 15)
E4M3 = Float("f8E4M3FN", 4, -6, Fraction(448), math.nan)
E2M1 = Float("f4E2M1FN", 2, 0, Fraction(6), 0.0)
I8, I32, I64 = (Integer(width, "signed") for width in (8, 32, 64))
U1, U8, U32, U64 = (Integer(width, "unsigned") for width in (1, 8, 32, 64))


@dataclass
class Quantized:
    scale = F32.convert(0.3, "nearest_even")
    name = "!quant.uniform<u8<2:200>:f32, 0.3:7>"

    def convert(self, x: Number, rounding: str, overflow: str) -> Number:
        """Returns the value after quantizing and dequantizing again."""
        x = F32.convert(x, "nearest_even")
        if math.isnan(x):
            return 0.0
        x = F32.convert(F32.convert(x / self.scale, "nearest_even") + 7, "nearest_even")
        stored = max(
            2, min(x if math.isinf(x) else ROUNDINGS[rounding](Fraction(x)), 200)
        )
        return F32.convert((stored - 7) * self.scale, "nearest_even")


Type = Integer | Float | Quantized
PAIRS: list[tuple[Integer | Float, Type]] = [
    *itertools.product([F32], [F16, BF16, I8, U8, I32, I64, U1]),
    *itertools.product([F64], [F32, F16, I8, U32, I64, Quantized()]),
    *itertools.product([F16], [BF16, F32, I8, I32, I64]),
    *itertools.product([I32], [F32, F16, I8, U8, U32, Quantized()]),
    *itertools.product([U32], [F32, I8, I32, I64]),
    (I8, U32),
    *itertools.product([I64, U64], [F16, F32, F64]),
    (F32, Quantized()),
]
SMALL_PAIRS: list[tuple[Integer | Float, Type]] = [
    *itertools.product([F32], [E5M2, E4M3, E2M1]),
    *itertools.product([I8, I32], [E4M3]),
    (E4M3, E5M2),
]
MAGNITUDES = [
    *(
        0.0,
        1e-40,
        2**-25,
        1e-7,
        0.001,
        0.25,
        0.4,
        0.45,
        0.5,
        1,
        1.5,
        2.5,
        5,
        7,
        1 + 2**-8,
    ),
    *(1 + 2**-11, 1 + 2**-11 + 2**-23, 127.5, 128, 255.5, 300, 464, 465, 2049, 61440),
    *(65519, 65520, 2**24 + 1, 2**31 - 1, 2**31 + 256, 2**32, 2**60 + 2**36 + 1, 2**63),
    *(2**24 + 3, 2**25 + 1, 2**32 - 0.5, 3 * 2**31 + 0.5, 2**53 + 1, 2**53 + 3, 2**64),
    *(2**64 + 2**41, 2**64 + 2**63, 2**86 + 2**63, 2**115 + 2**63),
    *(1e30, 3.4e38, 1e300, math.inf, math.nan),
]
INPUTS = [sign * magnitude for magnitude in MAGNITUDES for sign in (1, -1)]


def tensor(name: str) -> str:
    return f"tensor<{len(INPUTS)}x{name}>"


def typecvt(value: str, source: Type, result: Type, modes: str = "") -> str:
    signs = [
        f"{k} {t.sign}"
        for k, t in (("from", source), ("to", result))
        if isinstance(t, Integer)
    ]
    return f"stow.typecvt {value} {' '.join(signs)} {modes} : {tensor(source.name)} -> {tensor(result.name)}"


def literal(x: Number, type_: Integer | Float) -> str:
    if isinstance(type_, Integer):
        return str(int(x))
    special = {
        "f16": (0x7C00, 16),
        "f32": (0x7F80 << 16, 32),
        "f64": (0x7FF << 52, 64),
        "f8E4M3FN": (0x7E, 8),
    }
    infinity, width = special[type_.name]
    if math.isfinite(x):
        return f"{float(x):.17e}"
    return hex(infinity + (1 if math.isnan(x) else (x < 0) << (width - 1)))


def build_case(
    number: int, source: Integer | Float, result: Type, rounding: str, overflow: str
) -> tuple[str, list[Number]]:
    """Results are printed as an i64, or as the bits of an f32 or f64."""
    values = [
        source.convert(
            x, "nearest_even", "saturate" if isinstance(source, Integer) else "standard"
        )
        for x in INPUTS
    ]
    wide, bits = (I64, I64) if isinstance(result, Integer) else (F32, I32)
    if result == F64:
        wide, bits = F64, I64
    text = f"""func.func @case{number}() {{
      %x = arith.constant dense<[{", ".join(literal(x, source) for x in values)}]> : {tensor(source.name)}
      %y = {typecvt("%x", source, result, f"round {rounding} overflow {overflow}")}
      %wide = {typecvt("%y", result, wide, "{stow.keep}")}
      %bits = arith.bitcast %wide : {tensor(wide.name)} to {tensor(bits.name)}
      %any = tensor.cast %bits : {tensor(bits.name)} to tensor<*x{bits.name}>
      call @printMemrefI{bits.width}(%any) : (tensor<*x{bits.name}>) -> ()
      return
    }}"""
    return text, [result.convert(x, rounding, overflow) for x in values]


def same(bits: int, expected: Number, result: Type) -> bool:
    if isinstance(result, Integer):
        return bits == expected
    real, whole = "dq" if result == F64 else "fi"
    (actual,) = struct.unpack(real, struct.pack(whole, bits))
    return repr(actual) == repr(float(expected))


def check(pairs: list[tuple[Integer | Float, Type]], *stock_passes: str) -> None:
    cases = [
        (source, result, rounding, overflow)
        for source, result in pairs
        for rounding in ROUNDINGS
        for overflow in ("standard", "saturate")
        if overflow == "standard" or not isinstance(result, Quantized)
        if rounding == "nearest_even" or {type(source), type(result)} != {Integer}
    ]
    built = [build_case(number, *case) for number, case in enumerate(cases)]
    program = "\n".join(
        [
            "func.func private @printMemrefI32(tensor<*xi32>)",
            "func.func private @printMemrefI64(tensor<*xi64>)",
            *(function for function, _ in built),
            "func.func @main() {",
            *(f"call @case{i}() : () -> ()" for i in range(len(cases))),
            "return\n}",
        ]
    )
    for passes in ([], ["--stow-canonicalize"]):
        lowered = stow_opt(program, *passes, "--stow-lower-tensors", *stock_passes)
        outputs = printed_arrays(execute.execute(lowered))
        for case, (_, expected), printed in zip(cases, built, outputs, strict=True):
            for x, want, bits in zip(INPUTS, expected, printed.values, strict=True):
                assert same(bits, want, case[1]), (
                    f"{passes} {case}: {x} gave {bits:#x}, not {float(want)}"
                )


check(PAIRS)
# LLVM has no floats below 16 bits, so upstream calls a library for them.
execute.LIBRARIES += ("mlir_apfloat_wrappers",)
check(SMALL_PAIRS, "--convert-arith-to-apfloat")
