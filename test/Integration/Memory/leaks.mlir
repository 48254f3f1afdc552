// Each line of output is a value, and then the allocations that are left.
// RUN: cat %s %S/../Random/Inputs/allocator.mlir > %t.mlir
// RUN: stow-opt %t.mlir --stow-pipeline=poison | %execute --count | FileCheck %s
// RUN: stow-opt %t.mlir --stow-plan-memory --stow-verify-plan --stow-lower | %execute --count | FileCheck %s

!t = memref<4xi32>
!row = memref<?xi32>
memref.global "private" constant @nines : !t = dense<9>

func.func private @fill(%a: !t, %n: index) {
  %value = arith.index_cast %n : index to i32
  linalg.fill ins(%value : i32) outs(%a : !t)
  return
}

func.func private @first(%a: !t) -> i32 {
  %c0 = arith.constant 0 : index
  %x = memref.load %a[%c0] : !t
  return %x : i32
}

func.func @either(%c: i1) -> !t {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = memref.alloc() : !t
  %y = memref.alloc() : !t
  call @fill(%x, %c1) : (!t, index) -> ()
  call @fill(%y, %c2) : (!t, index) -> ()
  %r = arith.select %c, %x, %y : !t
  return %r : !t
}

// Adds one on each trip, and returns its argument if there is none.
func.func @count_up(%n: index, %start: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %start) -> !t {
    %new = memref.alloc() : !t
    %x = func.call @first(%old) : (!t) -> i32
    %y = arith.addi %x, %one : i32
    linalg.fill ins(%y : i32) outs(%new : !t)
    scf.yield %new : !t
  }
  return %r : !t
}

func.func @early_return(%c: i1) -> !t {
  %c3 = arith.constant 3 : index
  %x = memref.alloc() : !t
  call @fill(%x, %c3) : (!t, index) -> ()
  cf.cond_br %c, ^own, ^constant
^own:
  return %x : !t
^constant:
  %nines = memref.get_global @nines : !t
  return %nines : !t
}

// The results are one buffer or two.
func.func @maybe_twice(%c: i1) -> (!t, !t) {
  %x = call @either(%c) : (i1) -> !t
  %y = call @early_return(%c) : (i1) -> !t
  %z = arith.select %c, %x, %y : !t
  return %x, %z : !t, !t
}

// The result's pointer lies in the middle of its allocation.
func.func @view_of_either(%c: i1) -> !t {
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %x = memref.alloc() : memref<32xi8>
  %y = memref.alloc() : memref<32xi8>
  %bytes = arith.select %c, %x, %y : memref<32xi8>
  %r = memref.view %bytes[%c16][] : memref<32xi8> to !t
  call @fill(%r, %c4) : (!t, index) -> ()
  return %r : !t
}

func.func private @recursive(%n: index, %x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %n, %c0 : index
  %r = scf.if %done -> !t {
    scf.yield %x : !t
  } else {
    %less = arith.subi %n, %c1 : index
    %y = func.call @count_up(%c1, %x) : (index, !t) -> !t
    %z = func.call @recursive(%less, %y) : (index, !t) -> !t
    scf.yield %z : !t
  }
  return %r : !t
}

func.func @frees_its_own(%c: i1) -> !t {
  %c5 = arith.constant 5 : index
  %x = memref.alloc() : !t
  %y = memref.alloc() : !t
  %kept = arith.select %c, %x, %y : !t
  %other = arith.select %c, %y, %x : !t
  call @fill(%kept, %c5) : (!t, index) -> ()
  memref.dealloc %other : !t
  return %kept : !t
}

func.func @clone(%x: !t) -> i32 {
  %y = bufferization.clone %x : !t to !t
  %value = call @first(%y) : (!t) -> i32
  return %value : i32
}

// Appends each counter to a list, and gives the second entry.
func.func @append(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = memref.alloc(%c0) : !row
  %list = scf.for %i = %c0 to %n step %c1 iter_args(%old = %empty) -> !row {
    %length = arith.addi %i, %c1 : index
    %new = memref.realloc %old(%length) : !row to !row
    %entry = arith.index_cast %i : index to i32
    memref.store %entry, %new[%i] : !row
    scf.yield %new : !row
  }
  %second = memref.load %list[%c1] : !row
  return %second : i32
}

func.func @shrink_argument(%x: !t) -> i32 {
  %c1 = arith.constant 1 : index
  %y = memref.realloc %x : !t to memref<2xi32>
  %value = memref.load %y[%c1] : memref<2xi32>
  return %value : i32
}

func.func @case(%which: index, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %n = arith.select %c, %c3, %c0 : index
  %own = memref.alloc() : !t
  call @fill(%own, %which) : (!t, index) -> ()
  %r = scf.index_switch %which -> !t
  case 0 {
    %x = func.call @either(%c) : (i1) -> !t
    scf.yield %x : !t
  }
  case 1 {
    %x = func.call @count_up(%n, %own) : (index, !t) -> !t
    scf.yield %x : !t
  }
  case 2 {
    %x = func.call @early_return(%c) : (i1) -> !t
    scf.yield %x : !t
  }
  case 3 {
    %x:2 = func.call @maybe_twice(%c) : (i1) -> (!t, !t)
    scf.yield %x#1 : !t
  }
  case 4 {
    %x = func.call @view_of_either(%c) : (i1) -> !t
    scf.yield %x : !t
  }
  case 5 {
    %x = func.call @recursive(%n, %own) : (index, !t) -> !t
    scf.yield %x : !t
  }
  case 6 {
    %x = func.call @frees_its_own(%c) : (i1) -> !t
    scf.yield %x : !t
  }
  default {
    %x = affine.for %i = 0 to 3 iter_args(%old = %own) -> !t {
      %new = func.call @count_up(%n, %old) : (index, !t) -> !t
      affine.yield %new : !t
    }
    scf.yield %x : !t
  }
  %value = call @clone(%r) : (!t) -> i32
  return %value : i32
}

func.func private @report(%value: i32) {
  %none = arith.constant 0 : i64
  %live = llvm.call @count_allocations(%none) : (i64) -> i64
  vector.print %value : i32 punctuation <comma>
  vector.print %live : i64
  return
}

func.func @reallocs() -> i32 {
  %c4 = arith.constant 4 : index
  %given = memref.alloc() : !t
  call @fill(%given, %c4) : (!t, index) -> ()
  %four = call @shrink_argument(%given) : (!t) -> i32
  %one = call @append(%c4) : (index) -> i32
  %sum = arith.addi %four, %one : i32
  return %sum : i32
}

// CHECK: {{^}}1, 0
// CHECK-NEXT: 2, 0
// CHECK-NEXT: 4, 0
// CHECK-NEXT: 1, 0
// CHECK-NEXT: 3, 0
// CHECK-NEXT: 9, 0
// CHECK-NEXT: 1, 0
// CHECK-NEXT: 9, 0
// CHECK-NEXT: 4, 0
// CHECK-NEXT: 4, 0
// CHECK-NEXT: 8, 0
// CHECK-NEXT: 5, 0
// CHECK-NEXT: 5, 0
// CHECK-NEXT: 5, 0
// CHECK-NEXT: 16, 0
// CHECK-NEXT: 7, 0
// CHECK-NEXT: 5, 0
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  affine.for %which = 0 to 8 {
    %x = func.call @case(%which, %true) : (index, i1) -> i32
    func.call @report(%x) : (i32) -> ()
    %y = func.call @case(%which, %false) : (index, i1) -> i32
    func.call @report(%y) : (i32) -> ()
  }
  %z = call @reallocs() : () -> i32
  call @report(%z) : (i32) -> ()
  return
}
