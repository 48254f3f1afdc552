// RUN: stow-opt %s --split-input-file --stow-insert-swaps=budget=128 --verify-diagnostics=only-expected

!b = memref<16xf32>
// expected-error @below {{with all else on the host, 'linalg.add' needs 192 bytes; the least budget that works is 192}}
func.func @own_operands(%x: f32) {
  %idle = memref.alloc() : !b
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %c = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%idle : !b)
  // expected-note @below {{the op that needs most}}
  linalg.add ins(%a, %b : !b, !b) outs(%c : !b)
  memref.copy %idle, %a : !b to !b
  return
}

// -----

// expected-error @below {{the results alone take 256 bytes; the least budget that works is 256}}
func.func @results(%x: f32) -> memref<64xf32> {
  %a = memref.alloc() : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
  return %a : memref<64xf32>
}

// -----

!b = memref<16xf32>
func.func private @busy(memref<32xf32>)
// expected-error @below {{'func.call' needs 128 bytes, and 128 bytes cannot be swapped; the least budget that works is 256}}
func.func @obstacles(%x: f32, %out: !b) {
  // expected-note @below {{these 64 bytes cannot be swapped: an annotation ties it to its place}}
  %fixed = memref.alloc() {stow.offset = 0} : !b
  // expected-note @below {{these 64 bytes cannot be swapped: other streams or tasks use it}}
  %shared = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%fixed : !b)
  linalg.fill {stow.stream = 1} ins(%x : f32) outs(%shared : !b)
  %t = memref.alloc() : memref<32xf32>
  call @busy(%t) : (memref<32xf32>) -> ()
  linalg.add ins(%fixed, %shared : !b, !b) outs(%out : !b)
  return
}

// -----

!strided = memref<4xf32, strided<[2]>>
func.func @strided(%h: !strided {stow.pool = "host"}, %x: f32) {
  // expected-error @below {{cannot bring a buffer of the host pool to the device for 'linalg.fill': its layout is not the identity}}
  linalg.fill ins(%x : f32) outs(%h : !strided)
  return
}

// -----

func.func @written_in_any_order(%h: memref<4xf32> {stow.pool = "host"}, %x: f32) attributes {stow.any_order} {
  // expected-error @below {{other streams or tasks use it}}
  linalg.fill ins(%x : f32) outs(%h : memref<4xf32>)
  return
}

// -----

func.func @returned(%h: memref<4xf32> {stow.pool = "host"}) -> memref<4xf32> {
  // expected-error @below {{it is returned as a result that is not in the host pool}}
  return %h : memref<4xf32>
}

// -----

func.func @not_a_new_result(%a: memref<4xf32>) -> (memref<4xf32> {stow.pool = "host"}) {
  // expected-error @below {{result 0 is to be in the host pool, so it must be a new buffer}}
  return %a : memref<4xf32>
}

// -----

!b = memref<4xf32>
func.func @freed_through_an_alias(%h: !b {stow.pool = "host"}, %other: !b, %c: i1) {
  // expected-error @below {{it may be freed through another value}}
  %either = arith.select %c, %h, %other : !b
  memref.dealloc %either : !b
  return
}

// -----

!h = memref<4xf32, 5>
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device">, #stow.pool<name = "host", space = 5>]>} {
  func.func private @use(!h)
  func.func @call_names_the_space(%h: !h {stow.pool = "host"}) {
    // expected-error @below {{it is passed on, and its copy has another memory space}}
    call @use(%h) : (!h) -> ()
    return
  }
}

// -----

!b = memref<4xf32>
func.func private @both(!b {stow.pool = "host"}, !b)
func.func @needed_on_both_sides(%h: !b {stow.pool = "host"}) {
  %view = memref.cast %h : !b to !b
  // expected-error @below {{this op needs it on the host as well}}
  call @both(%h, %view) : (!b, !b) -> ()
  return
}

// -----

module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device">, #stow.pool<name = "host", space = 5>]>} {
  func.func @result_in_another_space() -> (memref<4xf32> {stow.pool = "host"}) {
    %a = memref.alloc() : memref<4xf32>
    // expected-error @below {{it keeps its type 'memref<4xf32>', and the pool has another memory space}}
    return %a : memref<4xf32>
  }
}

// -----

!b = memref<4xf32>
func.func private @reads_what_it_wrote(%h: !b {stow.pool = "host"}, %other: !b, %x: f32, %i: index) -> f32 {
  memref.store %x, %h[%i] : !b
  %y = memref.load %other[%i] : !b
  return %y : f32
}
func.func @passes_one_buffer_twice(%a: !b, %x: f32, %i: index) -> f32 {
  // expected-error @below {{the callee gets it twice, and writes it}}
  %y = call @reads_what_it_wrote(%a, %a, %x, %i) : (!b, !b, f32, index) -> f32
  return %y : f32
}

// -----

!b = memref<16xf32>
func.func private @busy(memref<32xf32>)
// expected-error @below {{'func.call' needs 128 bytes, and 64 bytes cannot be swapped}}
func.func @carried_by_a_loop(%out: !b, %n: index, %step: index) {
  // expected-note @below {{these 64 bytes cannot be swapped: another value may point into it}}
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  scf.for %i = %step to %n step %step iter_args(%carried = %a) -> !b {
    %t = memref.alloc() : memref<32xf32>
    func.call @busy(%t) : (memref<32xf32>) -> ()
    memref.copy %carried, %out : !b to !b
    scf.yield %out : !b
  }
  return
}

// -----

// expected-error @below {{'linalg.fill' needs 256 bytes (256 to copy buffers of the host pool, where no op may compute)}}
func.func @computes_on_the_host(%x: f32) {
  %a = memref.alloc() {stow.pool = "host"} : memref<64xf32>
  // expected-note @below {{the op that needs most}}
  linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
  return
}

// -----

!b = memref<4xf32>
func.func private @same(%h: !b {stow.pool = "host"}) -> (!b {stow.pool = "host"}) {
  return %h : !b
}
func.func @result_is_the_operand(%a: !b, %x: f32, %i: index) -> f32 {
  %h = call @same(%a) : (!b) -> !b
  // expected-error @below {{the callee may return its operand, and that is written}}
  %old = memref.load %h[%i] : !b
  memref.store %x, %a[%i] : !b
  %new = memref.load %h[%i] : !b
  return %new : f32
}
