// RUN: stow-opt %s --stow-verify-plan | FileCheck %s

// Taking an address on stream 0 does not race with the next owner of the bytes.
// CHECK-LABEL: @address_is_no_access
func.func @address_is_no_access(%x: memref<4xf32>) -> i1 {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : memref<16xi8>
  %a = stow.slot %arena[0] : memref<16xi8> to memref<4xf32>
  memref.copy %x, %a {stow.stream = 1} : memref<4xf32> to memref<4xf32>
  %address = memref.extract_aligned_pointer_as_index %a : memref<4xf32> -> index
  %null = arith.cmpi eq, %address, %c0 : index
  %b = stow.slot %arena[0] : memref<16xi8> to memref<4xf32>
  memref.copy %x, %b {stow.stream = 1} : memref<4xf32> to memref<4xf32>
  return %null : i1
}
