// RUN: stow-opt %s --split-input-file --verify-diagnostics --stow-verify-plan

// A partial overlap.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the buffer: 16 bytes at offset 0}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{the other: 16 bytes}}
  %b = stow.slot %arena[12] : !bytes to !t
  memref.copy %x, %a : !t to !t
  // expected-note @below {{'memref.copy' takes the bytes here}}
  memref.copy %x, %b : !t to !t
  // expected-error @below {{uses a buffer whose bytes another has taken}}
  memref.copy %a, %x : !t to !t
  return
}

// -----

// Through a select.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the buffer: 16 bytes at offset 0}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{the other: 16 bytes}}
  %b = stow.slot %arena[0] : !bytes to !t
  memref.copy %x, %a : !t to !t
  %s = arith.select %c, %a, %x : !t
  // expected-note @below {{'memref.copy' takes the bytes here}}
  memref.copy %x, %b : !t to !t
  // expected-error @below {{uses a buffer whose bytes another has taken}}
  memref.copy %s, %x : !t to !t
  return
}

// -----

// On a loop's next trip.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the buffer: 16 bytes at offset 0}}
  %a = stow.slot %arena[0] : !bytes to !t
  memref.copy %x, %a : !t to !t
  affine.for %i = 0 to 2 {
    // expected-error @below {{uses a buffer whose bytes another has taken}}
    memref.copy %a, %x : !t to !t
    // expected-note @below {{the other: 16 bytes}}
    %b = stow.slot %arena[0] : !bytes to !t
    // expected-note @below {{'memref.copy' takes the bytes here}}
    memref.copy %x, %b : !t to !t
  }
  return
}

// -----

// Over a back edge.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the buffer: 16 bytes at offset 0}}
  %a = stow.slot %arena[0] : !bytes to !t
  memref.copy %x, %a : !t to !t
  cf.br ^loop
^loop:
  // expected-error @below {{uses a buffer whose bytes another has taken}}
  memref.copy %a, %x : !t to !t
  // expected-note @below {{the other: 16 bytes}}
  %b = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{'memref.copy' takes the bytes here}}
  memref.copy %x, %b : !t to !t
  cf.cond_br %c, ^loop, ^exit
^exit:
  return
}

// -----

// One offset for a buffer that a loop carries.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  %r = affine.for %i = 0 to 2 iter_args(%old = %x) -> !t {
    // expected-note @+2 {{the other, from a later trip}}
    // expected-note @below {{the buffer: 16 bytes at offset 0}}
    %new = stow.slot %arena[0] : !bytes to !t
    // expected-note @+2 {{takes the bytes here}}
    // expected-error @below {{uses a buffer whose bytes another has taken}}
    memref.copy %old, %new : !t to !t
    affine.yield %new : !t
  }
  return
}

// -----

// A branch's result.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !bytes
  %r = scf.if %c -> !t {
    // expected-note @below {{the buffer: 16 bytes at offset 0}}
    %a = stow.slot %arena[0] : !bytes to !t
    memref.copy %x, %a : !t to !t
    scf.yield %a : !t
  } else {
    scf.yield %x : !t
  }
  // expected-note @below {{the other: 16 bytes}}
  %b = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{'memref.copy' takes the bytes here}}
  memref.copy %x, %b : !t to !t
  // expected-error @below {{uses a buffer whose bytes another has taken}}
  memref.copy %r, %x : !t to !t
  return
}

// -----

// A callee's result lies in its frame.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the buffer: 64 bytes}}
  %frame = stow.slot %arena[0] : !bytes to memref<64xi8>
  %r = call @callee(%frame) : (memref<64xi8>) -> !t
  // expected-note @below {{the other: 16 bytes}}
  %b = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{'memref.copy' takes the bytes here}}
  memref.copy %x, %b : !t to !t
  // expected-error @below {{uses a buffer whose bytes another has taken}}
  memref.copy %r, %x : !t to !t
  return
}
func.func private @callee(%frame: memref<64xi8>) -> !t {
  %0 = stow.slot %frame[0] : memref<64xi8> to !t
  return %0 : !t
}

// -----

// Two streams with no event between them.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the other buffer}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{its buffer}}
  %b = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{nothing makes it wait for this}}
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  // expected-error @below {{uses bytes that another buffer may still need}}
  memref.copy %x, %b {stow.stream = 2} : !t to !t
  return
}

// -----

// A wait that may not run orders nothing.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the other buffer}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{its buffer}}
  %b = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{nothing makes it wait for this}}
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  %e = stow.record {stow.stream = 1}
  scf.if %c {
    stow.wait %e {stow.stream = 2}
  }
  // expected-error @below {{uses bytes that another buffer may still need}}
  memref.copy %x, %b {stow.stream = 2} : !t to !t
  return
}

// -----

// Any order.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) attributes {stow.any_order} {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the other buffer}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{its buffer}}
  %b = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{nothing makes it wait for this}}
  memref.copy %x, %a : !t to !t
  // expected-error @below {{uses bytes that another buffer may still need}}
  memref.copy %x, %b : !t to !t
  return
}

// -----

// A task that is awaited too late.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the other buffer}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-note @below {{its buffer}}
  %b = stow.slot %arena[0] : !bytes to !t
  %t = async.execute {
    // expected-note @below {{nothing makes it wait for this}}
    memref.copy %x, %a : !t to !t
    async.yield
  }
  // expected-error @below {{uses bytes that another buffer may still need}}
  memref.copy %x, %b : !t to !t
  async.await %t : !async.token
  return
}

// -----

// A task that is never awaited.
!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the slot}}
  %a = stow.slot %arena[0] : !bytes to !t
  %t = async.execute {
    // expected-error @below {{may use the arena after the function returns}}
    memref.copy %x, %a : !t to !t
    async.yield
  }
  return
}

// -----

!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the loop}}
  scf.forall (%i) in (2) {
    // expected-error @below {{the iterations of a parallel loop share this slot}}
    %a = stow.slot %arena[0] : !bytes to !t
  }
  return
}

// -----

!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t) {
  %arena = stow.arena "device" alignment 64 : !bytes
  scf.forall (%i) in (3) {
    // expected-error @below {{the lanes of all iterations take 192 bytes, but there are 128}}
    %mine = stow.lane %arena : !bytes to memref<64xi8>
  }
  return
}

// -----

!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f() -> !t {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the slot}}
  %a = stow.slot %arena[0] : !bytes to !t
  // expected-error @below {{may return memory of the function's arena}}
  return %a : !t
}

// -----

!bytes = memref<128xi8>
!t = memref<4xf32>
func.func @f(%x: !t, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !bytes
  // expected-note @below {{the slot}}
  %a = stow.slot %arena[0] : !bytes to !t
  %s = arith.select %c, %a, %x : !t
  // expected-error @below {{may free memory of an arena}}
  memref.dealloc %s : !t
  return
}
