// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics=only-expected
// That ignores every other diagnostic, though only notes may go unexpected.
// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics -o /dev/null 2> %t || true
// RUN: not grep "unexpected error" %t

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 128>]>} {
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  return
}
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 127>]>} {
// expected-error @below {{takes at least 128 bytes of pool "device"}}
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  return
}
}

// -----

// A result counts, and a buffer that was freed before it does not.
!b = memref<16xf32>
!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 192>]>} {
func.func @f() -> !b {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = memref.alloc() : !b
  memref.dealloc %a : !b
  %b = memref.alloc() : !b
  return %b : !b
}
// expected-error @below {{takes at least 256 bytes of pool "device"}}
func.func @g() -> !b {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  return %b : !b
}
}

// -----

// A callee's arena counts during the call, and its result from then on.
!b = memref<16xf32>
!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 383>]>} {
func.func @callee() -> !b {
  %arena = stow.arena "device" alignment 64 : !arena
  %r = memref.alloc() : !b
  return %r : !b
}
// expected-error @below {{takes at least 384 bytes of pool "device"}}
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = call @callee() : () -> !b
  %b = call @callee() : () -> !b
  return
}
}

// -----

// Branches exclude each other.
!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 64>]>} {
func.func @f(%c: i1) -> !b {
  %r = scf.if %c -> !b {
    %a = memref.alloc() : !b
    scf.yield %a : !b
  } else {
    %b = memref.alloc() : !b
    scf.yield %b : !b
  }
  return %r : !b
}
}

// -----

module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 399>]>} {
// expected-error @below {{takes at least 400 bytes of pool "device"}}
func.func @bounded(%n: index) -> memref<?xf32> {
  %a = memref.alloc(%n) {stow.bound = [100]} : memref<?xf32>
  return %a : memref<?xf32>
}
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 191>]>} {
// expected-error @below {{takes at least 192 bytes of pool "device"}}
func.func @given(%plain: !b, %out: !b {bufferize.result}, %arena: !arena {stow.arena = "device"}) {
  return
}
}

// -----

// Global arenas take their bytes all the time.
!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 255>]>} {
memref.global "private" @one : !arena
memref.global "private" @other : !arena
func.func @callee() {
  %arena = stow.arena "device" alignment 64 in @one : !arena
  return
}
// expected-error @below {{takes at least 256 bytes of pool "device"}}
func.func @f() {
  %arena = stow.arena "device" alignment 64 in @other : !arena
  call @callee() : () -> ()
  return
}
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 0>, #stow.pool<name = "host", capacity = 64>]>} {
// expected-error @below {{takes at least 128 bytes of pool "host"}}
func.func @f() {
  %arena = stow.arena "host" alignment 64 : !arena
  return
}
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 128>]>} {
func.func @f() {
  // expected-error @below {{the target has no pool named "sram"}}
  %arena = stow.arena "sram" alignment 64 : !arena
  return
}
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", alignment = 32>]>} {
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  // expected-error @below {{offset 16 is not a multiple of the alignment 32}}
  %a = stow.slot %arena[16] : !arena to memref<4xf32>
  return
}
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", alignment = 32>]>} {
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[16] {stow.offset = 16} : !arena to memref<4xf32>
  return
}
}

// -----

!arena = memref<128xi8>
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  // expected-error @below {{its 'stow.offset' is 16}}
  %a = stow.slot %arena[0] {stow.offset = 16} : !arena to memref<4xf32>
  return
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", alignment = 32>]>} {
func.func @f() {
  // expected-error @below {{the arena's alignment 16 is not a multiple of the alignment 32}}
  %arena = stow.arena "device" alignment 16 : !arena
  %a = stow.slot %arena[32] : !arena to memref<4xf32>
  return
}
}

// -----

// A frame must be aligned for the slots in it.
!b = memref<16xf32>
!arena = memref<128xi8>
func.func private @callee(%frame: memref<64xi8> {stow.arena = "device"}) {
  %a = stow.slot %frame[0] : memref<64xi8> to !b
  return
}
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  // expected-error @below {{offset 2 is not a multiple of the alignment 4}}
  %frame = stow.slot %arena[2] : !arena to memref<64xi8>
  call @callee(%frame) : (memref<64xi8>) -> ()
  return
}

// -----

!arena = memref<128xi8>
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  scf.forall (%i) in (2) {
    // expected-error @below {{the lane's size 6 is not a multiple of the alignment 4}}
    %lane = stow.lane %arena : !arena to memref<6xi8>
    %a = stow.slot %lane[0] : memref<6xi8> to memref<f32>
  }
  return
}

// -----

!arena = memref<128xi8>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", reserved = [32, 64]>]>} {
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[16] : !arena to memref<4xf32>
  return
}
func.func @g() {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[64] : !arena to memref<4xf32>
  return
}
func.func @h() {
  %arena = stow.arena "device" alignment 64 : !arena
  // expected-error @below {{reach into the reserved range [32, 64)}}
  %a = stow.slot %arena[20] : !arena to memref<4xf32>
  return
}
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @f() {
  %arena = stow.arena "device" alignment 64 : !arena
  %same = memref.cast %arena : !arena to !arena
  // expected-error @below {{not from another name for it}}
  %a = stow.slot %same[0] : !arena to !b
  return
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", spare = 32>]>} {
func.func @f(%x: f32) {
  %arena = stow.arena "device" alignment 64 : memref<192xi8>
  %a = stow.slot %arena[0] : memref<192xi8> to !b
  %b = stow.slot %arena[96] : memref<192xi8> to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  memref.copy %a, %b : !b to !b
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", spare = 32>]>} {
func.func @f(%x: f32) {
  %arena = stow.arena "device" alignment 64 : memref<192xi8>
  %a = stow.slot %arena[0] : memref<192xi8> to !b
  %b = stow.slot %arena[92] : memref<192xi8> to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  // expected-error @below {{whose bytes another has taken}}
  memref.copy %a, %b : !b to !b
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", granule = 128>]>} {
func.func @f(%x: f32) {
  %arena = stow.arena "device" alignment 64 : memref<256xi8>
  %a = stow.slot %arena[0] : memref<256xi8> to !b
  %b = stow.slot %arena[64] : memref<256xi8> to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  // expected-error @below {{whose bytes another has taken}}
  memref.copy %a, %b : !b to !b
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", spare = 32>]>} {
func.func @f(%x: f32) {
  %arena = stow.arena "device" alignment 64 : memref<160xi8>
  %a = stow.slot %arena[0] : memref<160xi8> to !b
  // expected-error @below {{the slot ends at 192, outside its arena}}
  %b = stow.slot %arena[96] : memref<160xi8> to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  memref.copy %a, %b : !b to !b
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", spare = 32, reserved = [176, 192]>]>} {
func.func @f(%x: f32) {
  %arena = stow.arena "device" alignment 64 : memref<192xi8>
  %a = stow.slot %arena[0] : memref<192xi8> to !b
  // expected-error @below {{reach into the reserved range}}
  %b = stow.slot %arena[96] : memref<192xi8> to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  memref.copy %a, %b : !b to !b
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 64>]>} {
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !b
    memref.dealloc %a : !b
  }
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 1024>]>} {
// expected-error @below {{takes any number of bytes}}
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.alloc() : !b
  }
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 191>]>} {
// expected-error @below {{takes at least 192 bytes}}
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.alloc() : !b
  }
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 191>]>} {
func.func private @leak() {
  %a = memref.alloc() : !b
  return
}
// expected-error @below {{takes at least 192 bytes}}
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    func.call @leak() : () -> ()
  }
  return
}
}

// -----

!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 1024>]>} {
// expected-error @below {{takes any number of bytes}}
func.func @f(%more: i1) {
  cf.br ^loop
^loop:
  %a = memref.alloc() : !b
  cf.cond_br %more, ^loop, ^exit
^exit:
  return
}
}

// -----

module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 1024>]>} {
// expected-error @below {{takes any number of bytes}}
func.func @f(%n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return
}
}

// -----

module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 1024>]>} {
// expected-error @below {{takes any number of bytes}}
func.func @f(%in: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %length = memref.dim %in, %c0 : memref<?xf32>
  %n = arith.muli %length, %c2 : index
  %a = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return
}
}

// -----

module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 1024>]>} {
func.func @f(%n: index) {
  %most = arith.constant 8 : index
  %fits = arith.cmpi ule, %n, %most : index
  cf.assert %fits, "too long"
  %a = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return
}
}
