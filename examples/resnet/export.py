"""Exports a small ResNet from JAX, and prints it as linalg on tensors.

usage: export.py > resnet.mlir

Needs jax and jaxlib 0.9.0, and MLIR 22's mlir-opt on PATH. The weights are
arguments, which keeps the file small.
"""

import subprocess
from typing import Any

import jax
from jax import lax, nn
from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

IMAGE = (1, 32, 32, 3)
WEIGHTS = {
    "stem": (3, 3, 3, 16),
    "first": [(3, 3, 16, 16), (3, 3, 16, 16)],
    "second": [(3, 3, 16, 32), (3, 3, 32, 32)],
    "shortcut": (1, 1, 16, 32),
    "classes": (32, 10),
}


def convolve(image: Any, kernel: Any, stride: int = 1) -> Any:
    layouts = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(
        image, kernel, (stride, stride), "SAME", dimension_numbers=layouts
    )


def residual(image: Any, kernels: Any, shortcut: Any, stride: int) -> Any:
    hidden = nn.relu(convolve(image, kernels[0], stride))
    return nn.relu(convolve(hidden, kernels[1]) + shortcut)


def resnet(image: Any, weights: Any) -> Any:
    image = nn.relu(convolve(image, weights["stem"]))
    image = residual(image, weights["first"], image, stride=1)
    shortcut = convolve(image, weights["shortcut"], stride=2)
    image = residual(image, weights["second"], shortcut, stride=2)
    return nn.softmax(image.mean(axis=(1, 2)) @ weights["classes"])


def to_linalg(text: str) -> str:
    stablehlo.register_stablehlo_passes()
    with make_ir_context():
        module = ir.Module.parse(text)
        for function in module.body:
            for op in function.regions[0].blocks[0]:
                # The lowering needs the attributes that JAX leaves at default.
                if op.operation.name == "stablehlo.convolution":
                    for name in ("window_strides", "rhs_dilation"):
                        if name not in op.attributes:
                            op.attributes[name] = ir.DenseI64ArrayAttr.get([1, 1])
        pipeline = "builtin.module(stablehlo-legalize-to-linalg)"
        passmanager.PassManager.parse(pipeline).run(module.operation)
        main = module.body.operations[0]
        main.attributes["sym_name"] = ir.StringAttr.get("resnet")
        del main.attributes["res_attrs"]
        for name in list(module.operation.attributes):
            del module.operation.attributes[name]
        return str(module)


if __name__ == "__main__":
    inputs = jax.tree.map(
        lambda shape: jax.ShapeDtypeStruct(shape, "float32"),
        (IMAGE, WEIGHTS),
        is_leaf=lambda node: isinstance(node, tuple) and isinstance(node[0], int),
    )
    linalg = to_linalg(jax.jit(resnet).lower(*inputs).as_text())
    print("// Written by export.py.", flush=True)
    tidy = ["mlir-opt", "--inline", "--symbol-dce"]
    subprocess.run(tidy, input=linalg, text=True, check=True)
