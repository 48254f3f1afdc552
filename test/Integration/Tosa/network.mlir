// RUN: stow-opt %s --stow-pipeline=poison -o %t
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=tosa. --input-file=%t
// RUN: %execute %t | FileCheck %s

// IR: stow.arena_size
// CHECK: [0, 5, 0, 9]
func.func @kernel(%x: tensor<1x2x2xf32>) -> tensor<4xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shape = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.matmul %x, %x, %zero, %zero
      : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %1 = tosa.add %0, %x : (tensor<1x2x2xf32>, tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %2 = tosa.clamp %1 {min_val = 0.0 : f32, max_val = 9.0 : f32} : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %3 = tosa.reshape %2, %shape : (tensor<1x2x2xf32>, !tosa.shape<1>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %x = arith.constant dense<[[[0.0, 1.0], [-1.0, 4.0]]]> : tensor<1x2x2xf32>
  %y = call @kernel(%x) : (tensor<1x2x2xf32>) -> tensor<4xf32>
  %any = tensor.cast %y : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
