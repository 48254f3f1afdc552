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

    For example, from

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %a = memref.alloca() : memref<16xf32>
      linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
      return
    }
    ```

    `stow-opt --stow-prepare-gpu` gives:

    ```mlir
    module attributes {gpu.container_module} {
      func.func @f(%x: memref<16xf32>) {
        %a = memref.alloc() : memref<16xf32>
        linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
        return
      }
    }
    ```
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

    For example, from

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %arena = stow.arena "device" alignment 64 : memref<64xi8>
      %a = stow.slot %arena[0] : memref<64xi8> to memref<16xf32>
      linalg.abs ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
      return
    }
    ```

    `stow-opt --stow-lower-gpu` gives:

    ```mlir
    func.func @f(%x: memref<16xf32>) {
      %start = gpu.wait async
      %arena, %made = gpu.alloc async [%start] () : memref<64xi8>
      %c0 = arith.constant 0 : index
      %a = memref.view %arena[%c0][] : memref<64xi8> to memref<16xf32>
      ...
      %ran = gpu.launch_func async [%made] @stow_kernels::@kernel0 ...
          args(%x : memref<16xf32>, %a : memref<16xf32>)
      %freed = gpu.dealloc async [%ran] %arena : memref<64xi8>
      gpu.wait [%freed]
      return
    }
    gpu.module @stow_kernels {
      ...
    }
    ```
  }];
}

#endif // STOW_TRANSFORMS_GPUPASSES_TD
