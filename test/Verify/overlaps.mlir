// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics=only-expected
// That ignores every other diagnostic, though only notes may go unexpected.
// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics -o /dev/null 2> %t || true
// RUN: not grep "unexpected error" %t

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @equal_views(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  linalg.fill ins(%x : f32) outs(%two : !two)
  %one = memref.subview %two[%n, 0] [1, 16] [1, 1] : !two to !row
  %other = memref.subview %two[%n, 0] [1, 16] [1, 1] : !two to !row
  %t = stow.swap_in %w to %one : !b to !row
  // expected-error @below {{uses the target of a copy}}
  memref.copy %other, %out : !row to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @constant_rows(%w: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  linalg.fill ins(%x : f32) outs(%two : !two)
  %one = memref.subview %two[%c0, 0] [1, 16] [1, 1] : !two to !row
  %other = memref.subview %two[%c1, 0] [1, 16] [1, 1] : !two to !row
  %t = stow.swap_in %w to %one : !b to !row
  memref.copy %other, %out : !row to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @unknown_rows(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  linalg.fill ins(%x : f32) outs(%two : !two)
  %one = memref.subview %two[%n, 0] [1, 16] [1, 1] : !two to !row
  %other = memref.subview %two[%c1, 0] [1, 16] [1, 1] : !two to !row
  %t = stow.swap_in %w to %one : !b to !row
  // expected-error @below {{uses the target of a copy}}
  memref.copy %other, %out : !row to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @neighbouring_rows(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  %m = arith.addi %n, %c1 : index
  linalg.fill ins(%x : f32) outs(%two : !two)
  %one = memref.subview %two[%n, 0] [1, 16] [1, 1] : !two to !row
  %other = memref.subview %two[%m, 0] [1, 16] [1, 1] : !two to !row
  %t = stow.swap_in %w to %one : !b to !row
  memref.copy %other, %out : !row to !b
  stow.wait %t
  return
}

// -----

!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
!column = memref<2xf32, strided<[16], offset: ?>>
func.func @columns(%x: f32, %pair: memref<2xf32> {stow.pool = "host"}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  linalg.fill ins(%x : f32) outs(%two : !two)
  %one = memref.subview %two[0, %c0] [2, 1] [1, 1] : !two to !column
  %other = memref.subview %two[0, %c1] [2, 1] [1, 1] : !two to !column
  %row = memref.subview %two[%c1, 0] [1, 16] [1, 1] : !two to !row
  %t = stow.swap_in %pair to %one : memref<2xf32> to !column
  linalg.fill ins(%x : f32) outs(%other : !column)
  // expected-error @below {{uses the target of a copy}}
  linalg.fill ins(%x : f32) outs(%row : !row)
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @cast_out_of_its_view(%w: !b {stow.pool = "host"}, %out: !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  %one = memref.subview %two[%c1, 0] [1, 16] [1, 1] : !two to !row
  %low = memref.subview %two[%c0, 0] [1, 16] [1, 1] : !two to !row
  %other = memref.reinterpret_cast %low to offset: [16], sizes: [16], strides: [1]
      : !row to memref<16xf32, strided<[1], offset: 16>>
  %t = stow.swap_in %w to %one : !b to !row
  // expected-error @below {{uses the target of a copy}}
  memref.copy %other, %out : memref<16xf32, strided<[1], offset: 16>> to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @double_buffer(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %a, %next = %b) -> (!b, !b) {
    %t = stow.swap_in %w to %next : !b to !b
    memref.copy %now, %out : !b to !b
    stow.wait %t
    scf.yield %next, %now : !b, !b
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @both_halves_become_one(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %a, %next = %b) -> (!b, !b) {
    %t = stow.swap_in %w to %next : !b to !b
    // expected-error @below {{uses the target of a copy}}
    memref.copy %now, %out : !b to !b
    stow.wait %t
    scf.yield %next, %next : !b, !b
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @double_buffer_in_one_slot(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  linalg.fill ins(%x : f32) outs(%two : !two)
  %low = memref.subview %two[%c0, 0] [1, 16] [1, 1] : !two to !row
  %high = memref.subview %two[%c1, 0] [1, 16] [1, 1] : !two to !row
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %low, %next = %high) -> (!row, !row) {
    %t = stow.swap_in %w to %next : !b to !row
    memref.copy %now, %out : !row to !b
    stow.wait %t
    scf.yield %next, %now : !row, !row
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!two = memref<2x16xf32>
!row = memref<16xf32, strided<[1], offset: ?>>
func.func @one_half_comes_back(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %two = stow.slot %arena[0] : !arena to !two
  linalg.fill ins(%x : f32) outs(%two : !two)
  %low = memref.subview %two[%c0, 0] [1, 16] [1, 1] : !two to !row
  %high = memref.subview %two[%c1, 0] [1, 16] [1, 1] : !two to !row
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %low, %next = %high) -> (!row, !row) {
    %t = stow.swap_in %w to %next : !b to !row
    // expected-error @below {{uses the target of a copy}}
    memref.copy %now, %out : !row to !b
    stow.wait %t
    scf.yield %low, %now : !row, !row
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @halves_meet_on_the_third_trip(%w: !b {stow.pool = "host"}, %out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  linalg.fill ins(%x : f32) outs(%b : !b)
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %a, %q = %out, %s = %b) -> (!b, !b, !b) {
    %t = stow.swap_in %w to %s : !b to !b
    // expected-error @below {{uses the target of a copy}}
    linalg.fill ins(%x : f32) outs(%p : !b)
    stow.wait %t
    scf.yield %q, %s, %s : !b, !b, !b
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @halves_by_select(%w: !b {stow.pool = "host"}, %x: f32, %c: i1, %d: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %now = arith.select %c, %a, %b : !b
  %next = arith.select %c, %b, %a : !b
  %either = arith.select %d, %a, %b : !b
  %t = stow.swap_in %w to %next : !b to !b
  linalg.fill ins(%x : f32) outs(%now : !b)
  // expected-error @below {{uses the target of a copy}}
  linalg.fill ins(%x : f32) outs(%either : !b)
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @round_a_back_edge(%w: !b {stow.pool = "host"}, %x: f32, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  cf.br ^loop(%a, %b : !b, !b)
^loop(%now: !b, %next: !b):
  %t = stow.swap_in %w to %next : !b to !b
  // expected-error @below {{uses the target of a copy}}
  linalg.fill ins(%x : f32) outs(%now : !b)
  stow.wait %t
  cf.cond_br %c, ^loop(%next, %next : !b, !b), ^exit
^exit:
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @through_a_call(%w: !b {stow.pool = "host"}, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %same = call @identity(%a) : (!b) -> !b
  %t = stow.swap_in %w to %same : !b to !b
  // expected-error @below {{uses the target of a copy}}
  linalg.fill ins(%x : f32) outs(%a : !b)
  stow.wait %t
  return
}
func.func private @identity(%a: !b) -> !b {
  return %a : !b
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
memref.global "private" @g : !b
func.func @one_global_twice(%w: !b {stow.pool = "host"}, %out: !b) {
  %arena = stow.arena "device" alignment 64 : !arena
  %one = memref.get_global @g : !b
  %other = memref.get_global @g : !b
  %t = stow.swap_in %w to %one : !b to !b
  // expected-error @below {{uses the target of a copy}}
  memref.copy %other, %out : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @frees_the_source(%w: !b {stow.pool = "host"}, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %heap = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%heap : !b)
  %t = stow.swap_out %heap to %w : !b to !b
  // expected-error @below {{frees the source of a copy}}
  memref.dealloc %heap : !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @loop_carries_a_host_buffer(%w: !b {stow.pool = "host"}, %out: !b, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%from = %w) -> !b {
    %t = stow.swap_in %from to %out : !b to !b
    stow.wait %t
    scf.yield %from : !b
  }
  // expected-error @below {{uses a buffer of the host pool}}
  memref.copy %r, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @view_of_arena(%out: !b, %x: f32) {
  %c60 = arith.constant 60 : index
  %c64 = arith.constant 64 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %beside = memref.view %arena[%c64][] : !arena to !b
  memref.copy %out, %beside : !b to !b
  %over = memref.view %arena[%c60][] : !arena to !b
  // expected-error @below {{may reach the bytes of a slot other than through a slot}}
  memref.copy %out, %over : !b to !b
  memref.copy %a, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func private @use(!arena)
func.func @arena_to_callee(%out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  // expected-error @below {{may reach the bytes of a slot other than through a slot}}
  call @use(%arena) : (!arena) -> ()
  memref.copy %a, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
memref.global "private" @bytes : !arena = uninitialized
func.func @global_of_arena(%out: !b, %x: f32, %byte: i8) {
  %arena = stow.arena "device" alignment 64 in @bytes : !arena
  %a = stow.slot %arena[0] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %bytes = memref.get_global @bytes : !arena
  // expected-error @below {{may reach the bytes of a slot other than through a slot}}
  linalg.fill ins(%byte : i8) outs(%bytes : !arena)
  memref.copy %a, %out : !b to !b
  return
}
