// RUN: stow-opt %s --verify-roundtrip | FileCheck %s

// CHECK: #stow.target<pools = [#stow.pool<name = "dram">, #stow.pool<name = "sram", space = 1 : i64, capacity = 4096, alignment = 16, granule = 512, spare = 32, reserved = [0, 512]>]>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "dram">,
    #stow.pool<name = "sram", space = 1, capacity = 4096, alignment = 16,
               granule = 512, spare = 32, reserved = [0, 512]>]>} {
  func.func @slots(%n: index, %old: memref<16xf32>) {
    // CHECK: %arena = stow.arena "dram" alignment 64 : memref<4096xi8>
    %arena = stow.arena "dram" alignment 64 : memref<4096xi8>
    // CHECK: stow.slot %arena[64] : memref<4096xi8> to memref<8x4xf32>
    %a = stow.slot %arena[64] : memref<4096xi8> to memref<8x4xf32>
    // CHECK: stow.slot %arena[192](%arg0) bound 256 : memref<4096xi8> to memref<?xf32>
    %b = stow.slot %arena[192](%n) bound 256 : memref<4096xi8> to memref<?xf32>
    // CHECK: stow.slot %arena[512, 576] avoiding(%arg1 : memref<16xf32>)
    %c = stow.slot %arena[512, 576] avoiding(%old : memref<16xf32>) : memref<4096xi8> to memref<16xf32>
    scf.forall (%i) in (8) {
      // CHECK: stow.lane %arena : memref<4096xi8> to memref<64xi8>
      %mine = stow.lane %arena : memref<4096xi8> to memref<64xi8>
    }
    // CHECK: %[[EVENT:.*]] = stow.record {stow.stream = 1 : i64}
    %event = stow.record {stow.stream = 1}
    // CHECK: stow.wait %[[EVENT]] {stow.stream = 2 : i64}
    stow.wait %event {stow.stream = 2}
    return
  }
}
