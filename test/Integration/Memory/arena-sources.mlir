// RUN: %execute %s > %t.plain
// RUN: FileCheck %s --input-file=%t.plain
// RUN: stow-opt %s --stow-pipeline=poison | %execute | diff - %t.plain
// RUN: stow-opt %s --stow-plan-pipeline=arena=global -o %t.global
// RUN: FileCheck %s --check-prefix=GLOBAL --implicit-check-not=memref.alloc --input-file=%t.global
// RUN: %execute %t.global | diff - %t.plain
// RUN: stow-opt %s --stow-plan-pipeline=arena=argument | FileCheck %s --check-prefix=ARGUMENT

// CHECK: [76, 112, 168, 244]

// GLOBAL: memref.global "private" @kernel_device_arena : memref<{{[0-9]+}}xi8> = uninitialized {alignment = 64
// GLOBAL: func.func @kernel(%arg0: memref<2x2xi32>, %arg1: memref<4xi32> {bufferize.result})
// ARGUMENT: func.func @kernel(%arg0: memref<2x2xi32>, %arg1: memref<[[SIZE:[0-9]+]]xi8> {stow.arena = "device"}) -> memref<4xi32>
// ARGUMENT-SAME: stow.arena_size = [[SIZE]] :
// ARGUMENT: call @kernel(%{{.*}}, %{{.*}}) : (memref<2x2xi32>, memref<[[SIZE]]xi8>)
!t = tensor<2x2xi32>
func.func @kernel(%x: !t) -> tensor<4xi32> {
  %zero = arith.constant dense<0> : !t
  %twice = arith.addi %x, %x : !t
  %square = linalg.matmul ins(%twice, %x : !t, !t) outs(%zero : !t) -> !t
  %sum = linalg.matmul ins(%square, %x : !t, !t) outs(%twice : !t) -> !t
  %flat = tensor.collapse_shape %sum [[0, 1]] : !t into tensor<4xi32>
  return %flat : tensor<4xi32>
}

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

func.func @main() {
  %x = arith.constant dense<[[1, 2], [3, 4]]> : !t
  %y = call @kernel(%x) : (!t) -> tensor<4xi32>
  %any = tensor.cast %y : tensor<4xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}
