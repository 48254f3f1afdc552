// RUN: stow-opt %s --stow-lower | FileCheck %s --implicit-check-not=stow.target
// RUN: stow-opt %s --stow-lower | mlir-opt

module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "dram">]>} {
  // CHECK-LABEL: @arena
  // CHECK: %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64, stow.pool = "dram"} : memref<128xi8>
  // CHECK: memref.view %[[ARENA]][%c64][%arg1] : memref<128xi8> to memref<?xf32>
  // CHECK: %[[SPAN:.*]] = memref.view %[[ARENA]][%c0][] : memref<128xi8> to memref<12xf32>
  // CHECK: memref.reinterpret_cast %[[SPAN]] to offset: [2], sizes: [4], strides: [3]
  // CHECK: memref.dealloc %[[ARENA]]
  // CHECK-NEXT: return
  // CHECK: memref.dealloc %[[ARENA]]
  // CHECK-NEXT: return
  func.func @arena(%c: i1, %n: index) {
    %arena = stow.arena "dram" alignment 64 : memref<128xi8>
    %a = stow.slot %arena[64](%n) bound 64 : memref<128xi8> to memref<?xf32>
    %b = stow.slot %arena[0] : memref<128xi8> to memref<4xf32, strided<[3], offset: 2>>
    memref.copy %a, %b : memref<?xf32> to memref<4xf32, strided<[3], offset: 2>>
    cf.cond_br %c, ^one, ^other
  ^one:
    return
  ^other:
    return
  }

  // CHECK-LABEL: @events(%arg0: i1) -> i1
  // CHECK-NEXT: %true = arith.constant true
  // CHECK-NEXT: return %true
  func.func @events(%earlier: !stow.token) -> !stow.token {
    stow.wait %earlier
    %later = stow.record
    return %later : !stow.token
  }
}
