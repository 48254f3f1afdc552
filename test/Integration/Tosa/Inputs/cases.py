"""One or more uses of each op of TOSA 1.0, with the results that they must give."""

# Each lambda is called before its loop goes on.
# ruff: noqa: B023

import math
import operator
import random
from dataclasses import dataclass

import specification as spec
from specification import Tensor, elementwise, is_float, replaced, tabulate

INF, NAN = math.inf, math.nan
NAN_MODES = ["PROPAGATE", "IGNORE"]
FLOATS = ["f32", "f16", "bf16"]
rng = random.Random(0)


class Constant(Tensor):
    """An operand that stays a constant where others are arguments."""


class Parameter(Tensor):
    """An operand whose type stays static where others are dynamic."""


@dataclass
class Case:
    op: str
    # A list of integers is a shape.
    operands: list
    results: list
    attributes: str = ""
    tolerance: float = 0

    def __post_init__(self):
        if isinstance(self.results, Tensor):
            self.results = [self.results]


def draw(kind, *shape, within=None, cls=Tensor):
    """Floats are small multiples of 1/4, so that sums of them are exact."""
    low, high = within or ((-8, 8) if is_float(kind) else spec.limits(kind))
    unit = 0.25 if is_float(kind) else 1
    data = [rng.randint(low, high) * unit for _ in range(math.prod(shape))]
    return cls(shape, kind, data)


def row(kind, *values):
    return Tensor((len(values),), kind, values)


def scalar(kind, value, cls=Constant):
    return cls((1,), kind, [value])


def arrays(**lists):
    return ", ".join(
        f"{name} = array<i64: {', '.join(map(str, values))}>"
        for name, values in lists.items()
    )


def pointwise(op, function, *operands, kind=None, more=(), **options):
    result = elementwise(function, kind or operands[-1].kind, *operands)
    return Case(op, [*operands, *more], result, **options)


def unary_ops():
    for op, function in {
        "cos": math.cos,
        "erf": math.erf,
        "exp": math.exp,
        "log": math.log,
        "reciprocal": lambda x: 1 / x,
        "rsqrt": lambda x: x**-0.5,
        "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
        "sin": math.sin,
        "tanh": math.tanh,
    }.items():
        yield pointwise(op, function, draw("f32", 2, 3, within=(1, 9)), tolerance=1e-6)
    yield pointwise("abs", abs, row("f32", -0.0, -INF, 2))
    yield pointwise("abs", abs, row("i32", -5, 0, 7))
    yield pointwise("ceil", math.ceil, row("f32", -1.5, 0.25, 3))
    yield pointwise("floor", math.floor, row("f32", -1.5, 0.25, 3))
    yield pointwise("bitwise_not", operator.invert, draw("i8", 2, 3))
    yield pointwise("logical_not", operator.not_, row("i1", 0, 1))
    yield pointwise("identity", operator.pos, draw("i16", 2, 3))
    yield pointwise(
        "clz", lambda x: 32 - (x % 2**32).bit_length(), row("i32", 0, 1, 300, -1)
    )
    zeros = [scalar("f32", 0)] * 2
    yield pointwise("negate", operator.neg, row("f32", 0, -0.0, 3), more=zeros)
    for first, second in spec.points(2, 2):
        classes = Constant, Parameter
        yield pointwise(
            "negate",
            lambda x: spec.clip(-(x - 100) - 7, -128, 127),
            Tensor((2, 2), "i8", [-128, 0, 99, 127]),
            more=[scalar("i8", 100, classes[first]), scalar("i8", -7, classes[second])],
        )
    bounds = "min_val = -3 : i8, max_val = 100 : i8"
    yield pointwise(
        "clamp", lambda x: spec.clip(x, -3, 100), draw("i8", 9), attributes=bounds
    )
    for mode, instead in zip(NAN_MODES, (NAN, -1), strict=True):
        yield pointwise(
            "clamp",
            lambda x, nan=instead: nan if math.isnan(x) else spec.clip(x, -1, 2),
            row("f32", NAN, -INF, 0.5, 7),
            attributes=f"min_val = -1.0 : f32, max_val = 2.0 : f32, nan_mode = {mode}",
        )
    for kind, entries, result in ("i8", 256, "i8"), ("i16", 513, "i32"):
        table = draw(kind, entries, within=(-128, 127), cls=Parameter)
        x = row(kind, *spec.limits(kind), 0, -1, 77)
        function = lambda x, table=table: spec.look_up(x, table.data)  # noqa: E731
        yield pointwise("table", function, x, kind=result, more=[table])


def binary_ops():
    def pair(kind, within=None):
        return draw(kind, 2, 1, 3, within=within), draw(kind, 2, 2, 1, within=within)

    for op, function, kinds in [
        ("add", operator.add, ["i32", *FLOATS]),
        ("sub", operator.sub, ["i32", "f32"]),
        ("maximum", max, ["i32"]),
        ("minimum", min, ["i32"]),
        ("bitwise_and", operator.and_, ["i8"]),
        ("bitwise_or", operator.or_, ["i16"]),
        ("bitwise_xor", operator.xor, ["i32"]),
        ("logical_and", operator.and_, ["i1"]),
        ("logical_or", operator.or_, ["i1"]),
        ("logical_xor", operator.xor, ["i1"]),
    ]:
        for kind in kinds:
            yield pointwise(op, function, *pair(kind, (-9, 8)))
    for op, function in [
        ("equal", operator.eq),
        ("greater", operator.gt),
        ("greater_equal", operator.ge),
    ]:
        yield pointwise(op, function, *pair("i32", (-1, 1)), kind="i1")
        x = row("f32", NAN, 0, 1, 2)
        yield pointwise(op, function, x, row("f32", NAN, -0.0, 2, 1), kind="i1")
        yield pointwise(op, function, x, x, kind="i1")
    for op, pick in ("maximum", max), ("minimum", min):
        for mode in NAN_MODES:
            yield pointwise(
                op,
                lambda *xs, of=spec.extreme(pick, mode): of(xs),  # noqa: B008
                row("f32", NAN, 1, NAN, -INF),
                row("f32", 2, NAN, NAN, 3),
                attributes=f"nan_mode = {mode}",
            )
    yield pointwise(
        "intdiv", lambda a, b: int(a / b), row("i32", 7, -7, 7), row("i32", 2, 2, -3)
    )
    yield pointwise("pow", operator.pow, *pair("f32", (1, 9)), tolerance=1e-6)
    yield pointwise(
        "select",
        lambda c, a, b: a if c else b,
        Tensor((1, 2, 1), "i1", [0, 1]),
        *pair("f32"),
    )

    x, shifts = row("i8", -128, -3, 5, 127), row("i8", 7, 1, 0, 3)
    yield pointwise("logical_left_shift", operator.lshift, x, shifts)
    yield pointwise("logical_right_shift", lambda a, b: a % 256 >> b, x, shifts)
    for rounds in False, True:
        yield pointwise(
            "arithmetic_right_shift",
            lambda a, b, rounds=rounds: spec.shift_right(a, b, rounds),
            x,
            shifts,
            attributes=f"round = {str(rounds).lower()}",
        )

    unshifted = [scalar("i8", 0)]
    yield pointwise("mul", operator.mul, *pair("f32"), more=unshifted)
    for kind in "i8", "i16":
        yield pointwise("mul", operator.mul, *pair(kind), kind="i32", more=unshifted)
    for cls in Constant, Parameter:
        for shift in 0, 9:
            yield pointwise(
                "mul",
                lambda a, b, s=shift: a * b + (1 << s >> 1) >> s,
                *pair("i32", (-30000, 30000)),
                more=[scalar("i8", shift, cls)],
            )


def tempting_folds():
    """Identities that hold for real numbers, but not for floats or when rounding."""
    x = row("f32", -0.0, INF, NAN, -2)
    zeros = Constant((4,), "f32", [0] * 4)
    yield pointwise("add", operator.add, x, zeros)
    yield pointwise("sub", operator.sub, x, Constant((4,), "f32", [-0.0] * 4))
    yield pointwise("mul", operator.mul, x, zeros, more=[scalar("i8", 0)])
    yield pointwise(
        "mul",
        lambda a, b: a * b + 2 >> 2,
        row("i32", 7, 7),
        row("i32", 1, 1),
        more=[scalar("i8", 2)],
    )
    yield pointwise("reciprocal", lambda x: 1 / x, row("f32", 3, 3))
    for source, value, kind in [
        ("i1", 1, "f32"),
        ("i1", 1, "i8"),
        ("i32", 256, "i1"),
        ("f32", 1e9, "i8"),
        ("f32", 2.5, "i32"),
    ]:
        function = lambda x, kind=kind: spec.cast(x, kind)  # noqa: E731
        yield pointwise("cast", function, row(source, value, value), kind=kind)


def conversions():
    integers = ["i8", "i16", "i32"]
    pairs = [(a, b) for a in ["i1", *integers] for b in ["i1", *integers] if a != b]
    pairs += [(a, b) for a in integers for b in FLOATS]
    pairs += [(a, b) for a in FLOATS for b in integers]
    pairs += [("f32", "f16"), ("f32", "bf16"), ("f16", "f32"), ("bf16", "f32")]
    pairs += [("f16", "bf16")]
    for source, kind in pairs:
        if is_float(source):
            x = row(source, -INF, -4e4, -2.5, 0.5, 1.5, 127.5, 32767, 3e9, INF)
        else:
            x = row(source, *spec.limits(source), 0, 1, 259)
        yield pointwise("cast", lambda x, kind=kind: spec.cast(x, kind), x, kind=kind)

    def rescale(x, kind, zero_points, shifts, twice=False, unsigned=(0, 0), given=""):
        wide = x.kind != "i48"
        top = 1 << (30 if wide else 14)
        multipliers = [rng.randrange(top, 2 * top) for _ in shifts]
        cls = {name: Parameter if name in given else Constant for name in "msio"}
        operands = [
            x,
            cls["m"]((len(shifts),), "i32" if wide else "i16", multipliers),
            cls["s"]((len(shifts),), "i8", shifts),
            scalar(x.kind, zero_points[0], cls["i"]),
            scalar(kind, zero_points[1], cls["o"]),
        ]
        flags = {
            "scale32": wide,
            "per_channel": len(shifts) > 1,
            "input_unsigned": unsigned[0],
            "output_unsigned": unsigned[1],
        }
        attributes = [f"{name} = {str(bool(on)).lower()}" for name, on in flags.items()]
        attributes.append(f"rounding_mode = {'DOUBLE' if twice else 'SINGLE'}_ROUND")
        result = spec.rescale(
            x, kind, multipliers, shifts, zero_points, twice, unsigned
        )
        return Case("rescale", operands, result, ", ".join(attributes))

    for given in "", "m", "s", "i", "o", "msio":
        yield rescale(draw("i8", 4, 3), "i8", (5, -9), [30, 31, 33], True, given=given)
    for given in "", "msio":
        yield rescale(
            draw("i8", 9), "i8", (200, -3), [31], unsigned=(1, 0), given=given
        )
        yield rescale(draw("i8", 9), "i8", (3, 130), [30], unsigned=(0, 1), given=given)
        yield rescale(
            draw("i16", 9), "i16", (32768, 0), [31], unsigned=(1, 0), given=given
        )
        yield rescale(
            draw("i48", 9, within=(-(2**36), 2**36)), "i16", (0, 0), [36], given=given
        )
    yield rescale(draw("i32", 4, 8, within=(-500, 500)), "i8", (0, 3), [33], True)
    yield rescale(draw("i16", 9), "i32", (0, 0), [20])
    yield rescale(draw("ui8", 9), "i8", (128, 0), [31], unsigned=(1, 0))
    yield rescale(draw("i8", 9), "ui8", (0, 128), [31], unsigned=(0, 1))


def reductions():
    for op, function, kinds in [
        ("reduce_all", all, ["i1"]),
        ("reduce_any", any, ["i1"]),
        ("reduce_max", max, ["i8"]),
        ("reduce_min", min, ["i16"]),
        ("reduce_product", math.prod, ["f32"]),
        ("reduce_sum", sum, ["i32", *FLOATS]),
    ]:
        for kind in kinds:
            for axis in 0, 2:
                x = draw(kind, 2, 3, 2, within=(-8, 7))
                yield Case(
                    op, [x], spec.reduce(x, axis, function), f"axis = {axis} : i32"
                )

    lowest = spec.from_bits(0xFF7FFFFF, "f32")
    rows = [-INF] * 3 + [INF] * 3 + [NAN] * 3 + [1, NAN, 2] + [-INF, lowest, -INF]
    floats = Tensor((5, 3), "f32", rows)
    for x, mode in (
        (floats, "PROPAGATE"),
        (floats, "IGNORE"),
        (draw("i8", 5, 3), "IGNORE"),
    ):
        attributes = f"axis = 1 : i32, nan_mode = {mode}"
        for op, pick in ("reduce_max", max), ("reduce_min", min):
            yield Case(op, [x], spec.reduce(x, 1, spec.extreme(pick, mode)), attributes)
        found = spec.reduce(x, 1, spec.argmax(mode), "i32")
        yield Case("argmax", [x], row("i32", *found.data), attributes)


def contractions():
    # The kinds of input, weight, sum and result, and the zero points.
    variants = [
        ("f32", "f32", "f32", "f32", (0, 0)),
        ("f16", "f16", "f32", "f16", (0, 0)),
        ("i8", "i8", "i32", "i32", (0, 0)),
        ("i8", "i8", "i32", "i32", (-7, 3)),
        ("i16", "i8", "i48", "i48", (0, 0)),
        ("i16", "i8", "i48", "i48", (0, 3)),
    ]
    for kind, weight, total, result, zps in variants:
        for op, function, shape, kernel, channels, window in [
            ("conv2d", spec.convolve, (2, 4, 5, 2), (3, 2, 3, 2), 3, ([1, 1, 2, 0], [2, 1], [1, 2])),
            ("conv3d", spec.convolve, (1, 2, 3, 3, 2), (2, 2, 2, 1, 2), 1, ([1, 0, 0, 1, 0, 0], [1, 2, 1], [1, 1, 1])),
            ("depthwise_conv2d", spec.convolve_depthwise, (2, 4, 5, 2), (2, 3, 2, 2), 4, ([1, 1, 2, 0], [2, 1], [1, 2])),
            ("transpose_conv2d", spec.convolve_transposed, (2, 2, 3, 2), (2, 3, 2, 2), 2, ([-1, 1, 0, -1], [1, 1])),
            ("transpose_conv2d", spec.convolve_transposed, (2, 3, 2, 2), (2, 3, 2, 2), 1, ([-2, 3, 1, -1], [2, 3])),
        ]:  # fmt: skip
            x, w = draw(kind, *shape), draw(weight, *kernel, cls=Parameter)
            bias = draw(result, channels, within=(-8, 8), cls=Parameter)
            names = (
                ["pad", "stride", "dilation"] if window[2:] else ["out_pad", "stride"]
            )
            yield Case(
                op,
                [x, w, bias, scalar(kind, zps[0]), scalar(weight, zps[1])],
                function(x, w, bias, zps, *window),
                f"acc_type = {total}, {arrays(**dict(zip(names, window, strict=True)))}",
            )
    for kind, _, total, _, zps in variants[:-1]:
        a, b = draw(kind, 2, 3, 4), draw(kind, 2, 4, 2)
        operands = [a, b, scalar(kind, zps[0]), scalar(kind, zps[1])]
        yield Case("matmul", operands, spec.matmul(a, b, total, zps))

    real, imaginary = draw("f32", 2, 2, 4), draw("f32", 2, 2, 4, cls=Parameter)
    yield Case("rfft2d", [real], spec.fourier(real, None, -1, 3), tolerance=1e-5)
    for inverse, sign in ("false", -1), ("true", 1):
        results = spec.fourier(real, imaginary, sign, 4)
        yield Case("fft2d", [real, imaginary], results, f"inverse = {inverse}", 1e-5)


def images():
    window = {"kernel": [3, 2], "pad": [1, 2, 1, 0], "stride": [2, 1]}
    for kind, total, zps in [
        ("f32", "f32", (0, 0)),
        ("f16", "f32", (0, 0)),
        ("i8", "i32", (-20, 9)),
        ("i16", "i32", (0, 0)),
    ]:
        x = draw(kind, 2, 4, 3, 2)
        yield Case(
            "avg_pool2d",
            [x, scalar(kind, zps[0]), scalar(kind, zps[1])],
            spec.pool(x, spec.average(kind, zps), **window),
            f"acc_type = {total}, {arrays(**window)}",
        )
        yield Case("max_pool2d", [x], spec.pool(x, max, **window), arrays(**window))
    x = Tensor((1, 4, 2, 1), "f32", [-INF, -INF, -INF, 1, 2, NAN, NAN, NAN])
    for mode in NAN_MODES:
        result = spec.pool(x, spec.extreme(max, mode), **window)
        yield Case("max_pool2d", [x], result, f"{arrays(**window)}, nan_mode = {mode}")

    for mode, kind, result in [
        ("NEAREST_NEIGHBOR", "f32", "f32"),
        ("NEAREST_NEIGHBOR", "i8", "i8"),
        ("BILINEAR", "f32", "f32"),
        ("BILINEAR", "i8", "i32"),
        ("BILINEAR", "i16", "i48"),
    ]:
        for shape, *sampling in [
            ((2, 3, 2, 2), [4, 2, 4, 2], [-1, -1], [1, 1]),
            ((2, 3, 3, 1), [2, 1, 2, 4], [0, 0], [0, 0]),
            ((2, 1, 3, 2), [4, 2, 2, 1], [-1, 0], [1, 0]),
            ((2, 1, 1, 2), [2, 1, 4, 1], [0, 0], [0, 0]),
        ]:
            x = draw(kind, *shape)
            resized = spec.resize(x, result, mode, *sampling)
            yield Case("resize", [x, *sampling], resized, f"mode = {mode}")


def movements():
    for kind in "f32", "i1", "i8":
        x, y = draw(kind, 2, 3, 4), draw(kind, 2, 1, 4)

        def moved(shape, element, kind=kind):
            return tabulate(shape, kind, element)

        yield Case(
            "concat",
            [x, y],
            moved((2, 4, 4), lambda *i: x[i] if i[1] < 3 else y[i]),
            "axis = 1 : i32",
        )
        yield Case("reshape", [x, [-1, 2, 6]], Tensor((2, 2, 6), kind, x.data))
        yield Case(
            "reverse",
            [x],
            moved(x.shape, lambda *i: x[replaced(i, 0, 1 - i[0])]),
            "axis = 0 : i32",
        )
        yield Case(
            "slice",
            [x, [1, 1, 0], [1, 2, 3]],
            moved((1, 2, 3), lambda a, b, c: x[a + 1, b + 1, c]),
        )
        yield Case(
            "slice",
            [x, [1, 1, 0], [-1, 1, -1]],
            moved((1, 1, 4), lambda a, b, c: x[a + 1, b + 1, c]),
        )
        yield Case(
            "tile", [x, [2, 1, 2]], moved((4, 3, 8), lambda a, b, c: x[a % 2, b, c % 4])
        )
        yield Case(
            "transpose",
            [x],
            moved((4, 2, 3), lambda a, b, c: x[b, c, a]),
            "perms = array<i32: 2, 0, 1>",
        )
        for cls in Constant, Parameter:
            yield Case(
                "pad",
                [x, [1, 0, 0, 0, 1, 2], scalar(kind, 1, cls)],
                moved(
                    (3, 3, 7),
                    lambda a, b, c: x[a - 1, b, c - 1]
                    if x.holds((a - 1, b, c - 1))
                    else 1,
                ),
            )
        for cls in Tensor, Parameter:
            indices = cls((2, 2), "i32", [2, 0, 1, 2])
            yield Case(
                "gather",
                [x, indices],
                moved((2, 2, 4), lambda n, w, c: x[n, indices[n, w], c]),
            )
        new = draw(kind, 2, 2, 4)
        written = {(n, indices[n, w]): w for n, w in spec.points(2, 2)}
        yield Case(
            "scatter",
            [x, indices, new],
            moved(
                x.shape,
                lambda n, k, c: new[n, written[n, k], c]
                if (n, k) in written
                else x[n, k, c],
            ),
        )


GROUPS = [
    unary_ops,
    binary_ops,
    tempting_folds,
    conversions,
    reductions,
    contractions,
    images,
    movements,
]
