"""Random public functions with arguments, constants, results and idle buffers."""

from buffers import Buffer, BufferProgram
from builder import Scope, typed

COMMON = [("%zero", "index"), ("%sum", "memref<i32>")]
# A dynamic argument is this much shorter than its bound.
SLACK = 4
HOST = 'stow.pool = "host"'


def dense(rng, count, element):
    suffix = ".0" if element[0] == "f" else ""
    return f"[{', '.join(f'{rng.randrange(99)}{suffix}' for _ in range(count))}]"


class BufferKernel(BufferProgram):
    """Arguments 2 and 3 are only read."""

    max_depth = 2
    max_block = 3
    statements = [
        *BufferProgram.statements,
        ("new", 4, False),
        ("read_given", 4, False),
        ("fill", 1, False),
        ("copy", 1, False),
        ("poke", 2, False),
        ("measure", 1, False),
        ("plain_loop", 2, True),
        ("plain_branch", 2, True),
    ]

    def __init__(self, rng, name):
        super().__init__(rng, name)
        self.has_unbounded = False
        self.read_only = self.declare(self.plain_type() for _ in range(2))
        self.constant = self.plain_type()

    def plain_type(self):
        return self.random_type()._replace(strided=False)

    def pick(self, scope, kind=None):
        """Old values are as likely as recent ones, so that many lie idle."""
        found = [value for value in scope.values if kind in (None, value[1])]
        if found and self.rng.random() < 0.7:
            return self.rng.choice(found)
        return super().pick(scope, kind)

    def scalar(self, kind):
        return self.convert(self.mix([]), "i32", kind.element)

    def read_given(self, scope):
        if scope.is_entry and self.rng.random() < 0.6:
            source = self.rng.choice(self.read_only)
        else:
            text = f"memref.get_global @{self.name}_table : {self.constant}"
            source = (self.define(text), self.constant)
        value = (self.allocate(scope, source[1]), source[1])
        self.compute(scope, [source], value, reverse=True)
        scope.values.append(value)

    def may_write(self, scope):
        return not scope.frozen and self.streams == 1 and not self.any_order

    def fill(self, scope):
        if self.may_write(scope):
            name, kind = self.pick(scope)
            start = f"{self.scalar(kind)} : {kind.element}"
            self.emit(f"linalg.fill ins({start}) outs({name} : {kind})")

    def copy(self, scope):
        if self.may_write(scope):
            name, kind = self.pick(scope)
            source = self.make(scope, kind)[0]
            self.emit(f"linalg.copy ins({source} : {kind}) outs({name} : {kind})")

    def poke(self, scope):
        if self.may_write(scope):
            name, kind = self.pick(scope)
            self.emit(f"memref.store {self.scalar(kind)}, {name}[%c1] : {kind}")

    def measure(self, scope):
        name, kind = self.pick(scope)
        length = self.define(f"memref.dim {name}, %c0 : {kind}")
        number = self.define(f"arith.index_cast {length} : index to i32")
        if self.may_write(scope):
            old = self.define(f"memref.load {scope.checksum}[] : memref<i32>")
            mixed = self.mix([(old, "i32"), (number, "i32")])
            self.emit(f"memref.store {mixed}, {scope.checksum}[] : memref<i32>")

    def plain_loop(self, scope):
        counter = self.fresh()
        self.emit(f"scf.for {counter} = %c0 to {self.trips()} step %c1 {{")
        self.block(self.enter_trip(scope, counter, []), self.rng.randint(2, 5))
        self.emit("}")

    def plain_branch(self, scope):
        self.emit(f"scf.if {self.condition(scope)} {{")
        for end in self.rng.choice([["}"], ["} else {", "}"]]):
            self.block(scope.nest())
            self.emit(end)

    def next_block(self, scope):
        """Ends the function's block, with a detour that may be skipped."""
        detour, join = self.fresh("^b"), self.fresh("^b")
        self.emit(f"cf.cond_br {self.condition(scope)}, {detour}, {join}\n{detour}:")
        self.block(scope.nest())
        self.emit(f"cf.br {join}\n{join}:")

    def build(self):
        written = self.declare([self.plain_type()])
        bounded, kind = self.fresh(), self.plain_type()
        dynamic = f"memref<?x{kind.element}>"
        has_blocks = self.rng.random() < 0.15

        def body():
            scope, results = Scope(list(written)), []
            cast = self.define(f"memref.cast {bounded} : {dynamic} to {kind}")
            scope.values.append((cast, kind))
            freed = (self.define("memref.alloc() : memref<8xi32>"), Buffer(8, "i32"))
            self.compute(scope, [], freed, reverse=True)
            for _ in range(3):
                self.block(scope, self.rng.randint(1, 4))
                if self.rng.random() < 0.4:
                    results.append(self.make(scope, self.plain_type()))
                if has_blocks:
                    self.next_block(scope)
            for value in [freed, *self.rng.choices(scope.values, k=4)]:
                self.observe(scope, value)
            self.emit(f"memref.dealloc {typed([freed])}")
            return results

        def mark(chance=0.1):
            return f"{{{HOST}}}" if self.rng.random() < chance else ""

        given = [(name, f"{each} {mark()}") for name, each in self.read_only + written]
        given.append((bounded, f"{dynamic} {{stow.bound = [{kind.length + SLACK}]}}"))
        attributes = "attributes {stow.any_order}" if self.any_order else ""
        self.function(f"@{self.name}|{attributes}", COMMON + given, body)
        data = dense(self.rng, self.constant.length, self.constant.element)
        return "\n".join(
            [
                f'memref.global "private" constant @{self.name}_table'
                f" : {self.constant} = dense<{data}> {mark()}",
                *self.functions,
            ]
        )
