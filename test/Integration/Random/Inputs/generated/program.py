"""A seeded program with one public function, and what calling it must give."""

import functools
import random

from control_flow import ControlFlow
from interpreter import Buffer, build, checksum

# The statements of each family, with their weights.
PLAIN = {
    "mix": 5, "arithmetic": 5, "copy": 2, "gather": 1, "set_element": 3, "set_column": 0.5,
    "casts": 1, "transpose": 2, "reshape": 2, "broadcast": 2, "pack": 0.5, "matmul": 2,
    "convolve": 1, "column_sums": 1, "float_sums": 1, "slice": 2, "overwrite_slice": 2,
    "pad": 1, "concat": 2, "select": 1,
}  # fmt: skip
SIZES = {"crop": 2, "repeat_row": 2, "update_dynamic": 3, "sum_dynamic": 3, "uncrop": 2}
READS = {"load": 8}
WRITES = {"store": 5, "store_element": 2, "update_state": 1}
NESTED = {
    "branch": 3, "switch": 2, "for_loop": 4, "while_loop": 3, "block_loop": 0.5,
    "forall": 1.5, "call": 3, "update_slice": 3,
}  # fmt: skip


class Program(ControlFlow):
    """With `is_bounded`, no loop or call gets a tensor of dynamic size."""

    def __init__(self, seed, is_bounded=False):
        rng = random.Random(seed)
        self.has_sizes, self.has_state = rng.random() < 0.3, rng.random() < 0.5
        self.max_depth = rng.choice([1, 2, 3, 3, 4])
        super().__init__(rng, f"p{seed}", self.has_sizes and not is_bounded)

        declarations = [
            self.add_global(f"@{self.name}_g{n}") for n in range(2 * self.has_state)
        ]
        self.buffers, self.tensors = (
            [self.fresh(rng.choice(self.kinds)) for _ in range(count)]
            for count in (self.has_state * rng.randint(0, 2), rng.randint(1, 3))
        )
        self.donated = [tensor for tensor in self.tensors if rng.random() < 0.2]
        self.returned, self.kernel = self.function(
            f"@{self.name}",
            self.fresh("index"),
            self.buffers,
            self.tensors,
            dict.fromkeys(self.donated, " {stow.donate}"),
            size=rng.randint(8, 24) if self.max_depth == 1 else rng.randint(2, 8),
        )
        self.text = "\n".join(declarations + self.functions)
        self.counters = rng.sample(range(8), 2)
        self.inputs = {
            argument: build(*argument.type[:2], lambda *_: rng.randrange(-999, 999))
            for argument in self.buffers + self.tensors
        }

    def grow(self, count):
        weights = PLAIN | (SIZES if self.has_sizes else {})
        if self.has_state:
            weights |= READS if self.scope.is_parallel else READS | WRITES
        if self.scope.depth < self.max_depth:
            weights |= {
                name: weight / self.scope.depth for name, weight in NESTED.items()
            }
        for name in self.rng.choices(list(weights), list(weights.values()), k=count):
            made = getattr(self, name)()
            self.scope.tensors += made

    @functools.cached_property
    def expected(self):
        """For each call, the results and then the arguments that are not donated."""
        buffers = [Buffer(self.inputs[buffer]) for buffer in self.buffers]
        tensors = [self.inputs[tensor] for tensor in self.tensors]
        kept = [self.inputs[t] for t in self.tensors if t not in self.donated]
        calls = []
        for counter in self.counters:
            results = self.kernel.run({}, counter, *buffers, *tensors)
            calls.append(results + [b.contents for b in buffers] + kept)
        return calls

    def interpret(self):
        return [checksum(value) for call in self.expected for value in call]
