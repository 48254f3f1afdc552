// A C++ caller follows the header, and works on the default stream before and after the call.

// REQUIRES: nvptx
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: stow-opt %s --stow-pipeline="lower=gpu report=model.h" \
// RUN:   | mlir-opt --lower-affine --gpu-lower-to-nvvm-pipeline="cubin-format=isa cubin-chip=sm_75 cubin-features=+ptx63" \
// RUN:   | mlir-translate --mlir-to-llvmir | llc -relocation-model=pic -filetype=obj -o model.o
// RUN: c++ -std=c++17 -I. -I%root/runtime -x c++ %S/Inputs/caller.cpp.in -x none model.o \
// RUN:   %build/lib/libStowCudaRuntime.so -Wl,-rpath,%build/lib %build/test/GPU/driver/libcuda.so.1 -o caller
// RUN: ./caller | FileCheck %s
// CHECK: 1 4 9 16

// RUN: FileCheck %s --check-prefix=HEADER < model.h
// HEADER: It runs on a GPU
// HEADER: result0: memref<4xi32>, in device memory
// HEADER: arg0: memref<4xi32>, in device memory

// RUN: stow-opt %s --stow-pipeline="lower=gpu host=arguments arena=argument report=far.h" -o /dev/null
// RUN: FileCheck %s --check-prefix=FAR < far.h
// FAR: arg0: memref<4xi32>, in pool "host", in host memory
// FAR: arena: memref<{{.*}}xi8>, in device memory

// RUN: stow-opt %s --stow-pipeline=report=plain.h -o /dev/null && not grep -i "gpu\|device" plain.h

func.func @square(%x: tensor<4xi32>) -> tensor<4xi32> attributes {llvm.emit_c_interface} {
  %y = arith.muli %x, %x : tensor<4xi32>
  return %y : tensor<4xi32>
}
