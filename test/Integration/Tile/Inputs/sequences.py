"""Networks on rows: matmul chains, attention, and the sums of a backward pass."""

import random

from builder import MULTIPLY, Function, Tensor

# Its result depends on the order of its steps in every bit.
DECAY = "%d = arith.mulf %out, %half : f32\n%r = arith.subf %a0, %d : f32"
# It also depends on where in the whole sum each step is.
COUNT = (
    "%i = linalg.index 0 : index\n%n = arith.index_cast %i : index to i32\n"
    "%f = arith.sitofp %n : i32 to f32\n%p = arith.mulf %a0, %f : f32\n"
    "%r = arith.addf %out, %p : f32"
)


def attention(
    f: Function, x: Tensor, heads: int, source: Tensor | None = None, depth: int = 2
) -> Tensor:
    """The keys and values come from `source`, or else from `x`."""
    (rows, width), source = x.shape, source or x

    def split(value: Tensor, order: list[int]) -> Tensor:
        flat, shape = f.dense(value, heads * depth), [value.shape[0], heads, depth]
        return f.transpose(f.expand(flat, [[0], [1, 2]], shape), order)

    queries, keys = split(x, [1, 0, 2]), split(source, [1, 2, 0])
    values = split(source, [1, 0, 2])
    scores = f.named("batch_matmul", [queries, keys], [heads, rows, source.shape[0]])
    mixed = f.named("batch_matmul", [f.softmax(scores), values], [heads, rows, depth])
    mixed = f.transpose(mixed, [1, 0, 2])
    mixed = f.collapse(mixed, [[0], [1, 2]], [rows, heads * depth])
    return f.add(x, f.dense(mixed, width))


def feed_forward(f: Function, x: Tensor, wide: int) -> Tensor:
    return f.add(f.dense(f.activate(f.dense(x, wide)), x.shape[1]), x)


def sequence_layer(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    width, wide = x.shape[1], rng.randint(30, 70)
    kind = rng.randrange(6)
    if kind == 0:
        return attention(f, x, rng.randint(1, 5))
    if kind == 1:
        return feed_forward(f, x, wide)
    if kind == 2:
        return f.dense(f.softmax(f.dense(x, wide)), width)
    if kind == 3:
        gate = f.add_position(f.dense(x, wide), rng.randrange(2))
        return f.dense(f.map(MULTIPLY, gate, f.dense(x, wide)), width)
    # Every row reads all rows, so the result must not take the input's place.
    hidden = f.activate(f.dense(x, wide))
    if kind == 4:
        summary = f.activate(f.einsum("rh,rw->hw", hidden, x))
        return f.add(x, f.named("matmul", [hidden, summary], x.shape))
    mixer = f.einsum("rw,sw->rs", f.dense(hidden, width), x)
    return f.add(x, f.named("matmul", [f.activate(mixer), x], x.shape))


def sequences(f: Function, rng: random.Random, rows: int = 0) -> list[Tensor]:
    values = [f.argument(rows or rng.randint(13, 64), rng.choice([1, 4, 5, 7, 9]))]
    for _ in range(rng.randint(1, 3)):
        values.append(sequence_layer(f, values[-1], rng))
    return [value for value in values[1:-1] if rng.random() < 0.3] + values[-1:]


def gradients(
    f: Function, rng: random.Random, rows: int = 0, updates: bool = False
) -> list[Tensor]:
    """The gradients of each weight and bias, and of the input.

    With `updates`, a weight's gradient is summed onto the weight, which is state.
    """
    x = f.argument(rows or rng.choice([1, 31, 47, 60, 64]), rng.choice([1, 3, 4]))
    layers, results = [], []
    for width in [rng.choice([29, 40]), rng.choice([1, 3, 5]), 37][: rng.randint(1, 3)]:
        y = f.dense(x, width)
        layers.append((x, f.arguments[-1], y := f.activate(y)))
        x = y
    error = f.softmax(x) if rng.random() < 0.5 else f.add_position(x, 0)
    if rng.random() < 0.5:
        results.append(f.einsum("ro->", error, order=rng.choice(["ro", "or"])))
    for x, weights, y in reversed(layers):
        error = f.map(MULTIPLY, error, y)
        steps = [
            ("ri,ro->io", [x, error], "".join(rng.sample("rio", 3)), ""),
            (
                "ro->o",
                [error],
                rng.choice(["ro", "or"]),
                rng.choice(["", DECAY, COUNT]),
            ),
            ("ro,io->ri", [error, weights], "", ""),
        ]
        for formula, inputs, order, body in rng.sample(steps, 3):
            init = weights if updates and formula.endswith("io") else None
            value = f.einsum(formula, *inputs, order=order, body=body, init=init)
            if init:
                f.aliases[weights] = value
            if formula.endswith("ri"):
                passed_back = value
            else:
                results.append(value)
        error = passed_back
    return [*results, error]


def contractions(f: Function, rng: random.Random, *given: int) -> list[Tensor]:
    """Sums over any loops, in any order, of a tensor of four dimensions."""
    drawn = [rng.choice([1, 3, 7, 12, 13, 16, 17]) for _ in range(4 - len(given))]
    a, b, c, d = rng.sample([*given, *drawn], 4)
    large = f.einsum("abk,cdk->abcd", f.argument(a, b, 5), f.argument(c, d, 5))
    large, results = f.add_position(large, rng.randrange(4)), []
    for _ in range(rng.choice([1, 1, 2, 3])):
        kept = "".join(rng.sample("abcd", rng.randrange(3)))
        order = "".join(rng.sample("abcd", 4))
        results.append(f.einsum(f"abcd->{kept}", large, order=order, body=DECAY))
    return results


def nests(f: Function, rng: random.Random, *given: int) -> list[Tensor]:
    """Attention with a batch and heads, whose scores dwarf all else."""
    drawn = [rng.choice([1, 2, 3]), rng.choice([29, 31]), rng.choice([37, 64])]
    batch, rows, keys = [*given, *drawn[len(given) :]]
    heads = rng.choice([1, 2, 3])
    queries, table = (
        f.argument(batch, heads, rows, 3),
        f.argument(batch, heads, keys, 3),
    )
    scores = f.einsum("bhrd,bhkd->bhrk", queries, table)
    scores = f.softmax(scores) if rng.random() < 0.5 else f.add_position(scores, 3)
    kept = rng.choice(["bhrd", "brd", "bhd", "hd"])
    return [f.einsum(f"bhrk,bhkd->{kept}", scores, table)]


def long_runs(f: Function, rng: random.Random, rows: int = 0) -> list[Tensor]:
    """Thin only at its ends, so that nothing but one loop over all of it helps."""
    x = f.dense(f.argument(rows or rng.choice([53, 64]), 1), 12)
    weights = f.argument(12, 12)
    for _ in range(rng.randint(58, 64)):
        x = f.add(x, f.named("matmul", [x, weights], x.shape))
        x = f.map("%r = math.sin %a0 : f32", x)
    return [f.dense(x, 1)]
