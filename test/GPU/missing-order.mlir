// The checks themselves must notice a missing order.

// REQUIRES: nvptx
// RUN: %python %S/Inputs/token_order.py < %s | FileCheck %s --check-prefix=ORDER
// RUN: stow-opt %s --stow-lower-gpu | env STAND_IN_LOG=%t %on_gpu | FileCheck %s
// RUN: grep '^  [sh]' %t | FileCheck %s --check-prefix=CALLS
// RUN: %python %S/Inputs/drop_tokens.py < %s | FileCheck %s --check-prefix=DROP

// ORDER: 26 pairs keep their order, 2 may overlap

// CHECK: 7

// CALLS:      stream 0: kernel0
// CALLS-NEXT: stream 1: waits for stream 0
// CALLS-NEXT: stream 1: a copy of 64 bytes from device to pinned
// CALLS-NEXT: stream 0: kernel1
// CALLS-NEXT: stream 0: waits for stream 1
// CALLS-NEXT: stream 0: kernel1
// CALLS-NEXT: stream 2: waits for stream 0
// CALLS-NEXT: stream 2: a copy of 64 bytes from pinned to device
// CALLS-NEXT: stream 0: kernel1
// CALLS-NEXT: stream 0: waits for stream 2
// CALLS-NEXT: stream 0: kernel2
// CALLS-NEXT: stream 0: a copy of 4 bytes from device to pageable
// CALLS-NEXT: host: waits for stream 0

// DROP:      tokens: line {{.*}} does not wait for
// DROP-NEXT: run: stand-in: race between kernel0 and a copy of 64 bytes from device to pinned
// DROP-NEXT: tokens: line {{.*}} does not wait for
// DROP-NEXT: run: stand-in: race between
// DROP-NEXT: tokens: line {{.*}} does not wait for
// DROP-NEXT: run: stand-in: race between
// DROP-NEXT: tokens: line {{.*}} does not wait for
// DROP-NEXT: run: stand-in: race between

func.func @main() {
  %c5 = arith.constant 5 : index
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %host = stow.arena "host" alignment 64 : memref<64xi8>
  %arena = stow.arena "device" alignment 64 : memref<128xi8>
  %a = stow.slot %arena[0] : memref<128xi8> to memref<16xi32>
  linalg.fill ins(%three : i32) outs(%a : memref<16xi32>)
  %far = stow.slot %host[0] : memref<64xi8> to memref<16xi32>
  %left = stow.swap_out %a to %far : memref<16xi32> to memref<16xi32>
  %b = stow.slot %arena[64] : memref<128xi8> to memref<16xi32>
  linalg.fill ins(%four : i32) outs(%b : memref<16xi32>)
  stow.wait %left
  %c = stow.slot %arena[0] : memref<128xi8> to memref<16xi32>
  linalg.fill ins(%four : i32) outs(%c : memref<16xi32>)
  %d = stow.slot %arena[0] : memref<128xi8> to memref<16xi32>
  %back = stow.swap_in %far to %d : memref<16xi32> to memref<16xi32>
  linalg.fill ins(%four : i32) outs(%b : memref<16xi32>)
  stow.wait %back
  linalg.add ins(%b, %d : memref<16xi32>, memref<16xi32>) outs(%b : memref<16xi32>)
  %x = memref.load %b[%c5] : memref<16xi32>
  vector.print %x : i32
  return
}
