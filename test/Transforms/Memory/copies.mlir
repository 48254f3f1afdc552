// Where values allow it, a write needs no copy, or only a small one.

// RUN: stow-opt %s --stow-lower-tensors --stow-bufferize | FileCheck %s --implicit-check-not=memref.copy --implicit-check-not=memref.alloc

!t = tensor<8x8xf32>

// The other arm's read does not count.
// CHECK-LABEL: @one_arm_writes
func.func @one_arm_writes(%x: !t {stow.donate}, %c: i1, %i: index, %v: f32) -> f32 {
  %r = scf.if %c -> !t {
    %u = tensor.insert %v into %x[%i, %i] : !t
    scf.yield %u : !t
  } else {
    scf.yield %x : !t
  }
  %e = tensor.extract %r[%i, %i] : !t
  return %e : f32
}

// CHECK-LABEL: @slice_outlives_write
// CHECK: memref.alloc() {{.*}} : memref<8xf32>
// CHECK: memref.copy
func.func @slice_outlives_write(%x: !t {stow.donate}, %i: index, %v: f32) -> (f32, f32) {
  %row = tensor.extract_slice %x[0, 0] [1, 8] [1, 1] : !t to tensor<8xf32>
  %u = tensor.insert %v into %x[%i, %i] : !t
  %a = tensor.extract %u[%i, %i] : !t
  %b = tensor.extract %row[%i] : tensor<8xf32>
  return %a, %b : f32, f32
}

// A loop may permute what it carries, and only reads what it passes through.
// CHECK-LABEL: @ping_pong
// CHECK: iter_args(%{{.*}} = %arg0, %{{.*}} = %arg1) -> (memref<8x8xf32>, memref<8x8xf32>)
func.func @ping_pong(%x: !t {stow.donate}, %y: !t {stow.donate}, %w: !t, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y, %k = %w) -> (!t, !t, !t) {
    %next = linalg.matmul ins(%a, %k : !t, !t) outs(%b : !t) -> !t
    scf.yield %next, %a, %k : !t, !t, !t
  }
  %e = tensor.extract %r#0[%c0, %c0] : !t
  return %e : f32
}

// State whose last reader comes before the write is not copied.
// CHECK-LABEL: @read_then_write
func.func @read_then_write(%m: memref<8x8xf32>, %i: index, %v: f32) -> f32 {
  %t = bufferization.to_tensor %m restrict : memref<8x8xf32> to !t
  %e = tensor.extract %t[%i, %i] : !t
  memref.store %v, %m[%i, %i] : memref<8x8xf32>
  return %e : f32
}

// CHECK-LABEL: @pack_keeps_its_allocation
// CHECK: %[[OWN:.*]] = memref.alloc() {{.*}}stow.lifelong
// CHECK: linalg.transpose {{.*}} outs(%[[OWN]]
func.func @pack_keeps_its_allocation(%x: !t) -> tensor<4x2x2x4xf32> {
  %own = bufferization.alloc_tensor() {stow.lifelong = "all"} : tensor<4x2x2x4xf32>
  %p = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %own : !t -> tensor<4x2x2x4xf32>
  return %p : tensor<4x2x2x4xf32>
}
