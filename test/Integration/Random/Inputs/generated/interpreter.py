"""What the generated programs mean, with no help from MLIR.

A tensor is a tuple of rows, each a tuple of numbers, so it never changes. A
memref is a Buffer, which does. A block is a list of steps.
"""

import math
import struct
from typing import NamedTuple


class Step(NamedTuple):
    """`meaning` takes the operands' values, and gives those of the results."""

    results: list
    operands: list
    meaning: object


class Block(NamedTuple):
    arguments: list
    steps: list
    yielded: list

    def run(self, values, *given):
        """`values` has all that is in scope, by name. Gives what is yielded."""
        values.update(zip(self.arguments, given, strict=True))
        for results, operands, meaning in self.steps:
            computed = meaning(values, *(values[name] for name in operands))
            values.update(zip(results, computed, strict=True))
        return [values[name] for name in self.yielded]


class Buffer:
    def __init__(self, contents):
        self.contents = contents


def wrap(number, bits=32):
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half


def to_f32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def to_f16(number):
    if abs(number) >= 65520:
        return number * math.inf
    return struct.unpack("e", struct.pack("e", number))[0]


def f32_bits(number):
    return struct.unpack("i", struct.pack("f", number))[0]


def build(rows, columns, element):
    return tuple(tuple(element(i, j) for j in range(columns)) for i in range(rows))


def each(function, *tensors):
    return tuple(tuple(map(function, *rows)) for rows in zip(*tensors, strict=True))


def transpose(tensor):
    return tuple(zip(*tensor, strict=True))


def flatten(tensor):
    return [element for row in tensor for element in row]


def reshape(tensor, rows, columns):
    flat = flatten(tensor)
    return build(rows, columns, lambda i, j: flat[i * columns + j])


def extract(tensor, offsets, sizes, strides=(1, 1)):
    return build(
        *sizes,
        lambda i, j: tensor[offsets[0] + i * strides[0]][offsets[1] + j * strides[1]],
    )


def insert(part, tensor, offsets, strides=(1, 1)):
    rows = [list(row) for row in tensor]
    for i, row in enumerate(part):
        for j, element in enumerate(row):
            rows[offsets[0] + i * strides[0]][offsets[1] + j * strides[1]] = element
    return tuple(map(tuple, rows))


def concatenate(axis, *tensors):
    if axis == 0:
        return sum(tensors, ())
    return tuple(sum(rows, ()) for rows in zip(*tensors, strict=True))


def accumulate(start, terms, rounding=wrap):
    """Adds in order, and rounds after each step."""
    if rounding is wrap:
        return wrap(start + sum(terms))
    for term in terms:
        start = rounding(start + rounding(term))
    return start


def checksum(tensor):
    total = len(tensor)
    for element in flatten(tensor):
        total = wrap(total * 31 + element)
    return total


def run_for(values, body, bounds, carried):
    for counter in range(*bounds):
        carried = body.run(values, counter, *carried)
    return carried


def run_while(values, before, after, carried):
    while True:
        goes_on, *passed = before.run(values, *carried)
        if not goes_on:
            return passed
        carried = after.run(values, *passed)


def run_forall(values, body, trips, outputs):
    """Each iteration yields its offsets, and a part for each output."""
    results = outputs
    for counter in range(trips):
        offset, *parts = body.run(values, counter, *outputs)
        pairs = zip(parts, results, strict=True)
        results = [insert(part, whole, (offset, 0)) for part, whole in pairs]
    return results
