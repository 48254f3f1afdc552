// RUN: stow-opt %s --stow-partition=ops=math,arith.subf --stow-outline | FileCheck %s

// CHECK-LABEL: func.func private @partition_0()
func.func private @partition_0()

// CHECK:      func.func private @partition_1(%arg0: f32, %arg1: f32) -> f32 {
// CHECK-NEXT:   %0 = math.exp %arg0
// CHECK-NEXT:   %1 = arith.subf %0, %arg1
// CHECK-NEXT:   return %1
// The same ops, wired differently, are another function.
// CHECK:      func.func private @partition_2
// CHECK:        arith.subf %arg1, %0
// CHECK-LABEL: func.func @first
// CHECK-NEXT:   call @partition_1(%arg0, %arg1)
// CHECK-NEXT:   call @partition_2(%arg0, %arg1)
func.func @first(%x: f32, %y: f32) -> (f32, f32) {
  %a = math.exp %x : f32
  %b = arith.subf %a, %y : f32
  %c = math.exp %x : f32
  %d = arith.subf %y, %c : f32
  return %b, %d : f32, f32
}

// CHECK-NOT:   func.func private
// CHECK-LABEL: func.func @second
// CHECK-NEXT:   call @partition_1(%arg1, %arg0)
func.func @second(%x: f32, %y: f32) -> f32 {
  %a = math.exp %y : f32
  %b = arith.subf %a, %x : f32
  return %b : f32
}

// CHECK-LABEL: module @inner
// CHECK:      func.func private @partition_0
// CHECK-NEXT:   arith.negf
// CHECK:      func.func private @partition_1
// CHECK-NEXT:   call @partition_0
// CHECK:      func.func @nested
// CHECK-NEXT:   call @partition_1(%arg0) {device = "npu"}
module @inner {
  func.func @nested(%x: f32) -> f32 {
    %0 = stow.partition(%x) {device = "npu"} : (f32) -> f32 {
    ^bb0(%y: f32):
      %1 = stow.partition(%y) : (f32) -> f32 {
      ^bb0(%z: f32):
        %2 = arith.negf %z : f32
        stow.yield %2 : f32
      }
      stow.yield %1 : f32
    }
    return %0 : f32
  }
}
