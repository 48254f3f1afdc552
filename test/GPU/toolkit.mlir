// REQUIRES: nvptx, cuda-toolkit

// RUN: rm -rf %t && mkdir %t && ln -s %toolkit/lib64/stubs/libcuda.so %t/libcuda.so.1
// RUN: c++ -std=c++17 -I%root/runtime -I%toolkit/include %root/runtime/Driver.cpp \
// RUN:   -x c++ %S/Inputs/driver-declarations.cpp.in -ldl -o %t/declarations
// RUN: env LD_LIBRARY_PATH=%t %t/declarations

// RUN: env CUDA_HOME=%toolkit stow-gpu %s -o %t/run
// RUN: %t/run --runs=1 | FileCheck %s
// RUN: %python %S/Inputs/extract_ptx.py %t/run > %t/kernels.ptx
// RUN: ptxas --warning-as-error -arch=sm_75 %t/kernels.ptx -o %t/75.cubin
// RUN: ptxas --warning-as-error -arch=sm_90 %t/kernels.ptx -o %t/90.cubin

// CHECK: results: 1280 bytes, bit-identical; 0 values are infinite or NaN

func.func @main(%x: tensor<8x40xf32>) -> tensor<8x40xf32> {
  %a = math.exp %x : tensor<8x40xf32>
  %b = math.tanh %a : tensor<8x40xf32>
  %c = math.powf %a, %b : tensor<8x40xf32>
  %d = math.log %c : tensor<8x40xf32>
  %e = math.rsqrt %d : tensor<8x40xf32>
  return %e : tensor<8x40xf32>
}
