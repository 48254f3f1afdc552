// No tensor pass moves a read of state past a write. Upstream's bufferization,
// which runs the results here, would not make up for it.

// RUN: stow-opt %s --stow-raise --stow-canonicalize --stow-lower-tensors | %execute | FileCheck %s
// RUN: stow-opt %s --stow-partition --stow-fuse --stow-lower-tensors | %execute | FileCheck %s
// RUN: stow-opt %s --stow-lower-tensors --stow-schedule --stow-tile | %execute | FileCheck %s

!v = tensor<2x2xi32>
!m = memref<2x2xi32>
#id = affine_map<(i, j) -> (i, j)>
func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})
memref.global "private" @state : !m = dense<[[1, 2], [3, 4]]>

func.func private @clear() {
  %zero = arith.constant 0 : i32
  %m = memref.get_global @state : !m
  linalg.fill ins(%zero : i32) outs(%m : !m)
  return
}

func.func private @show(%t: !v) {
  %any = tensor.cast %t : !v to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func @main() {
  %m = memref.get_global @state : !m
  %old = bufferization.to_tensor %m restrict : !m to !v
  %e0 = tensor.empty() : !v
  %copy = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%old : !v) outs(%e0 : !v) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> !v
  %e1 = tensor.empty() : !v
  %turned = linalg.transpose ins(%old : !v) outs(%e1 : !v) permutation = [1, 0]
  %row = tensor.extract_slice %old[1, 0] [1, 2] [1, 1] : !v to tensor<2xi32>
  %e2 = tensor.empty() : !v
  %rows = linalg.broadcast ins(%row : tensor<2xi32>) outs(%e2 : !v) dimensions = [0]

  call @clear() : () -> ()

  // CHECK: [1, 2],
  // CHECK-NEXT: [3, 4]
  call @show(%copy) : (!v) -> ()
  // CHECK: [1, 2],
  // CHECK-NEXT: [3, 4]
  %e3 = tensor.empty() : !v
  %back = linalg.transpose ins(%turned : !v) outs(%e3 : !v) permutation = [1, 0]
  call @show(%back) : (!v) -> ()
  // CHECK: [4, 6],
  // CHECK-NEXT: [6, 8]
  %e4 = tensor.empty() : !v
  %sum = linalg.add ins(%rows, %copy : !v, !v) outs(%e4 : !v) -> !v
  call @show(%sum) : (!v) -> ()
  // CHECK: [3, 8],
  // CHECK-NEXT: [9, 16]
  %e5 = tensor.empty() : !v
  %product = linalg.mul ins(%rows, %copy : !v, !v) outs(%e5 : !v) -> !v
  call @show(%product) : (!v) -> ()
  return
}
