"""Random programs on tensors, for the passes that come before planning."""

from typing import NamedTuple

from builder import Builder, Scope, typed


class Tensor(NamedTuple):
    rows: int
    columns: int
    element: str

    def __str__(self):
        return f"tensor<{self.rows}x{self.columns}x{self.element}>"


class TensorProgram(Builder):
    max_depth = 2
    # A method, its weight, and whether it nests.
    statements = [
        ("new", 4, False),
        ("arithmetic", 4, False),
        ("cast", 3, False),
        ("transpose", 3, False),
        ("reshape", 2, False),
        ("matmul", 3, False),
        ("row_sums", 2, False),
        ("slice", 2, False),
        ("insert", 2, False),
        ("pad", 2, False),
        ("concat", 2, False),
        ("observe", 1, False),
        ("select", 1, False),
        ("branch", 1, True),
        ("for_loop", 1, True),
        ("while_loop", 1, True),
        ("call", 1, True),
    ]

    def __init__(self, rng, name):
        super().__init__(rng, name)
        self.unit = rng.choice([2, 3, 16])

    def allowed_reasons(self):
        return []

    def extent(self):
        return self.unit * self.rng.choice([1, 2, 4])

    def random_type(self):
        return Tensor(
            self.extent(), self.extent(), self.rng.choice(["i8", "i32", "i32"])
        )

    def add(self, scope, text, kind):
        scope.values.append((self.define(text), kind))
        return scope.values[-1]

    def empty(self, kind):
        return f"{self.define(f'tensor.empty() : {kind}')} : {kind}"

    def filled(self, kind, element):
        start = self.define(f"arith.constant {self.rng.randint(0, 3)} : {element}")
        fill = (
            f"linalg.fill ins({start} : {element}) outs({self.empty(kind)}) -> {kind}"
        )
        return f"{self.define(fill)} : {kind}"

    def make(self, scope, kind):
        inputs, maps = [], []
        for value in self.rng.sample(scope.values, min(len(scope.values), 4)):
            if value[1][:2] in (kind[:2], kind[1::-1]):
                inputs.append(value)
                same = value[1][:2] == kind[:2] and (
                    kind[0] != kind[1] or self.rng.random() < 0.7
                )
                maps.append("i, j" if same else "j, i")
        listed = ", ".join(f"affine_map<(i, j) -> ({one})>" for one in [*maps, "i, j"])
        name = self.define(
            f'linalg.generic {{indexing_maps = [{listed}], iterator_types = ["parallel", "parallel"]}}'
            f" {f'ins({typed(inputs)})' if inputs else ''} outs({self.empty(kind)}) {{"
        )
        elements = self.declare([*(each.element for _, each in inputs), kind.element])
        self.label("^bb0", elements)
        mixed = self.mix([*elements[:-1], self.position(0), self.position(1)])
        self.emit(
            f"linalg.yield {self.convert(mixed, 'i32', kind.element)} : {kind.element}"
        )
        self.emit(f"}} -> {kind}")
        scope.values.append((name, kind))
        return name, kind

    def arithmetic(self, scope):
        name, kind = self.pick(scope)
        op = self.rng.choice(["addi", "muli", "subi", "maxsi"])
        self.add(
            scope, f"arith.{op} {name}, {self.pick(scope, kind)[0]} : {kind}", kind
        )

    def cast(self, scope):
        name, kind = self.pick(scope)
        if kind.element == "i32":
            op, target = "trunci", kind._replace(element="i8")
        else:
            op, target = (
                self.rng.choice(["extsi", "extui"]),
                kind._replace(element="i32"),
            )
        self.add(scope, f"arith.{op} {name} : {kind} to {target}", target)

    def transpose(self, scope):
        name, kind = self.pick(scope)
        turned = Tensor(kind.columns, kind.rows, kind.element)
        text = f"linalg.transpose ins({name} : {kind}) outs({self.empty(turned)})"
        self.add(scope, f"{text} permutation = [1, 0]", turned)

    def reshape(self, scope):
        name, kind = self.pick(scope)
        flat = f"tensor<{kind.rows * kind.columns}x{kind.element}>"
        recut = Tensor(kind.columns, kind.rows, kind.element)
        name = self.define(
            f"tensor.collapse_shape {name} [[0, 1]] : {kind} into {flat}"
        )
        shape = f"output_shape [{recut.rows}, {recut.columns}]"
        self.add(
            scope,
            f"tensor.expand_shape {name} [[0, 1]] {shape} : {flat} into {recut}",
            recut,
        )

    def matmul(self, scope):
        left = self.pick(scope)
        right = self.pick(
            scope, Tensor(left[1].columns, self.extent(), left[1].element)
        )
        kind = Tensor(left[1].rows, right[1].columns, "i32")
        start = (
            typed([self.pick(scope, kind)])
            if self.rng.random() < 0.2
            else self.filled(kind, "i32")
        )
        self.add(
            scope,
            f"linalg.matmul ins({typed([left, right])}) outs({start}) -> {kind}",
            kind,
        )

    def row_sums(self, scope):
        name, kind = self.pick(scope)
        rows = f"tensor<{kind.rows}x{kind.element}>"
        sums = self.define(
            f"linalg.reduce {{ arith.addi }} ins({name} : {kind})"
            f" outs({self.filled(rows, kind.element)}) dimensions = [1]"
        )
        text = f"linalg.broadcast ins({sums} : {rows}) outs({self.empty(kind)}) dimensions = [1]"
        self.add(scope, text, kind)

    def window(self, kind):
        part = Tensor(self.unit, kind.columns, kind.element)
        start = self.rng.randint(0, kind.rows - part.rows)
        return part, f"[{start}, 0] [{part.rows}, {part.columns}] [1, 1]"

    def slice(self, scope):
        name, kind = self.pick(scope)
        part, window = self.window(kind)
        self.add(scope, f"tensor.extract_slice {name}{window} : {kind} to {part}", part)

    def insert(self, scope):
        name, kind = self.pick(scope)
        part, window = self.window(kind)
        source = self.pick(scope, part)[0]
        self.add(
            scope,
            f"tensor.insert_slice {source} into {name}{window} : {part} into {kind}",
            kind,
        )

    def pad(self, scope):
        name, kind = self.pick(scope, self.random_type()._replace(rows=self.unit))
        padded, low = kind._replace(rows=2 * self.unit), self.rng.randint(0, self.unit)
        value = self.define(f"arith.constant 7 : {kind.element}")
        self.add(
            scope,
            f"tensor.pad {name} low[{low}, 0] high[{self.unit - low}, 0] {{",
            padded,
        )
        self.label("^bb0", self.declare(["index", "index"]))
        self.emit(f"tensor.yield {value} : {kind.element}\n}} : {kind} to {padded}")

    def concat(self, scope):
        kind = self.random_type()._replace(columns=self.unit)
        both = kind._replace(columns=2 * self.unit)
        operands = f"{self.pick(scope, kind)[0]}, {self.pick(scope, kind)[0]}"
        self.add(
            scope, f"tensor.concat dim(1) {operands} : ({kind}, {kind}) -> {both}", both
        )

    def observe(self, scope, value=None):
        name, kind = value or self.pick(scope)
        total = self.define(
            "linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>],"
            f' iterator_types = ["reduction", "reduction"]}} ins({name} : {kind})'
            f" outs({self.filled('tensor<i32>', 'i32')}) {{"
        )
        elements = self.declare([kind.element, "i32"])
        self.label("^bb0", elements)
        self.emit(f"linalg.yield {self.mix(elements[::-1])} : i32\n}} -> tensor<i32>")
        old = self.define("memref.load %sum[] : memref<i32>")
        new = self.define(f"tensor.extract {total}[] : tensor<i32>")
        self.emit(
            f"memref.store {self.mix([(old, 'i32'), (new, 'i32')])}, %sum[] : memref<i32>"
        )

    def build(self):
        """A public kernel, and a caller that also checks the kernel's arguments."""
        common = [("%zero", "index"), ("%sum", "memref<i32>")]
        arguments = self.declare(self.random_type() for _ in range(2))

        def kernel():
            scope = Scope(list(arguments))
            self.block(scope, self.rng.randint(4, 14))
            return [scope.values[-1], *self.pick_some(scope, 0)]

        returned = self.function(f"@{self.name}_kernel", common + arguments, kernel)

        def caller():
            inputs = [self.make(Scope([]), kind) for _, kind in arguments]
            results = self.declare(kind for _, kind in returned)
            operands, _, kinds = typed(common + inputs).partition(" : ")
            defined, _, result_kinds = typed(results).partition(" : ")
            self.emit(
                f"{defined} = func.call @{self.name}_kernel({operands})"
                f" : ({kinds}) -> ({result_kinds})"
            )
            for value in results + inputs:
                self.observe(None, value)
            return []

        self.function(f"@{self.name}", common, caller)
        return "\n".join(self.functions)
