// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline=poison | %execute | FileCheck %s

// The condition region writes to what the body yields. That must reach neither
// an argument, nor a constant, nor a second use of the same tensor.
!t = tensor<2xi32>

func.func @borrows(%start: !t, %given: !t, %trips: index) -> (!t, !t, !t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %table = arith.constant dense<[5, 6]> : !t
  %r:5 = scf.while (%i = %c0, %a = %start, %b = %start, %c = %start, %d = %start)
      : (index, !t, !t, !t, !t) -> (index, !t, !t, !t, !t) {
    %a1 = tensor.insert %nine into %a[%c0] : !t
    %b1 = tensor.insert %nine into %b[%c0] : !t
    %c2 = tensor.insert %nine into %c[%c1] : !t
    %more = arith.cmpi ult, %i, %trips : index
    scf.condition(%more) %i, %a1, %b1, %c2, %d : index, !t, !t, !t, !t
  } do {
  ^bb0(%i: index, %a: !t, %b: !t, %c: !t, %d: !t):
    %next = arith.addi %i, %c1 : index
    %sum = arith.addi %d, %d : !t
    scf.yield %next, %given, %table, %sum, %sum : index, !t, !t, !t, !t
  }
  return %r#1, %r#2, %r#3, %r#4 : !t, !t, !t, !t
}

func.func private @show(%x: !t) {
  %c0 = arith.constant 0 : index
  %none = arith.constant 0 : i32
  %v = vector.transfer_read %x[%c0], %none {in_bounds = [true]} : !t, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

func.func @main() {
  %trips = arith.constant 2 : index
  %start = arith.constant dense<[1, 2]> : !t
  %given = arith.constant dense<[3, 4]> : !t
  %r:4 = call @borrows(%start, %given, %trips) : (!t, !t, index) -> (!t, !t, !t, !t)
  // CHECK:      ( 9, 4 )
  // CHECK-NEXT: ( 9, 6 )
  // CHECK-NEXT: ( 4, 9 )
  // CHECK-NEXT: ( 4, 8 )
  // CHECK-NEXT: ( 3, 4 )
  call @show(%r#0) : (!t) -> ()
  call @show(%r#1) : (!t) -> ()
  call @show(%r#2) : (!t) -> ()
  call @show(%r#3) : (!t) -> ()
  call @show(%given) : (!t) -> ()
  return
}
