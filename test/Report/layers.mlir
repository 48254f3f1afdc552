// RUN: stow-opt %s --stow-plan-pipeline="host=constants report=-" -o /dev/null 2>&1 | FileCheck %s
// RUN: not stow-opt %s --stow-plan-pipeline="host=constants budget=1" 2>&1 | FileCheck %s --check-prefix=ERROR

// The two layers share a `tensor.empty`, as they do in torch-mlir's output.
// CHECK-DAG: at the peak: 256 bytes, temporary, net.py:5:1, layer "first", linalg.exp, 8x8xf32
// CHECK-DAG: at the peak: 256 bytes, temporary, net.tflite, layer "second\0A", linalg.matmul, 8x8xf32
// CHECK-DAG: at the peak: 256 bytes, weight, {{.*}}, stow.swap_in, 8x8xf32
// ERROR: net.py:5:1: note: alive at the peak: 256 bytes, temporary, layer "first", linalg.exp, 8x8xf32
func.func @net(%x: tensor<8x8xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<2.0> : tensor<8x8xf32>
  %e = tensor.empty() : tensor<8x8xf32> loc("other"("net.py":1:1))
  %a = linalg.exp ins(%x : tensor<8x8xf32>) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32> loc("first"("net.py":5:1))
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32> loc("other"("net.py":1:1))
  %b = linalg.matmul ins(%a, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%z : tensor<8x8xf32>) -> tensor<8x8xf32>
      loc("second\0A;fused"("net.tflite":0:0))
  %y = tensor.extract %b[%c0, %c0] : tensor<8x8xf32>
  return %y : f32
}
