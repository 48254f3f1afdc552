// RUN: stow-opt %s --stow-pipeline=poison | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="host=arguments" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline=lower=none | FileCheck %s --check-prefix=IR
!t = tensor<2x2xi32>
!m = memref<2x2xi32>
ml_program.global private mutable @total(dense<1> : !t) : !t

// IR-LABEL: func @into_a_buffer(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return
func.func @into_a_buffer(%x: !t, %out: !m) {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : !t
  %init = linalg.fill ins(%zero : i32) outs(%empty : !t) -> !t
  %product = linalg.matmul ins(%x, %x : !t, !t) outs(%init : !t) -> !t
  bufferization.materialize_in_destination %product in restrict writable %out : (!t, !m) -> ()
  return
}

// IR-LABEL: func @updated_twice(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return
func.func @updated_twice(%state: !m) {
  %old = bufferization.to_tensor %state restrict : !m to !t
  %first = arith.addi %old, %old : !t
  bufferization.materialize_in_destination %first in writable %state : (!t, !m) -> ()
  %again = bufferization.to_tensor %state restrict : !m to !t
  %second = arith.muli %again, %again : !t
  bufferization.materialize_in_destination %second in writable %state : (!t, !m) -> ()
  return
}

// IR-LABEL: func @accumulate(
// IR-NOT:   {{alloc|slot|copy}}
// IR:       return
func.func @accumulate(%x: !t) -> i32 {
  %c1 = arith.constant 1 : index
  %old = ml_program.global_load @total : !t
  %new = arith.addi %old, %x : !t
  ml_program.global_store @total = %new : !t
  %corner = tensor.extract %new[%c1, %c1] : !t
  return %corner : i32
}

// A read of the memref stands between the computation and its store.
func.func @read_in_between(%state: !m) -> i32 {
  %c0 = arith.constant 0 : index
  %old = bufferization.to_tensor %state restrict : !m to !t
  %new = arith.addi %old, %old : !t
  %seen = memref.load %state[%c0, %c0] : !m
  bufferization.materialize_in_destination %new in writable %state : (!t, !m) -> ()
  return %seen : i32
}

// The old tensor is a destination after the store, which that must not undo.
func.func @scribbled(%state: !m) -> i32 {
  %c0 = arith.constant 0 : index
  %five = arith.constant 5 : i32
  %old = bufferization.to_tensor %state restrict : !m to !t
  %new = arith.addi %old, %old : !t
  bufferization.materialize_in_destination %new in writable %state : (!t, !m) -> ()
  %filled = linalg.fill ins(%five : i32) outs(%old : !t) -> !t
  %sum = arith.addi %filled, %new : !t
  %first = tensor.extract %sum[%c0, %c0] : !t
  return %first : i32
}

func.func private @show(%m: !m) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0, %c0] : !m, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

func.func @main() {
  %x = arith.constant dense<[[1, 2], [3, 4]]> : !t
  %m = memref.alloc() : !m
  // CHECK: ( 7, 10 )
  call @into_a_buffer(%x, %m) : (!t, !m) -> ()
  call @show(%m) : (!m) -> ()
  // CHECK-NEXT: ( 196, 400 )
  call @updated_twice(%m) : (!m) -> ()
  call @show(%m) : (!m) -> ()
  // CHECK-NEXT: 196
  // CHECK-NEXT: ( 392, 800 )
  %seen = call @read_in_between(%m) : (!m) -> i32
  vector.print %seen : i32
  call @show(%m) : (!m) -> ()
  // CHECK-NEXT: 789
  // CHECK-NEXT: ( 784, 1600 )
  %first = call @scribbled(%m) : (!m) -> i32
  vector.print %first : i32
  call @show(%m) : (!m) -> ()
  // CHECK-NEXT: 5
  // CHECK-NEXT: 9
  %a = call @accumulate(%x) : (!t) -> i32
  %b = call @accumulate(%x) : (!t) -> i32
  vector.print %a : i32
  vector.print %b : i32
  return
}
