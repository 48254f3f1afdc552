// A C and a C++ program call the planned functions through the header alone.
// DEFINE: %{mode} =
// DEFINE: %{plan} = stow-opt %s --stow-pipeline="arena=%{mode} skip=fuse report=%t/net.h"
// DEFINE: %{check} = %{plan} | %{to-object} -o %t/net.o && \
// DEFINE:   %{c99} -O2 -I%t -DARENA_%{mode} %S/Inputs/caller.c -x none %t/net.o -o %t/c && %t/c | FileCheck %s && \
// DEFINE:   %{c++11} -I%t -DARENA_%{mode} %S/Inputs/caller.c -x none %t/net.o -o %t/c++ && %t/c++ | FileCheck %s
// RUN: rm -rf %t && mkdir %t

// REDEFINE: %{mode} = alloc
// RUN: %{check}
// REDEFINE: %{mode} = global
// RUN: %{check}
// REDEFINE: %{mode} = argument
// RUN: %{check}
// RUN: %{plan} -o %t/planned.mlir && cat %t/planned.mlir %t/net.h | FileCheck %s --check-prefix=SIZES

// The data layout decides the type of an index. A narrow one cannot align a heap address.
// REDEFINE: %{mode} = global
// RUN: sed 's/^module/& attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>}/' %s > %t/narrow.mlir
// REDEFINE: %{plan} = stow-opt %t/narrow.mlir --stow-pipeline="arena=%{mode} skip=fuse report=%t/net.h"
// RUN: %{check}
// RUN: grep 'typedef int32_t stow_net_index' %t/net.h

// SIZES: func @net({{.*}}stow.arena_alignment = [[ALIGNMENT:[0-9]+]] : i64, stow.arena_size = [[SIZE:[1-9][0-9]*]] :
// SIZES: #define STOW_NET_ARENA_SIZE [[SIZE]]{{$}}
// SIZES-NEXT: #define STOW_NET_ARENA_ALIGNMENT [[ALIGNMENT]]{{$}}
// SIZES: #define STOW_NET_ARG0_SIZE 24
// SIZES-NOT: hidden

module {
  // CHECK: net: 66 75 150 171, 7
  func.func @net(%x: tensor<2x3xf32>, %w: tensor<3x2xf32>, %n: i8) -> (tensor<2x2xf32>, tensor<i8>) {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<2x2xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
    %a = linalg.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
    %b = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
    %c = tensor.from_elements %n : tensor<i8>
    return %b, %c : tensor<2x2xf32>, tensor<i8>
  }

  // Narrow results, of which LLVM leaves the upper bits as they fall.
  // CHECK: wrap: -56, odd: 0 1
  func.func @wrap(%x: i32) -> i8 {
    %0 = arith.trunci %x : i32 to i8
    return %0 : i8
  }
  func.func @odd(%x: i32) -> i1 {
    %0 = arith.trunci %x : i32 to i1
    return %0 : i1
  }

  // A keyword as a name, a dynamic shape, and several scalar results.
  // CHECK: int: 3 30 2.5
  func.func @int(%x: memref<?xi16>, %y: f64) -> (index, i16, f64) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %size = memref.dim %x, %c0 : memref<?xi16>
    %last = memref.load %x[%c2] : memref<?xi16>
    return %size, %last, %y : index, i16, f64
  }

  // CHECK: strided: 0 0 0 0 9
  func.func @strided(%x: memref<2xi32, strided<[3], offset: 1>>) {
    %c1 = arith.constant 1 : index
    %nine = arith.constant 9 : i32
    memref.store %nine, %x[%c1] : memref<2xi32, strided<[3], offset: 1>>
    return
  }

  // CHECK: rank: 1
  func.func @rank(%x: memref<*xi16>) -> index {
    %0 = memref.rank %x : memref<*xi16>
    return %0 : index
  }

  func.func private @hidden() {
    return
  }
}
