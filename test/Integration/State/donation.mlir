// RUN: stow-opt %s --stow-pipeline="skip=fuse,tile poison" | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline="skip=fuse,tile lower=none report=%t.json" -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR < %t.mlir
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: stow-opt %s --stow-pipeline=report=- -o /dev/null 2>&1 | FileCheck %s --check-prefix=REPORT

// The verifier knows that the bytes are the argument's.
// RUN: sed 's/ {stow.donate}//' %t.mlir | not stow-opt --stow-verify-plan 2>&1 | FileCheck %s --check-prefix=KEPT
// RUN: sed '/func @narrow/,/return/s/^ *return/%%dead = memref.alloca() : memref<256xi32>\nmemref.copy %%arg0, %%dead : memref<256xi32> to memref<256xi32>\n&/' %t.mlir \
// RUN:   | not stow-opt --stow-verify-plan 2>&1 | FileCheck %s --check-prefix=ALIVE
// KEPT: error: only an argument marked 'stow.donate' can be borrowed
// ALIVE: error: 'memref.copy' uses an argument whose bytes a slot has taken
!in = tensor<256xi32>

// Only the 256 bytes that are alive beside the input need an arena.
// IR-LABEL: func @narrow(
// IR-SAME:  stow.arena_size = 256
// IR:       %[[BYTES:.*]] = stow.borrow %arg0 alignment 64 : memref<256xi32> to memref<961xi8>
// IR:       stow.slot %[[BYTES]][0] : {{.*}} to memref<256xi16>
// JSON: "kind":"donated argument"
func.func @narrow(%x: !in {stow.donate}) -> i16 {
  %small = arith.trunci %x {stow.keep} : !in to tensor<256xi8>
  %wide = arith.extui %small {stow.keep} : tensor<256xi8> to tensor<256xi16>
  %last = arith.constant 255 : index
  %element = tensor.extract %wide[%last] : tensor<256xi16>
  return %element : i16
}

//      REPORT: state of @squared
// REPORT-NEXT: suggestion: donated argument 0 could hold result 0, 1024 bytes; mark it 'stow.alias = 0'
func.func @squared(%x: !in {stow.donate}) -> !in {
  %product = arith.muli %x, %x : !in
  return %product : !in
}

// Its caller still needs the argument, so the donation is withdrawn.
func.func @doubled(%x: !in {stow.donate}) -> !in {
  %sum = arith.addi %x, %x : !in
  return %sum : !in
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %x = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } : !in
  %y = call @doubled(%x) : (!in) -> !in
  // The caller keeps what it still needs.
  // CHECK: 40
  %c40 = arith.constant 40 : index
  %b = tensor.extract %x[%c40] : !in
  vector.print %b : i32
  // CHECK-NEXT: 254
  %a = call @narrow(%y) : (!in) -> i16
  vector.print %a : i16
  return
}
