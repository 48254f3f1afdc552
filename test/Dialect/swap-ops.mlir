// RUN: stow-opt %s | stow-opt | FileCheck %s
// RUN: stow-opt %s --mlir-print-op-generic | stow-opt --canonicalize --cse | FileCheck %s

// CHECK: link = <to_host = 1.000000e+09 : f64, from_host = 2.000000e+09 : f64, latency = 0.000000e+00 : f64>
// CHECK-SAME: flops = 1.000000e+12 : f64, bandwidth = 1.000000e+11 : f64
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device">],
    link = #stow.link<to_host = 1.0e9, from_host = 2.0e9, latency = 0.0>,
    flops = 1.0e12, bandwidth = 1.0e11>} {

// Their effects keep equal copies apart, and alive.
// CHECK-LABEL: func @copies
// CHECK-NEXT: %[[OUT:.*]] = stow.swap_out %arg0 to %arg1 : memref<?xf32> to memref<?xf32, 1>
// CHECK-NEXT: stow.wait %[[OUT]]
// CHECK-NEXT: %[[IN:.*]] = stow.swap_in %arg1 to %arg0 : memref<?xf32, 1> to memref<?xf32>
// CHECK-NEXT: stow.wait %[[IN]]
// CHECK-NEXT: stow.swap_out
// CHECK-NEXT: stow.wait
func.func @copies(%device: memref<?xf32>, %host: memref<?xf32, 1> {stow.pool = "host"}) {
  %out = stow.swap_out %device to %host : memref<?xf32> to memref<?xf32, 1>
  stow.wait %out
  %in = stow.swap_in %host to %device : memref<?xf32, 1> to memref<?xf32>
  stow.wait %in
  %again = stow.swap_out %device to %host : memref<?xf32> to memref<?xf32, 1>
  stow.wait %again
  return
}
}
