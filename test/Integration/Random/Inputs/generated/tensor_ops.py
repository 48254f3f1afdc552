"""Statements that compute on tensors. Each gives the tensors that it made."""

import operator
import re

import interpreter as meaning
from interpreter import accumulate, build, each, f32_bits, to_f32, wrap
from writer import Tensor, Writer, typed

BINARY = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
SAME, SWAPPED, ROW = "i, j", "j, i", "0, j"


def window(offsets, sizes, strides=(1, 1)):
    return "".join(f"[{a}, {b}]" for a, b in (offsets, sizes, strides))


class TensorOps(Writer):
    def __init__(self, rng, unit):
        super().__init__(rng)
        extents = [unit, 2 * unit, 4 * unit]
        # With few types, the same tensors meet again and again.
        self.kinds = [
            Tensor(rng.choice(extents), rng.choice(extents))
            for _ in range(rng.choice([1, 1, 2, 3]))
        ]

    def pick(self, kind=None):
        """A tensor in scope, often a recent one. Static, unless asked for."""
        found = [
            value
            for value in self.scope.tensors
            if (value.type == kind if kind else value.type.rows)
        ]
        if found and self.rng.random() < 0.95:
            return self.rng.choice(found[-3:] if self.rng.random() < 0.5 else found)
        made = self.make(kind or self.rng.choice(self.kinds))
        self.scope.tensors.append(made)
        return made

    def make(self, kind):
        if kind.rows is None:
            source = self.pick(kind._replace(rows=self.rng.randint(1, 4)))
            text = f"tensor.cast {source} : {source.type} to {kind}"
            return self.emit(text, kind, [source], lambda x: x)
        form = self.rng.randrange(4)
        if form == 0:
            data = build(kind.rows, kind.columns, lambda *_: self.rng.randrange(99))
            text = f"arith.constant dense<{[list(row) for row in data]}> : {kind}"
            return self.emit(text, kind, [], lambda: data)
        if form == 1:
            return self.fill(kind)
        old = self.rng.choice([t for t in self.scope.tensors if t.type.rows] or [None])
        if form == 2 or not old:
            return self.mix(kind, [])[0]
        return self.gather(old, kind)[0]

    def new(self):
        return [self.make(self.rng.choice(self.kinds))]

    def fill(self, kind, number=None):
        number = self.rng.randrange(9) if number is None else number
        value, empty = self.constant(number, kind.element), self.empty(kind)
        return self.emit(
            f"linalg.fill ins({typed([value])}) outs({typed([empty])}) -> {kind}",
            kind,
            [],
            lambda: build(kind.rows, kind.columns, lambda *_: number),
        )

    def undefined(self, kind):
        """An empty tensor that the interpreter can insert into."""
        text = f"tensor.empty() : {kind}"
        return self.emit(text, kind, [], lambda: build(*kind[:2], lambda *_: None))

    def destination(self, kind):
        """Its contents are ignored."""
        form = self.rng.random()
        if form < 0.2:
            return self.pick(kind)
        if form < 0.25:
            return self.emit(f"bufferization.alloc_tensor() : {kind}", kind)
        return self.empty(kind)

    def generic(self, inputs, outputs, maps, body, function, reduces="", reads=()):
        """The body's arguments are %x0, %x1 and so on; %i and %j are the indices."""
        loops = ["reduction" if i in reduces else "parallel" for i in "ij"]
        spaces = ", ".join(f"affine_map<(i, j) -> ({one})>" for one in maps)
        arguments = ", ".join(
            f"%x{n}: {value.type.element}" for n, value in enumerate(inputs + outputs)
        )
        indices = "".join(
            f"%{i} = linalg.index {n} : index\n"
            for n, i in enumerate("ij")
            if re.search(rf"%{i}\b", body)
        )
        kinds = [output.type for output in outputs]
        keep = " attrs = {stow.keep}" if self.rng.random() < 0.03 else ""
        text = (
            f"linalg.generic {{indexing_maps = [{spaces}], iterator_types = {loops}}}"
            f"{f' ins({typed(inputs)})' if inputs else ''} outs({typed(outputs)}){keep}"
            f" {{\n^bb0({arguments}):\n{indices}{body}\n}}"
            f" -> ({', '.join(map(str, kinds))})"
        ).replace("'", '"')
        return self.emit_all(
            text, kinds, [*inputs, *outputs, *reads], lambda _, *x: function(*x)
        )

    def mix(self, kind=None, inputs=None):
        """Up to three results that depend on the position and on each input."""
        kind = kind or self.pick().type
        turned = Tensor(kind.columns, kind.rows)
        if inputs is None:
            choices = [(kind, SAME)] * 6
            choices += [(turned, SWAPPED), (kind._replace(rows=1), ROW)]
            drawn = self.rng.choices(choices, k=self.rng.randint(1, 3))
            inputs = [(self.pick(one), order) for one, order in drawn]
        count = self.rng.choice([1, 1, 1, 1, 2, 2, 3])
        factors = [self.rng.randrange(3, 99) for _ in range(count)]
        orders = [SAME, *self.rng.choices([SAME, SWAPPED], [4, 1], k=count - 1)]
        body = "%ii = arith.index_cast %i : index to i32\n"
        body += "%jj = arith.index_cast %j : index to i32\n"
        terms = [f"%x{n}" for n in range(len(inputs))] + ["%ii", "%jj"]
        for r, factor in enumerate(factors):
            body += f"%k{r} = arith.constant {factor} : i32\n"
            total = f"%k{r}"
            for n, term in enumerate(terms):
                body += f"%m{r}_{n} = arith.muli {total}, %k{r} : i32\n"
                body += f"%s{r}_{n} = arith.addi %m{r}_{n}, {term} : i32\n"
                total = f"%s{r}_{n}"
        totals = ", ".join(f"%s{r}_{len(terms) - 1}" for r in range(len(factors)))
        body += f"linalg.yield {totals} : {', '.join(['i32'] * len(factors))}"

        def arrange(tensor, order):
            if order == SWAPPED:
                return meaning.transpose(tensor)
            return tensor * kind.rows if order == ROW else tensor

        def compute(*tensors):
            read = [
                arrange(tensor, order)
                for tensor, (_, order) in zip(tensors, inputs, strict=False)
            ]

            def element(factor, i, j):
                total = factor
                for term in [*(tensor[i][j] for tensor in read), i, j]:
                    total = total * factor + term
                return wrap(total)

            return [
                arrange(build(*kind[:2], lambda i, j, k=k: element(k, i, j)), order)
                for k, order in zip(factors, orders, strict=True)
            ]

        # A new tensor must not need an older one of its type.
        get = self.destination if inputs else self.empty
        outputs = [get(kind if order == SAME else turned) for order in orders]
        maps = [order for _, order in inputs] + orders
        return self.generic(
            [value for value, _ in inputs], outputs, maps, body, compute
        )

    def gather(self, source=None, kind=None):
        """The body reads a tensor that is no operand, and may be the destination."""
        output = self.empty(kind) if kind else self.destination(self.pick().type)
        source, kind = source or self.pick(), output.type
        rows, columns = source.type[:2]
        body = f"""%a = affine.apply affine_map<(i) -> ((i + 1) mod {rows})>(%i)
            %b = affine.apply affine_map<(j) -> ((j * 3 + 1) mod {columns})>(%j)
            %e = tensor.extract {source}[%a, %b] : {source.type}
            linalg.yield %e : i32"""

        def compute(_, x):
            return [
                build(*kind[:2], lambda i, j: x[(i + 1) % rows][(j * 3 + 1) % columns])
            ]

        return self.generic([], [output], [SAME], body, compute, reads=[source])

    def look_up(self):
        """The body reads a tensor out of step, which may be its own input."""
        a = self.pick()
        table, zero = self.pick(a.type), self.constant(0)
        body = f"""%e = tensor.extract {table}[{zero}, %j] : {table.type}
            %s = arith.addi %x0, %e : i32
            linalg.yield %s : i32"""

        def compute(x, _, y):
            return [each(lambda *e: wrap(sum(e)), x, y[:1] * len(x))]

        output = self.empty(a.type)
        return self.generic([a], [output], [SAME] * 2, body, compute, reads=[table])

    def subtract_from(self):
        """The body reads the destination."""
        output, order = self.pick(), self.rng.choice([SAME, SAME, SWAPPED])
        rows, columns = output.type[:2]
        a = self.pick(output.type if order == SAME else Tensor(columns, rows))

        def compute(x, y):
            x = x if order == SAME else meaning.transpose(x)
            return [each(lambda e, old: wrap(old - e), x, y)]

        body = "%s = arith.subi %x1, %x0 : i32\nlinalg.yield %s : i32"
        return self.generic([a], [output], [order, SAME], body, compute)

    def arithmetic(self, a=None, b=None):
        a = a or self.pick()
        b, bits = b or self.pick(a.type), int(a.type.element[1:])
        op, function = self.rng.choice([*BINARY.items(), ("max", max)])
        text = f"arith.{op}{'s' * (op == 'max')}i {a}, {b} : {a.type}"
        if bits == 32 and self.rng.random() < 0.5:
            output = typed([self.destination(a.type)])
            text = f"linalg.{op} ins({typed([a, b])}) outs({output}) -> {a.type}"
        return [
            self.emit(
                text,
                a.type,
                [a, b],
                lambda x, y: each(lambda *e: wrap(function(*e), bits), x, y),
            )
        ]

    def copy(self):
        """In each of the spellings that some pass takes out."""
        a, form = self.pick(), self.rng.randrange(3)
        if form == 0:
            output = [self.destination(a.type)]
            body = "linalg.yield %x0 : i32"
            return self.generic([a], output, [SAME] * 2, body, lambda x, _: [x])
        if form == 1:
            return self.transpose(self.transpose(a)[0])
        text = (
            f"linalg.copy ins({typed([a])}) outs({typed([self.destination(a.type)])})"
        )
        return [self.emit(f"{text} -> {a.type}", a.type, [a], lambda x: x)]

    def set_element(self, tensor=None):
        a, number = tensor or self.pick(), self.rng.randrange(-99, 0)
        row, column = (
            self.index_below(a.type.rows or 1),
            self.index_below(a.type.columns),
        )
        text = f"tensor.insert {self.constant(number, 'i32')} into {a}[{row}, {column}]"
        return [
            self.emit(
                f"{text} : {a.type}",
                a.type,
                [a, row, column],
                lambda x, i, j: meaning.insert(((number,),), x, (i, j)),
            )
        ]

    def set_column(self):
        """The loops reach only a part of the destination, which the body ignores."""
        a = self.pick()
        source = self.pick(Tensor(a.type.rows, 1))
        return self.generic(
            [source],
            [a],
            [SAME, "i, 0"],
            "linalg.yield %x0 : i32",
            lambda x, y: [meaning.insert(x, y, (0, 0))],
        )

    def index_below(self, limit):
        if not self.scope.counters or self.rng.random() < 0.3:
            return self.constant(self.rng.randrange(limit))
        counter = self.rng.choice(self.scope.counters)
        text = f"arith.remui {counter}, {self.constant(limit)} : index"
        return self.emit(text, "index", [counter], lambda i: i % limit)

    def convert(self, value, op, element, function):
        kind = value.type._replace(element=element)
        text = f"arith.{op} {value} : {value.type} to {kind}"
        return self.emit(text, kind, [value], lambda x: each(function, x))

    def narrow(self, value):
        return self.convert(value, "trunci", "i8", lambda e: wrap(e, 8))

    def casts(self):
        a = self.pick()
        narrow = self.narrow(a)
        if self.rng.random() < 0.3:
            narrow = self.arithmetic(narrow, self.narrow(self.pick(a.type)))[0]
        if self.rng.random() < 0.5:
            narrow = self.transpose(narrow)[0]
        op, function = self.rng.choice([("extsi", int), ("extui", lambda e: e & 255)])
        return [self.convert(narrow, op, "i32", function)]

    def transpose(self, a=None):
        a = a or self.pick()
        kind = Tensor(a.type.columns, a.type.rows, a.type.element)
        text = f"linalg.transpose ins({typed([a])}) outs({typed([self.empty(kind)])})"
        return [self.emit(f"{text} permutation = [1, 0]", kind, [a], meaning.transpose)]

    def collapse(self, a):
        flat = f"tensor<{a.type.rows * a.type.columns}x{a.type.element}>"
        text = f"tensor.collapse_shape {a} [[0, 1]] : {a.type} into {flat}"
        return self.emit(text, flat, [a], meaning.flatten)

    def expand(self, flat, kind):
        text = f"tensor.expand_shape {flat} [[0, 1]] output_shape {list(kind[:2])}"
        return self.emit(
            f"{text} : {flat.type} into {kind}",
            kind,
            [flat],
            lambda x: meaning.reshape([x], *kind[:2]),
        )

    def reshape(self):
        a = self.pick()
        count = a.type.rows * a.type.columns
        others = [n for n in (1, 2, 4) if count % n == 0 and count <= 32 * n]
        rows = self.rng.choice([*a.type[:2], *others[-1:]])
        return [self.expand(self.collapse(a), Tensor(rows, count // rows))]

    def broadcast(self):
        kind = self.pick().type
        row = self.collapse(self.extract(self.pick(kind), Tensor(1, kind.columns)))
        text = f"linalg.broadcast ins({typed([row])}) outs({typed([self.empty(kind)])})"
        return [
            self.emit(
                f"{text} dimensions = [0]",
                kind,
                [row],
                lambda x: (tuple(x),) * kind.rows,
            )
        ]

    def pack(self):
        """Packs with padding, and then either unpacks or flattens the tiles."""
        a, tile = self.pick(), self.rng.choice([2, 3])
        rows, columns = a.type[:2]
        count = -(-columns // tile)
        kind = f"tensor<{rows}x{count}x{tile}xi32>"
        op = self.rng.choice(
            ["tensor.empty", "tensor.empty", "bufferization.alloc_tensor"]
        )
        output, padding = self.emit(f"{op}() : {kind}", kind), self.constant(7, "i32")
        tiles = f"inner_dims_pos = [1] inner_tiles = [{tile}]"
        packed = self.emit(
            f"linalg.pack {a} padding_value({typed([padding])}) {tiles}"
            f" into {output} : {a.type} -> {kind}",
            kind,
        )
        if self.rng.random() < 0.5:
            text = f"linalg.unpack {packed} {tiles} into {self.destination(a.type)}"
            return [self.emit(f"{text} : {kind} -> {a.type}", a.type, [a], lambda x: x)]
        wide = Tensor(rows, count * tile)
        return [
            self.emit(
                f"tensor.collapse_shape {packed} [[0], [1, 2]] : {kind} into {wide}",
                wide,
                [a],
                lambda x: meaning.insert(x, build(*wide[:2], lambda *_: 7), (0, 0)),
            )
        ]

    def matmul(self, a=None, b=None, start=None, rounding=wrap):
        a = a or self.pick()
        b = b or self.pick(Tensor(a.type.columns, self.pick().type.columns))
        kind = a.type._replace(columns=b.type.columns)
        if kind.element == "i32" and self.rng.random() < 0.2:
            a, b = self.narrow(a), self.narrow(b)
        start = start or self.rng.choice([self.pick, self.fill])(kind)

        def compute(x, y, z):
            columns = meaning.transpose(y)
            return build(
                *kind[:2],
                lambda i, j: accumulate(
                    z[i][j], map(operator.mul, x[i], columns[j]), rounding
                ),
            )

        text = f"linalg.matmul ins({typed([a, b])}) outs({typed([start])}) -> {kind}"
        return [self.emit(text, kind, [a, b, start], compute)]

    def convolve(self, a=None, weights=None, start=None, rounding=wrap):
        a = a or self.pick()
        weights = weights or self.pick(Tensor(*(min(n, 2) for n in a.type[:2])))
        height, width = weights.type[:2]
        kind = a.type._replace(
            rows=a.type.rows - height + 1, columns=a.type.columns - width + 1
        )
        start = self.fill(kind, start)

        def compute(x, w, z):
            def terms(i, j):
                return [
                    x[i + k][j + n] * w[k][n]
                    for k in range(height)
                    for n in range(width)
                ]

            return build(
                *kind[:2], lambda i, j: accumulate(z[i][j], terms(i, j), rounding)
            )

        text = f"linalg.conv_2d ins({typed([a, weights])}) outs({typed([start])}) -> {kind}"
        return [self.emit(text, kind, [a, weights, start], compute)]

    def column_sums(self, a=None, start=None, rounding=wrap):
        a = a or self.pick()
        start = start or self.pick(Tensor(1, a.type.columns))
        element = a.type.element
        return self.generic(
            [a],
            [start],
            [SAME, ROW],
            f"%s = arith.add{element[0]} %x1, %x0 : {element}\nlinalg.yield %s : {element}",
            lambda x, z: [
                build(
                    1,
                    len(z[0]),
                    lambda _, j: accumulate(z[0][j], (r[j] for r in x), rounding),
                )
            ],
            reduces="i",
        )

    def row_sums(self):
        """Each element becomes the sum of its row."""
        a = self.pick()
        start = self.collapse(self.fill(a.type._replace(columns=1), 3))
        sums = self.emit(
            f"linalg.reduce {{arith.addi}} ins({typed([a])}) outs({typed([start])})"
            " dimensions = [1]",
            start.type,
            [a],
            lambda x: [accumulate(3, row) for row in x],
        )
        output = self.empty(a.type)
        return [
            self.emit(
                f"linalg.broadcast ins({typed([sums])}) outs({typed([output])})"
                " dimensions = [1]",
                a.type,
                [sums],
                lambda x: build(*a.type[:2], lambda i, _: x[i]),
            )
        ]

    def checksum(self, a):
        """A scalar that depends on every element, and on their order."""
        start = self.emit(f"arith.constant dense<{a.type.rows}> : tensor<i32>", None)
        total = self.emit(
            f"""linalg.generic {{iterator_types = ["reduction", "reduction"],
              indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}}
              ins({typed([a])}) outs({start} : tensor<i32>) {{
            ^bb0(%x: i32, %old: i32):
              %factor = arith.constant 31 : i32
              %scaled = arith.muli %old, %factor : i32
              %new = arith.addi %scaled, %x : i32
              linalg.yield %new : i32
            }} -> tensor<i32>""",
            None,
        )
        text = f"tensor.extract {total}[] : tensor<i32>"
        return self.emit(text, "i32", [a], meaning.checksum)

    def fill_with_checksum(self):
        value, kind = self.checksum(self.pick()), self.rng.choice(self.kinds)
        text = f"linalg.fill ins({typed([value])}) outs({typed([self.empty(kind)])})"
        return [
            self.emit(
                f"{text} -> {kind}",
                kind,
                [value],
                lambda x: build(*kind[:2], lambda *_: x),
            )
        ]

    def to_floats(self, a, factor=0.37):
        """Small, and with enough digits that each sum of them rounds."""
        whole = self.convert(self.narrow(a), "sitofp", "f32", float)
        scale = self.emit(f"arith.constant dense<{factor}> : {whole.type}", whole.type)
        return self.emit(
            f"arith.mulf {whole}, {scale} : {whole.type}",
            whole.type,
            [whole],
            lambda x: each(lambda e: to_f32(e * to_f32(factor)), x),
        )

    def float_sums(self):
        """The bits of the result show in which order it was added up."""
        a, form = self.to_floats(self.pick()), self.rng.randrange(3)
        if form == 0:
            b = self.to_floats(self.pick(Tensor(a.type.columns, a.type.columns)))
            sums = self.matmul(a, b, self.fill(a.type, 0.5), to_f32)
        elif form == 1:
            sums = self.column_sums(a, self.fill(a.type._replace(rows=1), 0.5), to_f32)
        else:
            weights = self.to_floats(
                self.pick(Tensor(*(min(n, 2) for n in a.type[:2])))
            )
            sums = self.convolve(a, weights, 0.5, to_f32)
        return [self.convert(sums[0], "bitcast", "i32", f32_bits)]

    def place(self, whole, part):
        """Offsets and strides at which `part` fits into `whole`."""
        strides = [
            self.rng.choice([1, 1, 2]) if 2 * n - 1 <= m else 1
            for n, m in zip(part[:2], whole[:2], strict=True)
        ]
        room = [m - (n - 1) * s for n, m, s in zip(part, whole, strides, strict=False)]
        return self.index_below(room[0]), self.rng.randrange(room[1]), strides

    def part_of(self, whole):
        fitting = [
            value.type
            for value in self.scope.tensors
            if value.type.rows
            and value.type.rows <= whole.rows
            and value.type.columns <= whole.columns
        ]
        drawn = Tensor(self.rng.randint(1, whole.rows), whole.columns)
        return self.rng.choice([drawn, self.rng.choice(fitting or [drawn])])

    def extract(self, a, part, place=None):
        row, column, strides = place or self.place(a.type, part)
        text = f"tensor.extract_slice {a}{window((row, column), part[:2], strides)}"
        return self.emit(
            f"{text} : {a.type} to {part}",
            part,
            [a, row],
            lambda x, i: meaning.extract(x, (i, column), part[:2], strides),
        )

    def insert(self, part, a, place=None):
        row, column, strides = place or self.place(a.type, part.type)
        text = f"tensor.insert_slice {part} into {a}"
        return self.emit(
            f"{text}{window((row, column), part.type[:2], strides)} : {part.type} into {a.type}",
            a.type,
            [part, a, row],
            lambda x, y, i: meaning.insert(x, y, (i, column), strides),
        )

    def slice(self):
        a = self.pick()
        return [self.extract(a, self.part_of(a.type))]

    def overwrite_slice(self):
        a = self.pick()
        return [self.insert(self.pick(self.part_of(a.type)), a)]
