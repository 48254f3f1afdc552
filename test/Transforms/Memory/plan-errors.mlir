// RUN: stow-opt %s --split-input-file --verify-diagnostics --stow-plan-memory=budget=1KiB

// expected-error @below {{@f needs 1536 bytes of pool "device", which has 1024: an arena of 1536 (optimal), and 0 for results}}
func.func @f(%x: memref<192xf32>) {
  // expected-note @below {{alive at the peak: 768 bytes, temporary}}
  %a = memref.alloc() : memref<192xf32>
  // expected-note @below {{alive at the peak: 768 bytes, temporary}}
  %b = memref.alloc() : memref<192xf32>
  memref.copy %a, %b : memref<192xf32> to memref<192xf32>
  return
}

// -----

// A public callee's arena and results count for its caller.
func.func @callee() -> memref<192xf32> {
  %0 = memref.alloc() : memref<192xf32>
  return %0 : memref<192xf32>
}
// expected-error @below {{@caller needs 1536 bytes}}
func.func @caller() {
  // expected-note @below {{alive at the peak: 768 bytes}}
  %a = call @callee() : () -> memref<192xf32>
  // expected-note @below {{alive at the peak: 768 bytes}}
  %b = call @callee() : () -> memref<192xf32>
  memref.copy %a, %b : memref<192xf32> to memref<192xf32>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{its size has no bound; give the largest extents as 'stow.bound = [...]'}}
  %0 = memref.alloc(%n) : memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{cannot keep @f within 1024 bytes of pool "device": its function is recursive}}
  %0 = memref.alloc() : memref<4xf32>
  call @f() : () -> ()
  return
}

// -----

func.func @f(%g: () -> ()) {
  // expected-error @below {{the callee is not known}}
  func.call_indirect %g() : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{in bytes overflows 64 bits}}
  %0 = memref.alloc() : memref<4611686018427387904x2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{the target has no pool named "sram"}}
  %0 = memref.alloc() {stow.pool = "sram"} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{the buffer is not in the memory space of pool "host"}}
  %0 = memref.alloc() {stow.pool = "host"} : memref<4xf32, 1>
  return
}

// -----

module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "dram">]>} {
func.func @f() {
  // expected-error @below {{the target has no pool in memory space 2}}
  %0 = memref.alloc() : memref<4xf32, 2>
  return
}
}

// -----

func.func @f() -> memref<4xf32> {
  // expected-error @below {{because it cannot be planned: the function may return it}}
  %0 = memref.alloc() {stow.offset = 0} : memref<4xf32>
  return %0 : memref<4xf32>
}

// -----

func.func private @callee() {
  // expected-error @below {{'stow.offset' needs a buffer of a public function}}
  %0 = memref.alloc() {stow.offset = 0} : memref<4xf32>
  return
}
func.func @f() {
  call @callee() : () -> ()
  return
}

// -----

func.func @f() {
  %0 = memref.alloc() {stow.contiguous = ["l", 0]} : memref<4xf32>
  // expected-error @below {{position 0 of list "l" is taken twice}}
  %1 = memref.alloc() {stow.contiguous = ["l", 0]} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-note @below {{the first member}}
  %0 = memref.alloc() {stow.union = ["u"]} : memref<4xf32>
  // expected-error @below {{lie in different blocks of memory}}
  %1 = memref.alloc() {stow.union = ["u"]} : memref<4xf32, 1>
  return
}

// -----

// expected-error @below {{cannot place the buffers of pool "device"}}
func.func @f() {
  // expected-note @below {{this is buffer0}}
  %a = memref.alloc() {stow.offset = 0} : memref<4xf32>
  // expected-note @below {{this is buffer1}}
  %b = memref.alloc() {stow.offset = 8} : memref<4xf32>
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{the module is planned already}}
  %0 = stow.slot %arena[0] : memref<64xi8> to memref<f32>
  return
}

// -----

// A loop without trips gives its initial value, here 64.
func.func @f(%from: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %n = scf.for %i = %c8 to %c0 step %c1 iter_args(%sum = %c64) -> index {
    %next = arith.addi %sum, %c1 : index
    scf.yield %next : index
  }
  // expected-error @below {{its size has no bound}}
  %0 = memref.alloc(%n) : memref<?xi8>
  return
}

// -----

// What a callee leaves allocated stays counted.
func.func @callee(%table: memref<memref<192xf32>>) {
  %0 = memref.alloc() : memref<192xf32>
  memref.store %0, %table[] : memref<memref<192xf32>>
  return
}
func.func @f(%table: memref<memref<192xf32>>) {
  affine.for %i = 0 to 2 {
    // expected-error @below {{a loop may allocate here again before the bytes are freed}}
    func.call @callee(%table) : (memref<memref<192xf32>>) -> ()
  }
  return
}

// -----

func.func @f(%c: i1) {
  affine.for %i = 0 to 2 {
    // expected-error @below {{a loop may allocate here again before the bytes are freed}}
    %0 = memref.alloc() {stow.external} : memref<192xf32>
    scf.if %c {
      memref.dealloc %0 : memref<192xf32>
    }
  }
  return
}

// -----

func.func private @inner() {
  // expected-error @below {{its function is recursive}}
  %0 = memref.alloc() : memref<4xf32>
  call @f() : () -> ()
  return
}
func.func @f() {
  call @inner() : () -> ()
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{this op is not bufferized}}
  %0 = math.exp %x : tensor<4xf32>
  return
}

// -----

module {
  // expected-error @below {{a nested module needs the pass nested on it}}
  module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">]>} {}
}
