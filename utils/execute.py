"""Lowers a program in upstream dialects to LLVM and runs its @main.

usage: execute.py [--count] [FILE]

Only stock MLIR is used, so the output is a reference for Stowage's passes.
"""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Sequence

# There is no canonicalization here: some of upstream's folds change values.
BUFFERIZE = (
    "convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map}"
)
TO_LLVM = (
    "convert-bufferization-to-memref,convert-linalg-to-loops,"
    "async-func-to-async-runtime,async-to-async-runtime,async-runtime-ref-counting,"
    "convert-async-to-llvm,convert-vector-to-scf,expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,convert-vector-to-llvm,convert-math-to-llvm,"
    "convert-math-to-libm,{allocator}convert-to-llvm,reconcile-unrealized-casts"
)
LIBRARIES = ("mlir_runner_utils", "mlir_c_runner_utils", "mlir_async_runtime")
# With these extensions LLVM flushes denormals when it narrows f32 to bf16, so results
# would depend on the processor.
PORTABLE = ["--mattr=-avx512bf16,-avxneconvert"] * (platform.machine() == "x86_64")
# The runner's -O0 does not reach the code generator, where most of its time goes.
QUICKLY = ["-O0", "--fast-isel", "--regalloc=fast", "--optimize-regalloc=0"]


def pipe(command: Sequence[str], text: str) -> str:
    """Runs a command on `text`. Its diagnostics go to our stderr."""
    return subprocess.run(
        command, input=text, text=True, stdout=subprocess.PIPE, check=True
    ).stdout


def lower(program: str, first: str = "", count: bool = False) -> str:
    """Lowers to the LLVM dialect, after the passes in `first`.

    With `count`, allocations go to the program's own `_mlir_memref_to_llvm_*`.
    """
    allocator = "finalize-memref-to-llvm{use-generic-functions}," if count else ""
    to_llvm = TO_LLVM.format(allocator=allocator)
    passes = [first, BUFFERIZE if "tensor<" in program else "", to_llvm]
    pipeline = ",".join(filter(None, passes))
    # Whatever reads the result verifies it.
    command = ["mlir-opt", "--verify-each=0", "--mlir-disable-threading"]
    return pipe([*command, f"--pass-pipeline=builtin.module({pipeline})"], program)


def execute(program: str, count: bool = False) -> str:
    """Returns what @main prints, less the addresses of printed buffers."""
    folder = os.environ["LLVM_LIB_DIR"]
    libraries = ",".join(f"{folder}/lib{name}.so" for name in LIBRARIES)
    runner = ["mlir-runner", *QUICKLY, "--entry-point-result=void", *PORTABLE]
    output = pipe([*runner, f"--shared-libs={libraries}"], lower(program, count=count))
    return re.sub(r"Unranked Memref base@ = \S+ rank = \d+ offset = \d+ ", "", output)


if __name__ == "__main__":
    paths = [word for word in sys.argv[1:] if word != "--count"]
    with open(paths[0] if paths else 0, encoding="utf-8") as file:
        print(execute(file.read(), count="--count" in sys.argv), end="")
