"""Networks on images, whose slices have halos."""

import random

from builder import SUM_PRODUCTS, Function, Tensor, loops


def image_layer(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    def same(value: Tensor, kernel: int, channels: int) -> Tensor:
        low = rng.randrange(kernel)
        high = kernel - 1 - low
        padded = f.pad(value, [0, low, low, 0], [0, high, high, 0])
        return f.convolve(padded, kernel, channels)

    kind = rng.randrange(9) if min(x.shape[1:3]) > 8 else 0
    wide = rng.choice([8, 12, 16])
    if kind == 0:
        hidden = f.activate(same(x, rng.choice([1, 3]), wide))
        return f.add(x, same(hidden, rng.choice([1, 2, 3]), x.shape[3]))
    if kind == 1:
        low, high = ([0, rng.randrange(5), rng.randrange(3), 0] for _ in range(2))
        hidden = f.pad(f.activate(f.convolve(x, 1, wide)), low, high)
        return f.convolve(hidden, rng.randint(1, 3), 2, *rng.choices([1, 2, 3], k=2))
    if kind == 2:
        hidden = f.add_position(f.convolve(x, 1, wide), rng.randrange(4))
        return f.convolve(hidden, 2, 3, stride=rng.randint(1, 2))
    if kind == 3:
        hidden, dim = f.convolve(x, 1, wide), rng.randint(1, 2)
        step = rng.randint(1, 2)
        size = (x.shape[dim] - 3) // step
        parts = [f.slice(hidden, dim, rng.randrange(4), size, step) for _ in range(2)]
        return f.convolve(f.add(*parts), 1, 2)
    if kind == 4:
        return f.convolve(f.concat(3, f.activate(same(x, 3, wide)), x), 1, 2)
    if kind == 5:
        return f.convolve(f.concat_by_index(same(x, 3, wide), f.activate(x)), 2, 2)
    if kind == 6:
        sparse = f.spread(f.convolve(x, 1, wide), rng.randrange(4), rng.randint(1, 3))
        return f.convolve(sparse, rng.randint(2, 3), 1)
    if kind == 7:
        parts = [f.convolve(x, 1, wide), f.convolve(f.slice(x, 1, 1, 5, 1), 1, wide)]
        return f.convolve(f.concat(1, *rng.sample(parts, 2)), 2, 1)
    return f.activate(f.transpose(x, [0, 2, 1, 3]))


def images(f: Function, rng: random.Random, batch: int = 0) -> list[Tensor]:
    batch = batch or rng.choice([1, 1, 3])
    values = [f.argument(batch, rng.randint(17, 41), rng.randint(9, 20), 2)]
    for _ in range(rng.randint(1, 4)):
        values.append(image_layer(f, values[-1], rng))
    return [value for value in values[1:-1] if rng.random() < 0.3] + values[-1:]


def filter_rows(
    f: Function, x: Tensor, rng: random.Random, channels: int, stride: int = 1
) -> Tensor:
    """A padded convolution or pool. With a stride of 1 it keeps the image's size."""
    kernel, dilation = rng.choice([1, 2, 3, 3, 3, 5]), rng.choice([1, 1, 1, 2, 3])
    columns = rng.choice([1, 2])
    rim = [(kernel - 1) * dilation, (columns - 1) * dilation]
    low = [rng.randint(0, extent) for extent in rim]
    if any(rim):
        x = f.pad(x, [0, *low, 0], [0, rim[0] - low[0], rim[1] - low[1], 0])
    kind = rng.randrange(4) if channels == x.shape[3] else 0
    if kind <= 1:
        op = "conv_2d_nhwc_hwcf"
        window = f.argument(kernel, columns, x.shape[3], channels)
    elif kind == 2:
        op, window = "depthwise_conv_2d_nhwc_hwc", f.argument(kernel, columns, channels)
    else:
        op = rng.choice(["pooling_nhwc_max", "pooling_nhwc_sum"])
        window = f.empty([kernel, columns])
    return f.slide(op, x, window, channels, stride, dilation)


def upsample(f: Function, x: Tensor, factor: int) -> Tensor:
    """Repeats each row, as a broadcast and a reshape."""
    batch, height, *rest = x.shape
    copies = f.generic(
        [(x, ["d0", "d1", "d3", "d4"])],
        f.empty([batch, height, factor, *rest]),
        "%r = arith.negf %a0 : f32",
    )
    return f.collapse(copies, [[0], [1, 2], [3], [4]], [batch, height * factor, *rest])


def convolve_quantized(f: Function, x: Tensor, stride: int) -> Tensor:
    """Bytes in, and sums of four bytes between the convolution and its rescale."""
    batch, height, width, channels = x.shape
    scale = "%k = arith.constant 100.0 : f32\n"
    narrow = "%t = math.tanh %a0 : f32\n%s = arith.mulf %t, %k : f32\n"
    small = f.map(f"{scale}{narrow}%r = arith.fptosi %s : f32 to i8", x, element="i8")
    into = f.empty([batch, (height - 3) // stride + 1, width, channels], "i32")
    sums = f.generic(
        [
            (small, ["d0", f"d1 * {stride} + d4", "d2", "d5"]),
            (f.argument(3, channels, channels, element="i8"), ["d4", "d5", "d3"]),
        ],
        f.generic([], into, "%r = arith.constant 7 : i32"),
        "%x = arith.extsi %a0 : i8 to i32\n%w = arith.extsi %a1 : i8 to i32\n"
        "%p = arith.muli %x, %w : i32\n%r = arith.addi %out, %p : i32",
        reductions=2,
    )
    return f.map(
        "%k = arith.constant 1.0e-4 : f32\n%s = arith.sitofp %a0 : i32 to f32\n"
        "%r = arith.mulf %s, %k : f32",
        sums,
    )


def cascade_layer(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    height, channels = x.shape[1], x.shape[3]
    kind = rng.randrange(11) if 8 < height < 70 else rng.randrange(3)
    if kind == 0:
        return f.activate(filter_rows(f, x, rng, channels))
    if kind == 1:
        hidden = f.activate(filter_rows(f, x, rng, rng.choice([channels, 7])))
        return f.add(x, filter_rows(f, hidden, rng, channels))
    if kind == 2:
        branches = [filter_rows(f, x, rng, 3), rng.choice([x, f.activate(x)])]
        return filter_rows(f, f.concat(3, *rng.sample(branches, 2)), rng, channels)
    if kind == 3:
        return filter_rows(f, x, rng, channels, stride=rng.randint(2, 3))
    if kind == 4:
        return filter_rows(f, upsample(f, x, rng.randint(2, 3)), rng, channels)
    if kind == 5:
        # Down and up again, beside a skip.
        step = rng.randint(2, 3)
        coarse = f.activate(filter_rows(f, x, rng, channels, stride=step))
        fine = f.slice(upsample(f, coarse, step), 1, 0, height, 1)
        return f.add(x, f.pad(fine, [0] * 4, [0, 0, x.shape[2] - fine.shape[2], 0]))
    if kind == 6:
        sparse = f.spread(x, rng.randrange(4), rng.randint(1, 3))
        return filter_rows(f, sparse, rng, channels)
    if kind == 7:
        step = rng.randint(1, 3)
        size = (height - 3) // step
        return f.add(*(f.slice(x, 1, rng.randrange(4), size, step) for _ in range(2)))
    if kind == 8:
        rows = f.activate(f.argument(x.shape[0], rng.choice([1, 3]), *x.shape[2:]))
        return filter_rows(f, f.concat(1, *rng.sample([x, rows], 2)), rng, channels)
    if kind == 9:
        return convolve_quantized(f, x, rng.randint(1, 2))
    return f.add_position(filter_rows(f, x, rng, channels), 1)


def cascades(f: Function, rng: random.Random, batch: int = 1) -> list[Tensor]:
    """Thin at both ends and deep, so that a halo is dearer than a ring."""
    x = f.argument(batch, rng.choice([23, 31, 37, 48, 53]), rng.choice([1, 5, 7]), 1)
    x, results = filter_rows(f, x, rng, rng.choice([5, 8])), []
    for _ in range(rng.randint(2, 5)):
        if rng.random() < 0.2:
            results.append(filter_rows(f, x, rng, 1, stride=rng.randint(1, 2)))
        x = cascade_layer(f, x, rng)
    pools = rng.random() < 0.3
    return [*results, f.einsum("nhwc->nc", x) if pools else filter_rows(f, x, rng, 1)]


def open_planes(f: Function, rng: random.Random, *extents: int) -> list[Tensor]:
    """Padded and plain images have one type, where their plane is dynamic."""
    x = f.argument(*extents, 2)
    for channels in rng.choices([2, 2, 9], k=rng.randint(1, 3)):
        padded = f.pad(x, [0, 1, rng.randrange(2), 0], [0, 1, 1, 0])
        inputs = [
            padded,
            f.argument(3, padded.shape[2] - x.shape[2] + 1, x.shape[3], channels),
        ]
        x = f.named("conv_2d_nhwc_hwcf", inputs, [*extents, channels])
    return [x]


def filter_gradient(f: Function, rng: random.Random, batch: int = 0) -> list[Tensor]:
    """A sum over the batch and the plane, whose operand is read with a halo."""
    x = f.argument(batch or rng.choice([1, 2, 5]), rng.choice([13, 19, 24]), 7, 1)
    hidden = f.activate(f.convolve(x, 1, 6))
    stride, dilation = rng.randint(1, 2), rng.randint(1, 2)
    error = f.activate(f.convolve(hidden, 3, 5, stride, dilation))
    rows, columns = (f"d{4 + i + 1} * {stride} + d{i} * {dilation}" for i in range(2))
    gradient = f.generic(
        [(hidden, ["d4", rows, columns, "d2"]), (error, [*loops(7)[4:], "d3"])],
        f.zeros([3, 3, 6, 5]),
        SUM_PRODUCTS,
        reductions=3,
    )
    return [gradient, f.einsum("nhwc->c", error)]
