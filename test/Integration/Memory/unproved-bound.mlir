// min(n, 2) * 4 is at most 8 unless it overflows, so that bound is checked.
// RUN: sed s/NUMBER/5/ %s | stow-opt --stow-pipeline=budget=32 -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir --check-prefix=PLAN
// RUN: %execute %t.mlir | FileCheck %s
// Four times this number wraps round to 36.
// RUN: sed s/NUMBER/-4611686018427387895/ %s | stow-opt --stow-pipeline=budget=32 | not %execute

// PLAN: cf.assert {{.*}} exceeds its derived bound of 8
// CHECK: 7
func.func private @first(%n: index) -> i8 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i8
  %rows = arith.minsi %n, %c2 : index
  %size = arith.muli %rows, %c4 : index
  %a = memref.alloc(%size) : memref<?xi8>
  memref.store %seven, %a[%c0] : memref<?xi8>
  %x = memref.load %a[%c0] : memref<?xi8>
  return %x : i8
}

func.func @main() {
  %n = arith.constant NUMBER : index
  %x = call @first(%n) : (index) -> i8
  vector.print %x : i8
  return
}
