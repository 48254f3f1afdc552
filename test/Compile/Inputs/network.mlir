// Weights of three widths, a strided copy, a buffer of indices and 64-bit numbers.
func.func @main(%x: tensor<?x4xi32>) -> tensor<?x5xi64> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %w = arith.constant dense_resource<w> : tensor<4x3xi8>
  %bias = arith.constant dense<[1, -2, 3000000000, -4, 5]> : tensor<5xi64>
  %order = arith.constant dense<[4, 3, 2, 1, 0]> : tensor<5xindex>
  %n = tensor.dim %x, %c0 : tensor<?x4xi32>
  %e3 = tensor.empty(%n) : tensor<?x3xi32>
  %z3 = linalg.fill ins(%zero : i32) outs(%e3 : tensor<?x3xi32>) -> tensor<?x3xi32>
  %sums = linalg.matmul ins(%x, %w : tensor<?x4xi32>, tensor<4x3xi8>) outs(%z3 : tensor<?x3xi32>) -> tensor<?x3xi32>
  %e5 = tensor.empty(%n) : tensor<?x5xi32>
  %z5 = linalg.fill ins(%zero : i32) outs(%e5 : tensor<?x5xi32>) -> tensor<?x5xi32>
  %left = tensor.insert_slice %sums into %z5[0, 0] [%n, 3] [1, 1] : tensor<?x3xi32> into tensor<?x5xi32>
  %two = tensor.extract_slice %x[0, 0] [%n, 2] [1, 2] : tensor<?x4xi32> to tensor<?x2xi32>
  %both = tensor.insert_slice %two into %left[0, 3] [%n, 2] [1, 1] : tensor<?x2xi32> into tensor<?x5xi32>
  %e = tensor.empty(%n) : tensor<?x5xi64>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%order, %bias : tensor<5xindex>, tensor<5xi64>) outs(%e : tensor<?x5xi64>) {
  ^bb0(%j: index, %b: i64, %out: i64):
    %i = linalg.index 0 : index
    %v = tensor.extract %both[%i, %j] : tensor<?x5xi32>
    %wide = arith.extsi %v : i32 to i64
    %sum = arith.addi %wide, %b : i64
    linalg.yield %sum : i64
  } -> tensor<?x5xi64>
  return %y : tensor<?x5xi64>
}

{-# dialect_resources: {builtin: {w: "0x01000000010203040506070809F6F5F4"}} #-}
