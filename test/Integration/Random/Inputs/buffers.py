"""Random programs on memrefs."""

from typing import NamedTuple

from builder import Builder, Scope, names, typed, types


class Buffer(NamedTuple):
    length: int
    element: str
    strided: bool = False

    def __str__(self):
        layout = ", strided<[1], offset: ?>" if self.strided else ""
        return f"memref<{self.length}x{self.element}{layout}>"


class BufferProgram(Builder):
    length = (3, 8)
    # A method, its weight, and whether it nests.
    statements = [
        ("new", 5, False),
        ("observe", 5, False),
        ("overwrite", 2, False),
        ("view", 3, False),
        ("select", 2, False),
        ("freed_scratch", 1, False),
        ("branch", 3, True),
        ("for_loop", 2, True),
        ("affine_loop", 1, True),
        ("while_loop", 1, True),
        ("cf_loop", 1, True),
        ("cf_branch", 1, True),
        ("parallel_loop", 1, True),
        ("call", 2, True),
        ("tasks", 2, True),
    ]

    def __init__(self, rng, name):
        super().__init__(rng, name)
        self.elements = rng.sample(["i8", "i24", "i32", "i64", "f32", "f64"], 2)
        self.has_unbounded = rng.random() < 0.2
        self.streams = rng.choice([1] * 8 + [3])
        self.any_order = self.streams == 1 and rng.random() < 0.1

    def allowed_reasons(self):
        """Why a buffer of this program may stay unplanned."""
        reasons = ["its size has no bound"] if self.has_unbounded else []
        if self.streams > 1 or self.any_order:
            reasons.append("a loop's next trip may start while it is still in use")
        return reasons

    def random_type(self):
        length = self.rng.choice([4, 8, 8])
        return Buffer(length, self.rng.choice(self.elements), self.rng.random() < 0.15)

    def stream(self, scope):
        if self.streams == 1 or not scope.is_entry or scope.frozen:
            return ""
        return f"attrs = {{stow.stream = {self.rng.randrange(self.streams)}}}"

    def allocate(self, scope, kind):
        plain, chance = kind._replace(strided=False), self.rng.random()
        if chance < 0.8:
            name, made = self.define(f"memref.alloc() : {plain}"), plain
        else:
            length = self.define(f"arith.addi %zero, {self.index(kind.length)} : index")
            unbounded = self.has_unbounded and scope.is_entry and not scope.frozen
            bound = "" if unbounded else f"{{stow.bound = [{kind.length + 3}]}}"
            made = f"memref<?x{kind.element}>"
            name = self.define(f"memref.alloc({length}) {bound} : {made}")
        return (
            name
            if made == kind
            else self.define(f"memref.cast {name} : {made} to {kind}")
        )

    def compute(self, scope, inputs, output, reverse):
        """Fills `output` from the inputs, which a reversed read must not alias."""
        read = (
            f"affine_map<(i) -> ({f'{output[1].length - 1} - i' if reverse else 'i'})>"
        )
        maps = ", ".join([read] * len(inputs) + ["affine_map<(i) -> (i)>"])
        self.emit(
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}'
            f" {f'ins({typed(inputs)})' if inputs else ''} outs({typed([output])})"
            f" {self.stream(scope)} {{"
        )
        elements = self.declare(kind.element for _, kind in [*inputs, output])
        self.label("^bb0", elements)
        mixed = self.mix([*(elements[:-1] if reverse else elements), self.position()])
        result = self.convert(mixed, "i32", output[1].element)
        self.emit(f"linalg.yield {result} : {output[1].element}\n}}")

    def make(self, scope, kind):
        fitting = [value for value in scope.values if value[1].length == kind.length]
        inputs = self.rng.sample(fitting, min(len(fitting), self.rng.randint(0, 2)))
        value = (self.allocate(scope, kind), kind)
        if self.rng.random() < 0.1 and scope.values:
            self.observe(scope)
        self.compute(scope, inputs, value, reverse=True)
        scope.values.append(value)
        return value

    def overwrite(self, scope):
        if not scope.frozen:
            self.compute(scope, [], self.pick(scope), reverse=False)

    def observe(self, scope, value=None):
        name, kind = value or self.pick(scope)
        self.emit(
            "linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],"
            f' iterator_types = ["reduction"]}} ins({name} : {kind})'
            f" outs({scope.checksum} : memref<i32>) {self.stream(scope)} {{"
        )
        elements = self.declare([kind.element, "i32"])
        self.label("^bb0", elements)
        self.emit(f"linalg.yield {self.mix(elements[::-1])} : i32\n}}")

    def freed_scratch(self, scope):
        kind = self.random_type()._replace(strided=False)
        value = (self.define(f"memref.alloc() : {kind}"), kind)
        self.compute(scope, [], value, reverse=True)
        self.observe(scope, value)
        self.emit(f"memref.dealloc {typed([value])}")

    def view(self, scope):
        name, kind = self.pick(scope)
        if kind.length == 8:
            half = Buffer(4, kind.element, strided=True)
            offset = self.index(self.rng.randint(0, 4))
            name = self.define(
                f"memref.subview {name}[{offset}] [4] [1] : {kind} to {half}"
            )
            scope.values.append((name, half))
        elif not kind.strided:
            square = f"memref<2x2x{kind.element}>"
            name = self.define(
                f"memref.expand_shape {name} [[0, 1]] output_shape [2, 2] : {kind} into {square}"
            )
            name = self.define(
                f"memref.collapse_shape {name} [[0, 1]] : {square} into {kind}"
            )
            scope.values.append((name, kind))

    def affine_loop(self, scope):
        self.for_loop(scope, "affine")

    def cf_loop(self, scope):
        inits = self.pick_some(scope)
        carried, results = (self.declare(kind for _, kind in inits) for _ in range(2))
        limit, counter = self.trips(), self.fresh()
        self.emit(f"{names(results)} = scf.execute_region -> ({types(results)}) {{")
        head, body, done = (self.fresh("^b") for _ in range(3))
        self.emit(f"cf.br {head}({typed([('%c0', 'index'), *inits])})")
        self.label(head, [(counter, "index"), *carried])
        more = self.define(f"arith.cmpi ult, {counter}, {limit} : index")
        self.emit(f"cf.cond_br {more}, {body}, {done}\n{done}:")
        inner = self.enter_trip(scope, counter, carried)
        self.emit(f"scf.yield {typed(self.pick_for(inner, results))}\n{body}:")
        inner = self.enter_trip(scope, counter, carried)
        self.block(inner)
        step = self.define(f"arith.addi {counter}, %c1 : index")
        self.emit(
            f"cf.br {head}({typed([(step, 'index'), *self.pick_for(inner, carried)])})\n}}"
        )
        scope.values += results

    def cf_branch(self, scope):
        kinds = [self.random_type()]
        merged, results = self.declare(kinds), self.declare(kinds)
        left, right, join = (self.fresh("^b") for _ in range(3))
        self.emit(f"{names(results)} = scf.execute_region -> ({types(results)}) {{")
        self.emit(f"cf.cond_br {self.condition(scope)}, {left}, {right}")
        for arm in (left, right):
            self.emit(f"{arm}:")
            inner = scope.nest()
            self.block(inner)
            self.emit(f"cf.br {join}({typed(self.pick_for(inner, merged))})")
        self.label(join, merged)
        self.emit(f"scf.yield {typed(merged)}\n}}")
        scope.values += results

    def run_apart(self, scope, output, position):
        """A block that shares nothing writable, and stores its own checksum."""
        checksum = self.define("memref.alloc() : memref<i32>")
        self.emit(f"memref.store {self.mix([])}, {checksum}[] : memref<i32>")
        inner = scope.nest(checksum=checksum, frozen=True, may_launch=False)
        self.block(inner)
        self.observe(inner)
        total = self.define(f"memref.load {checksum}[] : memref<i32>")
        self.emit(f"memref.store {total}, {output[0]}[{position}] : {output[1]}")

    def parallel_loop(self, scope):
        output = (self.define("memref.alloc() : memref<4xi32>"), Buffer(4, "i32"))
        counter = self.fresh()
        if self.rng.random() < 0.5:
            self.emit(f"scf.forall ({counter}) in (4) {{")
        else:
            self.emit(
                f"scf.parallel ({counter}) = (%c0) to ({self.index(4)}) step (%c1) {{"
            )
        self.run_apart(scope, output, counter)
        self.emit("}")
        scope.values.append(output)

    def tasks(self, scope):
        if not scope.may_launch or self.streams > 1 or self.any_order:
            return
        was_frozen, scope.frozen, running = scope.frozen, True, []
        for _ in range(self.rng.randint(1, 3)):
            output = (self.define("memref.alloc() : memref<1xi32>"), Buffer(1, "i32"))
            after = [token for token, _ in running if self.rng.random() < 0.4]
            token = self.define(f"async.execute {f'[{after[0]}]' if after else ''} {{")
            self.run_apart(scope, output, "%c0")
            self.emit("async.yield\n}")
            running.append((token, output))
            self.block(scope.nest(), 1)
        self.rng.shuffle(running)
        for token, output in running:
            self.emit(f"async.await {token} : !async.token")
            self.observe(scope, output)
        scope.frozen = was_frozen

    def build(self):
        def body():
            scope = Scope([])
            self.block(scope, self.rng.randint(*self.length))
            for value in scope.values[-3:]:
                self.observe(scope, value)
            return []

        attributes = "attributes {stow.any_order}" if self.any_order else ""
        self.function(
            f"@{self.name}|{attributes}",
            [("%zero", "index"), ("%sum", "memref<i32>")],
            body,
        )
        return "\n".join(self.functions)


class SmallBufferProgram(BufferProgram):
    """Quicker to compile, for long runs."""

    length = (1, 3)
    max_depth = 2
    max_block = 2


class PublicCalleeProgram(SmallBufferProgram):
    """Callees allocate their results, so callers must find out what to free."""

    callee_visibility = "public"
    max_depth = 3
    statements = [
        (name, 12 if name == "call" else weight, nests)
        for name, weight, nests in BufferProgram.statements
        if name not in ("tasks", "parallel_loop")
    ]

    def __init__(self, rng, name):
        super().__init__(rng, name)
        self.streams, self.any_order = 1, False

    def allowed_reasons(self):
        return [*super().allowed_reasons(), "the function may return it"]


class ChainProgram(BufferProgram):
    """Buffers of one type pass through many merges, so slots take turns."""

    length = (5, 10)
    max_depth = 2
    max_block = 2
    statements = [
        (name, weight, nests)
        for name, weight, nests in BufferProgram.statements
        if name != "tasks"
    ]

    def __init__(self, rng, name):
        super().__init__(rng, name)
        self.streams, self.any_order, self.has_unbounded = 1, False, False

    def random_type(self):
        return Buffer(4, self.elements[0])

    def make(self, scope, kind):
        del scope.values[:-2]
        return super().make(scope, kind)
