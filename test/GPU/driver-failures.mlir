// REQUIRES: nvptx
// RUN: stow-gpu %s -o %t
// RUN: %python %S/Inputs/fail_each_call.py %t.log %t --runs=1 | FileCheck %s
// RUN: %python %S/Inputs/fail_each_call.py %t.log %t --runs=1 --measure | FileCheck %s --check-prefix=MEASURE

// CHECK: 23 functions failed
// MEASURE: 22 functions failed

// A library of the driver's name that is not the driver:
// RUN: rm -rf %t.dir && mkdir %t.dir && echo > %t.dir/libcuda.so.1
// RUN: not env LD_LIBRARY_PATH=%t.dir %t 2>&1 | FileCheck %s --check-prefix=ABSENT

// ABSENT: error: cannot load the CUDA driver:

func.func @main(%far: memref<4xf32> {stow.pool = "host"}) -> (memref<4xf32> {stow.pool = "host"}) {
  %near = memref.alloc() : memref<4xf32>
  %in = stow.swap_in %far to %near : memref<4xf32> to memref<4xf32>
  stow.wait %in
  linalg.add ins(%near, %near : memref<4xf32>, memref<4xf32>) outs(%near : memref<4xf32>)
  %result = memref.alloc() {stow.pool = "host"} : memref<4xf32>
  %out = stow.swap_out %near to %result : memref<4xf32> to memref<4xf32>
  stow.wait %out
  return %result : memref<4xf32>
}
