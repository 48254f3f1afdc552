"""Holds scalar ops to their definitions, in kernels and on the host.

Values go in and come out as their bits. The stand-in gets each approximate
instruction wrong, so a kernel that uses one fails here.
"""

import math
import re
import struct
from dataclasses import dataclass

from execute import pipe
from on_gpu import run_on_gpu


@dataclass
class Format:
    name: str
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: str
    """ieee; or where the one NaN is: top, zero (in place of -0) or none."""

    def __post_init__(self):
        self.sign = 1 << (self.exponent_bits + self.fraction_bits)

    def get_magnitude(self, bits):
        exponent, fraction = divmod(bits, 1 << self.fraction_bits)
        digits = fraction + (1 << self.fraction_bits) * (exponent > 0)
        return math.ldexp(digits, max(exponent, 1) - self.bias - self.fraction_bits)

    def get_end(self):
        """The first bits past the largest number."""
        spent = {"ieee": 1 << self.fraction_bits, "top": 1}
        return self.sign - spent.get(self.specials, 0)

    def decode(self, bits):
        rest, sign = bits % self.sign, -1 if bits >= self.sign else 1
        if self.specials == "ieee" and rest == self.get_end():
            return sign * math.inf
        if rest >= self.get_end() or (self.specials, bits) == ("zero", self.sign):
            return math.nan
        return sign * self.get_magnitude(rest)

    def round(self, x):
        if math.isnan(x):
            return 0.0 if self.specials == "none" else x
        end = self.get_end()
        size = min(abs(x), self.get_magnitude(end))
        bits = min(
            range(end + 1), key=lambda b: (abs(self.get_magnitude(b) - size), b % 2)
        )
        if bits == end and self.specials != "none":
            return x * math.inf if self.specials == "ieee" else math.nan
        if bits == 0 and self.specials == "zero":
            return 0.0
        return math.copysign(self.get_magnitude(min(bits, end - 1)), x)


FORMATS = [
    Format("f8E5M2", 5, 2, 15, "ieee"),
    Format("f8E4M3", 4, 3, 7, "ieee"),
    Format("f8E3M4", 3, 4, 3, "ieee"),
    Format("f8E4M3FN", 4, 3, 7, "top"),
    Format("f8E5M2FNUZ", 5, 2, 16, "zero"),
    Format("f8E4M3FNUZ", 4, 3, 8, "zero"),
    Format("f8E4M3B11FNUZ", 4, 3, 11, "zero"),
    Format("f6E2M3FN", 2, 3, 1, "none"),
    Format("f6E3M2FN", 3, 2, 3, "none"),
    Format("f4E2M1FN", 2, 1, 1, "none"),
]
CODES = {"f32": "fi", "f64": "dq"}


def to_bits(x, name):
    real, whole = CODES.get(name, "qq")
    return struct.unpack(whole, struct.pack(real, x))[0]


def from_bits(bits, name):
    real, whole = CODES.get(name, "qq")
    return struct.unpack(real, struct.pack(whole, bits))[0]


def to_f32(x):
    return from_bits(to_bits(x, "f32"), "f32")


def get_word(name):
    return "i" + re.search(r"\d+", name)[0]


def build(number, body, source, result, inputs):
    """`body` makes %y of %x. A kernel does so, and then the host, which prints both."""
    word, printed, count = get_word(source), get_word(result), len(inputs)
    given, made = f"memref<{count}x{word}>", f"memref<{count}x{printed}>"
    compute = f"""%x = arith.bitcast %in : {word} to {source}
        {body}
        %out = arith.bitcast %y : {result} to {printed}"""
    return f"""
    memref.global "private" constant @in{number} : {given} = dense<{[to_bits(x, source) for x in inputs]}>
    func.func @case{number}() {{
      %given = memref.get_global @in{number} : {given}
      %made = memref.alloc() : {made}
      linalg.map ins(%given : {given}) outs(%made : {made}) (%in: {word}, %old: {printed}) {{
        {compute}
        linalg.yield %out : {printed}
      }}
      affine.for %i = 0 to {count} {{
        %there = memref.load %made[%i] : {made}
        vector.print %there : {printed}
        %in = memref.load %given[%i] : {given}
        {compute}
        vector.print %out : {printed}
      }}
      return
    }}"""


def small_float_cases(small):
    name, bits = small.name, range(2 * small.sign)
    widen = f"%y = arith.extf %s : {name} to f32"
    read = f"%s = arith.bitcast %x : {get_word(name)} to {name}\n"
    yield read + widen, get_word(name), "f32", bits, small.decode
    square = f"%t = arith.mulf %s, %s : {name}\n%y = arith.extf %t : {name} to f32"
    yield (
        read + square,
        get_word(name),
        "f32",
        bits,
        lambda b: small.round(small.decode(b) ** 2),
    )
    yield (
        f"%s = arith.sitofp %x : i32 to {name}\n{widen}",
        "i32",
        "f32",
        range(-70, 600, 7),
        small.round,
    )

    steps = [small.get_magnitude(b) for b in range(small.get_end() + 1)]
    ties = [(a + b) / 2 for a, b in zip(steps, steps[1:], strict=False)]
    for source, nudge in (("f32", 2**-20), ("f64", 2**-50)):
        near = [x * (1 + n) for x in ties[:10] + ties[-10:] for n in (-nudge, 0, nudge)]
        sizes = [0.0, 2.0**-140, *near, 2.0**127, math.inf, math.nan]
        inputs = [sign * x for x in sizes for sign in (1, -1)]
        yield (
            f"%s = arith.truncf %x : {source} to {name}\n{widen}",
            source,
            "f32",
            inputs,
            small.round,
        )


def cases():
    for small in FORMATS:
        yield from small_float_cases(small)
    powers = [2.0**n for n in range(-127, 128)] + [math.nan]
    body = (
        "%s = arith.truncf %x : f32 to f8E8M0FNU\n%y = arith.extf %s : f8E8M0FNU to f32"
    )
    yield body, "f32", "f32", powers, float

    reals = [to_f32(1.37**n) for n in range(-300, 270, 7)]
    for name, narrow in (("f32", to_f32), ("f64", float)):
        for op, define in (
            ("math.sqrt %x", math.sqrt),
            ("math.rsqrt %x", lambda x, narrow=narrow: 1 / narrow(math.sqrt(x))),
            ("math.floor %x", lambda x: float(math.floor(x))),
            ("math.roundeven %x", lambda x: float(round(x))),
            ("arith.divf %three, %x", lambda x: 3 / x),
        ):
            body = f"%three = arith.constant 3.0 : {name}\n%y = {op} : {name}"
            yield (
                body,
                name,
                name,
                reals[8:],
                lambda x, f=define, narrow=narrow: narrow(f(x)),
            )
    body = """%v = vector.broadcast %x : f32 to vector<2x2xf32>
        %r = math.sqrt %v : vector<2x2xf32>
        %y = vector.extract %r[1, 0] : f32 from vector<2x2xf32>"""
    yield body, "f32", "f32", reals, lambda x: to_f32(math.sqrt(x))

    body = "%base = arith.constant -2.0 : f64\n%y = math.fpowi %base, %x : f64, i64"
    yield body, "i64", "f64", range(-9, 9), lambda n: (-2.0) ** n
    kinds = [0.0, 2.0**-127, -(2.0**-126), 1.0, -math.inf, math.inf, math.nan]
    for op, define in (
        ("isinf", math.isinf),
        ("isnormal", lambda x: 2.0**-126 <= abs(x) < math.inf),
    ):
        body = f"%is = math.{op} %x : f32\n%y = arith.extui %is : i1 to i32"
        yield body, "f32", "i32", kinds, lambda x, define=define: int(define(x))

    body = "%s = arith.truncf %x downward : f32 to f8E5M2\n%y = arith.extf %s : f8E5M2 to f32"
    yield body, "f32", "f32", [4.0, 4.9, 7.9, -4.1], lambda x: float(math.floor(x))

    for base in (-3, -1, 1, 2, 7):
        body = f"%base = arith.constant {base} : i32\n%y = math.ipowi %base, %x : i32"
        yield (
            body,
            "i32",
            "i32",
            range(-3, 40),
            lambda n, base=base: (int(base**n) + 2**31) % 2**32 - 2**31,
        )


all_cases = list(cases())
program = "".join(build(number, *case[:4]) for number, case in enumerate(all_cases))
calls = "".join(
    f"call @case{number}() : () -> ()\n" for number in range(len(all_cases))
)
program += f"\nfunc.func @main() {{\n{calls}return\n}}"
lines = iter(
    run_on_gpu(pipe(["stow-opt", "--stow-plan-pipeline=lower=gpu"], program)).split()
)
for body, _, result, inputs, define in all_cases:
    for x in inputs:
        for place in ("a kernel", "the host"):
            got, want = from_bits(int(next(lines)), result), define(x)
            assert repr(got) == repr(want), (
                f"{body}\nof {x} on {place} is {got}, not {want}"
            )
