// RUN: stow-opt %s --split-input-file --stow-pipeline="host=arguments report=-" -o /dev/null 2>&1 | FileCheck %s

// The product takes 2 * 64 / 100 seconds, and the copy 128 / 1000. The argument
// comes in 0.5 + 64 / 32 seconds, and leaves in 0.5 + 64 / 16.
// CHECK-LABEL: swaps of @rates
// CHECK-NEXT:  moved: 64 bytes to the host, 64 from it
// CHECK-NEXT:  predicted time: 8408000.0 us, 1408000.0 us without swaps
!m = memref<4x4xf32>
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device">],
    link = #stow.link<to_host = 16.0, from_host = 32.0, latency = 0.5>, flops = 100.0, bandwidth = 1000.0>} {
  func.func @rates(%x: !m) {
    %a = memref.alloc() : !m
    linalg.matmul ins(%x, %x : !m, !m) outs(%a : !m)
    memref.copy %a, %x : !m to !m
    return
  }
}

// -----

// Five trips of 2 seconds, a loop that was measured whole, and the slower branch.
// CHECK-LABEL: swaps of @control_flow
// CHECK:       130000000.0 us without swaps
!b = memref<4xf32>
func.func @control_flow(%h: !b, %x: f32, %c: i1) {
  affine.for %i = 0 to 5 {
    memref.store %x, %h[%i] {stow.cost = 2.0} : !b
  }
  affine.for %i = 0 to 5 {
    memref.store %x, %h[%i] {stow.cost = 2.0} : !b
  } {stow.cost = 100.0}
  scf.if %c {
    linalg.fill {stow.cost = 10.0} ins(%x : f32) outs(%h : !b)
  } else {
    linalg.fill {stow.cost = 20.0} ins(%x : f32) outs(%h : !b)
  }
  return
}

// -----

// Each measured time reaches the op that does the work.
// CHECK-LABEL: swaps of @tensors
// CHECK:       15000000.0 us without swaps
!t = tensor<4x4xf32>
func.func @tensors(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %a = linalg.add {stow.cost = 1.0} ins(%x, %x : !t, !t) outs(%empty : !t) -> !t
  %b = arith.mulf %a, %a {stow.cost = 2.0} : !t
  %c = linalg.matmul {stow.cost = 4.0} ins(%b, %b : !t, !t) outs(%x : !t) -> !t
  %d = linalg.transpose ins(%c : !t) outs(%empty : !t) permutation = [1, 0] {stow.cost = 8.0}
  return %d : !t
}

// -----

// CHECK-LABEL: swaps of @one_location
// CHECK:       2000000.0 us without swaps
!t = tensor<4x4xf32>
func.func @one_location(%x: !t) -> !t {
  %a = tosa.add %x, %x {stow.cost = 1.0} : (!t, !t) -> !t loc(unknown)
  %b = tosa.exp %a {stow.cost = 1.0} : (!t) -> !t loc(unknown)
  return %b : !t
}

// -----

// Tiling shares each time out among the trips.
// CHECK-LABEL: swaps of @chain
// CHECK:       7000000.0 us without swaps
!t = tensor<256x256xf32>
func.func @chain(%x: !t) -> tensor<256xf32> {
  %zero = arith.constant 0.0 : f32
  %a = math.exp %x {stow.cost = 1.0} : !t
  %b = arith.addf %a, %x {stow.cost = 2.0} : !t
  %empty = tensor.empty() : tensor<256xf32>
  %start = linalg.fill {stow.cost = 0.0} ins(%zero : f32) outs(%empty : tensor<256xf32>) -> tensor<256xf32>
  %sums = linalg.reduce { arith.addf } ins(%b : !t) outs(%start : tensor<256xf32>) dimensions = [1] {stow.cost = 4.0}
  return %sums : tensor<256xf32>
}
