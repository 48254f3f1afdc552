// RUN: stow-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @below {{unknown attribute 'stow.ofset'}}
  %0 = memref.alloc() {stow.ofset = 0} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{'stow.offset' belongs on an allocation}}
  %0 = arith.constant {stow.offset = 0} 1 : i32
  return
}

// -----

func.func @f() {
  // expected-error @below {{'stow.offset' takes a non-negative integer, but has -8}}
  %0 = memref.alloc() {stow.offset = -8} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{'stow.lifelong' takes "start", "end" or "all"}}
  %0 = memref.alloc() {stow.lifelong = "ever"} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{'stow.contiguous' takes ["list", position]}}
  %0 = memref.alloc() {stow.contiguous = ["a"]} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{'stow.bound' needs one extent for each dimension}}
  %0 = memref.alloc() {stow.bound = [1, 2]} : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{'stow.bound' [3] is smaller than}}
  %0 = memref.alloc() {stow.bound = [3]} : memref<4xf32>
  return
}

// -----

// expected-error @below {{'stow.stream' belongs on an op inside a function}}
func.func private @f() attributes {stow.stream = 1}

// -----

// expected-error @below {{'stow.donate' belongs on an argument}}
func.func private @f() -> (memref<f32> {stow.donate})

// -----

// expected-error @below {{'stow.target' takes a #stow.target}}
module attributes {stow.target = 1} {}

// -----

func.func @f() {
  // expected-error @below {{'stow.stream' takes a non-negative integer below 2^31}}
  %0 = stow.record {stow.stream = 9223372036854775807}
  return
}
