// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics=only-expected
// That ignores every other diagnostic, though only notes may go unexpected.
// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics -o /dev/null 2> %t || true
// RUN: not grep "unexpected error" %t

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @round_trip(%out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_swap_out(%out: !b) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  // expected-error @below {{needs a buffer that holds no data}}
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_swap_in(%out: !b, %x: f32) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t
  // expected-error @below {{needs a buffer that holds no data}}
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @nothing_to_swap_out(%out: !b) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  // expected-error @below {{needs a buffer that holds no data}}
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @marked(%out: !b) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  memref.copy %b, %out {stow.undefined} : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @fetches_nothing() {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  // expected-error @below {{needs a buffer that holds no data}}
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @updates_what_never_came(%x: f32) {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  // expected-error @below {{needs a buffer that holds no data}}
  memref.store %x, %b[%c0] : !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @stores_nothing(%w: !b {stow.pool = "host"}) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  // expected-error @below {{needs a buffer that holds no data}}
  %t = stow.swap_out %a to %w : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @callee_reads(%out: !b) {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  // expected-error @below {{needs a buffer that holds no data}}
  call @reads(%a, %out) : (!b, !b) -> ()
  return
}
func.func private @reads(%from: !b, %to: !b) {
  memref.copy %from, %to : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func private @external(!b)
func.func @callee_may_write(%out: !b) {
  %arena = stow.arena "device" alignment 64 : !arena
  %b = stow.slot %arena[64] : !arena to !b
  call @external(%b) : (!b) -> ()
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @swaps_out_on_one_path(%out: !b, %x: f32, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  scf.if %c {
    %t = stow.swap_out %a to %h : !b to !b
    stow.wait %t
  }
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  // expected-error @below {{needs a buffer that may hold no data}}
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @swaps_out_on_both_paths(%out: !b, %x: f32, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  scf.if %c {
    %t = stow.swap_out %a to %h : !b to !b
    stow.wait %t
  } else {
    %t = stow.swap_out %out to %h : !b to !b
    stow.wait %t
  }
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @swaps_out_too_late(%out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  scf.for %i = %c0 to %n step %c1 {
    %u = stow.swap_in %h to %b : !b to !b
    stow.wait %u
    // expected-error @below {{needs a buffer that may hold no data}}
    memref.copy %b, %out : !b to !b
    %t = stow.swap_out %a to %h : !b to !b
    stow.wait %t
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @loop_surely_runs(%w: !b {stow.pool = "host"}, %out: !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %b = stow.slot %arena[64] : !arena to !b
  scf.for %i = %c0 to %c8 step %c1 {
    %t = stow.swap_in %w to %b : !b to !b
    stow.wait %t
  }
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!half = memref<8xf32, strided<[1], offset: ?>>
func.func @swaps_out_half(%out: !b, %part: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %low = memref.subview %h[%c0] [8] [1] : !b to !half
  %t = stow.swap_out %part to %low : memref<8xf32> to !half
  stow.wait %t
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  // expected-error @below {{needs a buffer that may hold no data}}
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!half = memref<8xf32, strided<[1], offset: ?>>
func.func @swaps_out_both_halves(%out: !b, %part: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %low = memref.subview %h[%c0] [8] [1] : !b to !half
  %high = memref.subview %h[%c8] [8] [1] : !b to !half
  %t = stow.swap_out %part to %high : memref<8xf32> to !half
  stow.wait %t
  %s = stow.swap_out %part to %low : memref<8xf32> to !half
  stow.wait %s
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @filled_piece_by_piece(%out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %host = stow.arena "host" alignment 64 : !arena
  %h = stow.slot %host[0] : !arena to !b
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %a[%i] : !b
  }
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t
  %u = stow.swap_in %h to %b : !b to !b
  stow.wait %u
  memref.copy %b, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_first_fetch(%w: !b {stow.pool = "host"}, %out: !b, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %a, %next = %b) -> (!b, !b) {
    %t = stow.swap_in %w to %next : !b to !b
    // expected-error @below {{needs a buffer that may hold no data}}
    memref.copy %now, %out : !b to !b
    stow.wait %t
    scf.yield %next, %now : !b, !b
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @each_trip_has_a_new_buffer(%out: !b, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  scf.for %i = %c0 to %n step %c1 {
    %new = stow.slot %arena[0] : !arena to !b
    // expected-error @below {{needs a buffer that holds no data}}
    memref.copy %new, %out : !b to !b
    linalg.fill ins(%x : f32) outs(%new : !b)
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_write_back(%w: !b {stow.pool = "host"}, %x: f32) {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %t = stow.swap_in %w to %a : !b to !b
  stow.wait %t
  memref.store %x, %a[%c0] : !b
  // expected-error @below {{needs a host buffer that is out of date}}
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @copy_as_scratch(%w: !b {stow.pool = "host"}, %out: !b, %x: f32) {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %b = stow.slot %arena[64] : !arena to !b
  %t = stow.swap_in %w to %b : !b to !b
  stow.wait %t
  memref.store %x, %b[%c0] : !b
  memref.copy %b, %out : !b to !b
  return
}

// -----

// What `stow-insert-swaps` wrote gets no benefit of the doubt.
!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_write_back_after_a_read(%w: !b {stow.pool = "host"}, %out: !b, %x: f32) attributes {stow.reads_marked} {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %b = stow.slot %arena[64] : !arena to !b
  %t = stow.swap_in %w to %b : !b to !b
  stow.wait %t
  memref.store %x, %b[%c0] : !b
  memref.copy %b, %out : !b to !b
  // expected-error @below {{needs a host buffer that is out of date}}
  %u = stow.swap_in %w to %a : !b to !b
  stow.wait %u
  memref.copy %a, %out : !b to !b
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @no_fetch_before_an_update(%w: !b {stow.pool = "host"}, %x: f32) attributes {stow.reads_marked} {
  %c0 = arith.constant 0 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  // expected-error @below {{needs a buffer that holds no data}}
  memref.store %x, %a[%c0] : !b
  %t = stow.swap_out %a to %w : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!low = memref<8xf32, strided<[1]>>
!high = memref<8xf32, strided<[1], offset: 8>>
func.func @other_half(%out: !b, %x: f32, %i: index) -> f32 {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %low = memref.subview %a[0] [8] [1] : !b to !low
  linalg.fill ins(%x : f32) outs(%low : !low)
  %high = memref.subview %a[8] [8] [1] : !b to !high
  %some = memref.load %a[%i] : !b
  // expected-error @below {{needs a buffer that may hold no data}}
  %y = memref.load %high[%i] : !high
  return %y : f32
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!low = memref<8xf32, strided<[1]>>
!high = memref<8xf32, strided<[1], offset: 8>>
func.func @element_of_other_half(%out: !b, %x: f32, %i: index) -> f32 {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %low = memref.subview %a[0] [8] [1] : !b to !low
  linalg.fill ins(%x : f32) outs(%low : !low)
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %last = memref.load %a[%c7] : !b
  // expected-error @below {{needs a buffer that may hold no data}}
  %y = memref.load %a[%c8] : !b
  return %y : f32
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!low = memref<8xf32, strided<[1]>>
!high = memref<8xf32, strided<[1], offset: 8>>
func.func @half_written_and_all_read(%out: !b, %x: f32, %i: index) -> f32 {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %low = memref.subview %a[0] [8] [1] : !b to !low
  linalg.fill ins(%x : f32) outs(%low : !low)
  // expected-error @below {{needs a buffer that may hold no data}}
  memref.copy %a, %out : !b to !b
  return %x : f32
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
!low = memref<8xf32, strided<[1]>>
!high = memref<8xf32, strided<[1], offset: 8>>
func.func @both_halves(%out: !b, %x: f32, %i: index) -> f32 {
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %low = memref.subview %a[0] [8] [1] : !b to !low
  linalg.fill ins(%x : f32) outs(%low : !low)
  %high = memref.subview %a[8] [8] [1] : !b to !high
  linalg.fill ins(%x : f32) outs(%high : !high)
  memref.copy %a, %out : !b to !b
  return %x : f32
}
