// RUN: stow-opt %s --allow-unregistered-dialect --stow-plan-memory=strict --stow-verify-plan | FileCheck %s

// Each buffer of type !t takes 64 bytes.
!t = memref<16xf32>
func.func private @use(!t)
func.func private @use2(!t, !t)

// CHECK-LABEL: @lifetimes_come_from_uses
// CHECK-SAME: stow.arena_alignment = 64 : i64, stow.arena_size = 64 :
// CHECK: %arena = stow.arena "device" alignment 64 : memref<64xi8>
// CHECK-COUNT-2: stow.slot %arena[0] : memref<64xi8> to memref<16xf32>
// CHECK-NOT: memref.dealloc
func.func @lifetimes_come_from_uses() -> index {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  call @use(%a) : (!t) -> ()
  call @use(%b) : (!t) -> ()
  %n = memref.dim %a, %c0 : !t
  memref.dealloc %a : !t
  memref.dealloc %b : !t
  return %n : index
}

// CHECK-LABEL: @no_temporaries
// CHECK-SAME: stow.arena_size = 0 :
// CHECK-NEXT: return
func.func @no_temporaries() {
  return
}

// CHECK-LABEL: @view_keeps_its_base
// CHECK-SAME: stow.arena_size = 128 :
func.func @view_keeps_its_base() -> f32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !t
  call @use(%a) : (!t) -> ()
  %view = memref.cast %a : !t to memref<?xf32>
  %b = memref.alloc() : !t
  call @use(%b) : (!t) -> ()
  %x = memref.load %view[%c0] : memref<?xf32>
  return %x : f32
}

// CHECK-LABEL: @select_keeps_both
// CHECK-SAME: stow.arena_size = 192 :
func.func @select_keeps_both(%c: i1) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  call @use2(%a, %b) : (!t, !t) -> ()
  %s = arith.select %c, %a, %b : !t
  %d = memref.alloc() : !t
  call @use(%d) : (!t) -> ()
  call @use(%s) : (!t) -> ()
  return
}

// CHECK-LABEL: @unknown_handle_keeps_its_buffer
// CHECK-SAME: stow.arena_size = 128 :
func.func @unknown_handle_keeps_its_buffer() {
  %a = memref.alloc() : !t
  %handle = "npu.launch"() ({
    "npu.use"(%a) : (!t) -> ()
    "npu.end"() : () -> ()
  }) : () -> !npu.handle
  %b = memref.alloc() : !t
  call @use(%b) : (!t) -> ()
  "npu.wait"(%handle) : (!npu.handle) -> ()
  return
}

// CHECK-LABEL: @address_keeps_its_buffer
// CHECK-SAME: stow.arena_size = 128 :
func.func @address_keeps_its_buffer() {
  %a = memref.alloc() : !t
  %p = memref.extract_aligned_pointer_as_index %a : !t -> index
  %q = arith.index_cast %p : index to i64
  %b = memref.alloc() : !t
  call @use(%b) : (!t) -> ()
  "npu.read_at"(%q) : (i64) -> ()
  return
}

// CHECK-LABEL: @loop_keeps_what_it_reads
// CHECK-SAME: stow.arena_size = 128 :
func.func @loop_keeps_what_it_reads() {
  %a = memref.alloc() : !t
  affine.for %i = 0 to 4 {
    func.call @use(%a) : (!t) -> ()
    %b = memref.alloc() : !t
    func.call @use(%b) : (!t) -> ()
  }
  return
}

// The exit stands first in the text, and still is no part of the loop.
// CHECK-LABEL: @back_edge
// CHECK-SAME: stow.arena_size = 128 :
func.func @back_edge(%c: i1) {
  %a = memref.alloc() : !t
  cf.br ^head
^head:
  cf.cond_br %c, ^body, ^exit
^exit:
  %d = memref.alloc() : !t
  %e = memref.alloc() : !t
  call @use2(%d, %e) : (!t, !t) -> ()
  return
^body:
  call @use(%a) : (!t) -> ()
  %b = memref.alloc() : !t
  call @use(%b) : (!t) -> ()
  cf.br ^head
}

// CHECK-LABEL: @carried_needs_two
// CHECK-SAME: stow.arena_size = 128 :
// CHECK: iter_args(%[[OLD:.*]] = %
// CHECK: stow.slot %arena[{{[0-9]+}}, {{[0-9]+}}] avoiding(%[[OLD]] : memref<16xf32>)
func.func @carried_needs_two() {
  %init = memref.alloc() : !t
  %last = affine.for %i = 0 to 4 iter_args(%old = %init) -> !t {
    %new = memref.alloc() : !t
    func.call @use2(%old, %new) : (!t, !t) -> ()
    affine.yield %new : !t
  }
  call @use(%last) : (!t) -> ()
  return
}

// CHECK-LABEL: @carried_needs_one
// CHECK-SAME: stow.arena_size = 64 :
func.func @carried_needs_one() {
  %init = memref.alloc() : !t
  %last = affine.for %i = 0 to 4 iter_args(%old = %init) -> !t {
    func.call @use(%old) : (!t) -> ()
    %new = memref.alloc() : !t
    func.call @use(%new) : (!t) -> ()
    affine.yield %new : !t
  }
  return
}

// CHECK-LABEL: @shift_needs_three
// CHECK-SAME: stow.arena_size = 192 :
func.func @shift_needs_three() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %r:2 = affine.for %i = 0 to 4 iter_args(%older = %a, %old = %b) -> (!t, !t) {
    %new = memref.alloc() : !t
    func.call @use2(%older, %new) : (!t, !t) -> ()
    affine.yield %old, %new : !t, !t
  }
  call @use2(%r#0, %r#1) : (!t, !t) -> ()
  return
}

// CHECK-LABEL: @branch_results_share
// CHECK-SAME: stow.arena_size = 64 :
func.func @branch_results_share(%c: i1) {
  %r = scf.if %c -> !t {
    %a = memref.alloc() : !t
    func.call @use(%a) : (!t) -> ()
    scf.yield %a : !t
  } else {
    %b = memref.alloc() : !t
    func.call @use(%b) : (!t) -> ()
    scf.yield %b : !t
  }
  call @use(%r) : (!t) -> ()
  return
}

// CHECK-LABEL: @dead_in_the_other_branch
// CHECK-SAME: stow.arena_size = 64 :
func.func @dead_in_the_other_branch(%c: i1) {
  %a = memref.alloc() : !t
  call @use(%a) : (!t) -> ()
  scf.if %c {
    %b = memref.alloc() : !t
    func.call @use(%b) : (!t) -> ()
  } else {
    func.call @use(%a) : (!t) -> ()
  }
  return
}

// CHECK-LABEL: @each_iteration_has_a_lane
// CHECK-SAME: stow.arena_size = 384 :
// CHECK: %[[ALL:.*]] = stow.slot %arena[0] : memref<384xi8> to memref<384xi8>
// CHECK: %[[MINE:.*]] = stow.lane %[[ALL]] : memref<384xi8> to memref<64xi8>
// CHECK-COUNT-2: stow.slot %[[MINE]][0]
func.func @each_iteration_has_a_lane() {
  scf.forall (%i, %j) in (2, 3) {
    %a = memref.alloc() : !t
    func.call @use(%a) : (!t) -> ()
    %b = memref.alloc() : !t
    func.call @use(%b) : (!t) -> ()
  }
  return
}

// CHECK-LABEL: func.func private @callee(
// CHECK-SAME: %[[SCRATCH:.*]]: memref<64xi8> {stow.arena = "device"}, %[[RESULT:.*]]: memref<64xi8> {stow.arena = "device"})
// CHECK: stow.slot %[[SCRATCH]][0]
// CHECK: stow.slot %[[RESULT]][0]
func.func private @callee() -> !t {
  %scratch = memref.alloc() : !t
  %result = memref.alloc() : !t
  call @use2(%scratch, %result) : (!t, !t) -> ()
  return %result : !t
}

// Two results, and one scratch frame at a time.
// CHECK-LABEL: @caller
// CHECK-SAME: stow.arena_size = 192 :
// CHECK-NOT: memref.dealloc
func.func @caller() {
  %a = call @callee() : () -> !t
  %b = call @callee() : () -> !t
  call @use2(%a, %b) : (!t, !t) -> ()
  memref.dealloc %a : !t
  return
}

func.func private @identity(%x: !t, %unused: !t) -> !t {
  return %x : !t
}

// CHECK-LABEL: @returned_view_keeps_only_its_source
// CHECK-SAME: stow.arena_size = 128 :
// CHECK: stow.slot %arena[[[A:[0-9]+]]]
// CHECK: stow.slot %arena[[[B:[0-9]+]]]
// CHECK: stow.slot %arena[[[B]]]
func.func @returned_view_keeps_only_its_source() {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %view = call @identity(%a, %b) : (!t, !t) -> !t
  %c = memref.alloc() : !t
  call @use(%c) : (!t) -> ()
  call @use(%view) : (!t) -> ()
  return
}

// CHECK-LABEL: @result_is_lent
// CHECK-SAME: stow.arena_size = 64 :
// CHECK: %[[BYTES:.*]] = memref.alloc() {alignment = 64 : i64} : memref<64xi8>
// CHECK: stow.slot %[[BYTES]][0]
// CHECK: stow.slot %arena[0]
// CHECK: %[[RESULT:.*]] = stow.slot %[[BYTES]][0]
// CHECK: return %[[RESULT]]
func.func @result_is_lent() -> !t {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  call @use2(%a, %b) : (!t, !t) -> ()
  %result = memref.alloc() : !t
  call @use2(%b, %result) : (!t, !t) -> ()
  return %result : !t
}

// CHECK-LABEL: @bounds
// CHECK: cf.assert {{.*}} "dimension 0 of a buffer in @bounds exceeds its stow.bound of 8"
// CHECK: bound 68 :
// CHECK: bound 20 :
// CHECK: cf.assert {{.*}} stow.bound of 3"
// CHECK: bound 24 :
func.func @bounds(%x: memref<?xf32> {stow.bound = [8]}, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?xf32>
  %twice = arith.addi %rows, %rows : index
  %odd = arith.addi %twice, %c1 : index
  %derived = memref.alloc(%odd) : memref<?xf32>
  %least = affine.min affine_map<()[n] -> (n, 5)>()[%n]
  %proved = memref.alloc(%least) : memref<?xf32>
  %declared = memref.alloc(%n) {stow.bound = [3, 2]} : memref<?x2xf32>
  return
}

// CHECK-LABEL: @bounds_beside_linalg_index
// CHECK-SAME: stow.arena_size = 32 :
func.func @bounds_beside_linalg_index(%n: index, %start: index) {
  %a = memref.alloc(%n) {stow.bound = [4]} : memref<?xindex>
  linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>],
                  iterator_types = ["parallel"]}
      ins(%start : index) outs(%a : memref<?xindex>) {
  ^bb0(%first: index, %unused: index):
    %i = linalg.index 0 : index
    %sum = affine.apply affine_map<(a, b) -> (a + b)>(%first, %i)
    linalg.yield %sum : index
  }
  return
}
