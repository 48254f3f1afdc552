"""TFLite models, through Arm's converter to TOSA."""

import importlib.util
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from flatbuffers import number_types
from flatbuffers.table import Table

from ..errors import Error
from .model import Model, Request

CONVERTER = "tosa_converter_for_tflite"
if not importlib.util.find_spec(CONVERTER):
    raise ModuleNotFoundError(f"No module named {CONVERTER!r}")

# The numbers of fields in TFLite's schema.
MODEL_SUBGRAPHS = 2
GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS = 0, 1, 2
TENSOR_SHAPE, TENSOR_TYPE, TENSOR_NAME = 0, 1, 3
TENSOR_QUANTIZATION, TENSOR_SIGNATURE = 4, 7
QUANTIZATION_SCALE, QUANTIZATION_ZERO_POINT = 2, 3
UNSIGNED_TYPES = (3, 12, 15, 16)


@dataclass
class Tensor:
    """What the converter drops of an input or an output."""

    name: str
    shape: list[int]
    is_dynamic: bool
    is_unsigned: bool
    #: The scale and the zero point, if one of each holds for all elements.
    quantization: str | None


def _find(table: Table, field: int) -> int:
    return int(table.Offset(4 + 2 * field))


def _get_numbers(table: Table, field: int, code: str = "i") -> list[int]:
    if not (at := _find(table, field)):
        return []
    layout = f"<{table.VectorLen(at)}{code}"
    return list(struct.unpack_from(layout, table.Bytes, table.Vector(at)))


def _get_item(table: Table, field: int, index: int) -> Table:
    start = table.Vector(_find(table, field))
    return Table(table.Bytes, table.Indirect(start + 4 * index))


def _describe(tensor: Table) -> Tensor:
    quantization = None
    if at := _find(tensor, TENSOR_QUANTIZATION):
        table = Table(tensor.Bytes, tensor.Indirect(tensor.Pos + at))
        scales = _get_numbers(table, QUANTIZATION_SCALE, "f")
        zero_points = _get_numbers(table, QUANTIZATION_ZERO_POINT, "q")
        if len(scales) == len(zero_points) == 1:
            quantization = f"{scales[0]!r}:{zero_points[0]}"
    kind = tensor.GetSlot(4 + 2 * TENSOR_TYPE, 0, number_types.Int8Flags)
    return Tensor(
        bytes(_get_numbers(tensor, TENSOR_NAME, "B")).decode(errors="replace"),
        _get_numbers(tensor, TENSOR_SHAPE),
        -1 in _get_numbers(tensor, TENSOR_SIGNATURE),
        kind in UNSIGNED_TYPES,
        quantization,
    )


def _read_boundary(path: Path, field: int) -> list[Tensor]:
    data = path.read_bytes()
    graph = _get_item(Table(data, *struct.unpack_from("<I", data)), MODEL_SUBGRAPHS, 0)
    numbers = _get_numbers(graph, field)
    return [_describe(_get_item(graph, GRAPH_TENSORS, n)) for n in numbers]


def _convert(path: Path, output: Path) -> None:
    # A process of its own keeps its logs, and its crashes, from the caller.
    run = subprocess.run(
        [sys.executable, "-P", "-m", f"{CONVERTER}.cli", "--text", "--emit-debug-info"]
        + ["-o", str(output), "--", str(path)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if run.returncode == 0:
        return
    if "not a valid Flatbuffer" in run.stderr:
        raise Error(f"{path}: the file is cut short or damaged")
    causes = [line.partition("error: ")[2] for line in run.stderr.splitlines()]
    cause = next(filter(None, causes), f"it ended with status {run.returncode}")
    raise Error(f"{path}: the converter to TOSA failed: {cause[:400]}")


def read(path: Path, request: Request) -> Model:
    converted = request.folder / "model.mlir"
    _convert(path, converted)
    inputs = _read_boundary(path, GRAPH_INPUTS)
    outputs = _read_boundary(path, GRAPH_OUTPUTS)
    model = request.start(path.stem, [tensor.name for tensor in inputs])
    model.path = converted
    for number, tensor in enumerate(inputs):
        if tensor.is_dynamic and number not in model.shapes:
            model.shapes[number] = tensor.shape
            model.notes.append(
                f"input {number} has a dynamic shape, and takes the one that the file"
                f" stores: {'x'.join(map(str, tensor.shape))}"
            )
    model.quantized = [
        f"{role}{number}:{tensor.quantization}"
        for role, tensors in (("arg", inputs), ("result", outputs))
        for number, tensor in enumerate(tensors)
        if tensor.quantization
    ]
    model.convention.unsigned = frozenset(
        number for number, tensor in enumerate(outputs) if tensor.is_unsigned
    )
    return model
