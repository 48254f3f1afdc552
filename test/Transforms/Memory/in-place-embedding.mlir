// RUN: stow-opt %s --stow-bufferize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy

!t = tensor<4x4xf32>

// CHECK-LABEL: @concat_into_pad
// CHECK: %[[ALL:.+]] = memref.alloc() {{.*}} memref<6x8xf32>
// CHECK: %[[INNER:.+]] = memref.subview %[[ALL]][1, 0] [4, 8]
// CHECK: memref.subview %[[INNER]][0, 0] [4, 4]
// CHECK: memref.subview %[[INNER]][0, 4] [4, 4]
// CHECK: memref.subview %[[ALL]][0, 0] [1, 8]
// CHECK-NEXT: linalg.fill
// CHECK: memref.subview %[[ALL]][5, 0] [1, 8]
// CHECK-NEXT: linalg.fill
// CHECK: return %[[ALL]]
func.func @concat_into_pad(%a: !t, %x: f32) -> tensor<6x8xf32> {
  %0 = math.exp %a : !t
  %1 = math.log %a : !t
  %2 = math.sin %1 : !t
  %c = tensor.concat dim(1) %0, %2 : (!t, !t) -> tensor<4x8xf32>
  %p = tensor.pad %c low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<4x8xf32> to tensor<6x8xf32>
  return %p : tensor<6x8xf32>
}

// CHECK-LABEL: @insertions
// CHECK: memref.alloc() {{.*}} memref<8x4xf32>
func.func @insertions(%a: !t, %b: tensor<16xf32>) -> tensor<8x4xf32> {
  %0 = math.exp %b : tensor<16xf32>
  %1 = math.log %a : !t
  %v = tensor.expand_shape %0 [[0, 1]] output_shape [4, 4] : tensor<16xf32> into !t
  %e = tensor.empty() : tensor<8x4xf32>
  %2 = tensor.insert_slice %1 into %e[0, 0] [4, 4] [1, 1] : !t into tensor<8x4xf32>
  %3 = tensor.insert_slice %v into %2[4, 0] [4, 4] [1, 1] : !t into tensor<8x4xf32>
  return %3 : tensor<8x4xf32>
}

// CHECK-LABEL: @picked_by_index
// CHECK: memref.alloc() {{.*}} memref<8xf32>
// CHECK-NOT: scf.if
// CHECK: memref.copy %arg0
// CHECK-NOT: scf.if
// CHECK: return
func.func @picked_by_index(%a: tensor<4xf32>) -> tensor<8xf32> {
  %c4 = arith.constant 4 : index
  %0 = math.exp %a : tensor<4xf32>
  %e = tensor.empty() : tensor<8xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%e : tensor<8xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %low = arith.cmpi ult, %i, %c4 : index
    %x = scf.if %low -> f32 {
      %y = tensor.extract %0[%i] : tensor<4xf32>
      scf.yield %y : f32
    } else {
      %j = arith.subi %i, %c4 : index
      %y = tensor.extract %a[%j] : tensor<4xf32>
      scf.yield %y : f32
    }
    linalg.yield %x : f32
  } -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// The padded buffer would be alive together with the large one.
// CHECK-LABEL: @would_raise_the_peak
// CHECK: memref.alloc() {{.*}} memref<4x64xf32>
// CHECK: memref.alloc() {{.*}} memref<4xf32>
// CHECK: memref.alloc() {{.*}} memref<64xf32>
// CHECK: memref.copy
func.func @would_raise_the_peak(%a: tensor<4x64xf32>, %v: tensor<64xf32>, %x: f32) -> tensor<64xf32> {
  %0 = math.exp %a : tensor<4x64xf32>
  %e = tensor.empty() : tensor<4xf32>
  %z = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.matvec ins(%0, %v : tensor<4x64xf32>, tensor<64xf32>) outs(%z : tensor<4xf32>) -> tensor<4xf32>
  %p = tensor.pad %1 low[60] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<64xf32>
  return %p : tensor<64xf32>
}

// CHECK-LABEL: @tiles
// CHECK: memref.alloc() {{.*}} memref<16x4xf32>
// CHECK: scf.for
func.func @tiles(%a: tensor<16x4xf32>) -> tensor<16x4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %e = tensor.empty() : tensor<16x4xf32>
  %r = scf.for %i = %c0 to %c16 step %c4 iter_args(%out = %e) -> tensor<16x4xf32> {
    %s = tensor.extract_slice %a[%i, 0] [4, 4] [1, 1] : tensor<16x4xf32> to !t
    %0 = math.exp %s : !t
    %1 = math.log %0 : !t
    %j = affine.apply affine_map<(i) -> (12 - i)>(%i)
    %next = tensor.insert_slice %1 into %out[%j, 0] [4, 4] [1, 1] : !t into tensor<16x4xf32>
    scf.yield %next : tensor<16x4xf32>
  }
  return %r : tensor<16x4xf32>
}

// CHECK-LABEL: @carried
// CHECK: %[[A:.+]] = memref.alloc
// CHECK: scf.for
// CHECK-NOT: iter_args
// CHECK: linalg.generic {{.*}} ins(%[[A]], %arg0 {{.*}} outs(%[[A]] :
func.func @carried(%a: !t, %n: index, %step: index) -> !t {
  %init = math.exp %a : !t
  %r = scf.for %i = %step to %n step %step iter_args(%state = %init) -> !t {
    %0 = arith.mulf %state, %a : !t
    %1 = math.sin %0 : !t
    scf.yield %1 : !t
  }
  return %r : !t
}

// CHECK-LABEL: @one_broadcast_starts_two_states
// CHECK-COUNT-2: memref.alloc
// CHECK: scf.for
func.func @one_broadcast_starts_two_states(%x: tensor<f32>, %n: index, %step: index) -> (!t, !t) {
  %e = tensor.empty() : !t
  %init = linalg.broadcast ins(%x : tensor<f32>) outs(%e : !t) dimensions = [0, 1]
  %r:2 = scf.for %i = %step to %n step %step iter_args(%h = %init, %c = %init) -> (!t, !t) {
    %0 = arith.addf %c, %h : !t
    %1 = arith.mulf %h, %0 : !t
    scf.yield %1, %0 : !t, !t
  }
  return %r#0, %r#1 : !t, !t
}

// CHECK-LABEL: @updated_slices_keep_their_tensors
// CHECK-COUNT-2: memref.alloc() {{.*}} memref<8x4xf32>
func.func @updated_slices_keep_their_tensors(%a: !t, %x: f32, %i: index) -> (tensor<8x4xf32>, tensor<8x4xf32>) {
  %e = tensor.empty() : tensor<8x4xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<8x4xf32>) -> tensor<8x4xf32>
  %s = tensor.extract_slice %f[%i, 0] [4, 4] [1, 1] : tensor<8x4xf32> to !t
  %0 = linalg.exp ins(%a : !t) outs(%s : !t) -> !t
  %1 = tensor.insert_slice %0 into %f[%i, 0] [4, 4] [1, 1] : !t into tensor<8x4xf32>
  %u = tensor.extract_slice %e[%i, 0] [4, 4] [1, 1] : tensor<8x4xf32> to !t
  %2 = linalg.log ins(%a : !t) outs(%u : !t) -> !t
  %3 = tensor.insert_slice %2 into %e[%i, 0] [4, 4] [1, 1] : !t into tensor<8x4xf32>
  return %1, %3 : tensor<8x4xf32>, tensor<8x4xf32>
}

// The load must see the old contents, so the slice is written no earlier.
// CHECK-LABEL: @memory_of_the_user
// CHECK: memref.alloc
// CHECK: memref.load
// CHECK: memref.copy
func.func @memory_of_the_user(%m: memref<8x4xf32>, %a: !t, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<8x4xf32> to tensor<8x4xf32>
  %0 = math.exp %a : !t
  %x = memref.load %m[%i, %i] : memref<8x4xf32>
  %1 = tensor.insert_slice %0 into %t[0, 0] [4, 4] [1, 1] : !t into tensor<8x4xf32>
  bufferization.materialize_in_destination %1 in writable %m : (tensor<8x4xf32>, memref<8x4xf32>) -> ()
  return %x : f32
}
