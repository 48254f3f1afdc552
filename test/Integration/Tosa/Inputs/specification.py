"""What the ops of TOSA 1.0 compute, in plain Python."""

import cmath
import itertools
import math
import struct
from dataclasses import dataclass


def width(kind):
    return 16 if kind == "bf16" else int(kind.lstrip("uif"))


def is_float(kind):
    return "f" in kind


def limits(kind):
    return -(1 << width(kind) - 1), (1 << width(kind) - 1) - 1


def to_bits(value, kind):
    if not is_float(kind):
        return int(value) % (1 << width(kind))
    if kind == "bf16":
        bits = to_bits(value, "f32")
        return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    try:
        packed = struct.pack({"f16": "<e", "f32": "<f"}[kind], float(value))
    except OverflowError:
        return to_bits(math.copysign(math.inf, value), kind)
    return int.from_bytes(packed, "little")


def from_bits(bits, kind):
    if kind == "bf16":
        return from_bits(bits << 16, "f32")
    if is_float(kind):
        packed = bits.to_bytes(width(kind) // 8, "little")
        return struct.unpack({"f16": "<e", "f32": "<f"}[kind], packed)[0]
    is_negative = kind != "i1" and kind[0] == "i" and bits >> width(kind) - 1
    return bits - (1 << width(kind)) * bool(is_negative)


def points(*shape):
    return itertools.product(*map(range, shape))


@dataclass
class Tensor:
    shape: tuple
    kind: str
    data: list

    def __post_init__(self):
        self.data = [from_bits(to_bits(x, self.kind), self.kind) for x in self.data]
        assert len(self.data) == math.prod(self.shape)

    def __getitem__(self, index):
        """An extent of 1 is broadcast."""
        position = 0
        for i, extent in zip(index, self.shape, strict=True):
            assert extent == 1 or 0 <= i < extent
            position = position * extent + i * (extent > 1)
        return self.data[position]

    def holds(self, index):
        return all(0 <= i < n for i, n in zip(index, self.shape, strict=True))


def tabulate(shape, kind, element):
    return Tensor(tuple(shape), kind, [element(*index) for index in points(*shape)])


def replaced(index, axis, *items):
    return (*index[:axis], *items, *index[axis + 1 :])


def clip(value, low, high):
    return min(max(value, low), high)


def elementwise(function, kind, *operands):
    shape = [max(n) for n in zip(*(x.shape for x in operands), strict=True)]
    return tabulate(shape, kind, lambda *i: function(*(x[i] for x in operands)))


def extreme(pick, mode):
    def of(values):
        numbers = [x for x in values if not math.isnan(x)]
        spoiled = len(numbers) < len(values) and mode == "PROPAGATE"
        return math.nan if spoiled or not numbers else pick(numbers)

    return of


def argmax(mode):
    def of(values):
        best = extreme(max, mode)(values)
        return [repr(x) for x in values].index(repr(best))

    return of


def reduce(x, axis, function, kind=None):
    def element(*i):
        return function([x[replaced(i, axis, k)] for k in range(x.shape[axis])])

    return tabulate(replaced(x.shape, axis, 1), kind or x.kind, element)


def cast(value, kind):
    if kind == "i1":
        return value != 0
    if is_float(kind) or isinstance(value, int):
        return value
    return round(clip(value, *limits(kind)))


def shift_right(value, shift, rounds):
    return (value >> shift) + (rounds and shift > 0 and value >> shift - 1 & 1)


def apply_scale(value, multiplier, shift, rounds_twice=False):
    half = 1 << shift - 1
    if rounds_twice and shift > 31:
        half += 1 << 30 if value >= 0 else -(1 << 30)
    return value * multiplier + half >> shift


def rescale(x, kind, multipliers, shifts, zero_points, rounds_twice, unsigned):
    low, high = (0, (1 << width(kind)) - 1) if unsigned[1] else limits(kind)

    def element(*i):
        value = x[i] % (1 << width(x.kind)) if unsigned[0] else x[i]
        channel = i[-1] % len(shifts)
        value = apply_scale(
            value - zero_points[0], multipliers[channel], shifts[channel], rounds_twice
        )
        return clip(value + zero_points[1], low, high)

    return tabulate(x.shape, kind, element)


def look_up(value, table):
    if len(table) == 256:
        return table[value + 128]
    index, fraction = (value + 32768) >> 7, value & 127
    return (table[index] << 7) + (table[index + 1] - table[index]) * fraction


def slide(x, kernel, pad, stride, dilation):
    """The output's extents, and for a position its taps that lie in `x`."""
    axes = range(len(kernel))
    extents = [
        (
            x.shape[a + 1]
            - 1
            + sum(pad[2 * a : 2 * a + 2])
            - (kernel[a] - 1) * dilation[a]
        )
        // stride[a]
        + 1
        for a in axes
    ]

    def taps(position):
        for k in points(*kernel):
            at = [
                position[a] * stride[a] - pad[2 * a] + k[a] * dilation[a] for a in axes
            ]
            if x.holds((0, *at, 0)):
                yield k, at

    return extents, taps


def convolve(x, w, bias, zero_points, *window):
    extents, taps = slide(x, w.shape[1:-1], *window)

    def element(n, *rest):
        return bias[rest[-1:]] + sum(
            (x[n, *at, c] - zero_points[0]) * (w[rest[-1], *k, c] - zero_points[1])
            for k, at in taps(rest)
            for c in range(x.shape[-1])
        )

    return tabulate((x.shape[0], *extents, w.shape[0]), bias.kind, element)


def convolve_depthwise(x, w, bias, zero_points, *window):
    extents, taps = slide(x, w.shape[:2], *window)

    def element(n, oy, ox, channel):
        c, m = divmod(channel, w.shape[3])
        return bias[channel,] + sum(
            (x[n, *at, c] - zero_points[0]) * (w[*k, c, m] - zero_points[1])
            for k, at in taps((oy, ox))
        )

    return tabulate((x.shape[0], *extents, math.prod(w.shape[2:])), bias.kind, element)


def convolve_transposed(x, w, bias, zero_points, pad, stride):
    extents = [
        (x.shape[a + 1] - 1) * stride[a] + sum(pad[2 * a : 2 * a + 2]) + w.shape[a + 1]
        for a in (0, 1)
    ]

    def element(n, oy, ox, channel):
        total = bias[channel,]
        for iy, ix, c in points(*x.shape[1:]):
            tap = (
                channel,
                oy - pad[0] - iy * stride[0],
                ox - pad[2] - ix * stride[1],
                c,
            )
            if w.holds(tap):
                total += (x[n, iy, ix, c] - zero_points[0]) * (w[tap] - zero_points[1])
        return total

    return tabulate((x.shape[0], *extents, w.shape[0]), bias.kind, element)


def pool(x, function, kernel, pad, stride):
    extents, taps = slide(x, kernel, pad, stride, (1, 1))
    return tabulate(
        (x.shape[0], *extents, x.shape[3]),
        x.kind,
        lambda n, oy, ox, c: function([x[n, *at, c] for _, at in taps((oy, ox))]),
    )


def average(kind, zero_points):
    def of(values):
        if is_float(kind):
            return sum(values) / len(values)
        k = (len(values) - 1).bit_length()
        total = sum(x - zero_points[0] for x in values)
        mean = apply_scale(total, ((1 << 30) + 1 << k) // len(values), 30 + k)
        return clip(mean + zero_points[1], *limits(kind))

    return of


def matmul(a, b, kind, zero_points):
    return tabulate(
        (*a.shape[:2], b.shape[2]),
        kind,
        lambda n, i, j: sum(
            (a[n, i, k] - zero_points[0]) * (b[n, k, j] - zero_points[1])
            for k in range(a.shape[2])
        ),
    )


def fourier(real, imaginary, sign, columns):
    batch, height, length = real.shape

    def element(n, oy, ox):
        return sum(
            complex(real[n, y, x], imaginary[n, y, x] if imaginary else 0)
            * cmath.exp(sign * 2j * math.pi * (y * oy / height + x * ox / length))
            for y, x in points(height, length)
        )

    shape = batch, height, columns
    return [
        tabulate(shape, "f32", lambda *i: element(*i).real),
        tabulate(shape, "f32", lambda *i: element(*i).imag),
    ]


def resize(x, kind, mode, scale, offset, border):
    extents = [
        ((x.shape[a + 1] - 1) * scale[2 * a] - offset[a] + border[a])
        // scale[2 * a + 1]
        + 1
        for a in (0, 1)
    ]

    def neighbours(a, position):
        """The two rows or columns, each with its weight."""
        unit = scale[2 * a]
        index, rest = divmod(position * scale[2 * a + 1] + offset[a], unit)
        low, high = max(index, 0), min(index + 1, x.shape[a + 1] - 1)
        if mode == "NEAREST_NEIGHBOR":
            return [(high if 2 * rest >= unit else low, 1)]
        divisor = unit if is_float(kind) else 1
        return [(low, (unit - rest) / divisor), (high, rest / divisor)]

    def element(n, oy, ox, c):
        return sum(
            x[n, iy, ix, c] * wy * wx
            for iy, wy in neighbours(0, oy)
            for ix, wx in neighbours(1, ox)
        )

    return tabulate((x.shape[0], *extents, x.shape[3]), kind, element)
