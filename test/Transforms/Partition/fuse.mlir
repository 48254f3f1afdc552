// RUN: stow-opt %s --split-input-file --stow-partition --stow-fuse --stow-lower-tensors \
// RUN:   --mlir-print-local-scope | FileCheck %s --implicit-check-not='= linalg.{{[a-hj-z]}}'

// CHECK-LABEL: @one_nest
// CHECK:      = linalg.generic
// CHECK-SAME:   (d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1)>
// CHECK-SAME:   ins(%arg0, %arg1 :
// CHECK:        arith.addf
// CHECK-NEXT:   arith.mulf
// CHECK-NEXT:   arith.truncf
// CHECK-NEXT:   linalg.yield
!m = tensor<4x8xf32>
func.func @one_nest(%x: tensor<8x4xf32>, %row: tensor<8xf32>) -> tensor<4x8xf16> {
  %t = stow.shuffle %x permute [1, 0] : tensor<8x4xf32> -> !m
  %e = tensor.empty() : !m
  %b = linalg.broadcast ins(%row : tensor<8xf32>) outs(%e : !m) dimensions = [0]
  %s = arith.addf %t, %b : !m
  %q = arith.mulf %s, %s : !m
  %r = stow.typecvt %q : !m -> tensor<4x8xf16>
  return %r : tensor<4x8xf16>
}

// -----

// A value with two readers is computed once.
// CHECK-LABEL: @two_outputs
// CHECK:      :2 = linalg.generic
// CHECK:        %[[A:.*]] = math.exp
// CHECK-NEXT:   math.sin %[[A]]
// CHECK-NEXT:   math.cos %[[A]]
// CHECK-NEXT:   linalg.yield
!t = tensor<?xf32>
func.func @two_outputs(%x: !t) -> (!t, !t) {
  %a = math.exp %x : !t
  %b = math.sin %a : !t
  %c = math.cos %a : !t
  return %b, %c : !t, !t
}

// -----

// CHECK-LABEL: @across_reshapes
// CHECK:      = linalg.generic
// CHECK-SAME:   tensor<2x3x4xf32>
// CHECK:        math.exp
// CHECK-NEXT:   math.sin
func.func @across_reshapes(%x: tensor<6x4xf32>) -> tensor<2x1x12xf32> {
  %a = math.exp %x : tensor<6x4xf32>
  %b = stow.shuffle %a : tensor<6x4xf32> -> tensor<2x1x12xf32>
  %c = math.sin %b : tensor<2x1x12xf32>
  return %c : tensor<2x1x12xf32>
}

// -----

// CHECK-LABEL: @across_layouts
// CHECK:      = linalg.generic
// CHECK:        math.exp
// CHECK-NEXT:   math.sin
!plain = tensor<1x8x2x2xf32, #stow.layout<nchw>>
func.func @across_layouts(%x: !plain) -> tensor<1x2x2x8xf32, #stow.layout<nhwc>> {
  %a = math.exp %x : !plain
  %b = stow.shuffle %a : !plain -> tensor<1x2x2x8xf32, #stow.layout<nhwc>>
  %c = math.sin %b : tensor<1x2x2x8xf32, #stow.layout<nhwc>>
  return %c : tensor<1x2x2x8xf32, #stow.layout<nhwc>>
}

// -----

// CHECK-LABEL: @padding_shuffle
// CHECK:      = linalg.generic
// CHECK:        arith.extf
// CHECK:        math.sin
func.func @padding_shuffle(%x: tensor<1x3x2x2xf16>) -> tensor<1x1x2x2x4xf32> {
  %a = stow.typecvt %x : tensor<1x3x2x2xf16> -> tensor<1x3x2x2xf32>
  %b = stow.shuffle %a from nchw to nchw4 pad(0.0 : f32)
      : tensor<1x3x2x2xf32> -> tensor<1x1x2x2x4xf32>
  %c = math.sin %b : tensor<1x1x2x2x4xf32>
  return %c : tensor<1x1x2x2x4xf32>
}

// -----

// CHECK-LABEL: @quantized
// CHECK-NOT:  quant.scast
// CHECK:      = linalg.generic
// CHECK:        math.sin
// CHECK-NOT:  quant.scast
!t = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !t) -> !t {
  %a = stow.typecvt %x : !t -> !q
  %b = stow.typecvt %a : !q -> !t
  %c = math.sin %b : !t
  return %c : !t
}

// -----

// CHECK-LABEL: @into_a_reduction
// CHECK:      = linalg.generic {{.*}}["parallel", "reduction"]} ins(%arg0 :
// CHECK:        arith.mulf
// CHECK-NEXT:   arith.addf
!m = tensor<4x8xf32>
func.func @into_a_reduction(%x: !m, %init: tensor<4xf32>) -> tensor<4xf32> {
  %q = arith.mulf %x, %x : !m
  %r = linalg.reduce {arith.addf} ins(%q : !m) outs(%init : tensor<4xf32>) dimensions = [1]
  return %r : tensor<4xf32>
}

// -----

// The root is taken 8 times, not 32.
// CHECK-LABEL: @not_through_a_broadcast
// CHECK:      %[[ROOTS:.*]] = linalg.sqrt
// CHECK:      = linalg.generic {{.*}} ins(%arg0, %[[ROOTS]] :
// CHECK-NOT:    math.sqrt
!m = tensor<4x8xf32>
!row = tensor<8xf32>
func.func @not_through_a_broadcast(%x: !m, %row: !row) -> !m {
  %e = tensor.empty() : !row
  %s = linalg.sqrt ins(%row : !row) outs(%e : !row) -> !row
  %f = tensor.empty() : !m
  %b = linalg.broadcast ins(%s : !row) outs(%f : !m) dimensions = [0]
  %r = arith.divf %x, %b : !m
  return %r : !m
}

// -----

// The transpose goes into the product. The exponential stays out of it.
// CHECK-LABEL: @contraction
// CHECK:      %[[E:.*]] = linalg.generic
// CHECK:        math.exp
// CHECK:      = linalg.matmul
// CHECK-SAME:   (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>
// CHECK-SAME:   ins(%arg0, %[[E]] :
!m = tensor<8x8xf32>
func.func @contraction(%x: !m, %w: !m, %init: !m) -> !m {
  %p = math.exp %w : !m
  %e = tensor.empty() : !m
  %t = linalg.transpose ins(%p : !m) outs(%e : !m) permutation = [1, 0]
  %r = linalg.matmul ins(%x, %t : !m, !m) outs(%init : !m) -> !m
  return %r : !m
}

// -----

// CHECK-LABEL: @shuffle_and_broadcast_into_a_contraction
// CHECK:      = linalg.generic
// CHECK-SAME:   ["parallel", "parallel", "reduction", "reduction"]
// CHECK-SAME:   ins(%arg0, %{{.*}} : tensor<2x3x4xf32>, tensor<2x4xf32>)
!r = tensor<3x5xf32>
func.func @shuffle_and_broadcast_into_a_contraction(
    %x: tensor<2x3x4xf32>, %w: tensor<8xf32>, %init: !r) -> !r {
  %a = stow.shuffle %x merge [[1], [0, 2]] : tensor<2x3x4xf32> -> tensor<3x8xf32>
  %e = tensor.empty() : tensor<8x5xf32>
  %b = linalg.broadcast ins(%w : tensor<8xf32>) outs(%e : tensor<8x5xf32>) dimensions = [1]
  %r = linalg.matmul ins(%a, %b : tensor<3x8xf32>, tensor<8x5xf32>) outs(%init : !r) -> !r
  return %r : !r
}

// -----

// CHECK-LABEL: @convolution_keeps_its_name
// CHECK: = linalg.generic
// CHECK: = linalg.conv_2d
// CHECK: = linalg.generic
!in = tensor<5x5xf32>
!out = tensor<3x3xf32>
func.func @convolution_keeps_its_name(%x: !in, %w: !out, %init: !out) -> !out {
  %a = math.exp %x : !in
  %c = linalg.conv_2d ins(%a, %w : !in, !out) outs(%init : !out) -> !out
  %s = math.sin %c : !out
  %r = math.cos %s : !out
  return %r : !out
}

// -----

// Without the broadcast, nothing would say how long the sum is.
// CHECK-LABEL: @broadcast_gives_a_loop_its_extent
// CHECK: = linalg.broadcast
// CHECK: = linalg.reduce
!m = tensor<4x8xf32>
!v = tensor<4xf32>
func.func @broadcast_gives_a_loop_its_extent(%x: !v, %init: !v) -> !v {
  %e = tensor.empty() : !m
  %b = linalg.broadcast ins(%x : !v) outs(%e : !m) dimensions = [1]
  %r = linalg.reduce {arith.addf} ins(%b : !m) outs(%init : !v) dimensions = [1]
  return %r : !v
}

// -----

// CHECK-LABEL: @annotated_ops_stay
// CHECK: = linalg.exp {stow.keep}
// CHECK: = linalg.abs
// CHECK: bufferization.alloc_tensor
// CHECK: = linalg.sqrt
// CHECK: = linalg.negf
!t = tensor<4xf32>
func.func @annotated_ops_stay(%x: !t) -> !t {
  %0 = stow.partition(%x) : (!t) -> !t {
  ^bb0(%y: !t):
    %e = tensor.empty() : !t
    %a = linalg.exp {stow.keep} ins(%y : !t) outs(%e : !t) -> !t
    %b = linalg.abs ins(%a : !t) outs(%e : !t) -> !t
    %buffer = bufferization.alloc_tensor() {stow.lifelong = "all"} : !t
    %c = linalg.sqrt ins(%b : !t) outs(%buffer : !t) -> !t
    %d = linalg.negf ins(%c : !t) outs(%e : !t) -> !t
    stow.yield %d : !t
  }
  return %0 : !t
}

// -----

// CHECK-LABEL: @not_across_an_event
// CHECK: math.exp
// CHECK: stow.record
// CHECK: math.sin
!t = tensor<4xf32>
func.func @not_across_an_event(%x: !t) -> (!t, !stow.token) {
  %0:2 = stow.partition(%x) : (!t) -> (!t, !stow.token) {
  ^bb0(%y: !t):
    %a = math.exp %y : !t
    %done = stow.record
    %b = math.sin %a : !t
    stow.yield %b, %done : !t, !stow.token
  }
  return %0#0, %0#1 : !t, !stow.token
}
