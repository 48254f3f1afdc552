"""Statements on memrefs and globals, which keep their contents between calls."""

import interpreter as meaning
from interpreter import Buffer
from tensor_ops import TensorOps
from writer import Value


def store(tensor, buffer):
    buffer.contents = tensor


class State(TensorOps):
    def __init__(self, rng, unit):
        super().__init__(rng, unit)
        # Each global's name and type, with its dialect and its Buffer.
        self.globals = {}

    def add_global(self, name):
        kind = self.rng.choice(self.kinds)
        data = meaning.build(*kind[:2], lambda *_: self.rng.randrange(99))
        dialect, symbol = self.rng.choice(["memref", "ml_program"]), Value(name, kind)
        self.globals[symbol] = dialect, Buffer(data)
        value = f"dense<{[list(row) for row in data]}>"
        if dialect == "memref":
            return f'memref.global "private" {name} : {kind.memref} = {value}'
        return f"ml_program.global private mutable {name}({value} : {kind}) : {kind}"

    def pick_buffer(self, kind=None):
        """An argument, a global, a new buffer, or either of two."""
        found = [b for b in self.scope.buffers if kind in (None, b.type)]
        found += [
            symbol
            for symbol, (dialect, _) in self.globals.items()
            if dialect == "memref" and kind in (None, symbol.type)
        ]
        if not found or self.rng.random() < 0.1:
            tensor = self.pick(kind)
            kind = tensor.type
            made = self.emit(
                f"memref.alloc() : {kind.memref}", kind, [], lambda: Buffer(None)
            )
            self.materialize(tensor, made)
            self.scope.buffers.append(made)
            return made
        chosen = self.rng.choice(found)
        kind = chosen.type
        if chosen in self.globals:
            text = f"memref.get_global {chosen} : {kind.memref}"
            return self.emit(text, kind, [], lambda: self.globals[chosen][1])
        if self.rng.random() < 0.9:
            return chosen
        flag, other = self.condition(), self.pick_buffer(kind)
        text = f"arith.select {flag}, {chosen}, {other} : {kind.memref}"
        return self.emit(
            text, kind, [flag, chosen, other], lambda c, a, b: a if c else b
        )

    def condition(self):
        counter, limit = self.index_below(3), self.constant(1)
        text = (
            f"arith.cmpi {self.rng.choice(['eq', 'uge'])}, {counter}, {limit} : index"
        )
        return self.emit(
            text, "i1", [counter], lambda i: i == 1 or "uge" in text and i > 1
        )

    def pick_variable(self):
        found = [s for s, (dialect, _) in self.globals.items() if dialect != "memref"]
        return self.rng.choice(found) if found and self.rng.random() < 0.5 else None

    def to_tensor(self, buffer, flags=""):
        kind = buffer.type
        text = f"bufferization.to_tensor {buffer} restrict{flags} : {kind.memref} to {kind}"
        return self.emit(text, kind, [buffer], lambda b: b.contents)

    def materialize(self, tensor, buffer):
        text = f"bufferization.materialize_in_destination {tensor} in writable {buffer}"
        self.effect(
            f"{text} : ({tensor.type}, {buffer.type.memref}) -> ()",
            [tensor, buffer],
            store,
        )

    def load(self):
        if variable := self.pick_variable():
            text = f"ml_program.global_load {variable} : {variable.type}"
            return [
                self.emit(
                    text, variable.type, [], lambda: self.globals[variable][1].contents
                )
            ]
        return [self.to_tensor(self.pick_buffer())]

    def store(self):
        if variable := self.pick_variable():
            tensor = self.pick(variable.type)
            text = f"ml_program.global_store {variable} = {tensor} : {tensor.type}"
            self.effect(text, [tensor], lambda x: store(x, self.globals[variable][1]))
        else:
            buffer = self.pick_buffer()
            self.materialize(self.pick(buffer.type), buffer)
        return []

    def store_element(self):
        buffer, number = self.pick_buffer(), self.rng.randrange(100, 200)
        row, column = (self.index_below(extent) for extent in buffer.type[:2])
        value = self.constant(number, "i32")
        self.effect(
            f"memref.store {value}, {buffer}[{row}, {column}] : {buffer.type.memref}",
            [buffer, row, column],
            lambda b, i, j: store(meaning.insert(((number,),), b.contents, (i, j)), b),
        )
        return []

    def update_state(self):
        """A writable tensor may be updated in its buffer, so it is stored at once."""
        buffer = self.pick_buffer()
        old = self.to_tensor(buffer, " writable")
        new = self.set_element(old)[0]
        self.materialize(new, buffer)
        return [new]
