"""Statements on tensors whose number of rows only the running program knows."""

import interpreter as meaning
from interpreter import each, wrap
from tensor_ops import TensorOps
from writer import Tensor, typed


class Sizes(TensorOps):
    def rows(self, most):
        """From 1 to `most`, by an expression that wraps round or is clamped."""
        i = self.rng.choice(self.scope.counters)
        a, b, c = self.rng.randint(1, 3), self.rng.randint(0, 9), self.rng.randint(2, 3)
        op, expression, function = self.rng.choice(
            [
                (
                    "apply",
                    f"(i * {a} + {b}) mod {most} + 1",
                    lambda i: (i * a + b) % most + 1,
                ),
                ("apply", f"({b} - i) mod {most} + 1", lambda i: (b - i) % most + 1),
                (
                    "apply",
                    f"{most} - ((i - {b}) floordiv {c}) mod {most}",
                    lambda i: most - (i - b) // c % most,
                ),
                (
                    "min",
                    f"i ceildiv {c} + 1, {most}",
                    lambda i: min(-(-i // c) + 1, most),
                ),
                ("max", f"{most} - i mod 8, 1", lambda i: max(most - i % 8, 1)),
            ]
        )
        text = f"affine.{op} affine_map<(i) -> ({expression})>({i})"
        return self.emit(text, "index", [i], function)

    def pick_dynamic(self):
        found = [value for value in self.scope.tensors if value.type.rows is None]
        return self.rng.choice(found or self.rng.choice([self.crop, self.repeat_row])())

    def crop(self):
        a = self.pick()
        kind, rows = a.type._replace(rows=None), self.rows(a.type.rows)
        text = f"tensor.extract_slice {a}[0, 0] [{rows}, {kind.columns}] [1, 1]"
        return [
            self.emit(
                f"{text} : {a.type} to {kind}", kind, [a, rows], lambda x, n: x[:n]
            )
        ]

    def repeat_row(self):
        a = self.pick()
        kind, rows = a.type._replace(rows=None), self.rows(8)
        row = self.collapse(self.extract(a, Tensor(1, kind.columns)))
        text = f"linalg.broadcast ins({typed([row])}) outs({typed([self.empty(kind, rows)])})"
        return [
            self.emit(
                f"{text} dimensions = [0]",
                kind,
                [row, rows],
                lambda x, n: (tuple(x),) * n,
            )
        ]

    def update_dynamic(self):
        a = self.pick_dynamic()
        if self.rng.random() < 0.5:
            return self.set_element(a)
        text = f"arith.addi {a}, {a} : {a.type}"
        return [self.emit(text, a.type, [a], lambda x: each(lambda e: wrap(2 * e), x))]

    def sum_dynamic(self):
        return self.column_sums(self.pick_dynamic())

    def uncrop(self):
        """Puts as many rows as fit back into a static tensor."""
        a = self.pick_dynamic()
        whole = self.pick(a.type._replace(rows=self.pick().type.rows))
        most, columns = whole.type[:2]
        size = self.emit(
            f"tensor.dim {a}, {self.constant(0)} : {a.type}", "index", [a], len
        )
        rows = self.emit(f"arith.minui {size}, {self.constant(most)} : index", "index")
        place = f"[0, 0] [{rows}, {columns}] [1, 1]"
        part = self.emit(
            f"tensor.extract_slice {a}{place} : {a.type} to {a.type}", a.type
        )
        return [
            self.emit(
                f"tensor.insert_slice {part} into {whole}{place} : {a.type} into {whole.type}",
                whole.type,
                [a, whole],
                lambda x, y: meaning.insert(x[:most], y, (0, 0)),
            )
        ]
