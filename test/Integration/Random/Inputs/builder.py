"""What the generators of random programs share: names, scopes, control flow."""

from dataclasses import dataclass, field, replace


@dataclass
class Scope:
    """The values in reach, as (name, type), and what the block may do."""

    values: list
    depth: int = 0
    checksum: str = "%sum"
    # Something else may be reading now, so nothing is overwritten.
    frozen: bool = False
    may_launch: bool = True
    is_entry: bool = True
    conditions: list = field(default_factory=lambda: ["%yes", "%no"])

    def nest(self, **changes):
        return replace(
            self,
            values=list(self.values),
            conditions=list(self.conditions),
            depth=self.depth + 1,
            **changes,
        )


def names(values):
    return ", ".join(name for name, _ in values)


def types(values):
    return ", ".join(str(kind) for _, kind in values)


def typed(values):
    return f"{names(values)} : {types(values)}" if values else ""


class Builder:
    """Subclasses give `make(scope, type)`, `random_type()` and `statements`."""

    max_depth = 3
    max_block = 4
    callee_visibility = "private"

    def __init__(self, rng, name):
        self.rng, self.name = rng, name
        self.lines, self.functions, self.count = [], [], 0

    def fresh(self, prefix="%v"):
        self.count += 1
        return f"{prefix}{self.count}"

    def emit(self, text):
        self.lines.append(text)

    def define(self, text):
        name = self.fresh()
        self.emit(f"{name} = {text}")
        return name

    def declare(self, kinds):
        return [(self.fresh(), kind) for kind in kinds]

    def index(self, number):
        return self.define(f"arith.constant {number} : index")

    def pick(self, scope, kind=None):
        """A value in scope, mostly a recent one; or else a new one."""
        found = [value for value in scope.values if kind in (None, value[1])]
        if not found or self.rng.random() < 0.1:
            return self.make(scope, kind or self.random_type())
        return self.rng.choice(found[-3:] if self.rng.random() < 0.6 else found)

    def pick_for(self, scope, targets):
        return [self.pick(scope, kind) for _, kind in targets]

    def pick_some(self, scope, least=1):
        return [self.pick(scope) for _ in range(self.rng.randint(least, 3))]

    def condition(self, scope):
        return self.rng.choice(scope.conditions[-3:])

    def trips(self):
        """An opaque count, so that nothing unrolls or folds the loop."""
        count = self.index(self.rng.choice([0, 1, 2, 3, 5]))
        return self.define(f"arith.addi %zero, {count} : index")

    def enter_trip(self, scope, counter, carried):
        inner = scope.nest()
        inner.values += carried
        inner.conditions.append(
            self.define(f"arith.index_cast {counter} : index to i1")
        )
        return inner

    def block(self, scope, length=None):
        for _ in range(length or self.rng.randint(1, self.max_block)):
            choices = [
                (statement, weight)
                for statement, weight, nests in self.statements
                if not nests or scope.depth < self.max_depth
            ]
            statement = self.rng.choices(*zip(*choices, strict=True))[0]
            getattr(self, statement)(scope)

    def new(self, scope):
        self.make(scope, self.random_type())

    def select(self, scope):
        first = self.pick(scope)
        second = self.pick(scope, first[1])
        operands = f"{self.condition(scope)}, {first[0]}, {second[0]}"
        scope.values.append(
            (self.define(f"arith.select {operands} : {first[1]}"), first[1])
        )

    def branch(self, scope):
        results = self.declare(
            self.random_type() for _ in range(self.rng.randint(1, 2))
        )
        self.emit(
            f"{names(results)} = scf.if {self.condition(scope)} -> ({types(results)}) {{"
        )
        for end in ("} else {", "}"):
            inner = scope.nest()
            self.block(inner)
            self.emit(f"scf.yield {typed(self.pick_for(inner, results))}\n{end}")
        scope.values += results

    def start_loop(self, scope):
        inits = self.pick_some(scope)
        kinds = [kind for _, kind in inits]
        carried, results = self.declare(kinds), self.declare(kinds)
        pairs = zip(carried, inits, strict=True)
        return ", ".join(f"{a} = {b}" for (a, _), (b, _) in pairs), carried, results

    def for_loop(self, scope, dialect="scf"):
        inits, carried, results = self.start_loop(scope)
        counter = self.fresh()
        steps = f"%c0 to {self.trips()} step %c1" if dialect == "scf" else "0 to 3"
        self.emit(
            f"{names(results)} = {dialect}.for {counter} = {steps}"
            f" iter_args({inits}) -> ({types(results)}) {{"
        )
        inner = self.enter_trip(scope, counter, carried)
        self.block(inner)
        self.emit(f"{dialect}.yield {typed(self.pick_for(inner, carried))}\n}}")
        scope.values += results

    def while_loop(self, scope):
        inits, before, results = self.start_loop(scope)
        after = self.declare(kind for _, kind in before)
        limit, first, second = self.trips(), self.fresh(), self.fresh()
        signature = f"(index, {types(before)})"
        self.emit(
            f"{self.fresh()}, {names(results)} = scf.while ({first} = %c0, {inits})"
            f" : {signature} -> {signature} {{"
        )
        inner = self.enter_trip(scope, first, before)
        self.block(inner, 1)
        passed = [(first, "index"), *self.pick_for(inner, before)]
        more = self.define(f"arith.cmpi ult, {first}, {limit} : index")
        self.emit(f"scf.condition({more}) {typed(passed)}\n}} do {{")
        self.label("^bb0", [(second, "index"), *after])
        inner = self.enter_trip(scope, second, after)
        self.block(inner)
        step = self.define(f"arith.addi {second}, %c1 : index")
        self.emit(
            f"scf.yield {typed([(step, 'index'), *self.pick_for(inner, before)])}\n}}"
        )
        scope.values += results

    def label(self, name, arguments):
        self.emit(f"{name}({', '.join(f'{a}: {kind}' for a, kind in arguments)}):")

    def function(self, header, arguments, body):
        """`body()` emits the ops, and gives the values to return."""
        outer, self.lines = self.lines, []
        self.emit("%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index")
        self.emit("%no = arith.cmpi ne, %zero, %c0 : index")
        self.emit("%yes = arith.cmpi eq, %zero, %c0 : index")
        results = body()
        listed = ", ".join(f"{name}: {kind}" for name, kind in arguments)
        name, _, attributes = header.partition("|")
        self.functions.append(
            f"func.func {name}({listed}) -> ({types(results)}) {attributes} {{\n"
            + "\n".join(self.lines)
            + f"\nfunc.return {typed(results)}\n}}"
        )
        self.lines = outer
        return results

    def call(self, scope):
        operands, symbol = self.pick_some(scope, 0), self.fresh(f"@{self.name}_")
        arguments = self.declare(kind for _, kind in operands)
        inner = scope.nest(is_entry=False, checksum="%sum")
        inner.values, inner.conditions = list(arguments), ["%yes", "%no"]

        def body():
            self.block(inner)
            return self.pick_some(inner)

        common = [("%zero", "index"), ("%sum", "memref<i32>")]
        returned = self.function(
            f"{self.callee_visibility} {symbol}", common + arguments, body
        )
        for _ in range(self.rng.randint(1, 2)):
            results = self.declare(kind for _, kind in returned)
            passed = [common[0], (scope.checksum, "memref<i32>"), *operands]
            self.emit(
                f"{names(results)} = func.call {symbol}({names(passed)})"
                f" : ({types(passed)}) -> ({types(results)})"
            )
            scope.values += results
            operands = self.pick_for(scope, operands)

    def convert(self, value, source, target):
        """Casts a scalar; floats go through i8, so they stay small and exact."""
        if source == target:
            return value
        if source[0] == "f":
            return self.convert(
                self.define(f"arith.fptosi {value} : {source} to i32"), "i32", target
            )
        if target[0] == "f":
            return self.define(
                f"arith.sitofp {self.convert(value, source, 'i8')} : i8 to {target}"
            )
        cast = "extsi" if int(source[1:]) < int(target[1:]) else "trunci"
        return self.define(f"arith.{cast} {value} : {source} to {target}")

    def mix(self, elements):
        """An i32 that depends on each (scalar, type), and on their order."""
        total = self.define(f"arith.constant {self.rng.randrange(1, 999)} : i32")
        factor = self.define("arith.constant 31 : i32")
        for value, element in elements:
            scaled = self.define(f"arith.muli {total}, {factor} : i32")
            total = self.define(
                f"arith.addi {scaled}, {self.convert(value, element, 'i32')} : i32"
            )
        return total

    def position(self, dimension=0):
        index = self.define(f"linalg.index {dimension} : index")
        return self.define(f"arith.index_cast {index} : index to i32"), "i32"
