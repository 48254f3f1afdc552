"""Runs the seeded random tensor programs on the CPU and on the GPU's stand-in.

usage: random_tensors.py FIRST_SEED COUNT
"""

import random
import sys
from pathlib import Path

from execute import execute, pipe
from on_gpu import run_on_gpu

sys.path.append(str(Path(__file__).parents[2] / "Integration" / "Random" / "Inputs"))
from tensors import TensorProgram  # noqa: E402


def main():
    first, count = int(sys.argv[1]), int(sys.argv[2])
    text, calls = "", ""
    for seed in range(first, first + count):
        text += TensorProgram(random.Random(seed), f"p{seed}").build() + "\n"
        calls += f"""
          func.call @p{seed}(%zero, %sum) : (index, memref<i32>) -> ()
          %sum{seed} = memref.load %sum[] : memref<i32>
          vector.print %sum{seed} : i32"""
    text += f"""
        func.func @main() {{
          %zero = arith.constant 0 : index
          %start = arith.constant 0 : i32
          %sum = memref.alloca() : memref<i32>
          memref.store %start, %sum[] : memref<i32>{calls}
          return
        }}"""
    got = run_on_gpu(pipe(["stow-opt", "--stow-pipeline=lower=gpu"], text))
    assert got == execute(text), "the checksums differ"
    print(f"{len(got.split())} checksums are equal")


if __name__ == "__main__":
    main()
