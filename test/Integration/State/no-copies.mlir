// RUN: stow-opt %s --stow-pipeline=lower=none | FileCheck %s --implicit-check-not=memref.copy
// RUN: stow-opt %s --stow-pipeline=poison | %execute | FileCheck %s --check-prefix=VALUES
!t = tensor<2x2xi32>

// CHECK-LABEL: func @branches({{.*}}stow.arena_size = 0
func.func @branches(%state: !t {stow.alias = 0}, %x: !t, %adds: i1) -> !t {
  %new = scf.if %adds -> !t {
    %sum = arith.addi %state, %x : !t
    scf.yield %sum : !t
  } else {
    %square = arith.muli %x, %x : !t
    scf.yield %square : !t
  }
  return %new : !t
}

// CHECK-LABEL: func @reshaped({{.*}}stow.arena_size = 0
func.func @reshaped(%state: !t {stow.alias = 0}) -> !t {
  %flat = tensor.collapse_shape %state [[0, 1]] : !t into tensor<4xi32>
  %sum = arith.addi %flat, %flat : tensor<4xi32>
  %new = tensor.expand_shape %sum [[0, 1]] output_shape [2, 2] : tensor<4xi32> into !t
  return %new : !t
}

// CHECK-LABEL: func @from_a_constant({{.*}}stow.arena_size = 0
func.func @from_a_constant(%state: !t {stow.alias = 0}, %x: !t) -> !t {
  %ones = arith.constant dense<1> : !t
  %new = linalg.matmul ins(%x, %x : !t, !t) outs(%ones : !t) -> !t
  return %new : !t
}

// A donation is not worth a copy in the caller.
func.func @first(%x: !t {stow.donate}) -> i32 {
  %zero = arith.constant 0 : index
  %element = tensor.extract %x[%zero, %zero] : !t
  return %element : i32
}

// CHECK-LABEL: func @print({{.*}}stow.arena_size = 0
func.func @print(%x: !t) {
  %element = call @first(%x) : (!t) -> i32
  vector.print %element : i32
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %three = arith.constant 3 : i32
  %x = tensor.splat %three : !t
  %state = tensor.splat %three {stow.keep} : !t
  // VALUES: 6
  %a = call @branches(%state, %x, %true) : (!t, !t, i1) -> !t
  call @print(%a) : (!t) -> ()
  // VALUES-NEXT: 9
  %b = call @branches(%a, %x, %false) : (!t, !t, i1) -> !t
  call @print(%b) : (!t) -> ()
  // VALUES-NEXT: 18
  %c = call @reshaped(%b) : (!t) -> !t
  call @print(%c) : (!t) -> ()
  // VALUES-NEXT: 19
  %d = call @from_a_constant(%c, %x) : (!t, !t) -> !t
  call @print(%d) : (!t) -> ()
  return
}
