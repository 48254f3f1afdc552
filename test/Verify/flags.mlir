// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics=only-expected
// That ignores every other diagnostic, though only notes may go unexpected.
// RUN: stow-opt %s --split-input-file --stow-verify-plan --verify-diagnostics -o /dev/null 2> %t || true
// RUN: not grep "unexpected error" %t

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @frees_only_what_it_owns(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %yes = arith.constant true
  %no = arith.constant false
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %a, %owned = %no) -> (!b, i1) {
    scf.if %owned {
      memref.dealloc %old : !b
    }
    %new = memref.alloc() : !b
    scf.yield %new, %yes : !b, i1
  }
  return
}

// -----

!b = memref<16xf32>
!arena = memref<128xi8>
func.func @flag_is_wrong(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %arena = stow.arena "device" alignment 64 : !arena
  %a = stow.slot %arena[0] : !arena to !b
  %yes = arith.constant true
  %no = arith.constant false
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %a, %owned = %yes) -> (!b, i1) {
    scf.if %owned {
      // expected-error @below {{may free memory of an arena}}
      memref.dealloc %old : !b
    }
    %new = memref.alloc() : !b
    scf.yield %new, %yes : !b, i1
  }
  return
}
