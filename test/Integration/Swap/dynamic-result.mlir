// With static arenas, a result of dynamic size goes to the caller's host buffer.

// RUN: rm -rf %t && split-file %s %t
// RUN: stow-opt %t/kernel.mlir --stow-pipeline="arena=global host=results host-budget=1GiB" \
// RUN:   | sed '/^module/d; /^}/d' > %t/planned
// RUN: FileCheck %s --check-prefix=PLANNED < %t/planned
// RUN: cat %t/planned %t/caller.mlir | %execute | FileCheck %s

// PLANNED: func.func @square_prefix({{.*}}, %{{.*}}: memref<?xi32> {bufferize.result, stow.pool = "host"},
// PLANNED-NOT: memref.alloc

//--- kernel.mlir
func.func @square_prefix(%i: index, %x: tensor<4xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %size = affine.apply affine_map<(i) -> (i mod 4 + 1)>(%i)
  %prefix = tensor.extract_slice %x[0] [%size] [1] : tensor<4xi32> to tensor<?xi32>
  %squares = arith.muli %prefix, %prefix : tensor<?xi32>
  return %squares, %prefix : tensor<?xi32>, tensor<?xi32>
}

//--- caller.mlir
memref.global "private" constant @given : memref<4xi32> = dense<[2, 3, 4, 5]>
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

// CHECK: [4, 9, 16]
// CHECK: [2, 3, 4]
func.func @main() {
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %x = memref.get_global @given : memref<4xi32>
  %squares = memref.alloca(%c3) {alignment = 64} : memref<?xi32>
  %prefix = memref.alloca(%c3) {alignment = 64} : memref<?xi32>
  call @square_prefix(%c6, %x, %squares, %prefix) : (index, memref<4xi32>, memref<?xi32>, memref<?xi32>) -> ()
  %0 = memref.cast %squares : memref<?xi32> to memref<*xi32>
  %1 = memref.cast %prefix : memref<?xi32> to memref<*xi32>
  call @printMemrefI32(%0) : (memref<*xi32>) -> ()
  call @printMemrefI32(%1) : (memref<*xi32>) -> ()
  return
}
