// RUN: stow-opt %s --stow-bufferize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy

!t = tensor<4x4xf32>
#id = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @dying_input
// CHECK: %[[A:.+]] = memref.alloc
// CHECK: linalg.exp ins(%arg0 {{.*}} outs(%[[A]] :
// CHECK: linalg.mul ins(%[[A]], %[[A]] {{.*}} outs(%[[A]] :
// CHECK: return %[[A]]
func.func @dying_input(%a: !t) -> !t {
  %e = tensor.empty() : !t
  %0 = linalg.exp ins(%a : !t) outs(%e : !t) -> !t
  %1 = linalg.mul ins(%0, %0 : !t, !t) outs(%e : !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @view_lives_on
// CHECK-COUNT-2: memref.alloc
func.func @view_lives_on(%a: !t, %i: index) -> (!t, f32) {
  %0 = math.exp %a : !t
  %v = tensor.collapse_shape %0 [[0, 1]] : !t into tensor<16xf32>
  %1 = math.log %0 : !t
  %x = tensor.extract %v[%i] : tensor<16xf32>
  return %1, %x : !t, f32
}

// CHECK-LABEL: @out_of_step
// CHECK-COUNT-2: memref.alloc
func.func @out_of_step(%a: !t) -> !t {
  %0 = math.exp %a : !t
  %e = tensor.empty() : !t
  %1 = linalg.transpose ins(%0 : !t) outs(%e : !t) permutation = [1, 0]
  return %1 : !t
}

// CHECK-LABEL: @body_reads_the_input
// CHECK-COUNT-2: memref.alloc
func.func @body_reads_the_input(%a: !t, %i: index) -> !t {
  %0 = math.exp %a : !t
  %e = tensor.empty() : !t
  %1 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%0 : !t) outs(%e : !t) {
  ^bb0(%in: f32, %out: f32):
    %x = tensor.extract %0[%i, %i] : !t
    %s = arith.addf %in, %x : f32
    linalg.yield %s : f32
  } -> !t
  return %1 : !t
}

// CHECK-LABEL: @in_step_under_another_shape
// CHECK: memref.alloc() {{.*}} memref<1x4x4xf32>
func.func @in_step_under_another_shape(%a: tensor<1x4x4xf32>) -> !t {
  %0 = math.exp %a : tensor<1x4x4xf32>
  %e = tensor.empty() : !t
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (0, i, j)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%0 : tensor<1x4x4xf32>) outs(%e : !t) {
  ^bb0(%in: f32, %out: f32):
    %n = arith.negf %in : f32
    linalg.yield %n : f32
  } -> !t
  return %1 : !t
}

// CHECK-LABEL: @dynamic
// CHECK: memref.alloc(%{{.+}}) {{.*}} memref<?xf32>
func.func @dynamic(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = math.exp %a : tensor<?xf32>
  %1 = math.log %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @donated
// CHECK: linalg.exp ins(%arg0 {{.*}} outs(%arg0 :
// CHECK: %[[A:.+]] = memref.alloc
// CHECK: linalg.log ins(%arg1 {{.*}} outs(%[[A]] :
// CHECK: linalg.add ins(%arg0, %[[A]] {{.*}} outs(%[[A]] :
func.func @donated(%a: !t {stow.donate}, %b: !t) -> !t {
  %e = tensor.empty() : !t
  %0 = linalg.exp ins(%a : !t) outs(%e : !t) -> !t
  %1 = linalg.log ins(%b : !t) outs(%e : !t) -> !t
  %2 = linalg.add ins(%0, %1 : !t, !t) outs(%e : !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @kept_destinations
// CHECK-COUNT-4: memref.alloc
func.func @kept_destinations(%a: !t) -> !t {
  %0 = math.exp %a : !t
  %1 = math.log %0 {stow.keep} : !t
  %own = bufferization.alloc_tensor() : !t
  %2 = linalg.abs ins(%1 : !t) outs(%own : !t) -> !t
  %3 = math.sin %2 : !t
  return %3 : !t
}

// CHECK-LABEL: @any_order
// CHECK-COUNT-2: memref.alloc
func.func @any_order(%a: !t) -> !t attributes {stow.any_order} {
  %0 = math.exp %a : !t
  %1 = math.log %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @long_chain
// CHECK: memref.alloc
// CHECK-NOT: bufferization.to_
func.func @long_chain(%a: !t) -> !t {
  %0 = math.exp %a : !t
  %1 = math.sin %0 : !t
  %2 = math.sin %1 : !t
  %3 = math.sin %2 : !t
  %4 = math.sin %3 : !t
  %5 = math.sin %4 : !t
  %6 = math.sin %5 : !t
  %7 = math.sin %6 : !t
  %8 = math.sin %7 : !t
  %9 = math.sin %8 : !t
  %10 = math.sin %9 : !t
  %11 = math.sin %10 : !t
  %12 = math.sin %11 : !t
  %13 = math.sin %12 : !t
  %14 = math.sin %13 : !t
  return %14 : !t
}
