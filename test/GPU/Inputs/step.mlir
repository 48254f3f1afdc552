// A training step in small: the activations wait for the backward pass.

!t = tensor<16x16xf32>

func.func @step(%x: !t, %w: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %bias = arith.constant dense<0.125> : !t
  %a1 = linalg.matmul ins(%x, %w : !t, !t) outs(%bias : !t) -> !t
  %a2 = linalg.matmul ins(%a1, %w : !t, !t) outs(%bias : !t) -> !t
  %a3 = linalg.matmul ins(%a2, %w : !t, !t) outs(%bias : !t) -> !t
  %a4 = linalg.matmul ins(%a3, %w : !t, !t) outs(%bias : !t) -> !t
  %a5 = linalg.matmul ins(%a4, %w : !t, !t) outs(%bias : !t) -> !t
  %a6 = linalg.matmul ins(%a5, %w : !t, !t) outs(%bias : !t) -> !t
  %a7 = linalg.matmul ins(%a6, %w : !t, !t) outs(%bias : !t) -> !t
  %g6 = linalg.matmul ins(%a7, %a6 : !t, !t) outs(%zero : !t) -> !t
  %g5 = linalg.matmul ins(%g6, %a5 : !t, !t) outs(%zero : !t) -> !t
  %g4 = linalg.matmul ins(%g5, %a4 : !t, !t) outs(%zero : !t) -> !t
  %g3 = linalg.matmul ins(%g4, %a3 : !t, !t) outs(%zero : !t) -> !t
  %g2 = linalg.matmul ins(%g3, %a2 : !t, !t) outs(%zero : !t) -> !t
  %g1 = linalg.matmul ins(%g2, %a1 : !t, !t) outs(%zero : !t) -> !t
  return %g1 : !t
}
