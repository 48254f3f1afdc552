// RUN: stow-opt %s --stow-pipeline="skip=tile" | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="skip=tile,isolate" | FileCheck %s --check-prefix=PLAIN
// RUN: stow-opt %s --stow-pipeline="skip=tile lower=none" | FileCheck %s --check-prefix=PLAIN
// RUN: stow-opt %s --stow-plan-pipeline | FileCheck %s --check-prefix=PLAIN
// RUN: stow-opt %s --stow-pipeline="skip=tile" | %execute | FileCheck %s --check-prefix=VALUE

// The point of it all: LLVM vectorizes the second product too.
// DEFINE: %{vectorize} = %python -c "import sys, execute; print(execute.lower(sys.stdin.read()))" \
// DEFINE:   | mlir-translate --mlir-to-llvmir \
// DEFINE:   | opt -O2 -force-vector-width=4 -pass-remarks-analysis=loop-vectorize -disable-output 2>&1
// RUN: stow-opt %s --stow-pipeline="skip=tile" | %{vectorize} | FileCheck %s --check-prefix=FAST --allow-empty
// With a global arena, every call passes the same constant.
// RUN: stow-opt %s --stow-pipeline="skip=tile arena=global" | %{vectorize} | FileCheck %s --check-prefix=FAST --allow-empty
// RUN: stow-opt %s --stow-pipeline="skip=tile,isolate" | %{vectorize} | FileCheck %s --check-prefix=SLOW

// FAST-NOT: unsafe dependent memory operations
// SLOW: unsafe dependent memory operations
// PLAIN-NOT: _isolate

// The first product reads only arguments, which LLVM tells from the arena.
// CHECK-LABEL: func @chain
//       CHECK:   %[[FIRST:.*]] = memref.view
//       CHECK:   linalg.matmul {{.*}} outs(%[[FIRST]] :
//       CHECK:   %[[SECOND:.*]] = memref.view
//  CHECK-NEXT:   %[[SUM:.*]] = call @chain_isolate(%[[SECOND]])
//       CHECK:   linalg.matmul {{.*}} outs(%[[SUM]] :
func.func @chain(%x: tensor<8x256xi32>, %w: tensor<256x256xi32>, %v: tensor<256x1xi32>) -> tensor<8x1xi32> {
  %zero = arith.constant dense<0> : tensor<8x256xi32>
  %0 = linalg.matmul ins(%x, %w : tensor<8x256xi32>, tensor<256x256xi32>) outs(%zero : tensor<8x256xi32>) -> tensor<8x256xi32>
  %1 = linalg.matmul
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%0, %w : tensor<8x256xi32>, tensor<256x256xi32>) outs(%zero : tensor<8x256xi32>) -> tensor<8x256xi32>
  %start = arith.constant dense<0> : tensor<8x1xi32>
  %2 = linalg.matmul ins(%1, %v : tensor<8x256xi32>, tensor<256x1xi32>) outs(%start : tensor<8x1xi32>) -> tensor<8x1xi32>
  return %2 : tensor<8x1xi32>
}

// CHECK-LABEL: func @floats
//   CHECK-NOT:   call
func.func @floats(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  %0 = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = linalg.matmul ins(%0, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = linalg.matmul ins(%1, %0 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

func.func private @printI64(i64)

// 256 * 256 * 256 * 3.
// VALUE: 50331648
// CHECK-LABEL: func @main
func.func @main() {
  %x = arith.constant dense<3> : tensor<8x256xi32>
  %w = arith.constant dense<1> : tensor<256x256xi32>
  %v = arith.constant dense<1> : tensor<256x1xi32>
  %y = call @chain(%x, %w, %v) : (tensor<8x256xi32>, tensor<256x256xi32>, tensor<256x1xi32>) -> tensor<8x1xi32>
  %c0 = arith.constant 0 : index
  %first = tensor.extract %y[%c0, %c0] : tensor<8x1xi32>
  %wide = arith.extsi %first : i32 to i64
  call @printI64(%wide) : (i64) -> ()
  return
}

//      CHECK: func private @chain_isolate(%{{.*}}: memref<8x256xi32>)
// CHECK-SAME:     llvm.linkage = #llvm.linkage<internal>
