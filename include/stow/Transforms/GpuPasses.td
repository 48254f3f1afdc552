//===- GpuPasses.td - From a plan to a GPU -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_GPUPASSES_TD
#define STOW_TRANSFORMS_GPUPASSES_TD

include "mlir/Pass/PassBase.td"

def PrepareGpu : Pass<"stow-prepare-gpu", "::mlir::ModuleOp"> {
  let summary = "Let the plan for a GPU place and count stack buffers";
  let description = [{
    Runs after bufferization and before planning. On a GPU a stack buffer takes
    device memory, so each `memref.alloca` becomes a `memref.alloc`. Inside a
    linalg op, the first 512 bytes stay on the thread's stack, and a buffer
    beyond them becomes a view of one allocation with a part for each thread.

    The module is marked `gpu.container_module`, so that the C header says which
    pointers are the device's.
  }];
}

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
