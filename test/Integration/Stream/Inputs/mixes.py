"""Families of programs that draw each op from many kinds, and share its operands."""

import math
import random
import struct

from builder import ADD, SUM, Function, Tensor, loops, spell, typed
from shapes import index, is_positive, layer


def draw_place(f: Function, x: Tensor, rng: random.Random, limit: int) -> str:
    """An index up to `limit` that only the run tells."""
    choices = ", ".join(index(f, rng.randint(0, limit)) for _ in range(2))
    condition, name = is_positive(f, x, rng), f"%v{len(f.lines)}_place"
    f.lines.append(f"{name} = arith.select {condition}, {choices} : index")
    return name


def constant(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    values = [rng.uniform(-1, 1) for _ in range(math.prod(x.shape))]
    data = struct.pack(f"<{len(values)}f", *values).hex()
    literal = rng.choice([f'"0x{data}"', f'"0x{data}"', "0.25"])
    return f.add(x, f.emit(x.shape, f"arith.constant dense<{literal}> : $"))


def turn(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    return f.transpose(x, [1, 0])


def reverse(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    indices, dim = loops(2), rng.randrange(2)
    indices[dim] = f"{x.shape[dim] - 1} - d{dim}"
    return f.generic([(x, indices), (x, loops(2))], f.empty(x.shape), ADD)


def roll(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    dim, by = rng.randrange(2), rng.randint(1, 3)
    rest = f.slice(x, dim, by, x.shape[dim] - by, 1)
    return f.concat(dim, rest, f.slice(x, dim, 0, by, 1))


def reshape(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    flat = f.collapse(x, [[0, 1]], [math.prod(x.shape)])
    flat = f.activate(flat) if rng.random() < 0.5 else flat
    return f.expand(flat, [[0, 1]], list(x.shape[::-1]))


def narrow(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    """Passes through another element type."""
    element, there, back = rng.choice(
        [
            ("i1", "arith.cmpf ogt, %a0, %zero : f32", "arith.uitofp"),
            ("f64", "arith.extf %a0 : f32 to f64", "arith.truncf"),
            ("i32", "arith.bitcast %a0 : f32 to i32", "arith.bitcast"),
        ]
    )
    other = f.map(f"%r = {there}", x, element=element)
    other = f.emit(
        x.shape[::-1],
        f"linalg.transpose ins({typed([other])})"
        f" outs({typed([f.empty(x.shape[::-1], element)])}) permutation = [1, 0]",
        element,
    )
    body = f"%b = {back} %a0 : {element} to f32\n%r = arith.addf %b, %a1 : f32"
    return f.generic([(other, ["d1", "d0"]), (x, loops(2))], f.empty(x.shape), body)


def center(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    """Needs a sum of the whole tensor, or of a column, before any element."""
    kept, indices = rng.choice([("", []), ("b", ["d1"]), ("a", ["d0"])])
    total = f.activate(f.einsum(f"ab->{kept}", x))
    return f.generic([(x, loops(2)), (total, indices)], f.empty(x.shape), ADD)


def smooth(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    padded = f.pad(x, [1, 1], [1, 1])
    return f.named("conv_2d", [padded, f.argument(3, 3)], x.shape)


def square(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    gram = f.activate(f.einsum("ab,ac->bc", x, x))
    op = f"linalg.matmul ins({typed([x, gram])}) outs({typed([x])}) -> $"
    return f.emit(x.shape, op)


def move_rows(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    """Copies rows within a tensor, where the two places may overlap."""
    (rows, width), count = x.shape, rng.randint(1, x.shape[0] - 1)
    source, target = (draw_place(f, x, rng, rows - count) for _ in range(2))
    box = f"{spell([count, width])} [1, 1]"
    op = f"tensor.extract_slice {x.name}[{source}, 0] {box} : {x.type} to $"
    part = f.emit([count, width], op)
    part = f.activate(part) if rng.random() < 0.5 else part
    op = f"tensor.insert_slice {part.name} into {x.name}[{target}, 0] {box}"
    return f.emit(x.shape, f"{op} : {part.type} into $")


def set_element(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    place = ", ".join(draw_place(f, x, rng, extent - 1) for extent in x.shape)
    return f.emit(x.shape, f"tensor.insert %half into {x.name}[{place}] : $")


def accumulate(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    return f.generic([(f.argument(*x.shape, 3), loops(3))], x, SUM, reductions=1)


STEPS = [
    layer, layer, constant, turn, reverse, roll, reshape, narrow, center, smooth,
    square, move_rows, set_element, accumulate,
]  # fmt: skip


def grow(f: Function, values: list[Tensor], rng: random.Random, count: int) -> None:
    for _ in range(count):
        x = rng.choice([values[-1], values[-1], rng.choice(values)])
        new = rng.choice(STEPS)(f, x, rng)
        if rng.random() < 0.3:
            other = rng.choice(values)
            indices = loops(2) if other.shape == new.shape else ["d1", "d0"]
            new = f.generic(
                [(new, loops(2)), (other, indices)], f.empty(new.shape), ADD
            )
        values.append(new)


def draw_shape(rng: random.Random) -> tuple[int, int]:
    return rng.choice([(17, 17), (24, 24), (13, 31), (32, 12)])


def mixes(f: Function, rng: random.Random) -> list[Tensor]:
    values = [f.argument(*draw_shape(rng))]
    grow(f, values, rng, rng.randint(2, 6))
    return [value for value in values[1:-1] if rng.random() < 0.3] + values[-1:]


def hazards(f: Function, rng: random.Random) -> list[Tensor]:
    """State is replaced by values that read it, or other state, at other places."""
    shape = draw_shape(rng)
    states = [f.argument(*shape) for _ in range(rng.randint(1, 2))]
    values = list(states)
    grow(f, values, rng, rng.randint(len(states), 4))
    results = values[len(states) :]
    for state in rng.sample(states, len(states)):
        new = results.pop(rng.randrange(len(results)))
        f.aliases[state] = new if new.shape == shape else turn(f, new, rng)
    return [*f.aliases.values(), *(f.activate(it) for it in results)]


def rounds(f: Function, rng: random.Random) -> list[Tensor]:
    """The same steps in a loop, on what it carries."""
    state = f.argument(*draw_shape(rng))

    def body(x: Tensor, trip: str) -> Tensor:
        values = [state, x]
        grow(f, values, rng, rng.randint(1, 3))
        new = values[-1]
        return new if new.shape == x.shape else turn(f, new, rng)

    last = f.repeat(rng.choice([1, 2, 3]), state, body)
    if rng.random() < 0.5:
        f.aliases[state] = last
    return [last]


FAMILIES = {it.__name__: it for it in [mixes, hazards, rounds]}
