// A two-layer perceptron with a skip connection: x + tanh(x * up) * down.
!x = tensor<256x64xf32>
!hidden = tensor<256x512xf32>
!up = tensor<64x512xf32>
!down = tensor<512x64xf32>

func.func @block(%x: !x, %up: !up, %down: !down) -> !x {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : !hidden
  %1 = linalg.fill ins(%zero : f32) outs(%0 : !hidden) -> !hidden
  %h = linalg.matmul ins(%x, %up : !x, !up) outs(%1 : !hidden) -> !hidden
  %a = math.tanh %h : !hidden
  %2 = tensor.empty() : !x
  %3 = linalg.fill ins(%zero : f32) outs(%2 : !x) -> !x
  %y = linalg.matmul ins(%a, %down : !hidden, !down) outs(%3 : !x) -> !x
  %sum = arith.addf %x, %y : !x
  return %sum : !x
}
