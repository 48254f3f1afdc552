"""A graph of ops on floats of any rank, whose bits show each change of order.

To the interpreter, such an array is a dict from indices to numbers, row by row.
"""

import itertools
import math
from typing import NamedTuple

import interpreter as meaning
from interpreter import f32_bits, to_f16, to_f32
from tensor_ops import BINARY, TensorOps
from writer import Tensor, typed

MOST_ELEMENTS = 48


class Array(NamedTuple):
    shape: tuple
    element: str = "f32"

    def __str__(self):
        return f"tensor<{''.join(f'{n}x' for n in self.shape)}{self.element}>"


def indices(shape):
    return itertools.product(*map(range, shape))


def arrange(shape, numbers):
    return dict(zip(indices(shape), numbers, strict=True))


def without(index, axes):
    return tuple(n for axis, n in enumerate(index) if axis not in axes)


class Floats(TensorOps):
    def float_graph(self):
        """Gives the bits of the arrays that no op reads, and of a few others."""
        forms = [self.map_pair] * 5 + [self.regroup, self.spread] * 2
        forms += [self.root, self.add_position, self.scale, self.negate, self.permute]
        forms += [self.cut_into_blocks, self.round_trip, self.reduce, self.iterate]
        forms += [self.multiply_matrices, self.slide_window]
        a = self.pick()
        if math.prod(a.type[:2]) > MOST_ELEMENTS:
            a = self.extract(a, Tensor(*(min(n, 6) for n in a.type[:2])))
        self.arrays, self.unread = [self.as_array(self.to_floats(a, 0.013))], []
        for _ in range(self.rng.randint(4, 16)):
            x = self.read(self.arrays[-self.rng.choice([1, 1, 2, 4]) :])
            self.arrays.append(self.rng.choice(forms)(x))
            self.unread.append(self.arrays[-1])
        shown = [x for x in self.arrays if x in self.unread or self.rng.random() < 0.1]
        return list(map(self.show_bits, shown))

    def read(self, candidates):
        x = self.rng.choice(candidates)
        self.unread = [other for other in self.unread if other != x]
        return x

    def find(self, shape):
        known = [x for x in self.arrays if x.type.shape == shape]
        if known and self.rng.random() < 0.8:
            return self.read(known)
        data = [to_f32(self.rng.uniform(-2, 2)) for _ in indices(shape)]
        digits = "".join(
            f32_bits(n).to_bytes(4, "little", signed=True).hex() for n in data
        )
        text = f'arith.constant dense<"0x{digits}"> : {Array(shape)}'
        return self.emit(text, Array(shape), [], lambda: arrange(shape, data))

    def compute(self, text, shape, operands, element):
        """`element` gets an index and the operands."""
        return self.emit(
            text,
            Array(shape),
            operands,
            lambda *x: {i: to_f32(element(i, *x)) for i in indices(shape)},
        )

    def into(self, shape):
        return f"outs({typed([self.empty(Array(shape))])})"

    def halves(self, shape):
        half = typed([self.constant(0.5, "f32")])
        text = f"linalg.fill ins({half}) {self.into(shape)} -> {Array(shape)}"
        return self.compute(text, shape, [], lambda _: 0.5)

    def as_array(self, matrix):
        shape = matrix.type[:2]
        return self.rename(
            matrix, Array(shape), lambda x: arrange(shape, meaning.flatten(x))
        )

    def as_matrix(self, x):
        count = math.prod(x.type.shape)
        if len(x.type.shape) != 2:
            rows = self.factor(count)[0]
            x = self.regroup(x, (rows, count // rows))
        shape = x.type.shape
        return self.rename(
            x, Tensor(*shape, "f32"), lambda x: meaning.reshape([x.values()], *shape)
        )

    def show_bits(self, x):
        return self.convert(self.as_matrix(x), "bitcast", "i32", f32_bits)

    def factor(self, count):
        shape = []
        while count > 1 and len(shape) < 3:
            divisors = [n for n in range(1, count + 1) if count % n == 0]
            shape.append(self.rng.choice(divisors))
            count //= shape[-1]
        return (*shape, count)

    def pointwise(self, inputs, output, body, operands, element):
        """Each input comes with the loops that index it; None stands for 0."""
        shape = output.type.shape
        loops = range(len(shape))

        def listed(axes):
            return ", ".join("0" if axis is None else f"d{axis}" for axis in axes)

        maps = ", ".join(
            f"affine_map<({listed(loops)}) -> ({listed(axes)})>"
            for axes in [*(axes for _, axes in inputs), loops]
        )
        iterators = ", ".join(['"parallel"'] * len(shape))
        arguments = "".join(f"%x{n}: f32, " for n in range(len(inputs)))
        text = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
            ins({typed([x for x, _ in inputs])}) outs({typed([output])}) {{
            ^bb0({arguments}%old: f32):
              {body}
              linalg.yield %r : f32
            }} -> {output.type}"""
        return self.compute(text, shape, operands, element)

    def map_pair(self, x):
        """The second operand may be permuted, lack some loops, or read them at 0."""
        shape, (op, function) = x.type.shape, self.rng.choice(list(BINARY.items()))
        if self.rng.random() < 0.25:
            y = self.find(shape)
            text = f"arith.{op}f {x}, {y} : {x.type}"
            return self.compute(
                text, shape, [x, y], lambda i, x, y: function(x[i], y[i])
            )
        loops = range(len(shape))
        axes = self.rng.sample(loops, len(loops)) if self.rng.random() < 0.3 else loops
        axes = [axis for axis in axes if self.rng.random() < 0.9]
        axes = [a if shape[a] > 1 and self.rng.random() < 0.9 else None for a in axes]
        y = self.find(tuple(1 if axis is None else shape[axis] for axis in axes))
        inputs, step = [(x, loops), (y, axes)], f"arith.{op}f %x0, %x1 : f32"

        def element(i, x, y):
            return function(x[i], y[tuple(0 if a is None else i[a] for a in axes)])

        if self.rng.random() < 0.15:
            old = self.find(shape)
            return self.pointwise(
                inputs,
                old,
                f"%t = {step}\n%r = arith.addf %t, %old : f32",
                [x, y, old],
                lambda i, x, y, old: to_f32(element(i, x, y)) + old[i],
            )
        output = x if self.rng.random() < 0.2 else self.empty(x.type)
        return self.pointwise(inputs, output, f"%r = {step}", [x, y], element)

    def root(self, x):
        """Costly, and unlike a sine it is the same in every library."""
        shape = x.type.shape
        text = f"math.absf {x} : {x.type}"
        x = self.compute(text, shape, [x], lambda i, x: abs(x[i]))
        text = f"linalg.map {{math.sqrt}} ins({typed([x])}) {self.into(shape)}"
        return self.compute(text, shape, [x], lambda i, x: math.sqrt(x[i]))

    def add_position(self, x):
        """Reads a loop index, and maybe an element of a tensor that is no operand."""
        rank = len(x.type.shape)
        if rank == 0:
            return self.negate(x)
        axis, has_table = self.rng.randrange(rank), self.rng.random() < 0.5
        table = self.find(x.type.shape) if has_table else x
        place = ", ".join([*(f"%i{n}" for n in range(rank - 1)), str(self.constant(0))])
        body = "".join(f"%i{n} = linalg.index {n} : index\n" for n in range(rank))
        other = f"tensor.extract {table}[{place}] : {x.type}"
        body += f"""%n = arith.index_cast %i{axis} : index to i32
            %f = arith.sitofp %n : i32 to f32
            %s = arith.addf %f, %x0 : f32
            %e = {other if has_table else "arith.constant 0.5 : f32"}
            %r = arith.subf %s, %e : f32"""

        def element(i, x, y):
            return to_f32(i[axis] + x[i]) - (y[(*i[:-1], 0)] if has_table else 0.5)

        output = self.empty(x.type)
        return self.pointwise([(x, range(rank))], output, body, [x, table], element)

    def scale(self, x):
        text = f"arith.mulf {x}, {self.halves(x.type.shape)} : {x.type}"
        return self.compute(text, x.type.shape, [x], lambda i, x: x[i] * 0.5)

    def negate(self, x):
        text = f"arith.negf {x} {{stow.keep}} : {x.type}"
        return self.compute(text, x.type.shape, [x], lambda i, x: -x[i])

    def spread(self, x):
        shape = x.type.shape
        if math.prod(shape) > MOST_ELEMENTS or len(shape) > 3:
            return self.reduce(x)
        at = self.rng.randint(0, len(shape))
        shape = (*shape[:at], self.rng.randint(1, 3), *shape[at:])
        text = (
            f"linalg.broadcast ins({typed([x])}) {self.into(shape)} dimensions = [{at}]"
        )
        return self.compute(text, shape, [x], lambda i, x: x[without(i, [at])])

    def permute(self, x):
        if not (loops := range(len(x.type.shape))):
            return self.spread(x)
        order = self.rng.sample(loops, len(loops))
        shape = tuple(x.type.shape[axis] for axis in order)
        text = f"stow.shuffle {x} permute {order} : {x.type} -> {Array(shape)}"
        if self.rng.random() < 0.5:
            text = f"linalg.transpose ins({typed([x])}) {self.into(shape)} permutation = {order}"
        return self.compute(
            text, shape, [x], lambda i, x: x[tuple(i[order.index(n)] for n in loops)]
        )

    def regroup(self, x, shape=None):
        old = x.type.shape
        if shape or len(old) < 2 or self.rng.random() < 0.5:
            shape = shape or self.factor(math.prod(old))
            text = f"stow.shuffle {typed([x])} -> {Array(shape)}"
        else:
            at, groups = (
                self.rng.randrange(len(old) - 1),
                [[n] for n in range(len(old))],
            )
            groups[at : at + 2] = [[at, at + 1]]
            shape = tuple(math.prod(old[n] for n in group) for group in groups)
            text = f"tensor.collapse_shape {x} {groups} : {x.type} into {Array(shape)}"
        return self.emit(text, Array(shape), [x], lambda x: arrange(shape, x.values()))

    def cut_into_blocks(self, x):
        if len(x.type.shape) != 2:
            return self.regroup(x)
        rows, columns = x.type.shape
        shape = (-(-columns // 5), rows, 5)
        return self.compute(
            f"stow.shuffle {x} split [[{rows}], [{shape[0]}, 5]] permute [1, 0, 2]"
            f" pad(2.0 : f32) : {x.type} -> {Array(shape)}",
            shape,
            [x],
            lambda i, x: x.get((i[1], 5 * i[0] + i[2]), 2.0),
        )

    def round_trip(self, x):
        element, rounding = self.rng.choice([("f64", float), ("f16", to_f16)])
        kind = x.type._replace(element=element)
        other = self.emit(f"stow.typecvt {typed([x])} -> {kind}", kind)
        text = f"stow.typecvt {typed([other])} -> {x.type}"
        return self.compute(text, kind.shape, [x], lambda i, x: rounding(x[i]))

    def reduce(self, x):
        if not (loops := range(len(x.type.shape))):
            return self.spread(x)
        axes = [n for n in loops if self.rng.random() < 0.4] or [loops[-1]]
        start = self.halves(without(x.type.shape, axes))

        def add_up(x, sums):
            sums = dict(sums)
            for index, number in x.items():
                sums[without(index, axes)] = to_f32(sums[without(index, axes)] + number)
            return sums

        text = f"linalg.reduce {{arith.addf}} ins({typed([x])}) outs({typed([start])})"
        return self.emit(f"{text} dimensions = {axes}", start.type, [x, start], add_up)

    def multiply_matrices(self, x):
        a, other = self.as_matrix(x), self.rng.randint(1, 3)
        if self.rng.random() < 0.5:
            b = self.as_matrix(self.find((a.type.columns, other)))
        else:
            a, b = self.as_matrix(self.find((other, a.type.rows))), a
        start = self.fill(a.type._replace(columns=b.type.columns), 0.5)
        return self.as_array(self.matmul(a, b, start, to_f32)[0])

    def slide_window(self, x):
        a = self.as_matrix(x)
        weights = self.as_matrix(self.find(tuple(min(n, 2) for n in a.type[:2])))
        return self.as_array(self.convolve(a, weights, 0.5, to_f32)[0])

    def iterate(self, x):
        y, zero, one, two = self.find(x.type.shape), *map(self.constant, range(3))
        text = f"""scf.for %trip = {zero} to {two} step {one} iter_args(%old = {x}) -> {x.type} {{
              %sum = arith.addf %old, {y} : {x.type}
              %new = math.absf %sum : {x.type}
              scf.yield %new : {x.type}
            }}"""
        return self.compute(
            text,
            x.type.shape,
            [x, y],
            lambda i, x, y: abs(abs(to_f32(x[i] + y[i])) + y[i]),
        )
