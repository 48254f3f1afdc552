"""Runs @main of a program in the gpu dialect, through upstream's own pipeline.

usage: on_gpu.py < PROGRAM
"""

import os
import subprocess
import sys

from execute import pipe

TO_LLVM = "--gpu-lower-to-nvvm-pipeline=cubin-format=isa cubin-chip=sm_75 cubin-features=+ptx63"


def run_on_gpu(program):
    printing = f"{os.environ['LLVM_LIB_DIR']}/libmlir_c_runner_utils.so"
    libraries = f"--shared-libs={os.environ['STOW_CUDA_RUNTIME']},{printing}"
    lowered = pipe(["mlir-opt", "--lower-affine", TO_LLVM], program)
    return pipe(["mlir-runner", "-O0", "--entry-point-result=void", libraries], lowered)


if __name__ == "__main__":
    try:
        print(run_on_gpu(sys.stdin.read()), end="")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
