// RUN: stow-opt %s --split-input-file --verify-diagnostics --stow-plan-memory=arena=global

func.func @f(%n: index) {
  // expected-error @below {{arena=global needs this buffer planned, but its size has no bound}}
  %0 = memref.alloc(%n) : memref<?xf32>
  return
}

// -----

func.func @callee() {
  %0 = memref.alloc() : memref<4xf32>
  return
}
func.func @f() {
  scf.forall (%i) in (2) {
    // expected-error @below {{with arena=global the callee cannot run twice at once}}
    func.call @callee() : () -> ()
  }
  return
}

// -----

func.func @same(%x: memref<4xf32>) -> memref<4xf32> {
  return %x : memref<4xf32>
}
func.func @f(%x: memref<4xf32>) {
  // expected-error @below {{becomes a copy, but it may be a view of another buffer}}
  %0 = call @same(%x) : (memref<4xf32>) -> memref<4xf32>
  return
}
