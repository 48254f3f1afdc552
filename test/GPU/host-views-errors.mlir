// RUN: stow-opt %s --stow-lower-gpu --verify-diagnostics

// A transposed host buffer is still on the host.
!transposed = memref<2x4xf32, strided<[1, 2]>>
func.func @f(%host: memref<4x2xf32> {stow.pool = "host"}, %out: memref<2x4xf32>) {
  %view = memref.transpose %host (i, j) -> (j, i) : memref<4x2xf32> to !transposed
  // expected-error @below {{only swaps may touch the host pool}}
  linalg.copy ins(%view : !transposed) outs(%out : memref<2x4xf32>)
  return
}
