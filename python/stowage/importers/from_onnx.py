"""ONNX models, through torch-mlir."""

from collections.abc import Iterable
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from torch_mlir import ir
from torch_mlir.extras import onnx_importer

from ..errors import Error
from . import torch_dialect
from .handover import find_ops
from .model import Extents, Model, Request

# torch-mlir lacks the older forms of many ops.
LEAST_OPSET = 17
UNSIGNED_TYPES = [onnx.TensorProto.DataType.Value(f"UINT{n}") for n in (8, 16, 32, 64)]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:400]


def _load(path: Path) -> onnx.ModelProto:
    try:
        proto = onnx.load(path, format="protobuf")
        onnx.checker.check_model(path)
    except DecodeError:
        raise Error(f"{path}: the file is cut short, damaged or not ONNX") from None
    except (onnx.checker.ValidationError, OSError, ValueError) as error:
        raise Error(f"{path}: {_first_line(error)}") from None
    if any(not it.domain and it.version < LEAST_OPSET for it in proto.opset_import):
        try:
            return onnx.version_converter.convert_version(proto, LEAST_OPSET)
        except (RuntimeError, onnx.version_converter.ConvertError) as error:
            cause = f"cannot convert it to opset {LEAST_OPSET}: {_first_line(error)}"
            raise Error(f"{path}: {cause}") from None
    return proto


def _get_dims(value: onnx.ValueInfoProto) -> list[onnx.TensorShapeProto.Dimension]:
    return list(value.type.tensor_type.shape.dim)


def _find_unsigned(values: Iterable[onnx.ValueInfoProto]) -> frozenset[int]:
    return frozenset(
        number
        for number, value in enumerate(values)
        if value.type.tensor_type.elem_type in UNSIGNED_TYPES
    )


def _spread(
    given: dict[int, Extents], inputs: list[onnx.ValueInfoProto]
) -> dict[object, int]:
    """Keys each extent by its dimension's name, which other inputs may share."""
    extents: dict[object, int] = {}
    for number, shape in given.items():
        if number not in range(len(inputs)):
            raise Error(f"there is no input {number}; the model has {len(inputs)}")
        dims = _get_dims(inputs[number])
        if len(dims) != len(shape) or any(
            extent is not None and (extent < 1 or dim.dim_value not in (0, extent))
            for dim, extent in zip(dims, shape, strict=True)
        ):
            kind = onnx.helper.printable_type(inputs[number].type)
            raise Error(f"{tuple(shape)} does not suit input {number}, which is {kind}")
        for axis, (dim, extent) in enumerate(zip(dims, shape, strict=True)):
            key = dim.dim_param or (number, axis)
            if extent is not None and extents.setdefault(key, extent) != extent:
                raise Error(f"{key} is given as both {extents[key]} and {extent}")
    return extents


def _apply_shapes(
    graph: onnx.GraphProto, inputs: list[onnx.ValueInfoProto], model: Model
) -> None:
    """Pins before the import, so that ONNX's own inference sees the extents."""
    pinned, largest = _spread(model.shapes, inputs), _spread(model.bounds, inputs)
    model.shapes, model.bounds = {}, {}
    for number, value in enumerate(inputs):
        bound = []
        for axis, dim in enumerate(_get_dims(value)):
            key = dim.dim_param or (number, axis)
            if key in pinned:
                dim.dim_value = pinned[key]
            # Some converters write "?" for every dimension that they do not know.
            if dim.dim_param not in ("", "?"):
                model.convention.dimensions[number, axis] = dim.dim_param
            bound.append(None if dim.dim_value > 0 else largest.get(key))
        if any(bound):
            model.bounds[number] = bound
    for value in [*graph.output, *graph.value_info]:
        for dim in _get_dims(value):
            if dim.dim_param in pinned:
                dim.dim_value = pinned[dim.dim_param]


def read(path: Path, request: Request) -> Model:
    proto = _load(path)
    weights = {tensor.name for tensor in proto.graph.initializer}
    inputs = [value for value in proto.graph.input if value.name not in weights]
    model = request.start(path.stem, [value.name for value in inputs])
    _apply_shapes(proto.graph, inputs, model)
    model.convention.unsigned = _find_unsigned(proto.graph.output)
    model.convention.unsigned_inputs = _find_unsigned(inputs)
    with torch_dialect.create_context() as context:
        try:
            proto = onnx.shape_inference.infer_shapes(proto, data_prop=True)
            info = onnx_importer.ModelInfo(proto)
            module = info.create_module(context=context).operation
            onnx_importer.NodeImporter.define_function(
                info.main_graph, module
            ).import_all()
        except (
            onnx.shape_inference.InferenceError,
            onnx_importer.OnnxImportError,
        ) as error:
            raise Error(f"{path}: {_first_line(error)}") from None
        # The importer's locations are the names of nodes, without a file.
        file = ir.Location.file(str(path), 0, 0)
        for op in find_ops(module):
            name = op.location.name_str if isinstance(op.location, ir.NameLoc) else ""
            op.location = ir.Location.name(name, file) if name else file
        torch_dialect.lower(module, "torch-onnx-to-torch-backend-pipeline", model)
    return model
