// RUN: stow-opt %s --split-input-file --stow-lower-tosa | FileCheck %s --implicit-check-not=tosa. --implicit-check-not='tensor<*'

// CHECK: module @inner
// CHECK: ml_program.global private mutable @state(dense<0.000000e+00> : tensor<2xf32>)
// CHECK: ml_program.global_load @state
// CHECK: math.exp
// CHECK: ml_program.global_store @state
module {
  module @inner {
    tosa.variable @state : tensor<2xf32>
    func.func @step() {
      %old = tosa.variable_read @state : tensor<*xf32>
      %new = tosa.exp %old : (tensor<*xf32>) -> tensor<*xf32>
      tosa.variable_write @state, %new : tensor<*xf32>
      return
    }
  }
}

// -----

// CHECK-LABEL: func @result_is_less_static
// CHECK: tensor.cast %{{.*}} : tensor<1x8xf32> to tensor<?x8xf32>
func.func @result_is_less_static(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<?x8xf32>) -> tensor<?x8xf32>
  return %sum : tensor<?x8xf32>
}

// -----

// No shift is by -1, which would be poison.
// CHECK-LABEL: func @rounding_shift
// CHECK: %[[SHIFT:.*]] = arith.maxsi %{{.*}}, %[[ONE:.*]] : i8
// CHECK: arith.subi %[[SHIFT]], %[[ONE]]
func.func @rounding_shift(%x: tensor<2xi8>, %shift: tensor<2xi8>) -> tensor<2xi8> {
  %y = tosa.arithmetic_right_shift %x, %shift {round = true} : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// -----

// CHECK-LABEL: func @quantized_constant
// CHECK: arith.constant dense<[1, 2]> : tensor<2xi8>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @quantized_constant() -> !q {
  %c = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi8>}> : () -> !q
  return %c : !q
}
