// RUN: stow-opt %s --allow-unregistered-dialect \
// RUN:   --stow-partition='mode=components ops=arith,net.conv,net.multi,net.cast,net.deconv' -o %t
// RUN: FileCheck %s < %t
// RUN: stow-opt %t --allow-unregistered-dialect --stow-dump-partitions -o /dev/null \
// RUN:   | %python %S/Inputs/summarize.py | FileCheck %s --check-prefix=DUMP

!t = tensor<4xf32>

// A component may feed its own input.
// CHECK-LABEL: @not_convex
// CHECK-NEXT: arith.addf {{.*}} {stow.partition = 0 : i64}
// CHECK-NEXT: "net.conv"{{.*}} {stow.partition = 0 : i64}
// CHECK-NEXT: "net.other"(%arg3, %0) :
// CHECK-NEXT: arith.addf {{.*}} {stow.partition = 0 : i64}
// DUMP:      not_convex (0 1 2 4) -> (5 7)
// DUMP-NEXT:   5 = arith.addf 0 1
// DUMP-NEXT:   6 = net.conv 5 2
// DUMP-NEXT:   7 = arith.addf 6 4
func.func @not_convex(%x: !t, %y: !t, %w1: !t, %w2: !t) -> !t {
  %s = arith.addf %x, %y : !t
  %c1 = "net.conv"(%s, %w1) : (!t, !t) -> !t
  %c2 = "net.other"(%w2, %s) : (!t, !t) -> !t
  %z = arith.addf %c1, %c2 : !t
  return %z : !t
}

// The unread first result is an output, and the sum reads the second.
// DUMP-NEXT: two_results (0 1 2 4 5) -> (6 8 10)
// DUMP-NEXT:   6 = arith.addf 0 1
// DUMP-NEXT:   7 = net.conv 6 2
// DUMP-NEXT:   8 9 = net.multi 7 4
// DUMP-NEXT:   10 = arith.addf 9 5
// DUMP-NEXT:   5 is dense<1.000000e+00> : tensor<4xf32>
func.func @two_results(%x: !t, %y: !t, %w1: !t, %w2: !t) -> !t {
  %one = arith.constant dense<1.0> : !t
  %s = arith.addf %x, %y : !t
  %c1 = "net.conv"(%s, %w1) : (!t, !t) -> !t
  %c2 = "net.other"(%w2, %s) : (!t, !t) -> !t
  %m:2 = "net.multi"(%c1, %c2) : (!t, !t) -> (!t, !t)
  %z = arith.addf %m#1, %one : !t
  return %z : !t
}

// DUMP-NEXT: read_inside_and_outside (0 1) -> (2 3)
// DUMP-NEXT:   2 = net.conv 0 1
// DUMP-NEXT:   3 = arith.negf 2
func.func @read_inside_and_outside(%x: !t, %w: !t) -> tensor<8xf32> {
  %c = "net.conv"(%x, %w) : (!t, !t) -> !t
  %d = arith.negf %c : !t
  %r = tensor.concat dim(0) %c, %d : (!t, !t) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// DUMP-NEXT: quantized (0 1) -> (7 8)
// DUMP-COUNT-7: =
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized(%x: !t, %w: !q) -> (!q, !t) {
  %q = "net.cast"(%x) : (!t) -> !q
  %a = "net.conv"(%q, %w) : (!q, !q) -> !q
  %b = "net.conv"(%a, %w) : (!q, !q) -> !q
  %c = "net.multi"(%a, %b) : (!q, !q) -> !q
  %d = "net.deconv"(%c, %w) : (!q, !q) -> !q
  %e = "net.conv"(%d, %w) : (!q, !q) -> !q
  %f = "net.cast"(%e) : (!q) -> !t
  return %e, %f : !q, !t
}

// Labels are distinct within a function, and old ones are dropped.
// CHECK-LABEL: @labels
// CHECK:      arith.negf %arg0 {stow.partition = 0 : i64}
// CHECK:      arith.negf %{{.*}} {stow.partition = 1 : i64}
// CHECK-NEXT: math.exp %{{.*}} : f32
// CHECK-NEXT: arith.negf %{{.*}} {stow.partition = 2 : i64}
// DUMP-NEXT: labels
func.func @labels(%x: f32) -> f32 {
  %a = scf.execute_region -> f32 {
    %n = arith.negf %x : f32
    scf.yield %n : f32
  }
  %b = arith.negf %a : f32
  %c = math.exp %b {stow.partition = 1} : f32
  %d = arith.negf %c : f32
  return %d : f32
}
