// RUN: stow-opt %s --split-input-file --verify-diagnostics

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{copies a buffer to itself}}
  %t = stow.swap_in %a to %a : !b to !b
  stow.wait %t
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{needs one use of its token: a 'stow.wait' in the same block}}
  %t = stow.swap_out %a to %h : !b to !b
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{needs one use of its token: a 'stow.wait' in the same block}}
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t
  stow.wait %t
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b, %c: i1) {
  // expected-error @below {{needs one use of its token: a 'stow.wait' in the same block}}
  %t = stow.swap_out %a to %h : !b to !b
  scf.if %c { stow.wait %t }
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b, %c: i1) {
  // expected-error @below {{needs one use of its token: a 'stow.wait' in the same block}}
  %t = stow.swap_out %a to %h : !b to !b
  %u = arith.select %c, %t, %t : !stow.token
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{must have the same 'stow.stream' as its wait}}
  %t = stow.swap_out %a to %h : !b to !b
  stow.wait %t {stow.stream = 1}
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: memref<8xf32>) {
  // expected-error @below {{have same shape}}
  %t = stow.swap_out %a to %h : !b to memref<8xf32>
  stow.wait %t
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: memref<4xi32>) {
  // expected-error @below {{have same element type}}
  %t = stow.swap_in %h to %a : memref<4xi32> to !b
  stow.wait %t
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{'stow.cost' takes seconds, such as 1.5e-6}}
  memref.copy %a, %h {stow.cost = 1} : !b to !b
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{'stow.cost' takes seconds, such as 1.5e-6}}
  memref.copy %a, %h {stow.cost = -1.0} : !b to !b
  return
}

// -----

!b = memref<4xf32>
func.func @f(%a: !b, %h: !b) {
  // expected-error @below {{'stow.cost' takes seconds, such as 1.5e-6}}
  memref.copy %a, %h {stow.cost = 0x7FF8000000000000 : f64} : !b to !b
  return
}

// -----

// expected-error @below {{'stow.cost' belongs on an op inside a function}}
func.func private @f() attributes {stow.cost = 1.0}

// -----

// expected-error @below {{only an allocation can name a pool other than "host"}}
func.func private @f(memref<4xf32> {stow.pool = "sram"})

// -----

// expected-error @below {{only a ranked tensor or memref can be in the host pool}}
func.func private @f() -> (f32 {stow.pool = "host"})

// -----

// expected-error @below {{'stow.pool' belongs on an allocation, an argument, a result or a constant}}
memref.global @state : memref<4xf32> = uninitialized {stow.pool = "host"}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{to_host is a rate per second}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">], link = #stow.link<to_host = 0.0>>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{from_host is a rate per second}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">], link = #stow.link<from_host = -1.0e9>>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{latency is in seconds}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">], link = #stow.link<latency = -1.0>>} {}

// -----

// expected-error @below {{flops is a rate per second}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">], flops = 1.0e31>} {}

// -----

// expected-error @below {{bandwidth is a rate per second}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">], bandwidth = 0.5>} {}
