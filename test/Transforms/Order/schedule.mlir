// RUN: stow-opt %s --stow-schedule | FileCheck %s

func.func private @observe(f32)

// CHECK-LABEL: @one_branch_at_a_time
// CHECK: linalg.exp
// CHECK-NOT: linalg.log
// CHECK: linalg.matvec
// CHECK: linalg.log
// CHECK: linalg.matvec
func.func @one_branch_at_a_time(%a: tensor<64x64xf32>, %v: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %e = tensor.empty() : tensor<64x64xf32>
  %0 = linalg.exp ins(%a : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>) -> tensor<64x64xf32>
  %1 = linalg.log ins(%a : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>) -> tensor<64x64xf32>
  %2 = linalg.matvec ins(%0, %v : tensor<64x64xf32>, tensor<64xf32>) outs(%v : tensor<64xf32>) -> tensor<64xf32>
  %3 = linalg.matvec ins(%1, %v : tensor<64x64xf32>, tensor<64xf32>) outs(%v : tensor<64xf32>) -> tensor<64xf32>
  return %2, %3 : tensor<64xf32>, tensor<64xf32>
}

// CHECK-LABEL: @any_order_stays
// CHECK: linalg.exp
// CHECK: linalg.log
// CHECK-COUNT-2: linalg.matvec
func.func @any_order_stays(%a: tensor<64x64xf32>, %v: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) attributes {stow.any_order} {
  %e = tensor.empty() : tensor<64x64xf32>
  %0 = linalg.exp ins(%a : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>) -> tensor<64x64xf32>
  %1 = linalg.log ins(%a : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>) -> tensor<64x64xf32>
  %2 = linalg.matvec ins(%0, %v : tensor<64x64xf32>, tensor<64xf32>) outs(%v : tensor<64xf32>) -> tensor<64xf32>
  %3 = linalg.matvec ins(%1, %v : tensor<64x64xf32>, tensor<64xf32>) outs(%v : tensor<64xf32>) -> tensor<64xf32>
  return %2, %3 : tensor<64xf32>, tensor<64xf32>
}

// The reader that can write over %0 goes last, and both calls keep their order.
// CHECK-LABEL: @effects_and_in_place
// CHECK-SAME: %[[X:[a-z0-9]+]]: f32
// CHECK: %[[E:.+]] = tensor.extract
// CHECK-DAG: call @observe(%[[X]])
// CHECK-DAG: linalg.log
// CHECK: call @observe(%[[E]])
func.func @effects_and_in_place(%x: f32, %a: tensor<64xf32>, %i: index) -> tensor<64xf32> {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.log ins(%0 : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  call @observe(%x) : (f32) -> ()
  %2 = tensor.extract %0[%i] : tensor<64xf32>
  call @observe(%2) : (f32) -> ()
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @nothing_passes_a_write_to_shared_memory
// CHECK: linalg.exp
// CHECK: linalg.log
// CHECK: memref.store
// CHECK-COUNT-2: tensor.extract
func.func @nothing_passes_a_write_to_shared_memory(%m: memref<64xf32>, %i: index, %x: f32) -> (f32, f32) {
  %a = bufferization.to_tensor %m restrict : memref<64xf32> to tensor<64xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.log ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  memref.store %x, %m[%i] : memref<64xf32>
  %2 = tensor.extract %0[%i] : tensor<64xf32>
  %3 = tensor.extract %1[%i] : tensor<64xf32>
  return %2, %3 : f32, f32
}

// CHECK-LABEL: @loop_body
// CHECK: scf.for
// CHECK: linalg.exp
// CHECK-NEXT: tensor.extract
// CHECK: linalg.log
// CHECK-NEXT: tensor.extract
func.func @loop_body(%a: tensor<?xf32>, %x: f32, %n: index, %step: index) -> f32 {
  %r = scf.for %i = %step to %n step %step iter_args(%sum = %x) -> f32 {
    %e = tensor.empty(%n) : tensor<?xf32>
    %0 = linalg.exp ins(%a : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
    %1 = linalg.log ins(%a : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
    %2 = tensor.extract %0[%i] : tensor<?xf32>
    %3 = tensor.extract %1[%i] : tensor<?xf32>
    %4 = arith.addf %2, %3 : f32
    scf.yield %4 : f32
  }
  return %r : f32
}
