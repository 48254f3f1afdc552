// The input is dead after the first product, and the later ones fit into it.
!t = tensor<16x16xf32>

func.func @chain(%x: tensor<16x64xf32> {stow.donate}, %down: tensor<64x16xf32>) -> tensor<16x1xf32> {
  %zero = arith.constant dense<0.0> : !t
  %a = linalg.matmul ins(%x, %down : tensor<16x64xf32>, tensor<64x16xf32>) outs(%zero : !t) -> !t
  %b = linalg.matmul ins(%a, %a : !t, !t) outs(%zero : !t) -> !t
  %c = linalg.matmul ins(%b, %b : !t, !t) outs(%zero : !t) -> !t
  %column = tensor.extract_slice %a[0, 0] [16, 1] [1, 1] : !t to tensor<16x1xf32>
  %none = arith.constant dense<0.0> : tensor<16x1xf32>
  %d = linalg.matmul ins(%c, %column : !t, tensor<16x1xf32>) outs(%none : tensor<16x1xf32>) -> tensor<16x1xf32>
  return %d : tensor<16x1xf32>
}
