// Tensors keep their values through affine loops and branches, and under masks.

// RUN: stow-opt %s --stow-pipeline=poison | mlir-opt --lower-vector-mask | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline | mlir-opt --lower-vector-mask | %execute | FileCheck %s

!v = tensor<4xi32>
func.func private @printMemrefI32(tensor<*xi32>)

func.func private @show(%t: !v) {
  %any = tensor.cast %t : !v to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func private @mark_if_large(%t: !v, %n: index) -> !v {
  %marked = affine.if affine_set<(n) : (n - 2 >= 0)>(%n) -> !v {
    %mark = arith.constant -1 : i32
    %new = tensor.insert %mark into %t[%n] : !v
    affine.yield %new : !v
  } else {
    affine.yield %t : !v
  }
  return %marked : !v
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %seed = arith.constant dense<[1, 2, 3, 4]> : !v
  %a = arith.muli %seed, %seed : !v

  // The two start as one tensor, and grow as Fibonacci's numbers do: 8 and 5.
  // CHECK: [8, 32, 72, 128]
  // CHECK: [5, 20, 45, 80]
  %grown:2 = affine.for %i = 0 to 4 iter_args(%new = %a, %old = %a) -> (!v, !v) {
    %sum = linalg.add ins(%new, %old : !v, !v) outs(%old : !v) -> !v
    affine.yield %sum, %new : !v, !v
  }
  call @show(%grown#0) : (!v) -> ()
  call @show(%grown#1) : (!v) -> ()

  // CHECK: [1, 4, 9, -1]
  // CHECK: [1, 4, 9, 16]
  %marked = call @mark_if_large(%a, %c3) : (!v, index) -> !v
  %unmarked = call @mark_if_large(%a, %c1) : (!v, index) -> !v
  call @show(%marked) : (!v) -> ()
  call @show(%unmarked) : (!v) -> ()

  // What the mask leaves out comes from the destination.
  // CHECK: [0, 4, 9, 16]
  // CHECK: [0, 0, 0, 0]
  %zeros = arith.constant dense<0> : vector<4xi32>
  %mask = vector.create_mask %c1 : vector<4xi1>
  %part = vector.mask %mask {
    vector.transfer_write %zeros, %a[%c0] : vector<4xi32>, !v
  } : vector<4xi1> -> !v
  %whole = vector.transfer_write %zeros, %a[%c0] : vector<4xi32>, !v
  call @show(%part) : (!v) -> ()
  call @show(%whole) : (!v) -> ()

  // CHECK: [1, 4, 9, 16]
  call @show(%a) : (!v) -> ()
  return
}
