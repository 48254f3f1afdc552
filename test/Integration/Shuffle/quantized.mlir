// RUN: stow-opt %s --stow-lower-tensors | %execute | FileCheck %s
// RUN: stow-opt %s --stow-raise --stow-canonicalize --stow-lower-tensors | %execute | FileCheck %s

!offset = !quant.uniform<u8:f32, 1.0:128>
!rows = !quant.uniform<i8:f32:0, {0.5:1, 2.0:-3}>
!columns = !quant.uniform<i8:f32:1, {0.5:1, 2.0:-3}>

func.func private @printMemrefF32(tensor<*xf32>)

// Padding means zero, which is not the byte zero.
func.func @pad_with_zero_point(%x: tensor<3xf32>) {
  %q = stow.typecvt %x : tensor<3xf32> -> tensor<3x!offset>
  %padded = stow.shuffle %q split [[2, 2]] permute [1, 0] pad(zero_point) : tensor<3x!offset>
  %y = stow.typecvt %padded : tensor<2x2x!offset> -> tensor<2x2xf32>
  %any = tensor.cast %y : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
// CHECK:      [0, -5],
// CHECK-NEXT: [127, 0]]

func.func @scale_for_each_row(%x: tensor<2x2xf32>) {
  %q = stow.typecvt %x : tensor<2x2xf32> -> tensor<2x2x!rows>
  %turned = stow.shuffle %q permute [1, 0] : tensor<2x2x!rows>
  %y = stow.typecvt %turned : tensor<2x2x!columns> -> tensor<2x2xf32>
  %any = tensor.cast %y : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
// CHECK:      [1.5, 2],
// CHECK-NEXT: [63, 260]]

func.func @signed_and_unsigned_types(%x: tensor<3xf32>) {
  %u = stow.typecvt %x overflow saturate : tensor<3xf32> -> tensor<3xui8>
  %padded = stow.shuffle %u split [[2, 2]] pad(200 : ui8) : tensor<3xui8>
  %s = stow.typecvt %padded : tensor<2x2xui8> -> tensor<2x2xsi8>
  %y = stow.typecvt %s : tensor<2x2xsi8> -> tensor<2x2xf32>
  %any = tensor.cast %y : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
// CHECK:      [0, -1],
// CHECK-NEXT: [0, -56]]

func.func @main() {
  %x = arith.constant dense<[0.4, 300.0, -5.0]> : tensor<3xf32>
  %y = arith.constant dense<[[1.4, 300.0], [1.4, 300.0]]> : tensor<2x2xf32>
  call @pad_with_zero_point(%x) : (tensor<3xf32>) -> ()
  call @scale_for_each_row(%y) : (tensor<2x2xf32>) -> ()
  call @signed_and_unsigned_types(%x) : (tensor<3xf32>) -> ()
  return
}
