"""A seeded program with one public function, and what calling it must give."""

import functools
import random
from typing import NamedTuple

from control_flow import ControlFlow
from interpreter import Buffer, build, checksum

# The statements of each family, with their weights.
INTEGERS = {
    "mix": 5, "arithmetic": 5, "copy": 2, "gather": 1, "look_up": 1, "subtract_from": 1,
    "set_element": 3, "set_column": 0.5, "casts": 1, "transpose": 2, "reshape": 2,
    "broadcast": 2, "matmul": 2, "convolve": 1, "column_sums": 1, "row_sums": 0.5,
    "fill_with_checksum": 0.5, "slice": 2, "overwrite_slice": 2, "pad": 1.5, "concat": 2,
    "dilate": 0.5, "select": 1, "new": 0.5,
}  # fmt: skip
WHOLE = {
    "mix": 5, "arithmetic": 5, "matmul": 6, "transpose": 2, "reshape": 2, "subtract_from": 2,
    "copy": 1, "row_sums": 1, "column_sums": 1, "casts": 2, "look_up": 1, "broadcast": 2,
    "new": 1,
}  # fmt: skip
PLAIN = INTEGERS | {"pack": 0.5, "float_sums": 1, "float_graph": 0.3}
SIZES = {"crop": 2, "repeat_row": 2, "update_dynamic": 3, "sum_dynamic": 3, "uncrop": 2}
READS = {"load": 8}
WRITES = {"store": 5, "store_element": 2, "update_state": 1}
NESTED = {
    "branch": 3, "switch": 2, "for_loop": 4, "while_loop": 3, "block_loop": 0.5,
    "forall": 1.5, "row_loop": 1, "call": 3, "update_slice": 3,
}  # fmt: skip


class Style(NamedTuple):
    """What a test wants its programs to be made of."""

    plain: dict = PLAIN
    nested: dict = NESTED
    # The shares of programs with dynamic sizes, and with memrefs and globals.
    sizes: float = 0
    state: float = 0
    # One of each is drawn. Extents are 1, 2 or 4 units.
    depths: tuple = (2,)
    units: tuple = (1, 2, 2, 3, 4)
    # How many statements the public function has, if not as its depth suggests.
    length: tuple | None = None
    # So many of its last tensors are always returned.
    kept: int = 1
    # The share of tensor arguments that are aliased with a result.
    ties: float = 0


FEW_NESTED = dict.fromkeys(["branch", "for_loop", "while_loop", "call"], 1.5)
STYLES = {
    "any": Style(sizes=0.3, state=0.5, ties=0.25, depths=(1, 2, 3, 3, 4)),
    # Many tensors that could take the place of another, and no op to lower first.
    "reuse": Style(
        INTEGERS | {"mix": 12, "concat": 5, "pad": 4, "reshape": 4, "dilate": 2},
        {"for_loop": 2, "row_loop": 4, "update_slice": 3, "branch": 1, "call": 1},
        depths=(2, 3),
        length=(4, 18),
        kept=2,
        ties=0.25,
    ),
    "floats": Style({"float_graph": 1}, depths=(1,), length=(1, 1), kept=6),
    # Large enough to be worth tiles and swaps.
    "large": Style(
        INTEGERS | {"matmul": 5, "casts": 3, "new": 3, "row_sums": 2},
        FEW_NESTED,
        depths=(2, 2, 3),
        units=(2, 3, 16),
        length=(6, 14),
        kept=3,
    ),
    "public": Style(nested=FEW_NESTED | {"call_public": 12}, length=(4, 8)),
    # One block of ops on whole tensors, whose sizes need no padding.
    "straight": Style(WHOLE, depths=(1,), units=(16,), length=(4, 12), kept=2),
}


class Program(ControlFlow):
    """With `is_bounded`, no loop or call gets a tensor of dynamic size."""

    def __init__(self, seed, is_bounded=False, style="any"):
        rng, self.style = random.Random(seed), STYLES[style]
        self.has_sizes = rng.random() < self.style.sizes
        self.has_state = rng.random() < self.style.state
        self.max_depth, unit = map(rng.choice, (self.style.depths, self.style.units))
        super().__init__(rng, unit, f"p{seed}", self.has_sizes and not is_bounded)
        length = self.style.length or ((8, 24) if self.max_depth == 1 else (2, 8))

        declarations = [
            self.add_global(f"@{self.name}_g{n}") for n in range(2 * self.has_state)
        ]
        self.buffers, self.tensors = (
            [self.fresh(rng.choice(self.kinds)) for _ in range(count)]
            for count in (self.has_state * rng.randint(0, 2), rng.randint(1, 3))
        )
        self.donated, self.aliased = self.pick_marked(self.tensors)
        self.returned, self.kernel = self.function(
            f"@{self.name}",
            self.fresh("index"),
            self.buffers,
            self.tensors,
            (self.donated, self.aliased),
            size=rng.randint(*length),
            kept=self.style.kept,
        )
        self.given_up = self.donated + self.aliased
        self.text = "\n".join(declarations + self.functions)
        self.counters = rng.sample(range(8), 2)
        self.inputs = {
            argument: build(*argument.type[:2], lambda *_: rng.randrange(-999, 999))
            for argument in self.buffers + self.tensors
        }

    def grow(self, count):
        weights = self.style.plain | (SIZES if self.has_sizes else {})
        if self.has_state:
            weights |= READS if self.scope.is_parallel else READS | WRITES
        if self.scope.depth < self.max_depth:
            weights |= {
                name: weight / self.scope.depth
                for name, weight in self.style.nested.items()
            }
        for name in self.rng.choices(list(weights), list(weights.values()), k=count):
            made = getattr(self, name)()
            self.scope.tensors += made

    @functools.cached_property
    def expected(self):
        """For each call, the results and then the arguments that stay."""
        buffers = [Buffer(self.inputs[buffer]) for buffer in self.buffers]
        tensors = [self.inputs[tensor] for tensor in self.tensors]
        kept = [self.inputs[t] for t in self.tensors if t not in self.given_up]
        calls = []
        for counter in self.counters:
            results = self.kernel.run({}, counter, *buffers, *tensors)
            calls.append(results + [b.contents for b in buffers] + kept)
        return calls

    def interpret(self):
        return [checksum(value) for call in self.expected for value in call]
