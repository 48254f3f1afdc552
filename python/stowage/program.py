"""Calls a compiled model on NumPy arrays."""

import ctypes
import functools
import json
import os
import re
import weakref
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .errors import Error
from .importers.model import Convention
from .tool import NATIVE

#: An argument or a result, as `stow-compile --signature` describes it.
Value = dict[str, Any]

_DTYPES: dict[str, np.dtype[Any]] = {
    "i1": np.dtype(np.bool_),
    "index": np.dtype(np.int64),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "complex<f32>": np.dtype(np.complex64),
    "complex<f64>": np.dtype(np.complex128),
}
_KINDS = {"i": "int", "si": "int", "ui": "uint", "f": "float"}


@functools.cache
def _get_loader() -> ctypes.CDLL:
    loader = ctypes.CDLL(str(NATIVE / "StowLoader.so"))
    loader.stowGetMessage.restype = ctypes.c_char_p
    loader.stowLoad.restype = ctypes.c_void_p
    loader.stowCall.restype = ctypes.c_bool
    return loader


def _get_failure() -> Error:
    return Error(_get_loader().stowGetMessage().decode(errors="replace"))


def _get_dtype(value: Value) -> np.dtype[Any]:
    if value["element"] in _DTYPES:
        return _DTYPES[value["element"]]
    if match := re.fullmatch(r"(f|[su]?i)(8|16|32|64)", value["element"]):
        return np.dtype(f"{_KINDS[match[1]]}{match[2]}")
    raise Error(f"NumPy has no type for {value['element']}")


def _get_layout(value: Value) -> np.dtype[Any]:
    """A number is passed as it is, and a buffer as MLIR's descriptor."""
    if "shape" not in value:
        return _get_dtype(value)
    words = [(name, np.int64) for name in ("allocated", "aligned", "offset")]
    rank = (len(value["shape"]),)
    lists = [(name, np.int64, rank) for name in ("sizes", "strides")]
    return np.dtype([*words, *lists], align=True)


def _check_shape(number: int, value: Value, shape: tuple[int, ...]) -> None:
    wanted = value.get("shape", [])
    bound = value.get("bound", [None] * len(wanted))
    if len(shape) == len(wanted) and all(
        extent == fixed if fixed is not None else most is None or extent <= most
        for extent, fixed, most in zip(shape, wanted, bound, strict=True)
    ):
        return
    words = (
        str(fixed) if fixed is not None else "any" if most is None else f"up to {most}"
        for fixed, most in zip(wanted, bound, strict=True)
    )
    raise ValueError(f"argument {number} has shape {shape}, not ({', '.join(words)})")


def _check_dimensions(convention: Convention, arrays: list[NDArray[Any]]) -> None:
    """The code would reach outside the arrays where these assumptions fail."""
    first: dict[str, tuple[int, int]] = {}
    for (number, axis), name in convention.dimensions.items():
        extent = arrays[number].shape[axis]
        other, wanted = first.setdefault(name, (number, extent))
        if extent != wanted:
            raise ValueError(
                f"dimension {axis} of argument {number} is {extent}, but the same"
                f" dimension is {wanted} in argument {other}"
            )
    for (number, axis), least in convention.least.items():
        if (extent := arrays[number].shape[axis]) < least:
            raise ValueError(
                f"dimension {axis} of argument {number} is {extent}, but the model"
                f" needs at least {least}"
            )
    extents = {name: extent for name, (_, extent) in first.items()}
    if broken := convention.find_broken(extents):
        raise ValueError(
            f"the model was traced for extents with {broken[0]}, not for {extents};"
            " plan it with an example of this shape"
        )


def _get_choices(
    number: int, value: Value, unsigned: frozenset[int] | None
) -> list[np.dtype[Any]]:
    """MLIR's integers have no sign, so only the framework can tell it."""
    dtype = _get_dtype(value)
    if dtype.kind != "i":
        return [dtype]
    both = [dtype, np.dtype(f"u{dtype.itemsize}")]
    return both if unsigned is None else [both[number in unsigned]]


def _convert(
    number: int, value: Value, given: Any, choices: list[np.dtype[Any]], in_place: bool
) -> NDArray[Any]:
    dtype = choices[0]
    # Python's own numbers and lists have no width to respect.
    is_plain = type(given) in (bool, int, float, list, tuple)
    array = np.asarray(given)
    if is_plain and array.dtype.kind in "iu" and dtype.kind in "iu":
        if (array.astype(dtype) != array).any():
            raise ValueError(f"argument {number} holds a number that is no {dtype}")
        array = array.astype(dtype)
    elif is_plain and np.can_cast(array.dtype, dtype, "same_kind"):
        array = np.asarray(given, dtype)
    if array.dtype not in choices:
        raise TypeError(f"argument {number} holds {array.dtype}, not {dtype}")
    _check_shape(number, value, array.shape)
    usable = np.require(array, requirements=("C", "A"))
    if value["written"] or in_place:
        usable = np.require(usable, requirements="W")
    if in_place and (usable is not array or is_plain):
        raise ValueError(
            f"argument {number} is updated in place, so it must be a contiguous"
            " array that can be written"
        )
    return usable


def _describe(value: Value, array: NDArray[Any]) -> NDArray[Any]:
    if "shape" not in value:
        return array
    strides = [int(np.prod(array.shape[axis + 1 :])) for axis in range(array.ndim)]
    address = array.ctypes.data
    return np.array((address, address, 0, array.shape, strides), _get_layout(value))


def _copy_out(descriptor: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    shape = tuple(descriptor["sizes"].tolist())
    if 0 in shape:
        return np.empty(shape, dtype)
    strides = descriptor["strides"] * dtype.itemsize
    span = int((descriptor["sizes"] - 1) @ strides) + dtype.itemsize
    start = int(descriptor["aligned"] + descriptor["offset"] * dtype.itemsize)
    memory = memoryview((ctypes.c_char * span).from_address(start))
    return np.ndarray(shape, dtype, memory, strides=tuple(strides)).copy()


class Program:
    """A compiled model. Call it as the model was called, with NumPy arrays."""

    def __init__(self, code: Path, signature: Path, convention: Convention) -> None:
        described = json.loads(signature.read_bytes())
        self._arguments: list[Value] = described["arguments"]
        self._results: list[Value] = described["results"]
        self._convention = convention
        fields = [(str(n), _get_layout(v)) for n, v in enumerate(self._results)]
        self._layout = np.dtype(fields, align=True)
        self._handle = ctypes.c_void_p(_get_loader().stowLoad(os.fsencode(code)))
        if not self._handle:
            raise _get_failure()
        weakref.finalize(self, _get_loader().stowUnload, self._handle)

    def __call__(self, *inputs: Any) -> Any:
        arrays = self._take(self._convention.flatten(inputs))
        results = np.zeros((), self._layout)
        passed = [results, *map(_describe, self._arguments, arrays)]
        pointers = (ctypes.c_void_p * len(passed))(*(a.ctypes.data for a in passed))
        if not _get_loader().stowCall(self._handle, pointers):
            raise _get_failure()
        return self._convention.unflatten(self._collect(results, arrays))

    def _take(self, inputs: list[Any]) -> list[NDArray[Any]]:
        if len(inputs) != len(self._arguments):
            raise TypeError(
                f"the model takes {len(self._arguments)} arrays, not {len(inputs)}"
            )
        aliased = {value["argument"] for value in self._results if "argument" in value}
        arrays = []
        for number, value in enumerate(self._arguments):
            choices = _get_choices(number, value, self._convention.unsigned_inputs)
            in_place = number in aliased
            arrays.append(_convert(number, value, inputs[number], choices, in_place))
        _check_dimensions(self._convention, arrays)
        for number in aliased:
            for other, array in enumerate(arrays):
                if other != number and np.may_share_memory(arrays[number], array):
                    raise ValueError(
                        f"argument {number} is updated in place, so it must not"
                        f" overlap argument {other}"
                    )
        return arrays

    def _collect(self, results: NDArray[Any], arrays: list[NDArray[Any]]) -> list[Any]:
        collected = []
        for number, value in enumerate(self._results):
            result = results[str(number)]
            if "argument" in value:
                collected.append(arrays[value["argument"]])
            elif "shape" in value:
                dtype = _get_dtype(value)
                if number in self._convention.unsigned:
                    dtype = np.dtype(f"u{dtype.itemsize}")
                collected.append(_copy_out(result, dtype))
            else:
                collected.append(result[()])
        # Two results may lie in one allocation, so none is freed before all are read.
        for number, value in enumerate(self._results):
            if "shape" in value:
                address = int(results[str(number)]["allocated"])
                _get_loader().stowFreeResult(ctypes.c_void_p(address))
        return collected
