// Each line of output is a value, and then the allocations that are left.
// RUN: cat %s %S/../Random/Inputs/allocator.mlir > %t.mlir
// RUN: stow-opt %t.mlir --stow-pipeline=poison | %execute --count | FileCheck %s
// RUN: stow-opt %t.mlir --stow-plan-memory --stow-verify-plan --stow-lower | %execute --count | FileCheck %s

!t = memref<4xi32>
!step = (!t) -> !t

func.func private @one() -> !t {
  %one = arith.constant 1 : i32
  %a = memref.alloc() : !t
  linalg.fill ins(%one : i32) outs(%a : !t)
  return %a : !t
}

func.func private @twice(%a: !t) -> !t {
  %b = memref.alloc() : !t
  linalg.add ins(%a, %a : !t, !t) outs(%b : !t)
  return %b : !t
}

func.func private @same(%a: !t) -> !t {
  return %a : !t
}

func.func private @repeat(%f: !step, %start: !t) -> i32 {
  %r = affine.for %i = 0 to 3 iter_args(%a = %start) -> !t {
    %b = func.call_indirect %f(%a) : !step
    affine.yield %b : !t
  }
  %x = affine.load %r[0] : !t
  return %x : i32
}

func.func @indirect(%c: i1) -> i32 {
  %make = func.constant @one : () -> !t
  %twice = func.constant @twice : !step
  %same = func.constant @same : !step
  %f = arith.select %c, %twice, %same : !step
  %start = func.call_indirect %make() : () -> !t
  %x = call @repeat(%f, %start) : (!step, !t) -> i32
  return %x : i32
}

func.func @reduce(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %ten = arith.constant 10 : i32
  %start = call @one() : () -> !t
  %r:2 = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c2) step (%c1, %c1) init (%start, %ten) -> (!t, i32) {
    %part = func.call @one() : () -> !t
    scf.reduce(%part, %ten : !t, i32) {
    ^bb0(%a: !t, %b: !t):
      %sum = memref.alloc() : !t
      linalg.add ins(%a, %b : !t, !t) outs(%sum : !t)
      scf.reduce.return %sum : !t
    }, {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  }
  %x = memref.load %r#0[%c0] : !t
  %y = arith.addi %x, %r#1 : i32
  return %y : i32
}

func.func private @report(%value: i32) {
  %none = arith.constant 0 : i64
  %live = llvm.call @count_allocations(%none) : (i64) -> i64
  vector.print %value : i32 punctuation <comma>
  vector.print %live : i64
  return
}

// CHECK: {{^}}8, 0
// CHECK-NEXT: 1, 0
// CHECK-NEXT: 77, 0
// CHECK-NEXT: 11, 0
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %a = call @indirect(%true) : (i1) -> i32
  call @report(%a) : (i32) -> ()
  %b = call @indirect(%false) : (i1) -> i32
  call @report(%b) : (i32) -> ()
  %c = call @reduce(%c3) : (index) -> i32
  call @report(%c) : (i32) -> ()
  %d = call @reduce(%c0) : (index) -> i32
  call @report(%d) : (i32) -> ()
  return
}
