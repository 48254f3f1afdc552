// One token of a decoder with one head of attention. It adds a row to the caches
// of keys and values, which hold 256 tokens, and attends to the rows so far.
!row = tensor<1x32xf32>
!cache = tensor<256x32xf32>
!weight = tensor<32x32xf32>
!scores = tensor<1x256xf32>
#same = affine_map<(i, j) -> (i, j)>
#first = affine_map<(i, j) -> (i)>

func.func @step(%keys: !cache {stow.alias = 0}, %values: !cache {stow.alias = 1},
                %x: !row, %to_key: !weight, %to_value: !weight, %position: index)
    -> (!cache, !cache, !row) {
  %zero = arith.constant 0.0 : f32
  %empty_row = tensor.empty() : !row
  %zero_row = linalg.fill ins(%zero : f32) outs(%empty_row : !row) -> !row
  %key = linalg.matmul ins(%x, %to_key : !row, !weight) outs(%zero_row : !row) -> !row
  %value = linalg.matmul ins(%x, %to_value : !row, !weight) outs(%zero_row : !row) -> !row
  %new_keys = tensor.insert_slice %key into %keys[%position, 0] [1, 32] [1, 1] : !row into !cache
  %new_values = tensor.insert_slice %value into %values[%position, 0] [1, 32] [1, 1] : !row into !cache

  %empty_scores = tensor.empty() : !scores
  %zero_scores = linalg.fill ins(%zero : f32) outs(%empty_scores : !scores) -> !scores
  %scores = linalg.matmul
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                       affine_map<(i, j, k) -> (i, j)>]
      ins(%x, %new_keys : !row, !cache) outs(%zero_scores : !scores) -> !scores
  %weights = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%scores : !scores) outs(%empty_scores : !scores) {
  ^bb0(%score: f32, %unused: f32):
    %token = linalg.index 1 : index
    %is_past = arith.cmpi ule, %token, %position : index
    %weight = math.exp %score : f32
    %masked = arith.select %is_past, %weight, %zero : f32
    linalg.yield %masked : f32
  } -> !scores
  %empty_sum = tensor.empty() : tensor<1xf32>
  %zero_sum = linalg.fill ins(%zero : f32) outs(%empty_sum : tensor<1xf32>) -> tensor<1xf32>
  %sum = linalg.reduce { arith.addf } ins(%weights : !scores) outs(%zero_sum : tensor<1xf32>) dimensions = [1]

  %mixed = linalg.matmul ins(%weights, %new_values : !scores, !cache) outs(%zero_row : !row) -> !row
  %y = linalg.generic {indexing_maps = [#same, #first, #same], iterator_types = ["parallel", "parallel"]}
      ins(%mixed, %sum : !row, tensor<1xf32>) outs(%empty_row : !row) {
  ^bb0(%a: f32, %total: f32, %unused: f32):
    %mean = arith.divf %a, %total : f32
    linalg.yield %mean : f32
  } -> !row
  return %new_keys, %new_values, %y : !cache, !cache, !row
}
