"""Prints a residual network as torch-mlir exports one: NCHW, with transposes
round each convolution and pool. Its weights are seeded resources.
"""

import math
import random
import struct

from harness import tensor_type

rng = random.Random(0)
body: list[str] = []
resources: list[str] = []
Value = tuple[str, list[int]]


def typed(shape: list[int]) -> str:
    return tensor_type(shape, "f32")


def emit(
    op: str, operands: list[Value], shape: list[int], attributes: str = ""
) -> Value:
    names = ", ".join(name for name, _ in operands)
    types = ", ".join(typed(extents) for _, extents in operands)
    body.append(
        f'%{len(body)} = "tosa.{op}"({names}) {{{attributes}}} : ({types}) -> {typed(shape)}'
    )
    return f"%{len(body) - 1}", shape


def weights(*shape: int) -> Value:
    count = math.prod(shape)
    data = struct.pack(
        f"<I{count}f", 4, *(rng.uniform(-0.4, 0.5) for _ in range(count))
    )
    resources.append(f'w{len(resources)}: "0x{data.hex()}"')
    value = f"dense_resource<w{len(resources) - 1}> : {typed(list(shape))}"
    body.append(f"%{len(body)} = arith.constant {value}")
    return f"%{len(body) - 1}", list(shape)


def transpose(x: Value, *order: int) -> Value:
    perms = f"perms = array<i32: {', '.join(map(str, order))}>"
    return emit("transpose", [x], [x[1][axis] for axis in order], perms)


def convolve(x: Value, channels: int, size: int = 3) -> Value:
    n, c, h, w = x[1]
    zero = emit("const", [], [1], "values = dense<0.0> : tensor<1xf32>")
    kernel = transpose(weights(channels, c, size, size), 0, 2, 3, 1)
    y = emit(
        "conv2d",
        [transpose(x, 0, 2, 3, 1), kernel, weights(channels), zero, zero],
        [n, h, w, channels],
        f"acc_type = f32, pad = array<i64: {', '.join([str(size // 2)] * 4)}>, "
        "dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>",
    )
    y = transpose(y, 0, 3, 1, 2)
    for op in ("sub", "add"):
        y = emit(op, [y, weights(1, channels, 1, 1)], y[1])
    return y


def relu(x: Value) -> Value:
    return emit("clamp", [x], x[1], "min_val = 0.0 : f32, max_val = 3.0e38 : f32")


def pool(x: Value) -> Value:
    n, c, h, w = x[1]
    y = emit(
        "max_pool2d",
        [transpose(x, 0, 2, 3, 1)],
        [n, h // 2, w // 2, c],
        "kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>",
    )
    return transpose(y, 0, 3, 1, 2)


def block(x: Value, channels: int) -> Value:
    y = convolve(relu(convolve(x, channels)), channels)
    shortcut = x if x[1] == y[1] else convolve(x, channels, size=1)
    return relu(emit("add", [y, shortcut], y[1]))


# Extents are equal where they can be, so that types cannot expose a wrong map.
IMAGE = [2, 3, 8, 8]
features = pool(relu(convolve(("%image", IMAGE), 4)))
for width in (4, 4, 8, 8):
    features = block(features, width)
result, output = features[0], typed(features[1])
pixels = struct.pack("<384f", *(rng.random() for _ in range(math.prod(IMAGE))))
ops = "\n".join(body)
print(f"""func.func @network(%image: {typed(IMAGE)}) -> {output} {{
{ops}
return {result} : {output}
}}
func.func private @printMemrefI32(tensor<*xi32>)
func.func @main() {{
  %image = arith.constant dense<"0x{pixels.hex()}"> : {typed(IMAGE)}
  %y = call @network(%image) : ({typed(IMAGE)}) -> {output}
  %bits = arith.bitcast %y : {output} to {tensor_type(features[1])}
  %any = tensor.cast %bits : {tensor_type(features[1])} to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}}
{{-# dialect_resources: {{ builtin: {{ {", ".join(resources)} }} }} #-}}""")
