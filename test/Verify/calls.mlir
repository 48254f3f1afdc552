// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics=only-expected
// That ignores every other diagnostic, though only notes may go unexpected.
// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics -o /dev/null 2> %t || true
// RUN: not grep "unexpected error" %t

!b = memref<16xf32>
!arena = memref<128xi8>
func.func private @fetch(%w: !b {stow.pool = "host"}, %a: !b, %b: !b, %out: !b) {
  %t = stow.swap_in %w to %a : !b to !b
  memref.copy %b, %out : !b to !b
  stow.wait %t
  return
}
func.func @one_slot_for_two(%w: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%b : !b)
  call @fetch(%w, %a, %b, %out) : (!b, !b, !b, !b) -> ()
  // No copy touches the buffer that is passed twice.
  call @fetch(%w, %a, %b, %b) : (!b, !b, !b, !b) -> ()
  // expected-error @below {{gives its callee a second name for an end of a copy}}
  call @fetch(%w, %a, %a, %out) : (!b, !b, !b, !b) -> ()
  return
}

// -----

// The arguments meet only on the second level of a recursion.
!b = memref<16xf32>
func.func private @fetch(%w: !b {stow.pool = "host"}, %a: !b, %b: !b, %out: !b) {
  %t = stow.swap_in %w to %a : !b to !b
  memref.copy %b, %out : !b to !b
  stow.wait %t
  return
}
func.func private @turn(%w: !b {stow.pool = "host"}, %a: !b, %b: !b, %c: !b, %out: !b, %more: i1) {
  call @fetch(%w, %a, %b, %out) : (!b, !b, !b, !b) -> ()
  scf.if %more {
    func.call @turn(%w, %a, %c, %b, %out, %more) : (!b, !b, !b, !b, !b, i1) -> ()
  }
  return
}
func.func @recursion(%w: !b {stow.pool = "host"}, %a: !b, %b: !b, %out: !b, %more: i1) {
  // expected-error @below {{gives its callee a second name for an end of a copy}}
  call @turn(%w, %a, %b, %a, %out, %more) : (!b, !b, !b, !b, !b, i1) -> ()
  return
}

// -----

!b = memref<16xf32>
memref.global "private" @state : !b = dense<1.0>
func.func private @read(%out: !b) {
  %state = memref.get_global @state : !b
  memref.copy %state, %out : !b to !b
  return
}
func.func private @outer(%out: !b) {
  call @read(%out) : (!b) -> ()
  return
}
func.func @callee_reads_global(%w: !b {stow.pool = "host"}, %out: !b) {
  %state = memref.get_global @state : !b
  %t = stow.swap_out %state to %w : !b to !b
  call @outer(%out) : (!b) -> ()
  stow.wait %t
  %u = stow.swap_in %w to %state : !b to !b
  // expected-error @below {{'func.call' uses the target of a copy}}
  call @outer(%out) : (!b) -> ()
  stow.wait %u
  return
}

// -----

!b = memref<16xf32>
memref.global "private" @state : !b = dense<1.0>
func.func private @clear(%x: f32) {
  %state = memref.get_global @state : !b
  linalg.fill ins(%x : f32) outs(%state : !b)
  return
}
func.func @callee_writes_global(%w: !b {stow.pool = "host"}, %x: f32) {
  %state = memref.get_global @state : !b
  %t = stow.swap_out %state to %w : !b to !b
  // expected-error @below {{'func.call' writes the source of a copy}}
  call @clear(%x) : (f32) -> ()
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
memref.global "private" @state : !b = dense<1.0>
func.func private @read(%out: !b) {
  %state = memref.get_global @state : !b
  memref.copy %state, %out : !b to !b
  return
}
func.func private @fetch(%w: !b {stow.pool = "host"}, %a: !b, %out: !b) {
  %t = stow.swap_in %w to %a : !b to !b
  call @read(%out) : (!b) -> ()
  stow.wait %t
  return
}
func.func @global_as_argument(%w: !b {stow.pool = "host"}, %a: !b, %out: !b) {
  call @fetch(%w, %a, %out) : (!b, !b, !b) -> ()
  %state = memref.get_global @state : !b
  // expected-error @below {{gives its callee a second name for an end of a copy}}
  call @fetch(%w, %state, %out) : (!b, !b, !b) -> ()
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func private @scratch(%in: !b, %frame: !arena {stow.arena = "device"}) {
  %a = stow.slot %frame[0] : !arena to !b
  memref.copy %in, %a : !b to !b
  return
}
func.func @argument_in_frame(%x: f32) {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %frame = stow.slot %arena[0] : !arena to !arena
  %in = memref.view %frame[%c0][] : !arena to !b
  linalg.fill ins(%x : f32) outs(%in : !b)
  // expected-error @below {{the callee's frame may overlap another argument}}
  call @scratch(%in, %frame) : (!b, !arena) -> ()
  return
}
