// RUN: stow-opt %s --stow-pipeline="report=%t.h" -o /dev/null && FileCheck %s -DR=RESULT < %t.h
// RUN: stow-opt %s --stow-pipeline="report=%t.h arena=global" -o /dev/null && FileCheck %s -DR=OUT < %t.h

// CHECK: #define STOW_NET_STATIC_RAM_SIZE 12{{$}}
// CHECK-DAG: #define STOW_NET_ARG0_SCALE 2.5000000000000000e-01
// CHECK-DAG: #define STOW_NET_ARG0_ZERO_POINT (-128)
// CHECK-DAG: #define STOW_NET_[[R]]0_SCALE 5.0000000000000000e-01
// CHECK-DAG: #define STOW_NET_[[R]]0_ZERO_POINT (3)
!in = !quant.uniform<i8:f32, 0.25:-128>
!out = !quant.uniform<i8:f32, 0.5:3>
memref.global @state : memref<3xi32> = dense<0>
memref.global constant @table : memref<3xi32> = dense<1>
func.func @net(%x: tensor<4x!in>) -> tensor<4x!out> {
  %real = quant.dcast %x : tensor<4x!in> to tensor<4xf32>
  %y = quant.qcast %real : tensor<4xf32> to tensor<4x!out>
  return %y : tensor<4x!out>
}
