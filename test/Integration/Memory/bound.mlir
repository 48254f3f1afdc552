// A declared bound is checked when the program runs.
// RUN: sed s/LENGTH/8/ %s | stow-opt --stow-pipeline=budget=32 | %execute | FileCheck %s
// RUN: sed s/LENGTH/9/ %s | stow-opt --stow-pipeline=budget=32 | not %execute

// CHECK: 7
func.func private @last(%n: index) -> i32 {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloc(%n) {stow.bound = [8]} : memref<?xi32>
  linalg.fill ins(%seven : i32) outs(%a : memref<?xi32>)
  %i = arith.subi %n, %c1 : index
  %x = memref.load %a[%i] : memref<?xi32>
  return %x : i32
}

func.func @main() {
  %n = arith.constant LENGTH : index
  %x = call @last(%n) : (index) -> i32
  vector.print %x : i32
  return
}
