// Bytes that slots share count once, and padding past the arena's end not at all.
// RUN: stow-opt %s --stow-plan-memory=report=- -o /dev/null 2>&1 | FileCheck %s --implicit-check-not="at the peak"

!t = memref<64xi8>
func.func private @use(!t, !t)

// CHECK-LABEL: @carried
// CHECK: arena: 128 bytes
// CHECK: peak load: 128 bytes
// CHECK-COUNT-2: at the peak: 64 bytes
func.func @carried() {
  %first = memref.alloc() : !t
  affine.for %i = 0 to 4 iter_args(%old = %first) -> !t {
    %new = memref.alloc() : !t
    func.call @use(%old, %new) : (!t, !t) -> ()
    affine.yield %new : !t
  }
  return
}

// CHECK-LABEL: @union
// CHECK: arena: 64 bytes
// CHECK: peak load: 64 bytes
// CHECK: at the peak: 64 bytes
func.func @union() {
  %a = memref.alloc() {stow.union = ["u"]} : !t
  %b = memref.alloc() {stow.union = ["u"]} : !t
  call @use(%a, %b) : (!t, !t) -> ()
  return
}

// CHECK-LABEL: @padded
// CHECK: arena: 3 bytes
// CHECK: peak load: 3 bytes
// CHECK: at the peak: 3 bytes
func.func @padded() {
  %a = memref.alloc() : memref<3xi8>
  return
}
