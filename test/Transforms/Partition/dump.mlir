// RUN: stow-opt %s --stow-partition=ops=arith -o %t.mlir
// RUN: stow-opt %t.mlir --stow-dump-partitions=file=%t.json | diff - %t.mlir
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: %python %S/Inputs/summarize.py < %t.json | FileCheck %s
// RUN: stow-opt %t.mlir --stow-dump-partitions=format=dot -o /dev/null \
// RUN:   | FileCheck %s --check-prefix=DOT

// A value has one number on both sides of a boundary.
// CHECK:      f"1 (0) -> (1 3)
// CHECK-NEXT:   1 2 = arith.mulsi_extended 0 0
// CHECK-NEXT:   3 = arith.subi 2 0
// CHECK-NEXT: f"1 (1 4) -> (5)
// CHECK-NEXT:   5 = arith.cmpi 1 4

// JSON:      "name": "arith.cmpi",
// JSON-NEXT: "location": "loc({{.*}}.mlir\":{{[0-9]+}}:{{[0-9]+}})",
// JSON:      "predicate": "2 : i64"
// JSON:      "values": [
// JSON:      "type": "i32"

// DOT:      digraph partitions {
// DOT:        label="f\"1";
// DOT-NEXT:   subgraph cluster_f0_p0 {
// DOT:          f0_op0 [label="arith.mulsi_extended"];
// DOT-NEXT:     f0_op1 [label="arith.subi"];
// DOT-NEXT:   }
// DOT:          f0_op2 [label="arith.cmpi"];
// DOT:        f0_op3 [label="math.absi"];
// DOT:        f0_value0 -> f0_op0 [label="i32"];
// DOT:        f0_op0 -> f0_op2
// DOT-NEXT:   f0_op3 -> f0_op2
// DOT-NEXT:   f0_op1 -> f0_op3
func.func @"f\"1"(%x: i32) -> i1 {
  %low, %high = arith.mulsi_extended %x, %x : i32
  %a = arith.subi %high, %x : i32
  %b = math.absi %a : i32
  %c = arith.cmpi slt, %low, %b : i32
  return %c : i1
}
