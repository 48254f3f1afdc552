"""TFLite models, through Arm's converter to TOSA."""

import importlib.util
import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from flatbuffers.table import Table

from ..errors import Error
from .model import Model, Request

CONVERTER = "tosa_converter_for_tflite"
if not importlib.util.find_spec(CONVERTER):
    raise ModuleNotFoundError(f"No module named {CONVERTER!r}")

# The numbers of fields and constants in TFLite's schema.
MODEL_CODES, MODEL_SUBGRAPHS = 1, 2
GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_OPERATORS = 0, 1, 2, 3
CODE_BUILTIN, OPERATOR_CODE, OPERATOR_OUTPUTS = 0, 0, 2
TENSOR_SHAPE, TENSOR_TYPE, TENSOR_NAME = 0, 1, 3
TENSOR_QUANTIZATION, TENSOR_SIGNATURE = 4, 7
QUANTIZATION_SCALE, QUANTIZATION_ZERO_POINT = 2, 3
FULLY_CONNECTED, UNSIGNED_TYPES = 9, (3, 12, 15, 16)


@dataclass
class Tensor:
    """What the converter drops of a tensor."""

    name: str
    shape: list[int]
    is_dynamic: bool
    is_unsigned: bool
    #: The scale and the zero point, if one of each holds for all elements.
    quantization: str | None


def _find(table: Table, field: int) -> int:
    return int(table.Offset(4 + 2 * field))


def _get_number(table: Table, field: int, code: str = "b") -> int:
    at = _find(table, field)
    return struct.unpack_from(f"<{code}", table.Bytes, table.Pos + at)[0] if at else 0


def _get_numbers(table: Table, field: int, code: str = "i") -> list[int]:
    if not (at := _find(table, field)):
        return []
    layout = f"<{table.VectorLen(at)}{code}"
    return list(struct.unpack_from(layout, table.Bytes, table.Vector(at)))


def _describe(tensor: Table) -> Tensor:
    quantization = None
    if at := _find(tensor, TENSOR_QUANTIZATION):
        table = Table(tensor.Bytes, tensor.Indirect(tensor.Pos + at))
        scales = _get_numbers(table, QUANTIZATION_SCALE, "f")
        zero_points = _get_numbers(table, QUANTIZATION_ZERO_POINT, "q")
        if len(scales) == len(zero_points) == 1:
            quantization = f"{scales[0]!r}:{zero_points[0]}"
    return Tensor(
        bytes(_get_numbers(tensor, TENSOR_NAME, "B")).decode(errors="replace"),
        _get_numbers(tensor, TENSOR_SHAPE),
        -1 in _get_numbers(tensor, TENSOR_SIGNATURE),
        _get_number(tensor, TENSOR_TYPE) in UNSIGNED_TYPES,
        quantization,
    )


def _get_items(table: Table, field: int) -> list[Table]:
    if not (at := _find(table, field)):
        return []
    places = range(table.Vector(at), table.Vector(at) + 4 * table.VectorLen(at), 4)
    return [Table(table.Bytes, table.Indirect(place)) for place in places]


def _round_once(text: str, layers: set[str]) -> str:
    """LiteRT rounds the sums of these layers once, and the converter twice."""
    places = {
        place
        for place, name in re.findall(r'(?m)^(#loc\d*) = loc\("([^"]*)"\(', text)
        if name in layers
    }
    return re.sub(
        r"(tosa\.rescale .*)DOUBLE_ROUND(.* loc\((#loc\d*)\))",
        lambda op: f"{op[1]}SINGLE_ROUND{op[2]}" if op[3] in places else op[0],
        text,
    )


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
    converted = request.folder / "tosa.mlir"
    _convert(path, converted)
    data = path.read_bytes()
    root = Table(data, *struct.unpack_from("<I", data))
    graph = _get_items(root, MODEL_SUBGRAPHS)[0]
    tensors = list(map(_describe, _get_items(graph, GRAPH_TENSORS)))
    inputs = [tensors[number] for number in _get_numbers(graph, GRAPH_INPUTS)]
    outputs = [tensors[number] for number in _get_numbers(graph, GRAPH_OUTPUTS)]
    codes = [_get_number(code, CODE_BUILTIN) for code in _get_items(root, MODEL_CODES)]
    dense = {
        tensors[_get_numbers(op, OPERATOR_OUTPUTS)[0]].name
        for op in _get_items(graph, GRAPH_OPERATORS)
        if codes[_get_number(op, OPERATOR_CODE, "I")] == FULLY_CONNECTED
    }
    text = _round_once(converted.read_text(encoding="utf-8"), dense)
    converted.write_text(text, encoding="utf-8")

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
        for role, side in (("arg", inputs), ("result", outputs))
        for number, tensor in enumerate(side)
        if tensor.quantization
    ]
    model.convention.unsigned_inputs, model.convention.unsigned = (
        frozenset(number for number, tensor in enumerate(side) if tensor.is_unsigned)
        for side in (inputs, outputs)
    )
    return model
