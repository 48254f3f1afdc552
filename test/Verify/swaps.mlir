// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics=only-expected
// That ignores every other diagnostic, though only notes may go unexpected.
// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics -o /dev/null 2> %t || true
// RUN: not grep "unexpected error" %t

!b = memref<16xf32>
!arena = memref<128xi8>
// The source may be read meanwhile, and its bytes are free after the wait.
func.func @reads_the_source(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = stow.swap_out %a to %h : !b to !b
  memref.copy %a, %out : !b to !b
  stow.wait %t
  %b = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%b : !b)
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @writes_the_source(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  // expected-note @below {{the copy starts here}}
  %t = stow.swap_out %a to %h : !b to !b
  // expected-error @below {{'linalg.fill' writes the source of a copy that may still be under way}}
  linalg.fill ins(%x : f32) outs(%a : !b)
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @reads_the_target(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  // expected-note @below {{the copy starts here}}
  %t = stow.swap_in %h to %a : !b to !b
  // expected-error @below {{'memref.copy' uses the target of a copy that may still be under way}}
  memref.copy %a, %out : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @reads_a_view_in_a_branch(%h: !b {stow.pool = "host"}, %out: !b, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %view = memref.cast %a : !b to memref<?xf32>
  // expected-note @below {{the copy starts here}}
  %t = stow.swap_in %h to %a : !b to !b
  scf.if %c {
    // expected-error @below {{uses the target of a copy}}
    memref.copy %view, %out : memref<?xf32> to !b
  }
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @reads_an_alias_of_the_target(%h: !b {stow.pool = "host"}, %out: !b, %other: !b, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %alias = arith.select %c, %a, %other : !b
  // expected-note @below {{the copy starts here}}
  %t = stow.swap_in %h to %a : !b to !b
  // expected-error @below {{uses the target of a copy}}
  memref.copy %alias, %out : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @writes_an_alias_of_the_source(%h: !b {stow.pool = "host"}, %other: !b, %x: f32, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %alias = arith.select %c, %a, %other : !b
  // expected-note @below {{the copy starts here}}
  %t = stow.swap_out %a to %h : !b to !b
  // expected-error @below {{writes the source of a copy}}
  linalg.fill ins(%x : f32) outs(%alias : !b)
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @callee_writes_the_source(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = stow.swap_out %a to %h : !b to !b
  call @reads(%a, %out) : (!b, !b) -> ()
  stow.wait %t
  // expected-note @below {{the copy starts here}}
  %u = stow.swap_out %a to %h : !b to !b
  // expected-error @below {{'func.call' writes the source of a copy}}
  call @reads(%out, %a) : (!b, !b) -> ()
  stow.wait %u
  return
}
func.func private @reads(%from: !b, %to: !b) {
  memref.copy %from, %to : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @fetches_too_early(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  // expected-note @below {{the copy starts here}}
  %t = stow.swap_out %a to %h : !b to !b
  // expected-error @below {{'stow.swap_in' uses the target of a copy}}
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %t
  stow.wait %u
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @takes_the_bytes_of_the_source(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = stow.swap_out %a to %h : !b to !b
  %b = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%b : !b)
  // expected-error @below {{uses a buffer whose bytes}}
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @computes_on_the_host(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %t = stow.swap_in %h to %a : !b to !b
  stow.wait %t
  // expected-error @below {{'memref.copy' uses a buffer of the host pool, which only swaps may touch}}
  memref.copy %h, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @swaps_within_the_device(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  // expected-error @below {{the target of 'stow.swap_out' must be in the host pool}}
  %t = stow.swap_out %a to %out : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @swaps_the_wrong_way(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  // expected-error @below {{the source of 'stow.swap_out' must not be in the host pool}}
  %t = stow.swap_out %h to %a : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_swaps_at_all(%h: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  // expected-error @below {{uses a buffer of the host pool}}
  memref.copy %h, %out : !b to !b
  return
}
