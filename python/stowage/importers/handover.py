"""Reads modules and errors of a front end's own copy of MLIR."""

import re
from collections.abc import Iterator
from typing import Any

from ..errors import Error


def find_ops(op: Any, prefix: str | tuple[str, ...] = "") -> Iterator[Any]:
    """The ops inside `op` whose names start so. Inner ones come first."""
    for region in op.regions:
        for block in region:
            for inner in list(block):
                yield from find_ops(inner.operation, prefix)
                if inner.operation.name.startswith(prefix):
                    yield inner.operation


def describe_place(location: Any) -> str:
    """Such as 'net.py:12: layer "conv1": ', or nothing."""
    text = str(location)
    line = re.search(r'"([^"]*)":([1-9]\d*)', text)
    layer = re.search(r'("[^"]*")[()]', text)
    return (f"{line[1]}:{line[2]}: " if line else "") + (
        f"layer {layer[1]}: " if layer else ""
    )


def describe_failure(front_end: str, error: Any) -> Error:
    """Names the op at which a pass stopped, if the first diagnostic tells it."""
    if not error.error_diagnostics:
        return Error(f"{front_end} failed: {str(error)[:400]}")
    first = error.error_diagnostics[0]
    text = " ".join([first.message, *(note.message for note in first.notes)])
    # torch-mlir wraps each op that it has no definition of.
    op = re.search(r'(?:name = |torch\.operator )"([\w.]+)"', text) or re.search(
        r"legalize operation '([\w.]+)'", text
    )
    cause = f"cannot lower {op[1]}" if op else f"failed: {first.message[:400]}"
    return Error(f"{describe_place(first.location)}{front_end} {cause}")
