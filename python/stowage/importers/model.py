"""What an importer is asked for, and what it gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error

#: None leaves a dimension as it is.
Extents = Sequence[int | None]


def _unpack(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


@contextmanager
def matching_nests() -> Iterator[None]:
    """Reports the error of a framework's tree as a mistake in the call."""
    try:
        yield
    except ValueError as error:
        raise TypeError(
            f"the inputs are not nested as those of the plan: {error}"
        ) from None


@dataclass
class Convention:
    """How the values of the user's call become those of the IR, and back."""

    flatten: Callable[[tuple[Any, ...]], list[Any]] = list
    unflatten: Callable[[list[Any]], Any] = _unpack
    #: The results whose integers have no sign.
    unsigned: frozenset[int] = frozenset()
    #: The same of the inputs, or None if the model's integers may be either.
    unsigned_inputs: frozenset[int] | None = None
    #: By input and axis. The code assumes that dimensions of one name are equal.
    dimensions: dict[tuple[int, int], str] = field(default_factory=dict)
    #: By input and axis, the least extents that the code was made for.
    least: dict[tuple[int, int], int] = field(default_factory=dict)
    #: Given the extent of each name, the other assumptions that do not hold.
    find_broken: Callable[[dict[str, int]], list[str]] = lambda extents: []


@dataclass
class Model:
    """A file of MLIR, and what stow-compile must still be told of it."""

    path: Path
    name: str
    #: Holds the resources that `path` leaves out.
    weights: Path | None = None
    shapes: dict[int, Extents] = field(default_factory=dict)
    bounds: dict[int, Extents] = field(default_factory=dict)
    aliases: dict[int, int] = field(default_factory=dict)
    quantized: list[str] = field(default_factory=list)
    #: The first lines of the summary.
    notes: list[str] = field(default_factory=list)
    convention: Convention = field(default_factory=Convention)


@dataclass
class Request:
    examples: tuple[Any, ...]
    shapes: Mapping[int | str, Extents]
    bounds: Mapping[int | str, Extents]
    aliases: Mapping[int | str, int]
    #: For files that the importer writes.
    folder: Path

    def start(
        self,
        name: str,
        inputs: Sequence[str] = (),
        examples: Sequence[Any] | None = None,
    ) -> Model:
        """A model with the request's facts, for `inputs` of these names.

        An example pins each dimension that is not given a shape or a bound. So
        does a bound of 1.
        """

        def get_number(key: int | str) -> int:
            if isinstance(key, int):
                return key
            if key not in inputs:
                known = ", ".join(inputs) or "known only by their numbers"
                raise Error(f"{name} has no input {key!r}; its inputs are {known}")
            return inputs.index(key)

        model = Model(self.folder / "model.mlir", name)
        model.aliases = {get_number(key): n for key, n in self.aliases.items()}
        model.bounds = {get_number(key): n for key, n in self.bounds.items()}
        for number, given in enumerate(self.examples if examples is None else examples):
            model.shapes[number] = tuple(np.shape(given))
        for number, bound in model.bounds.items():
            example = model.shapes.get(number, [None] * len(bound))
            if len(example) != len(bound):
                raise Error(
                    f"the bound of input {number} has {len(bound)} extents, and its"
                    f" example {len(example)}"
                )
            model.shapes[number] = [
                extent if most is None else 1 if most == 1 else None
                for extent, most in zip(example, bound, strict=True)
            ]
        model.shapes |= {get_number(key): n for key, n in self.shapes.items()}
        return model
