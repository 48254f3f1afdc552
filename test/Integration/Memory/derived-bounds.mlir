// Each function fills two temporaries of a derived size, and sums both. A slot
// that is too small gives a wrong sum.
// RUN: stow-opt %s --stow-pipeline="budget=1KiB alignment=1" -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir --implicit-check-not=cf.assert
// RUN: %execute %t.mlir | FileCheck %s --check-prefix=VALUE

!row = memref<?xi8>

func.func private @fill(%a: !row, %value: i8) {
  linalg.fill ins(%value : i8) outs(%a : !row)
  return
}

// Prints three times the length of the rows.
func.func private @check(%a: !row, %b: !row) {
  %one = arith.constant 1 : i8
  %two = arith.constant 2 : i8
  call @fill(%a, %one) : (!row, i8) -> ()
  call @fill(%b, %two) : (!row, i8) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : !row
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {
    %x = memref.load %a[%i] : !row
    %y = memref.load %b[%i] : !row
    %both = arith.addi %x, %y : i8
    %wide = arith.extui %both : i8 to i32
    %next = arith.addi %s, %wide : i32
    scf.yield %next : i32
  }
  vector.print %sum : i32
  return
}

// CHECK-LABEL: func @mod_wraps
// CHECK-SAME: stow.arena_size = 16 :
func.func @mod_wraps() {
  affine.for %i = 6 to 9 {
    %n = affine.apply affine_map<(i) -> (i mod 8 + 1)>(%i)
    %a = memref.alloc(%n) : !row
    %b = memref.alloc(%n) : !row
    func.call @check(%a, %b) : (!row, !row) -> ()
  }
  return
}

// -128 - 1 is 127.
// CHECK-LABEL: func @difference_wraps
// CHECK-SAME: stow.arena_size = 254 :
func.func @difference_wraps(%x: i8) {
  %one = arith.constant 1 : i8
  %small = arith.minsi %x, %one : i8
  %less = arith.subi %small, %one : i8
  %n = arith.index_cast %less : i8 to index
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @check(%a, %b) : (!row, !row) -> ()
  return
}

// CHECK-LABEL: func @loop_without_trips
// CHECK-SAME: stow.arena_size = 18 :
func.func @loop_without_trips(%trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %n = scf.for %i = %c0 to %trips step %c1 iter_args(%size = %c9) -> index {
    scf.yield %c1 : index
  }
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @check(%a, %b) : (!row, !row) -> ()
  return
}

// The counter goes from 126 to 129, which is -127 with a sign.
// CHECK-LABEL: func @unsigned_loop
// CHECK-SAME: stow.arena_size = 510 :
func.func @unsigned_loop() {
  %from = arith.constant 126 : i8
  %to = arith.constant 130 : i8
  %step = arith.constant 3 : i8
  scf.for unsigned %i = %from to %to step %step : i8 {
    %n = arith.index_castui %i : i8 to index
    %a = memref.alloc(%n) : !row
    %b = memref.alloc(%n) : !row
    func.call @check(%a, %b) : (!row, !row) -> ()
  }
  return
}

// The second size reaches the first only on the second trip.
// CHECK-LABEL: func @carried
// CHECK-SAME: stow.arena_size = 14 :
func.func @carried() {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  affine.for %i = 0 to 3 iter_args(%n = %c1, %next = %c1) -> (index, index) {
    %a = memref.alloc(%n) : !row
    %b = memref.alloc(%n) : !row
    func.call @check(%a, %b) : (!row, !row) -> ()
    affine.yield %next, %c7 : index, index
  }
  return
}

// CHECK-LABEL: func @branches
// CHECK-SAME: stow.arena_size = 10 :
func.func @branches(%c: i1, %k: index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %x = arith.select %c, %c5, %c2 : index
  %y = scf.if %c -> index {
    scf.yield %x : index
  } else {
    scf.yield %c3 : index
  }
  %z = scf.index_switch %k -> index
  case 0 {
    scf.yield %y : index
  }
  default {
    scf.yield %c4 : index
  }
  cf.cond_br %c, ^join(%z : index), ^join(%c2 : index)
^join(%n: index):
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @check(%a, %b) : (!row, !row) -> ()
  return
}

// CHECK-LABEL: func @buffer_through_branches
// CHECK-SAME: stow.arena_size = 12 :
// CHECK: cf.assert {{.*}} stow.bound of 6
func.func @buffer_through_branches(%c: i1, %x: !row {stow.bound = [6]}, %y: memref<4xi8>) {
  %c0 = arith.constant 0 : index
  %other = memref.cast %y : memref<4xi8> to !row
  %either = arith.select %c, %x, %other : !row
  %same = scf.if %c -> !row {
    scf.yield %either : !row
  } else {
    scf.yield %other : !row
  }
  cf.br ^next(%same : !row)
^next(%row: !row):
  %n = memref.dim %row, %c0 : !row
  %a = memref.alloc(%n) : !row
  %b = memref.alloc(%n) : !row
  call @check(%a, %b) : (!row, !row) -> ()
  return
}

// CHECK-LABEL: func @tiles
// CHECK-SAME: stow.arena_size = 8 :
func.func @tiles(%length: i16) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %all = arith.index_castui %length : i16 to index
  scf.for %i = %c0 to %all step %c4 {
    %end = affine.min affine_map<(i)[n] -> (i + 4, n)>(%i)[%all]
    %n = arith.subi %end, %i : index
    %a = memref.alloc(%n) : !row
    %b = memref.alloc(%n) : !row
    func.call @check(%a, %b) : (!row, !row) -> ()
  }
  return
}

func.func @main() {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  // VALUE: {{^}}21
  // VALUE-NEXT: {{^}}24
  // VALUE-NEXT: {{^}}3
  call @mod_wraps() : () -> ()
  // VALUE-NEXT: 381
  %least = arith.constant -128 : i8
  call @difference_wraps(%least) : (i8) -> ()
  // VALUE-NEXT: 27
  call @loop_without_trips(%c0) : (index) -> ()
  // VALUE-NEXT: 378
  // VALUE-NEXT: 387
  call @unsigned_loop() : () -> ()
  // VALUE-NEXT: 3
  // VALUE-NEXT: 3
  // VALUE-NEXT: 21
  call @carried() : () -> ()
  // VALUE-NEXT: 15
  call @branches(%true, %c0) : (i1, index) -> ()
  // VALUE-NEXT: 18
  %six = memref.alloca() : memref<6xi8>
  %x = memref.cast %six : memref<6xi8> to !row
  %y = memref.alloca() : memref<4xi8>
  call @buffer_through_branches(%true, %x, %y) : (i1, !row, memref<4xi8>) -> ()
  // VALUE-NEXT: 12
  // VALUE-NEXT: 6
  %length = arith.constant 6 : i16
  call @tiles(%length) : (i16) -> ()
  return
}
