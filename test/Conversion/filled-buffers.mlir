// RUN: stow-opt %s --stow-pipeline="poison strict" | %execute | FileCheck %s

// These have the form in which torch-mlir leaves a scan: the tensor is taken
// before a loop fills its buffer, and every op shares one tensor.empty.

func.func @running_sum(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %hundred = arith.constant 100 : i32
  %empty = tensor.empty() : tensor<4xi32>
  %squares = linalg.mul ins(%x, %x : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %terms = bufferization.to_buffer %squares : tensor<4xi32> to memref<4xi32>
  // Neither of these may take the bytes that the loop has yet to read.
  %base = linalg.fill ins(%hundred : i32) outs(%squares : tensor<4xi32>) -> tensor<4xi32>
  %shifted = linalg.add ins(%x, %base : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %buffer = memref.alloc() : memref<4xi32>
  %sums = bufferization.to_tensor %buffer : memref<4xi32> to tensor<4xi32>
  scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %zero) -> i32 {
    %term = memref.load %terms[%i] : memref<4xi32>
    %next = arith.addi %sum, %term : i32
    memref.store %next, %buffer[%i] : memref<4xi32>
    scf.yield %next : i32
  }
  %y = linalg.add ins(%sums, %shifted : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// The tensor dies in the first sum, but its buffer is read again.
func.func @read_later(%x: tensor<4xi32>) -> tensor<4xi32> {
  %source = bufferization.to_buffer %x : tensor<4xi32> to memref<4xi32>
  %first = memref.alloc() : memref<4xi32>
  %a = bufferization.to_tensor %first : memref<4xi32> to tensor<4xi32>
  memref.copy %source, %first : memref<4xi32> to memref<4xi32>
  %twice = linalg.add ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  %doubled = bufferization.to_buffer %twice : tensor<4xi32> to memref<4xi32>
  %second = memref.alloc() : memref<4xi32>
  %b = bufferization.to_tensor %second : memref<4xi32> to tensor<4xi32>
  linalg.add ins(%first, %doubled : memref<4xi32>, memref<4xi32>) outs(%second : memref<4xi32>)
  return %b : tensor<4xi32>
}

func.func private @printMemrefI32(tensor<*xi32>)

func.func @main() {
  %x = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  // CHECK: [102, 107, 117, 134]
  %0 = call @running_sum(%x) : (tensor<4xi32>) -> tensor<4xi32>
  %1 = tensor.cast %0 : tensor<4xi32> to tensor<*xi32>
  call @printMemrefI32(%1) : (tensor<*xi32>) -> ()
  // CHECK: [3, 6, 9, 12]
  %2 = call @read_later(%x) : (tensor<4xi32>) -> tensor<4xi32>
  %3 = tensor.cast %2 : tensor<4xi32> to tensor<*xi32>
  call @printMemrefI32(%3) : (tensor<*xi32>) -> ()
  return
}
