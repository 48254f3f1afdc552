"""Defines an int8 image classifier with seeded weights, and prints it as TOSA.

usage: classifier.py > network.mlir
"""

import math
import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass

IMAGE = (1, 96, 96, 1)
CLASSES = 10
# A ReLU's output starts at the lowest byte, so that it can use all 256.
RELU_ZERO = -128


def spell_type(shape: Sequence[int], bits: int) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xi{bits}>"


def spell_values(values: Sequence[int], bits: int) -> str:
    data = struct.pack(f"<{len(values)}{'b' if bits == 8 else 'i'}", *values)
    return f'dense<"0x{data.hex()}">'


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    bits: int = 8
    zero_point: int = 0

    @property
    def type(self) -> str:
        return spell_type(self.shape, self.bits)


class Network:
    """Collects the ops of one function."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.random = random.Random(0)

    def emit(
        self,
        op: str,
        operands: Sequence[Tensor],
        attributes: str,
        shape: tuple[int, ...],
        bits: int = 8,
        zero_point: int = 0,
    ) -> Tensor:
        result = Tensor(f"%{len(self.lines)}", shape, bits, zero_point)
        names = ", ".join(operand.name for operand in operands)
        types = ", ".join(operand.type for operand in operands)
        self.lines.append(
            f'{result.name} = "tosa.{op}"({names}) <{{{attributes}}}>'
            f" : ({types}) -> {result.type}"
        )
        return result

    def constant(self, values: Sequence[int], bits: int, *shape: int) -> Tensor:
        shape = shape or (len(values),)
        literal = f"{spell_values(values, bits)} : {spell_type(shape, bits)}"
        return self.emit("const", [], f"values = {literal}", shape, bits)

    def weights(self, *shape: int) -> Tensor:
        """Each weight has a negative twin, which keeps the sums about zero."""
        half = [self.random.randint(-127, 127) for _ in range(math.prod(shape) // 2)]
        return self.constant([w * sign for w in half for sign in (1, -1)], 8, *shape)

    def convolve(
        self, x: Tensor, op: str, weights: Tensor, channels: int, stride: int, pad: int
    ) -> Tensor:
        """Returns the i32 sums. The padding is split as in TFLite's SAME."""
        biases = [self.random.randint(-2000, 2000) for _ in range(channels)]
        operands = [
            x,
            weights,
            self.constant(biases, 32),
            self.constant([x.zero_point], 8),
            self.constant([0], 8),
        ]
        side = (x.shape[1] + pad - weights.shape[1]) // stride + 1
        before, after = pad // 2, pad - pad // 2
        attributes = (
            "acc_type = i32, dilation = array<i64: 1, 1>,"
            f" pad = array<i64: {before}, {after}, {before}, {after}>,"
            f" stride = array<i64: {stride}, {stride}>"
        )
        return self.emit(op, operands, attributes, (1, side, side, channels), 32)

    def relu(self, sums: Tensor, terms: int) -> Tensor:
        """Scales sums of `terms` products back to bytes; saturation is the ReLU."""
        channels = sums.shape[-1]
        scales = [
            math.frexp(self.random.uniform(0.015, 0.025) / math.sqrt(terms))
            for _ in range(channels)
        ]
        operands = [
            sums,
            self.constant([int(fraction * 2**31) for fraction, _ in scales], 32),
            self.constant([31 - exponent for _, exponent in scales], 8),
            self.constant([0], 32),
            self.constant([RELU_ZERO], 8),
        ]
        attributes = (
            "input_unsigned = false, output_unsigned = false, per_channel = true,"
            " rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true"
        )
        return self.emit("rescale", operands, attributes, sums.shape, 8, RELU_ZERO)

    def conv(self, x: Tensor, channels: int, size: int, stride: int = 1) -> Tensor:
        weights = self.weights(channels, size, size, x.shape[-1])
        sums = self.convolve(x, "conv2d", weights, channels, stride, size - stride)
        return self.relu(sums, size * size * x.shape[-1])

    def depthwise(self, x: Tensor, stride: int) -> Tensor:
        channels = x.shape[-1]
        weights = self.weights(3, 3, channels, 1)
        sums = self.convolve(
            x, "depthwise_conv2d", weights, channels, stride, 3 - stride
        )
        return self.relu(sums, 9)

    def dense(self, x: Tensor, outputs: int) -> Tensor:
        weights = self.weights(outputs, *x.shape[1:])
        return self.convolve(x, "conv2d", weights, outputs, stride=1, pad=0)


def export() -> str:
    """A MobileNet in small: @classify takes a grey image and gives i32 scores."""
    network = Network()
    image = Tensor("%image", IMAGE)
    x = network.conv(image, channels=16, size=3, stride=2)
    for channels, stride in [(32, 1), (32, 2), (64, 2), (64, 2), (128, 2)]:
        x = network.conv(network.depthwise(x, stride), channels, size=1)
    scores = network.dense(x, CLASSES)
    body = "\n  ".join([*network.lines, f"return {scores.name} : {scores.type}"])
    return (
        f"func.func @classify(%image: {image.type}) -> {scores.type} {{\n  {body}\n}}"
    )


if __name__ == "__main__":
    print(export())
