// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s

!f = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.25>>
func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

// The rounding stays, although TOSA is lowered beside it.
func.func @rounds(%x: !f) -> !f {
  %q = quant.qcast %x : !f to !q
  %back = quant.dcast %q : !q to !f
  %y = tosa.abs %back : (!f) -> !f
  return %y : !f
}

// TOSA computes on the stored integers.
func.func @clamps(%x: !f) -> !f {
  %q = quant.qcast %x : !f to !q
  %reversed = tosa.reverse %q {axis = 0 : i32} : (!q) -> !q
  %clamped = tosa.clamp %reversed {min_val = 0 : i8, max_val = 6 : i8} : (!q) -> !q
  %y = quant.dcast %clamped : !q to !f
  return %y : !f
}

func.func @main() {
  %x = arith.constant dense<[0.3, -1.0, 2.01, 100.0]> : !f
  // CHECK: [0.25, 1, 2, 31.75]
  %0 = call @rounds(%x) : (!f) -> !f
  %1 = tensor.cast %0 : !f to tensor<*xf32>
  call @printMemrefF32(%1) : (tensor<*xf32>) -> ()
  // CHECK: [1.5, 1.5, 0, 0.25]
  %2 = call @clamps(%x) : (!f) -> !f
  %3 = tensor.cast %2 : !f to tensor<*xf32>
  call @printMemrefF32(%3) : (tensor<*xf32>) -> ()
  return
}
