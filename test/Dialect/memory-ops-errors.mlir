// RUN: stow-opt %s --split-input-file --verify-diagnostics

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{alignment 3 is not a power of two}}
  %0 = stow.arena "p" alignment 3 : memref<8xi8>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{must be a static, contiguous memref of bytes}}
  %0 = stow.arena "p" alignment 4 : memref<8xf32>
  return
}

// -----

func.func @f(%c: i1) {
  scf.if %c {
    // expected-error @below {{must stand in a function's entry block}}
    %0 = stow.arena "p" alignment 4 : memref<8xi8>
  }
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{of 32 bytes at offset 48 does not lie inside its 64-byte arena}}
  %0 = stow.slot %arena[48] : memref<64xi8> to memref<8xf32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{of 4 bytes at offset -4 does not lie inside}}
  %0 = stow.slot %arena[-4] : memref<64xi8> to memref<f32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{offset 2 is not a multiple of its element's alignment, 4}}
  %0 = stow.slot %arena[2] : memref<64xi8> to memref<f32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{must have its arena's memory space}}
  %0 = stow.slot %arena[0] : memref<64xi8> to memref<f32, 1>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{needs 1 dynamic sizes, but has 0}}
  %0 = stow.slot %arena[0] bound 8 : memref<64xi8> to memref<?xf32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>, %n: index) {
  // expected-error @below {{must have a bound exactly when its shape is dynamic}}
  %0 = stow.slot %arena[0](%n) : memref<64xi8> to memref<?xf32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{needs more offsets than avoided buffers}}
  %0 = stow.slot %arena[0] avoiding(%arena : memref<64xi8>) : memref<64xi8> to memref<f32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{overlaps itself at offsets 0 and 4}}
  %0 = stow.slot %arena[0, 4] : memref<64xi8> to memref<2xf32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{has no size in bytes}}
  %0 = stow.slot %arena[0] : memref<64xi8> to memref<4611686018427387904x4xf32>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  // expected-error @below {{must stand directly in a parallel loop with bounds}}
  %0 = stow.lane %arena : memref<64xi8> to memref<8xi8>
  return
}

// -----

func.func @f(%arena: memref<64xi8>) {
  scf.forall (%i) in (2) {
    // expected-error @below {{is larger than its operand}}
    %0 = stow.lane %arena : memref<64xi8> to memref<65xi8>
  }
  return
}

// -----

// expected-error @below {{a target needs at least one pool}}
module attributes {stow.target = #stow.target<pools = []>} {}

// -----

// expected-error @below {{expected a #stow.pool, but got 1 : i64}}
module attributes {stow.target = #stow.target<pools = [1]>} {}

// -----

// expected-error @below {{two pools are named "a"}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a">, #stow.pool<name = "a">]>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{alignment 48 is not a power of two}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a", alignment = 48>]>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{capacity and spare cannot be negative}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a", capacity = -1>]>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{granule must be positive}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a", granule = 0>]>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{reserved takes pairs of offsets}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a", reserved = [0]>]>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @below {{reserved range [8, 4) is empty or negative}}
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "a", reserved = [8, 4]>]>} {}
