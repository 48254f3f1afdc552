//===- GpuPasses.td - From a plan to a GPU -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_GPUPASSES_TD
#define STOW_TRANSFORMS_GPUPASSES_TD

include "mlir/Pass/PassBase.td"

def LowerGpu : Pass<"stow-lower-gpu", "::mlir::ModuleOp"> {
  let summary = "Turn a planned program into upstream's gpu dialect";
  let description = [{
    Buffers move to the device, except those of the pool `host`, which are
    pinned. Each linalg op becomes a kernel. Each swap becomes a
    `gpu.memcpy async` on a stream of its own, which tokens order against the
    kernels. A function has finished all its work when it returns.

    An op that would touch device memory from the host is an error, and the
    module is then unchanged.
  }];
}

#endif // STOW_TRANSFORMS_GPUPASSES_TD
