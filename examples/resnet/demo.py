"""Plans resnet.mlir, runs it with and without the plan, and compares bits."""

import math
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

from execute import BUFFERIZE, execute, pipe

NETWORK = Path(__file__).with_name("resnet.mlir")


def count_bytes(shape: str) -> int:
    """The size of a shape of f32, spelled like '1x32x32x3x'."""
    return 4 * math.prod(map(int, shape.split("x")[:-1]))


def add_main(network: str) -> str:
    """Adds a @main that feeds seeded inputs, and prints the result's bits."""
    signature = re.search(r"@resnet\((.*)\) -> (tensor<(\w*)f32>)", network)
    assert signature
    types = re.findall(r"tensor<\w+>", signature[1])
    rng = random.Random(0)
    lines = []
    for index, kind in enumerate(types):
        count = count_bytes(kind.removeprefix("tensor<")) // 4
        data = struct.pack(f"<{count}f", *(rng.gauss(0, 0.1) for _ in range(count)))
        lines.append(f'%{index} = arith.constant dense<"0x{data.hex()}"> : {kind}')
    inputs = ", ".join(f"%{index}" for index in range(len(types)))
    result, bits = signature[2], f"tensor<{signature[3]}i32>"
    constants = "\n".join(lines)
    return f"""{network.rstrip().removesuffix("}")}
      func.func private @printMemrefI32(tensor<*xi32>)
      func.func @main() {{
        {constants}
        %scores = call @resnet({inputs}) : ({", ".join(types)}) -> {result}
        %bits = arith.bitcast %scores : {result} to {bits}
        %any = tensor.cast %bits : {bits} to tensor<*xi32>
        call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
        return
      }}
    }}"""


def main() -> int:
    network = NETWORK.read_text(encoding="utf-8")
    stock = pipe(["mlir-opt", f"--pass-pipeline=builtin.module({BUFFERIZE})"], network)
    before = re.findall(r"memref\.alloc\(\).* : memref<(\w*)f32>", stock)
    report = subprocess.run(
        ["stow-opt", "--stow-pipeline=report=-", NETWORK],
        text=True,
        capture_output=True,
        check=True,
    )
    after = re.search(r"total: (\d+) bytes", report.stderr)
    assert after

    program = add_main(network)
    plain = execute(program)
    planned = execute(pipe(["stow-opt", "--stow-pipeline"], program))

    print(report.stderr)
    print(f"before: {sum(map(count_bytes, before))} bytes in {len(before)} allocations")
    print(
        f"after:  {after[1]} bytes in {report.stdout.count('memref.alloc(')} allocations"
    )
    if plain != planned:
        print(f"the results DIFFER:\n{plain}{planned}")
        return 1
    scores = [
        struct.unpack("f", struct.pack("i", int(word)))[0]
        for word in re.findall(r"\d{6,}", plain)
    ]
    print("scores:", *(f"{score:.3f}" for score in scores))
    print("the results are equal, bit for bit")
    return 0


if __name__ == "__main__":
    sys.exit(main())
