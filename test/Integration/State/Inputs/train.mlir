// One step of gradient descent with momentum on two linear layers. The second
// layer is updated in the text before the first layer's gradient reads it.
!t = tensor<16x16xf32>
#transposed_left = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
#transposed_right = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]

func.func @step(%w1: !t {stow.alias = 0}, %w2: !t {stow.alias = 1},
                %m1: !t {stow.alias = 2}, %m2: !t {stow.alias = 3}, %x: !t, %y: !t)
    -> (!t, !t, !t, !t, !t) {
  %nothing = arith.constant 0.0 : f32
  %rate = arith.constant dense<0.03125> : !t
  %decay = arith.constant dense<0.875> : !t
  %empty = tensor.empty() : !t
  %zero = linalg.fill ins(%nothing : f32) outs(%empty : !t) -> !t
  %hidden = linalg.matmul ins(%x, %w1 : !t, !t) outs(%zero : !t) -> !t
  %out = linalg.matmul ins(%hidden, %w2 : !t, !t) outs(%zero : !t) -> !t
  %error = arith.subf %out, %y : !t

  %g2 = linalg.matmul indexing_maps = #transposed_left ins(%hidden, %error : !t, !t) outs(%zero : !t) -> !t
  %kept2 = arith.mulf %m2, %decay : !t
  %new_m2 = arith.addf %kept2, %g2 : !t
  %step2 = arith.mulf %new_m2, %rate : !t
  %new_w2 = arith.subf %w2, %step2 : !t

  %back = linalg.matmul indexing_maps = #transposed_right ins(%error, %w2 : !t, !t) outs(%zero : !t) -> !t
  %g1 = linalg.matmul indexing_maps = #transposed_left ins(%x, %back : !t, !t) outs(%zero : !t) -> !t
  %kept1 = arith.mulf %m1, %decay : !t
  %new_m1 = arith.addf %kept1, %g1 : !t
  %step1 = arith.mulf %new_m1, %rate : !t
  %new_w1 = arith.subf %w1, %step1 : !t
  return %new_w1, %new_w2, %new_m1, %new_m2, %error : !t, !t, !t, !t, !t
}
