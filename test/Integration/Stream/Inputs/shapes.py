"""Families of programs whose slow tensors meet ops other than plain linalg ones."""

import random

from builder import ADD, MULTIPLY, Function, Tensor, loops, spell, typed


def index(f: Function, value: int) -> str:
    name = f"%v{len(f.lines)}"
    f.lines.append(f"{name} = arith.constant {value} : index")
    return name


def is_positive(f: Function, x: Tensor, rng: random.Random) -> str:
    """A condition that only the run tells."""
    place = ", ".join(index(f, rng.randrange(extent)) for extent in x.shape)
    name = f"%v{len(f.lines)}"
    f.lines.append(f"{name}_e = tensor.extract {x.name}[{place}] : {x.type}")
    f.lines.append(f"{name} = arith.cmpf ogt, {name}_e, %zero : f32")
    return name


def layer(f: Function, x: Tensor, rng: random.Random) -> Tensor:
    """Keeps the shape."""
    kind = rng.randrange(5)
    if kind == 0:
        return f.activate(f.dense(x, x.shape[1]))
    if kind == 1:
        return f.map(MULTIPLY, x, f.argument(*x.shape))
    if kind == 2:
        return f.softmax(x)
    if kind == 3:
        return f.add(x, f.slice(f.pad(x, [1, 0], [0, 0]), 0, 0, x.shape[0], 1))
    return f.generic(
        [(f.argument(*x.shape), loops(2))], x, "%r = arith.subf %out, %a0 : f32"
    )


def draw_matrix(f: Function, rng: random.Random) -> Tensor:
    return f.argument(rng.choice([13, 24, 37]), rng.choice([8, 19, 32]))


def stacks(f: Function, rng: random.Random) -> list[Tensor]:
    """A scan stacks its states, and now and then a second reads them backwards."""
    trips, x = rng.choice([2, 5, 8]), draw_matrix(f, rng)
    shape = (trips, *x.shape)
    stack = rng.choice([f.zeros, f.empty, lambda it: f.argument(*it)])(shape)
    given, box = f.argument(*shape), f"{spell([1, *x.shape])} [1, 1, 1]"
    bounds = f"{index(f, 0)} to {index(f, trips)} step {index(f, 1)}"
    f.lines.append(
        f"%last, %all = scf.for %i = {bounds} iter_args(%h = {x.name}, %s = {stack.name})"
        f" -> ({x.type}, {stack.type}) {{"
    )
    read = f"tensor.extract_slice {given.name}[%i, 0, 0] {box} : {given.type} to $"
    old = Tensor("%h", x.shape)
    new = layer(f, f.add(old, f.emit(x.shape, read)), rng)
    kept = rng.choice([old, new])
    op = f"tensor.insert_slice {kept.name} into %s[%i, 0, 0] {box} : {x.type} into $"
    f.lines.append(f"scf.yield {typed([new, f.emit(shape, op)])}\n}}")
    last, stacked = Tensor("%last", x.shape), Tensor("%all", shape)
    if rng.random() < 0.5:
        if stack in f.arguments:
            f.aliases[stack] = stacked
        return [last, stacked]

    def backward(carried: Tensor, trip: str) -> Tensor:
        f.lines.append(
            f"%j = affine.apply affine_map<(i) -> ({trips - 1} - i)>({trip})"
        )
        read = f"tensor.extract_slice %all[%j, 0, 0] {box} : {stacked.type} to $"
        return f.activate(f.add(carried, f.emit(x.shape, read)))

    return [f.repeat(trips, last, backward)]


def whiles(f: Function, rng: random.Random) -> list[Tensor]:
    """Two large tensors go round a while loop, and may change places."""
    x = draw_matrix(f, rng)
    y = f.activate(f.argument(*x.shape))
    start, one, end = (index(f, n) for n in (0, 1, rng.choice([0, 1, 3, 4])))
    kinds = f"index, {x.type}, {x.type}"
    f.lines.append(
        f"%n, %x, %y = scf.while (%i = {start}, %p = {x.name}, %q = {y.name})"
        f" : ({kinds}) -> ({kinds}) {{\n%more = arith.cmpi ult, %i, {end} : index\n"
        f"scf.condition(%more) %i, %p, %q : {kinds}\n}} do {{\n"
        f"^bb0(%i: index, %p: {x.type}, %q: {x.type}):\n%next = arith.addi %i, {one} : index"
    )
    p, q = Tensor("%p", x.shape), Tensor("%q", x.shape)
    new = layer(f, f.add(p, q), rng)
    first, second = rng.choice([(new, q), (new, p), (q, new), (new, f.activate(q))])
    f.lines.append(f"scf.yield %next, {first.name}, {second.name} : {kinds}\n}}")
    return [Tensor("%x", x.shape), layer(f, Tensor("%y", x.shape), rng)]


def branches(f: Function, rng: random.Random) -> list[Tensor]:
    """A branch computes a large tensor, or passes one on."""

    def branch(x: Tensor, trip: str = "") -> Tensor:
        condition = is_positive(f, x, rng)
        result = f.emit(x.shape, f"scf.if {condition} -> $ {{")
        f.lines.append(f"scf.yield {typed([layer(f, x, rng)])}\n}} else {{")
        other = rng.choice(
            [lambda: x, lambda: f.argument(*x.shape), lambda: layer(f, x, rng)]
        )
        f.lines.append(f"scf.yield {typed([other()])}\n}}")
        return result

    x = layer(f, draw_matrix(f, rng), rng)
    x = f.repeat(3, x, branch) if rng.random() < 0.4 else branch(x)
    return [layer(f, x, rng) if rng.random() < 0.6 else x]


def switches(f: Function, rng: random.Random) -> list[Tensor]:
    """A switch and a plain region give large tensors, and an argument is returned."""
    x = draw_matrix(f, rng)
    case = is_positive(f, x, rng)
    f.lines.append(f"%case = arith.index_castui {case} : i1 to index")
    chosen = f.emit(x.shape, "scf.index_switch %case -> $")
    for label in ("case 0", "default"):
        f.lines.append(f"{label} {{")
        value = rng.choice([lambda: x, lambda: layer(f, x, rng)])()
        f.lines.append(f"scf.yield {typed([value])}\n}}")
    result = f.emit(x.shape, "scf.execute_region -> $ {")
    f.lines.append(f"scf.yield {typed([layer(f, chosen, rng)])}\n}}")
    return [result, x]


def borders(f: Function, rng: random.Random) -> list[Tensor]:
    """Pads, concats, strided slices and updates, in any order."""
    x = draw_matrix(f, rng)
    for _ in range(rng.randint(2, 4)):
        kind, dim = rng.randrange(7), rng.randrange(2)
        if kind <= 1:
            x = f.pad(x, *([rng.choice([0, 1, 2, 9]) for _ in "ab"] for _ in "ab"))
        elif kind <= 3:
            shape = list(x.shape)
            shape[dim] = rng.choice([1, 5, 16])
            other = rng.choice([x, f.argument(*shape), f.activate(f.argument(*shape))])
            x = f.concat(dim, *rng.sample([x, other], 2))
        elif kind == 4 and x.shape[dim] > 4:
            x = f.slice(x, dim, 1, (x.shape[dim] - 1) // 2, 2)
        elif kind == 5 and min(x.shape) > 4:
            part = f.activate(f.argument(*(extent // 2 for extent in x.shape)))
            box = f"[1, 0] {spell(part.shape)} [1, {rng.randint(1, 2)}]"
            op = f"tensor.insert_slice {part.name} into {x.name}{box} : {part.type} into $"
            x = f.emit(x.shape, op)
        else:
            x = f.transpose(x, [1, 0])
        if rng.random() < 0.4:
            x = layer(f, x, rng)
    return [x]


def lookups(f: Function, rng: random.Random) -> list[Tensor]:
    """Rows of a slow table. Under a condition, the rows that are left out do not exist."""
    rows, width, count = 211, rng.choice([1, 8, 33]), rng.choice([1, 4, 29])
    table = f.argument(rows, width)
    guard = rng.choice(["none", "if", "clamp"])
    read = f"tensor.extract {table.name}[%row, %at] : {table.type}"
    body = (
        "%bits = arith.bitcast %a0 : f32 to i32\n"
        f"%range = arith.constant {rows if guard == 'none' else 2 * rows} : i32\n"
        "%id = arith.remui %bits, %range : i32\n"
        "%named = arith.index_cast %id : i32 to index\n%at = linalg.index 1 : index\n"
        f"%final = arith.constant {rows - 1} : index\n"
    )
    if guard == "if":
        body += (
            "%exists = arith.cmpi ule, %named, %final : index\n"
            "%far = arith.constant 100000000 : index\n"
            "%row = arith.select %exists, %named, %far : index\n"
            f"%r = scf.if %exists -> f32 {{\n%e = {read}\nscf.yield %e : f32\n"
            "} else {\nscf.yield %half : f32\n}"
        )
    else:
        body += f"%row = arith.minui %named, %final : index\n%r = {read}"

    def gather(x: Tensor, trip: str = "") -> Tensor:
        found = f.generic([(f.einsum("ab->a", x), loops(1))], f.empty(x.shape), body)
        return f.map(ADD, found, x)

    x = f.argument(count, width)
    x = f.repeat(3, x, gather) if rng.random() < 0.3 else gather(x)
    results = [layer(f, x, rng)]
    if rng.random() < 0.3:
        results.append(f.activate(table))
        f.aliases[table] = results[-1]
    return results


FAMILIES = {
    it.__name__: it for it in [stacks, whiles, branches, switches, borders, lookups]
}
