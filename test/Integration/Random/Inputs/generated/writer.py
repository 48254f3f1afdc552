"""Writes each op twice: as MLIR, and as a step for the interpreter."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from interpreter import Block, Step


class Tensor(NamedTuple):
    """`rows` is None if only the running program knows it; it is then 1 at least."""

    rows: int | None
    columns: int
    element: str = "i32"

    def __str__(self):
        rows = "?" if self.rows is None else self.rows
        return f"tensor<{rows}x{self.columns}x{self.element}>"

    @property
    def memref(self):
        return str(self).replace("tensor", "memref")


class Value(NamedTuple):
    name: str
    type: object
    # The name in the text, if the interpreter has a second one for the value.
    spelling: str = ""

    def __str__(self):
        return self.spelling or self.name


@dataclass
class Scope:
    """What a block can reach, and what it may do."""

    tensors: list = field(default_factory=list)
    # Each has the type of the tensors that it holds.
    buffers: list = field(default_factory=list)
    # Indices from 0 to 9.
    counters: list = field(default_factory=list)
    depth: int = 0
    # Other iterations may be running, so no state is written.
    is_parallel: bool = False


def names(values):
    return ", ".join(map(str, values))


def types(values):
    return ", ".join(str(value.type) for value in values)


def typed(values):
    return f"{names(values)} : {types(values)}" if values else ""


def declared(values):
    return ", ".join(f"{value}: {value.type}" for value in values)


class Writer:
    def __init__(self, rng):
        self.rng, self.count = rng, 0
        self.lines, self.steps, self.scope = [], [], Scope()

    def fresh(self, kind):
        self.count += 1
        return Value(f"%v{self.count}", kind)

    def emit_all(self, text, kinds, operands, meaning):
        """`meaning` also gets all values in scope, and gives a list."""
        results = [self.fresh(kind) for kind in kinds]
        self.lines.append(f"{names(results)} = {text}" if results else text)
        self.steps.append(
            Step([r.name for r in results], [o.name for o in operands], meaning)
        )
        return results

    def emit(self, text, kind, operands=(), meaning=lambda *_: None):
        return self.emit_all(text, [kind], operands, lambda _, *x: [meaning(*x)])[0]

    def effect(self, text, operands, meaning):
        self.emit_all(text, [], operands, lambda _, *x: meaning(*x) or [])

    def rename(self, value, kind, convert):
        """The same value, in another of the interpreter's forms. Writes no op."""
        renamed = self.fresh(kind)._replace(spelling=str(value))
        self.steps.append(Step([renamed.name], [value.name], lambda _, x: [convert(x)]))
        return renamed

    def constant(self, number, kind="index"):
        return self.emit(f"arith.constant {number} : {kind}", kind, [], lambda: number)

    def empty(self, kind, *sizes):
        return self.emit(f"tensor.empty({names(sizes)}) : {kind}", kind)

    @contextmanager
    def nested(self, **changes):
        outer = self.lines, self.steps, self.scope
        copied = {
            name: list(getattr(self.scope, name))
            for name in ("tensors", "buffers", "counters")
        }
        self.lines, self.steps = [], []
        self.scope = replace(self.scope, depth=self.scope.depth + 1, **copied | changes)
        yield
        self.lines, self.steps, self.scope = outer

    def finish(self, arguments, yielded):
        """The text and the meaning of the innermost `nested` block."""
        block = Block(
            [a.name for a in arguments], self.steps, [y.name for y in yielded]
        )
        return "\n".join(self.lines), block
