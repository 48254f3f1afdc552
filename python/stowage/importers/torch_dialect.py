"""From torch-mlir's dialect to linalg, for PyTorch and for ONNX."""

import contextlib

import numpy as np
from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.passmanager import PassManager

from .handover import describe_failure, find_ops
from .model import Model

# Scans, sorts and scatters come in a dialect that only torch-mlir knows.
TO_UPSTREAM = (
    "torch-backend-to-linalg-on-tensors-backend-pipeline,"
    "func.func(tm-tensor-bufferize,tm-tensor-to-loops)"
)
MOST_INLINE = 100


def create_context() -> ir.Context:
    context = ir.Context()
    torch.register_dialect(context)
    return context


def _take_resource(constant: ir.Operation, name: str) -> ir.Attribute | None:
    """The constant's value as a resource, unless it is small."""
    value = constant.attributes["value"]
    # A cast fails for another kind of attribute, and a buffer for an odd element.
    with contextlib.suppress(ValueError):
        if isinstance(value, ir.DenseElementsAttr):
            if value.is_splat or len(value) <= MOST_INLINE:
                return None
            data = np.asarray(memoryview(value))
            value = ir.DenseResourceElementsAttr.get_from_buffer(data, name, value.type)
            constant.attributes["value"] = value
        return ir.DenseResourceElementsAttr(value)
    return None


def _write(module: ir.Operation, model: Model) -> None:
    """MLIR 22 reads this MLIR's ops only as text, which is too slow for weights."""
    constants = enumerate(find_ops(module, "arith.constant"))
    resources = [_take_resource(op, f"constant{number}") for number, op in constants]
    holder = ir.Module.create(ir.Location.unknown()).operation
    holder.attributes["model.weights"] = ir.ArrayAttr.get(
        [resource for resource in resources if resource is not None]
    )
    model.weights = model.path.with_name("weights.mlirbc")
    with model.weights.open("wb") as file:
        holder.write_bytecode(file)
    with model.path.open("wb") as file:
        module.print(
            file=file, binary=True, enable_debug_info=True, large_resource_limit=0
        )


def lower(module: ir.Operation, first: str, model: Model) -> None:
    """Runs the passes in `first` and then ours, and writes the result."""
    try:
        pipeline = f"builtin.module({first},{TO_UPSTREAM})"
        PassManager.parse(pipeline, module.context).run(module)
    except ir.MLIRError as error:
        raise describe_failure("torch-mlir", error) from None
    _write(module, model)
