"""Compares a decoder of bounded length with its static form, and runs it.

usage: transformer.py BOUND WIDTH HEADS LAYERS
"""

import sys
from collections import Counter

from builder import ADD, MULTIPLY, Dynamic, Function, Tensor, loops
from networks import find_faults, measure

VOCABULARY = 97
MOST_EXCESS = 0.15


def embed(f: Function, tokens: Tensor, width: int) -> Tensor:
    """The bits of each float stand for a token."""
    words, places = (
        f.argument(VOCABULARY, width),
        f.argument(int(tokens.shape[0]), width),
    )
    body = (
        "%bits = arith.bitcast %a0 : f32 to i32\n"
        f"%words = arith.constant {VOCABULARY} : i32\n"
        "%id = arith.remui %bits, %words : i32\n"
        "%row = arith.index_cast %id : i32 to index\n%at = linalg.index 1 : index\n"
        f"%r = tensor.extract {words.name}[%row, %at] : {words.type}"
    )
    x = f.generic([(tokens, loops(1))], f.empty([*tokens.shape, width]), body)
    return f.add(x, f.slice(places, 0, 0, tokens.shape[0], 1))


def apply_columns(f: Function, body: str, x: Tensor) -> Tensor:
    inputs = [(x, loops(2)), (f.argument(x.shape[1]), ["d1"])]
    return f.generic(inputs, f.empty(x.shape), body)


def normalize(f: Function, x: Tensor) -> Tensor:
    mean = f"%n = arith.constant {x.shape[1]}.0 : f32\n%m = arith.divf %a1, %n : f32\n"
    x = f.map(f"{mean}%r = arith.subf %a0, %m : f32", x, f.einsum("rw->r", x))
    scale = "%s = math.rsqrt %m : f32\n%r = arith.mulf %a0, %s : f32"
    x = f.map(mean + scale, x, f.einsum("rw,rw->r", x, x))
    return apply_columns(f, MULTIPLY, x)


def attend(f: Function, x: Tensor, heads: int) -> Tensor:
    """Each position sees those up to itself."""
    rows, width = x.shape
    shape = [rows, heads, width // heads]

    def project(order: list[int]) -> Tensor:
        flat = apply_columns(f, ADD, f.dense(x, width))
        return f.transpose(f.expand(flat, [[0], [1, 2]], shape), order)

    queries, keys, values = project([1, 0, 2]), project([1, 2, 0]), project([1, 0, 2])
    scores = f.map(
        "%row = linalg.index 1 : index\n%key = linalg.index 2 : index\n"
        "%sees = arith.cmpi ule, %key, %row : index\n%low = arith.constant -1.0e9 : f32\n"
        "%r = arith.select %sees, %a0, %low : f32",
        f.named("batch_matmul", [queries, keys], [heads, rows, rows]),
    )
    most = f.einsum("hrk->hr", scores, body="%r = arith.maximumf %a0, %out : f32")
    body = "%d = arith.subf %a0, %a1 : f32\n%r = math.exp %d : f32"
    powers = f.map(body, scores, most)
    shares = f.map(
        "%r = arith.divf %a0, %a1 : f32", powers, f.einsum("hrk->hr", powers)
    )
    mixed = f.named("batch_matmul", [shares, values], [heads, rows, shape[2]])
    return f.dense(
        f.collapse(f.transpose(mixed, [1, 0, 2]), [[0], [1, 2]], x.shape), width
    )


def transformer(name: str, rows: int, width: int, heads: int, layers: int) -> Function:
    f = Function(name)
    x = embed(f, f.argument(rows), width)
    for _ in range(layers):
        x = f.add(x, attend(f, normalize(f, x), heads))
        hidden = f.activate(apply_columns(f, ADD, f.dense(normalize(f, x), 4 * width)))
        x = f.add(x, f.dense(hidden, width))
    f.results = [normalize(f, x)]
    return f


def main() -> int:
    bound, *sizes = map(int, sys.argv[1:])
    bounded = transformer("bounded", Dynamic(bound, "%rows"), *sizes)
    (static, untiled), (dynamic, _) = (
        measure(f, "") for f in (transformer("static", bound, *sizes), bounded)
    )
    print(f"bounded {dynamic.total}, static {static.total}, untiled {untiled} bytes")
    faults = list(find_faults([bounded], ["pipeline"], "", Counter()))
    if dynamic.total > static.total * (1 + MOST_EXCESS):
        faults.append("the bounded form takes too much more than the static one")
    if static.total > untiled / 2:
        faults.append("tiling saves less than half")
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
