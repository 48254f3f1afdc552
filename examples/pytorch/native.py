"""Compiles a planned @forward to a shared library, and calls it on a tensor."""

import ctypes
import math
import os
from pathlib import Path

import torch
from execute import lower, pipe

LIBRARIES = Path(os.environ["LLVM_LIB_DIR"]).resolve()
LLVM = LIBRARIES.parent / "bin"


def build_library(planned: str, path: Path) -> ctypes.CDLL:
    lowered = lower(planned, first="func.func(llvm-request-c-wrappers)")
    code = pipe([str(LLVM / "mlir-translate"), "--mlir-to-llvmir"], lowered)
    pipe(
        [str(LLVM / "clang"), "-O1", "-Wno-override-module", "-shared", "-fPIC"]
        + ["-x", "ir", "-", "-o", str(path), f"-L{LIBRARIES}", "-lm"]
        + [f"-Wl,-rpath,{LIBRARIES}", "-lmlir_c_runner_utils"],
        code,
    )
    return ctypes.CDLL(str(path.resolve()))


def call(library: ctypes.CDLL, x: torch.Tensor, rank: int) -> torch.Tensor:
    """Returns the one result, which holds floats and has the given rank."""
    # A memref is its allocation, its data, an offset, the sizes and the strides.
    x = x.contiguous()
    fields = [x.data_ptr(), x.data_ptr(), 0, *x.shape, *x.stride()]
    argument = (ctypes.c_int64 * len(fields))(*fields)
    result = (ctypes.c_int64 * (3 + 2 * rank))()
    library._mlir_ciface_forward(result, argument)

    allocation, data, shape = result[0], result[1], result[3 : 3 + rank]
    floats = (ctypes.c_float * math.prod(shape)).from_address(data)
    y = torch.frombuffer(floats, dtype=torch.float32).reshape(shape).clone()
    library.free(ctypes.c_void_p(allocation))
    return y
