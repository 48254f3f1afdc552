"""The families of programs. Each takes an empty function, and returns its results."""

import random

from builder import ADD, Dynamic, Function, Tensor, loops
from images import cascades, filter_gradient, filter_rows, images, open_planes
from sequences import (
    attention,
    contractions,
    gradients,
    long_runs,
    nests,
    sequence_layer,
    sequences,
)


def dynamic(f: Function, rng: random.Random, is_bounded: bool = True) -> list[Tensor]:
    batch = Dynamic(rng.choice([1, 3, 4]), "%batch", is_bounded)
    rows = Dynamic(rng.choice([23, 32, 41, 97]), "%rows", is_bounded)
    keys = Dynamic(rng.choice([19, 30]), "%keys", is_bounded)
    kind = rng.randrange(8)
    if kind == 0:
        return rng.choice([images, cascades, filter_gradient])(f, rng, batch)
    if kind <= 2:
        return sequences(f, rng, rows)
    if kind <= 4:
        return gradients(f, rng, rows)
    if kind == 5:
        return contractions(f, rng, rows, batch)
    if kind == 6:
        return nests(f, rng, *[batch, rows, keys][: rng.randint(2, 3)])
    return [attention(f, f.argument(rows, 3), rng.randint(1, 3), f.argument(keys, 5))]


def unbounded(f: Function, rng: random.Random) -> list[Tensor]:
    return dynamic(f, rng, is_bounded=False)


def lookalikes(f: Function, rng: random.Random) -> list[Tensor]:
    """Tensors of one type and one bound, whose extents differ at run time."""
    is_bounded = rng.random() < 0.5
    batch, rows, keys = (
        Dynamic(bound, name, is_bounded)
        for bound, name in [(5, "%batch"), (31, "%rows"), (31, "%keys")]
    )
    if rng.random() < 0.5:
        return open_planes(f, rng, batch, rows, keys)
    x = f.einsum("bk,rk->br", f.argument(batch, 2), f.argument(rows, 2))
    # All of it is needed before the loop that could write over it.
    total = f.activate(f.einsum("br->r", x))
    wide = f.einsum("br,rh->bh", x, f.einsum("r,h->rh", total, f.argument(40)))
    return [f.einsum("bh,kh->bk", f.activate(wide), f.argument(keys, 40))]


def draw_rows(rng: random.Random) -> int:
    rows = rng.choice([17, 31, 48])
    return Dynamic(rows, "%rows") if rng.random() < 0.3 else rows


def make_table(f: Function, rng: random.Random, rows: int, width: int) -> Tensor:
    """Dequantizes bytes, and now and then goes on with other elementwise ops."""
    stored, indices = [rows, width], ["d0", "d1"]
    if rng.random() < 0.3:
        stored, indices = stored[::-1], indices[::-1]
    scales = rng.choice([([rows], ["d0"]), ([width], ["d1"]), ([rows, 1], ["d0", "0"])])
    table = f.generic(
        [
            (f.argument(*stored, element="i8"), indices),
            (f.argument(*scales[0]), scales[1]),
        ],
        f.empty([rows, width]),
        "%f = arith.sitofp %a0 : i8 to f32\n%r = arith.mulf %f, %a1 : f32",
    )
    return f.add_position(table, rng.randrange(2)) if rng.random() < 0.5 else table


def gathers(f: Function, rng: random.Random) -> list[Tensor]:
    rows, width = 211, rng.choice([1, 5, 8])
    table = make_table(f, rng, rows, width)

    def gather(count: int) -> Tensor:
        body = (
            "%bits = arith.bitcast %a0 : f32 to i32\n"
            f"%rows_in_all = arith.constant {rows} : i32\n"
            "%id = arith.remui %bits, %rows_in_all : i32\n"
            "%row = arith.index_cast %id : i32 to index\n%at = linalg.index 1 : index\n"
            f"%r = tensor.extract {table.name}[%row, %at] : {table.type}"
        )
        return f.generic([(f.argument(count), loops(1))], f.empty([count, width]), body)

    results = [gather(rng.choice([1, draw_rows(rng)]))]
    results += [gather(7)] * (rng.random() < 0.3)
    return [sequence_layer(f, results[0], rng), *results[1:]]


def scans(f: Function, rng: random.Random) -> list[Tensor]:
    """The program's own loop reads a table by slices, which may overlap."""
    rows, width = 211, rng.choice([1, 5, 8])
    table, size = make_table(f, rng, rows, width), rng.choice([1, 1, 3, 7])
    step = rng.randint(max(size - 1, 1), size + 1)

    def body(state: Tensor, trip: str) -> Tensor:
        f.lines.append(
            f"%row = affine.apply affine_map<(i) -> (i * {step} + 2)>({trip})"
        )
        box = f"[%row, 0] [{size}, {width}] [1, 1]"
        op = f"tensor.extract_slice {table.name}{box} : {table.type} to $"
        return f.activate(f.add(state, f.emit(state.shape, op)))

    shape = [width] if size == 1 and rng.random() < 0.7 else [size, width]
    return [f.repeat(rng.choice([2, 13, 23]), f.argument(*shape), body)]


def calls(f: Function, rng: random.Random) -> list[Tensor]:
    """Wide tensors pass from call to call, or exist only inside one."""
    x = f.argument(draw_rows(rng), rng.choice([1, 3, 4]))
    width, wide = x.shape[1], rng.choice([37, 48])

    def widen(g: Function, y: Tensor) -> Tensor:
        y = g.dense(y, wide)
        return g.call(Function.softmax, y) if rng.random() < 0.5 else g.activate(y)

    for _ in range(rng.randint(1, 2)):
        if rng.random() < 0.4:
            x = f.call(lambda g, y: sequence_layer(g, y, rng), x)
        else:
            x = f.add(x, f.call(lambda g, y: g.dense(y, width), f.call(widen, x)))
    return [x]


def state(f: Function, rng: random.Random) -> list[Tensor]:
    """An argument, or what a loop carries, is replaced by a function of itself."""
    is_image = rng.random() < 0.3
    old = f.argument(*([1, 29, 3, 2] if is_image else [draw_rows(rng), 5]))

    def update(x: Tensor, trip: str = "") -> Tensor:
        if is_image:
            change = filter_rows(f, f.activate(filter_rows(f, x, rng, 9)), rng, 2)
        else:
            change = sequence_layer(f, x, rng)
        # The new value is written over the old, or into a tensor of its own.
        if rng.random() < 0.5:
            return f.map(ADD, x, change)
        body = "%r = arith.subf %out, %a0 : f32"
        return f.generic([(change, loops(len(x.shape)))], x, body)

    is_carried = rng.random() < 0.4
    results = [new := f.repeat(3, old, update) if is_carried else update(old)]
    if rng.random() < 0.3:
        letters = "abcd"[: len(old.shape)]
        read = f.activate(rng.choice([old, new]))
        results.insert(0, f.einsum(f"{letters}->{letters[-1]}", read))
    if not is_carried or rng.random() < 0.5:
        f.aliases[old] = new
    return results


def updates(f: Function, rng: random.Random) -> list[Tensor]:
    return gradients(f, rng, draw_rows(rng), updates=True)


FAMILIES = {
    family.__name__: family
    for family in [
        images,
        cascades,
        filter_gradient,
        sequences,
        gradients,
        contractions,
        nests,
        long_runs,
        dynamic,
        unbounded,
        lookalikes,
        gathers,
        scans,
        calls,
        state,
        updates,
    ]
}


def generate(family: str, seed: int) -> Function:
    f = Function(f"{family}{seed}")
    f.results = FAMILIES[family](f, random.Random(f.name))
    return f
