"""Statements with regions or callees, which yield anything that is in scope."""

from assembly import Assembly
from floats import Floats
from interpreter import run_for, run_forall, run_while
from sizes import Sizes
from state import State
from tensor_ops import SAME, window
from writer import Tensor, Value, declared, names, typed, types


def initialized(arguments, values):
    return ", ".join(f"{a} = {v}" for a, v in zip(arguments, values, strict=True))


def insert_row(part, whole, counter):
    return (
        f"tensor.parallel_insert_slice {part} into {whole}"
        f"{window((counter, 0), part.type[:2])} : {part.type} into {whole.type}"
    )


class ControlFlow(Assembly, Floats, Sizes, State):
    """A subclass gives `grow`, which writes some statements."""

    def __init__(self, rng, unit, name, carries_sizes):
        super().__init__(rng, unit)
        self.name, self.carries_sizes, self.functions = name, carries_sizes, []

    def pick_some(self, least=1):
        return [
            self.pick_dynamic()
            if self.carries_sizes and self.rng.random() < 0.1
            else self.pick()
            for _ in range(self.rng.randint(least, 3))
        ]

    def like(self, values):
        return [self.fresh(value.type) for value in values]

    def body(self, arguments, wanted):
        """Grows the innermost block, and picks tensors like `wanted` from it."""
        self.scope.tensors += arguments
        self.grow(self.rng.randint(0, 4))
        return [self.pick(value.type) for value in wanted]

    def arm(self, wanted):
        with self.nested():
            yielded = self.body([], wanted)
            self.lines.append(f"scf.yield {typed(yielded)}")
            return self.finish([], yielded)

    def select(self):
        a, flag = self.pick(), self.condition()
        b = self.pick(a.type)
        text = f"arith.select {flag}, {a}, {b} : {a.type}"
        return [self.emit(text, a.type, [flag, a, b], lambda c, x, y: x if c else y)]

    def branch(self, wanted=None):
        wanted, flag = wanted or self.pick_some(), self.condition()
        (then, first), (otherwise, second) = self.arm(wanted), self.arm(wanted)
        return self.emit_all(
            f"scf.if {flag} -> ({types(wanted)}) {{\n{then}\n}} else {{\n{otherwise}\n}}",
            [value.type for value in wanted],
            [flag],
            lambda values, c: (first if c else second).run(values),
        )

    def switch(self, wanted=None):
        wanted, which = wanted or self.pick_some(), self.index_below(4)
        arms = [self.arm(wanted) for _ in range(self.rng.randint(1, 3))]
        labels = [f"case {n}" for n in range(len(arms) - 1)] + ["default"]
        cases = (
            f"{label} {{\n{text}\n}}"
            for label, (text, _) in zip(labels, arms, strict=True)
        )
        return self.emit_all(
            "\n".join([f"scf.index_switch {which} -> {types(wanted)}", *cases]),
            [value.type for value in wanted],
            [which],
            lambda values, n: arms[min(n, len(arms) - 1)][1].run(values),
        )

    def trips(self):
        return self.rng.choice(
            [self.index_below(4), self.constant(self.rng.randint(2, 3))]
        )

    def for_loop(self, inits=None):
        inits, first = inits or self.pick_some(), self.rng.choice([0, 0, 5])
        lower, one, count = self.constant(first), self.constant(1), self.trips()
        upper = self.emit(
            f"arith.addi {lower}, {count} : index", "index", [count], first.__add__
        )
        counter, carried = self.fresh("index"), self.like(inits)
        with self.nested():
            self.scope.counters.append(counter)
            yielded = self.body(carried, inits)
            text, body = self.finish([counter, *carried], yielded)
        return self.emit_all(
            f"scf.for {counter} = {lower} to {upper} step {one}"
            f" iter_args({initialized(carried, inits)}) -> ({types(inits)})"
            f" {{\n{text}\nscf.yield {typed(yielded)}\n}}",
            [value.type for value in inits],
            [upper, *inits],
            lambda values, end, *x: run_for(values, body, (first, end), x),
        )

    def increment(self, counter):
        text = f"arith.addi {counter}, {self.constant(1)} : index"
        return self.emit(text, "index", [counter], lambda i: i + 1)

    def is_below(self, counter, limit):
        text = f"arith.cmpi ult, {counter}, {limit} : index"
        return self.emit(text, "i1", [counter, limit], int.__lt__)

    def while_loop(self, inits=None):
        """Its results are like its initial values only if it was given them."""
        wanted, inits = inits or self.pick_some(), inits or self.pick_some()
        limit, inits = self.trips(), [self.constant(0), *inits]
        first, second = self.like(inits), self.like([inits[0], *wanted])
        with self.nested():
            self.scope.counters.append(first[0])
            passed = [first[0], *self.body(first[1:], wanted)]
            goes_on = self.is_below(first[0], limit)
            self.lines.append(f"scf.condition({goes_on}) {typed(passed)}")
            test, before = self.finish(first, [goes_on, *passed])
        with self.nested():
            self.scope.counters.append(second[0])
            yielded = [self.increment(second[0]), *self.body(second[1:], inits[1:])]
            self.lines.append(f"scf.yield {typed(yielded)}")
            text, after = self.finish(second, yielded)
        return self.emit_all(
            f"scf.while ({initialized(first, inits)}) : ({types(inits)}) -> ({types(second)})"
            f" {{\n{test}\n}} do {{\n^bb0({declared(second)}):\n{text}\n}}",
            [value.type for value in second],
            inits,
            lambda values, *x: run_while(values, before, after, x),
        )[1:]

    def block_loop(self):
        """A loop of `cf` branches, which runs once at least."""
        inits, limit = [self.constant(0), *self.pick_some()], self.trips()
        carried, results = self.like(inits), self.like(inits[1:])
        with self.nested():
            self.scope.counters.append(carried[0])
            again = [self.increment(carried[0]), *self.body(carried[1:], inits[1:])]
            done, goes_on = (
                [self.pick(r.type) for r in results],
                self.is_below(again[0], limit),
            )
            text, body = self.finish(carried, [goes_on, *again, *done])

        def run(values, *given):
            goes_on = True
            while goes_on:
                goes_on, *both = body.run(values, *given)
                given = both[: len(inits)]
            return both[len(inits) :]

        return self.emit_all(
            f"scf.execute_region -> ({types(results)}) {{\ncf.br ^loop({typed(inits)})\n"
            f"^loop({declared(carried)}):\n{text}\n"
            f"cf.cond_br {goes_on}, ^loop({typed(again)}), ^done({typed(done)})\n"
            f"^done({declared(results)}):\nscf.yield {typed(results)}\n}}",
            [value.type for value in results],
            inits,
            run,
        )

    def forall(self, inits=None):
        """Each iteration writes one row of each output; the last may be left."""
        inits = inits or [self.pick()]
        inits = inits + [self.pick(inits[0].type)] * (self.rng.random() < 0.3)
        kind = inits[0].type
        row, trips = (
            Tensor(1, kind.columns),
            min(max(kind.rows - self.rng.randint(0, 1), 1), 4),
        )
        counter, shared = self.fresh("index"), self.like(inits)
        with self.nested(is_parallel=True):
            self.scope.counters.append(counter)
            self.scope.tensors += shared * (self.rng.random() < 0.2)
            own = [self.extract(whole, row, (counter, 0, (1, 1))) for whole in shared]
            parts = self.body(own, own)
            text, body = self.finish([counter, *shared], [counter, *parts])
        writes = "\n".join(
            insert_row(part, whole, counter)
            for part, whole in zip(parts, shared, strict=True)
        )
        return self.emit_all(
            f"scf.forall ({counter}) in ({trips}) shared_outs({initialized(shared, inits)})"
            f" -> ({types(inits)}) {{\n{text}\nscf.forall.in_parallel {{\n{writes}\n}}\n}}",
            [kind] * len(inits),
            inits,
            lambda values, *x: run_forall(values, body, trips, x),
        )

    def row_loop(self):
        """Computes a tensor row by row, from another or from itself."""
        kind = self.pick().type
        source = self.pick(kind._replace(rows=min(kind.rows, 4)))
        kind, updates = source.type, self.rng.random() < 0.3
        init = source if updates else self.undefined(kind)
        counter, whole = self.fresh("index"), self.fresh(kind)
        row, place = kind._replace(rows=1), (counter, 0, (1, 1))
        is_parallel = self.rng.random() < 0.3
        bounds = [self.constant(n) for n in (0, kind.rows, 1)]
        with self.nested(is_parallel=is_parallel or self.scope.is_parallel):
            self.scope.counters.append(counter)
            self.grow(self.rng.randint(0, 2))
            part = self.extract(whole if updates else source, row, place)
            for _ in range(self.rng.randint(1, 2)):
                part = self.mix(row, [(part, SAME), (self.pick(row), SAME)])[0]
            last = [counter, part] if is_parallel else [self.insert(part, whole, place)]
            text, body = self.finish([counter, whole], last)
        carried = f"({whole} = {init}) -> ({kind})"
        if is_parallel:
            return self.emit_all(
                f"scf.forall ({counter}) in ({kind.rows}) shared_outs{carried} {{\n{text}"
                f"\nscf.forall.in_parallel {{\n{insert_row(part, whole, counter)}\n}}\n}}",
                [kind],
                [init],
                lambda values, *x: run_forall(values, body, kind.rows, x),
            )
        return self.emit_all(
            f"scf.for {counter} = {bounds[0]} to {bounds[1]} step {bounds[2]}"
            f" iter_args{carried} {{\n{text}\nscf.yield {typed(last)}\n}}",
            [kind],
            [init],
            lambda values, *x: run_for(values, body, (kind.rows,), x),
        )

    def update_slice(self):
        """Takes a slice out, works on it, and puts it back, as tiling does."""
        a = self.pick()
        kind = self.part_of(a.type)
        place = self.place(a.type, kind)
        part = self.extract(a, kind, place)
        self.scope.tensors.append(part)
        ways = [self.branch, self.for_loop, self.while_loop, self.forall, self.call]
        if self.scope.depth < 2 and self.rng.random() < 0.5:
            self.scope.tensors += self.rng.choice(ways)([part])
        else:
            self.scope.tensors += self.rng.choice(
                [self.set_element(part), self.mix(kind)]
            )
        self.grow(self.rng.choice([0, 0, 1]))
        return [self.insert(self.pick(kind), a, place)]

    def pick_marked(self, tensors):
        """The arguments to donate, and those to alias."""
        static = [tensor for tensor in tensors if tensor.type.rows is not None]
        aliased = [tensor for tensor in static if self.rng.random() < self.style.ties]
        donated = [t for t in tensors if t not in aliased and self.rng.random() < 0.2]
        return donated, aliased

    def update(self, state):
        """A new value for an aliased argument, often one that is made from it."""
        if self.rng.random() < 0.4:
            other = self.pick(state.type)
            self.scope.tensors += self.mix(state.type, [(state, SAME), (other, SAME)])
            if self.scope.tensors[-1].type == state.type:
                return self.scope.tensors[-1]
        return self.pick(state.type)

    def function(self, header, counter, buffers, tensors, marked, size=None, kept=0):
        """Gives its results and its meaning.

        The results start with the `kept` last tensors, and end with the aliased ones.
        """
        donated, aliased = marked
        arguments = [counter, *buffers, *tensors]
        with self.nested(
            tensors=list(tensors), buffers=list(buffers), counters=[counter]
        ):
            self.grow(size or self.rng.randint(0, 4))
            returned = self.scope.tensors[::-1][:kept] + self.pick_some()
            marks = dict.fromkeys(donated, " {stow.donate}")
            for state in aliased:
                marks[state] = f" {{stow.alias = {len(returned)}}}"
                returned.append(self.update(state))
            text, body = self.finish(arguments, returned)
        listed = [counter, *(Value(b.name, b.type.memref) for b in buffers), *tensors]
        signature = ", ".join(f"{declared([a])}{marks.get(a, '')}" for a in listed)
        self.functions.append(
            f"func.func {header}({signature}) -> ({types(returned)})"
            f" {{\n{text}\nreturn {typed(returned)}\n}}"
        )
        return returned, body

    def call(self, tensors=None, visibility="private"):
        """Calls a new function once or twice. Its buffers may be one and the same."""
        tensors = tensors or self.pick_some(0)
        buffers = [self.pick_buffer() for _ in range(self.rng.choice([0, 0, 1, 2]))]
        counter = self.fresh("index")
        symbol = f"@{self.name}_{counter.name[1:]}"
        parameters = self.like(tensors)
        returned, body = self.function(
            f"{visibility} {symbol}",
            counter,
            self.like(buffers),
            parameters,
            self.pick_marked(parameters),
        )
        results = []
        for _ in range(self.rng.randint(1, 2)):
            passed = [self.index_below(8), *buffers, *tensors]
            kinds = ", ".join(
                [
                    "index",
                    *(b.type.memref for b in buffers),
                    *(str(t.type) for t in tensors),
                ]
            )
            results += self.emit_all(
                f"func.call {symbol}({names(passed)}) : ({kinds}) -> ({types(returned)})",
                [value.type for value in returned],
                passed,
                lambda _, *x: body.run({}, *x),
            )
            self.scope.tensors += results
            tensors = [self.pick(tensor.type) for tensor in tensors]
        return results

    def call_public(self):
        return self.call(visibility="public")
