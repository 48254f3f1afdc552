// RUN: stow-opt %s --stow-tile=budget=1MiB | FileCheck %s --check-prefix=FITS
// RUN: stow-opt %s --stow-tile=budget=80KiB | FileCheck %s -DSLICE=64x256
// RUN: stow-opt %s --stow-tile=budget=20KiB | FileCheck %s -DSLICE=64x64

// Halves fit with 66 bytes to spare.
// RUN: stow-opt %s --stow-tile="budget=67650 alignment=4096" -o %t
// RUN: FileCheck %s -DSLICE=64x256 < %t
// RUN: stow-opt %t --stow-plan-pipeline="budget=67650 alignment=4096" -o /dev/null

// A budget that cannot be met leaves the lowest peak for the planner to report.
// RUN: stow-opt %s --stow-tile=budget=100 | FileCheck %s -DSLICE=1x4
// RUN: not stow-opt %s --stow-pipeline=budget=100 2>&1 | FileCheck %s --check-prefix=TOO-SMALL
// RUN: stow-opt %s --stow-pipeline=budget=20KiB -o /dev/null
// RUN: not stow-opt %s --stow-pipeline="budget=20KiB skip=tile,insert-swaps" 2>&1 | FileCheck %s --check-prefix=TOO-SMALL

// RUN: not stow-opt %s --stow-tile=budget=plenty 2>&1 | FileCheck %s --check-prefix=BAD-BUDGET
// RUN: not stow-opt %s --stow-tile=alignment=3 2>&1 | FileCheck %s --check-prefix=BAD-ALIGNMENT
// RUN: stow-opt %s --stow-tile=budget=20KiB --remarks-filter=stow -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// FITS-NOT: scf.for
// CHECK: scf.for
// CHECK: linalg.matmul {{.*}} -> tensor<[[SLICE]]xf32>
// TOO-SMALL: error: {{.*}}bytes
// BAD-BUDGET: error: budget 'plenty' is not a number of bytes
// BAD-ALIGNMENT: error: alignment 3 is not a power of two
// REMARK: remark: {{.*}}Tiled{{.*}}slice=64
// REMARK-NOT: remark:
func.func @main(%x: tensor<64x8xf32>, %up: tensor<8x512xf32>, %down: tensor<512x8xf32>) -> tensor<64x8xf32> {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : tensor<64x512xf32>
  %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<64x512xf32>) -> tensor<64x512xf32>
  %2 = linalg.matmul ins(%x, %up : tensor<64x8xf32>, tensor<8x512xf32>) outs(%1 : tensor<64x512xf32>) -> tensor<64x512xf32>
  %3 = tensor.empty() : tensor<64x8xf32>
  %4 = linalg.fill ins(%zero : f32) outs(%3 : tensor<64x8xf32>) -> tensor<64x8xf32>
  %5 = linalg.matmul ins(%2, %down : tensor<64x512xf32>, tensor<512x8xf32>) outs(%4 : tensor<64x8xf32>) -> tensor<64x8xf32>
  return %5 : tensor<64x8xf32>
}

// A pool's capacity is a budget too.
// RUN: echo 'module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "sram", capacity = 20480>]>} {' > %t.mlir
// RUN: cat %s >> %t.mlir
// RUN: echo '}' >> %t.mlir
// RUN: stow-opt %t.mlir --stow-tile | FileCheck %s -DSLICE=64x64

// The estimate says that halves fit. Only offsets show that they do not.
// RUN: sed '1s/capacity = 20480/capacity = 67650, reserved = [0, 512]/' %t.mlir | stow-opt --stow-tile -o %t
// RUN: FileCheck %s -DSLICE=64x128 < %t
// RUN: stow-opt %t --stow-plan-pipeline -o /dev/null
