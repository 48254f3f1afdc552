"""Statements that put a larger tensor together, whose parts could lie in it."""

import interpreter as meaning
from tensor_ops import SAME, TensorOps
from writer import Tensor, names, types


class Assembly(TensorOps):
    def has_room(self, kind):
        """Sizes must not double without end."""
        return max(kind[:2]) <= max(32, 2 * max(max(k[:2]) for k in self.kinds))

    def pad(self):
        a, value = self.pick(), self.constant(5, "i32")
        most = 2, self.rng.choice([0, 2])
        low, high = ([self.rng.randint(0, n) for n in most] for _ in range(2))
        kind = Tensor(*map(sum, zip(a.type[:2], low, high, strict=True)))
        border = meaning.build(*kind[:2], lambda *_: 5)
        text = f"""tensor.pad {a} low{low} high{high} {{
            ^bb0(%i: index, %j: index):
              tensor.yield {value} : i32
            }} : {a.type} to {kind}"""
        return [self.emit(text, kind, [a], lambda x: meaning.insert(x, border, low))]

    def dilate(self):
        a = self.pick()
        kind = a.type._replace(rows=2 * a.type.rows)
        if not self.has_room(kind):
            return []
        return [self.insert(a, self.fill(kind), (self.constant(1), 0, (2, 1)))]

    def concat(self):
        """In each of the spellings that front ends have for it."""
        a, axis = self.pick(), self.rng.randrange(2)
        b = self.pick(a.type)
        kind = Tensor(a.type.rows * (2 - axis), a.type.columns * (1 + axis))
        if not self.has_room(kind):
            return []
        forms = [self.concat_op, self.concat_slices, self.concat_generic]
        return [self.rng.choices(forms, [2, 1, 1])[0](a, b, axis, kind)]

    def concat_op(self, a, b, axis, kind):
        parts = [a, b]
        if axis == 0 and self.rng.random() < 0.3:
            nothing = self.undefined(Tensor(0, kind.columns))
            parts.insert(self.rng.randint(0, 2), nothing)
        text = f"tensor.concat dim({axis}) {names(parts)} : ({types(parts)}) -> {kind}"
        return self.emit(text, kind, parts, lambda *x: meaning.concatenate(axis, *x))

    def concat_slices(self, a, b, axis, kind):
        whole = self.undefined(kind)
        for n, part in enumerate((a, b)):
            row, column = (n * a.type[i] * (i == axis) for i in range(2))
            whole = self.emit(
                f"tensor.insert_slice {part} into {whole}[{row}, {column}]"
                f" {list(a.type[:2])} [1, 1] : {part.type} into {kind}",
                kind,
                [part, whole],
                lambda x, y, at=(row, column): meaning.insert(x, y, at),
            )
        return whole

    def concat_generic(self, a, b, axis, kind):
        index, shifted = ("%j", "%i, %n") if axis else ("%i", "%n, %j")
        body = f"""%end = arith.constant {a.type[axis]} : index
            %is_first = arith.cmpi ult, {index}, %end : index
            %s = scf.if %is_first -> i32 {{
              %e = tensor.extract {a}[%i, %j] : {a.type}
              scf.yield %e : i32
            }} else {{
              %n = arith.subi {index}, %end : index
              %e = tensor.extract {b}[{shifted}] : {b.type}
              scf.yield %e : i32
            }}
            linalg.yield %s : i32"""

        def compute(_, x, y):
            return [meaning.concatenate(axis, x, y)]

        output = self.empty(kind)
        return self.generic([], [output], [SAME], body, compute, reads=[a, b])[0]
