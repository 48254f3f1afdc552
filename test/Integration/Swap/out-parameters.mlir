// RUN: stow-opt %s --stow-pipeline="host=results arena=global" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="host=results,arguments arena=global budget=1KiB lower=async" | %execute | FileCheck %s

// Host results become out-parameters, whether or not they can be written there
// at once, and a caller in the module passes host buffers for them.
!b = memref<2xi32>

func.func @one_exit(%x: i32) -> !b {
  %a = memref.alloc() : !b
  linalg.fill ins(%x : i32) outs(%a : !b)
  return %a : !b
}

func.func @two_exits(%given: !b, %doubles: i1) -> !b {
  %a = memref.alloc() : !b
  cf.cond_br %doubles, ^double, ^square
^double:
  linalg.add ins(%given, %given : !b, !b) outs(%a : !b)
  return %a : !b
^square:
  linalg.mul ins(%given, %given : !b, !b) outs(%a : !b)
  return %a : !b
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i32
  %true = arith.constant true
  %false = arith.constant false
  %a = call @one_exit(%three) : (i32) -> !b
  %b = call @two_exits(%a, %true) : (!b, i1) -> !b
  %c = call @two_exits(%b, %false) : (!b, i1) -> !b
  %x = memref.load %c[%c1] : !b
  // CHECK: 36
  vector.print %x : i32
  return
}
