// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5:1>
func.func private @printMemrefF32(tensor<*xf32>)

func.func @turn(%x: tensor<2x2x!q>) -> tensor<2x2x!q> {
  %0 = stow.shuffle %x permute [1, 0] : tensor<2x2x!q>
  return %0 : tensor<2x2x!q>
}

func.func @main() {
  %x = arith.constant dense<[[0.6, 1.0], [-2.0, 300.0]]> : tensor<2x2xf32>
  %q = quant.qcast %x : tensor<2x2xf32> to tensor<2x2x!q>
  %turned = call @turn(%q) : (tensor<2x2x!q>) -> tensor<2x2x!q>
  %y = quant.dcast %turned : tensor<2x2x!q> to tensor<2x2xf32>
  %any = tensor.cast %y : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
// CHECK:      [0.5, -2],
// CHECK-NEXT: [1, 63]]
