// Written by export.py.
#map = affine_map<(d0, d1, d2, d3) -> ()>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> ()>
#map5 = affine_map<(d0, d1) -> (d0, d1)>
#map6 = affine_map<(d0, d1) -> (d0)>
#map7 = affine_map<(d0) -> ()>
#map8 = affine_map<(d0) -> (d0)>
#map9 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func public @resnet(%arg0: tensor<1x32x32x3xf32>, %arg1: tensor<32x10xf32>, %arg2: tensor<3x3x16x16xf32>, %arg3: tensor<3x3x16x16xf32>, %arg4: tensor<3x3x16x32xf32>, %arg5: tensor<3x3x32x32xf32>, %arg6: tensor<1x1x16x32xf32>, %arg7: tensor<3x3x3x16xf32>) -> tensor<1x10xf32> {
    %cst = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_2 = arith.constant dense<2.560000e+02> : tensor<f32>
    %cst_3 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<1x32x32x16xf32>
    %1 = linalg.fill ins(%cst_3 : f32) outs(%0 : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
    %padded = tensor.pad %arg0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg8: index, %arg9: index, %arg10: index, %arg11: index):
      tensor.yield %cst_3 : f32
    } : tensor<1x32x32x3xf32> to tensor<1x34x34x3xf32>
    %2 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded, %arg7 : tensor<1x34x34x3xf32>, tensor<3x3x3x16xf32>) outs(%1 : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
    %3 = tensor.empty() : tensor<1x32x32x16xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%3 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x32x32x16xf32>
    %5 = tensor.empty() : tensor<1x32x32x16xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2, %4 : tensor<1x32x32x16xf32>, tensor<1x32x32x16xf32>) outs(%5 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.maximumf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x32x32x16xf32>
    %7 = tensor.empty() : tensor<1x32x32x16xf32>
    %8 = linalg.fill ins(%cst_3 : f32) outs(%7 : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
    %padded_4 = tensor.pad %6 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg8: index, %arg9: index, %arg10: index, %arg11: index):
      tensor.yield %cst_3 : f32
    } : tensor<1x32x32x16xf32> to tensor<1x34x34x16xf32>
    %9 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded_4, %arg2 : tensor<1x34x34x16xf32>, tensor<3x3x16x16xf32>) outs(%8 : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
    %10 = tensor.empty() : tensor<1x32x32x16xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%10 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x32x32x16xf32>
    %12 = tensor.empty() : tensor<1x32x32x16xf32>
    %13 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9, %11 : tensor<1x32x32x16xf32>, tensor<1x32x32x16xf32>) outs(%12 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.maximumf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x32x32x16xf32>
    %14 = tensor.empty() : tensor<1x32x32x16xf32>
    %15 = linalg.fill ins(%cst_3 : f32) outs(%14 : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
    %padded_5 = tensor.pad %13 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg8: index, %arg9: index, %arg10: index, %arg11: index):
      tensor.yield %cst_3 : f32
    } : tensor<1x32x32x16xf32> to tensor<1x34x34x16xf32>
    %16 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded_5, %arg3 : tensor<1x34x34x16xf32>, tensor<3x3x16x16xf32>) outs(%15 : tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
    %17 = tensor.empty() : tensor<1x32x32x16xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16, %6 : tensor<1x32x32x16xf32>, tensor<1x32x32x16xf32>) outs(%17 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.addf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x32x32x16xf32>
    %19 = tensor.empty() : tensor<1x32x32x16xf32>
    %20 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%19 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x32x32x16xf32>
    %21 = tensor.empty() : tensor<1x32x32x16xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18, %20 : tensor<1x32x32x16xf32>, tensor<1x32x32x16xf32>) outs(%21 : tensor<1x32x32x16xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.maximumf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x32x32x16xf32>
    %23 = tensor.empty() : tensor<1x16x16x32xf32>
    %24 = linalg.fill ins(%cst_3 : f32) outs(%23 : tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32>
    %25 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%22, %arg6 : tensor<1x32x32x16xf32>, tensor<1x1x16x32xf32>) outs(%24 : tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32>
    %26 = tensor.empty() : tensor<1x16x16x32xf32>
    %27 = linalg.fill ins(%cst_3 : f32) outs(%26 : tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32>
    %padded_6 = tensor.pad %22 low[0, 0, 0, 0] high[0, 1, 1, 0] {
    ^bb0(%arg8: index, %arg9: index, %arg10: index, %arg11: index):
      tensor.yield %cst_3 : f32
    } : tensor<1x32x32x16xf32> to tensor<1x33x33x16xf32>
    %28 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%padded_6, %arg4 : tensor<1x33x33x16xf32>, tensor<3x3x16x32xf32>) outs(%27 : tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32>
    %29 = tensor.empty() : tensor<1x16x16x32xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%29 : tensor<1x16x16x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x16x16x32xf32>
    %31 = tensor.empty() : tensor<1x16x16x32xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28, %30 : tensor<1x16x16x32xf32>, tensor<1x16x16x32xf32>) outs(%31 : tensor<1x16x16x32xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.maximumf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x16x16x32xf32>
    %33 = tensor.empty() : tensor<1x16x16x32xf32>
    %34 = linalg.fill ins(%cst_3 : f32) outs(%33 : tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32>
    %padded_7 = tensor.pad %32 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg8: index, %arg9: index, %arg10: index, %arg11: index):
      tensor.yield %cst_3 : f32
    } : tensor<1x16x16x32xf32> to tensor<1x18x18x32xf32>
    %35 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded_7, %arg5 : tensor<1x18x18x32xf32>, tensor<3x3x32x32xf32>) outs(%34 : tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32>
    %36 = tensor.empty() : tensor<1x16x16x32xf32>
    %37 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%35, %25 : tensor<1x16x16x32xf32>, tensor<1x16x16x32xf32>) outs(%36 : tensor<1x16x16x32xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.addf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x16x16x32xf32>
    %38 = tensor.empty() : tensor<1x16x16x32xf32>
    %39 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%38 : tensor<1x16x16x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x16x16x32xf32>
    %40 = tensor.empty() : tensor<1x16x16x32xf32>
    %41 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%37, %39 : tensor<1x16x16x32xf32>, tensor<1x16x16x32xf32>) outs(%40 : tensor<1x16x16x32xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.maximumf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x16x16x32xf32>
    %42 = tensor.empty() : tensor<1x32xf32>
    %43 = linalg.fill ins(%cst_3 : f32) outs(%42 : tensor<1x32xf32>) -> tensor<1x32xf32>
    %44 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%41 : tensor<1x16x16x32xf32>) outs(%43 : tensor<1x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %76 = arith.addf %out, %in : f32
      linalg.yield %76 : f32
    } -> tensor<1x32xf32>
    %45 = tensor.empty() : tensor<1x32xf32>
    %46 = linalg.generic {indexing_maps = [#map4, #map5], iterator_types = ["parallel", "parallel"]} ins(%cst_2 : tensor<f32>) outs(%45 : tensor<1x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x32xf32>
    %47 = tensor.empty() : tensor<1x32xf32>
    %48 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%44, %46 : tensor<1x32xf32>, tensor<1x32xf32>) outs(%47 : tensor<1x32xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.divf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x32xf32>
    %49 = tensor.empty() : tensor<1x10xf32>
    %50 = linalg.fill ins(%cst_3 : f32) outs(%49 : tensor<1x10xf32>) -> tensor<1x10xf32>
    %51 = linalg.matmul ins(%48, %arg1 : tensor<1x32xf32>, tensor<32x10xf32>) outs(%50 : tensor<1x10xf32>) -> tensor<1x10xf32>
    %52 = tensor.empty() : tensor<1xf32>
    %53 = linalg.fill ins(%cst_0 : f32) outs(%52 : tensor<1xf32>) -> tensor<1xf32>
    %54 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "reduction"]} ins(%51 : tensor<1x10xf32>) outs(%53 : tensor<1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %76 = arith.maximumf %out, %in : f32
      linalg.yield %76 : f32
    } -> tensor<1xf32>
    %55 = tensor.empty() : tensor<1xf32>
    %56 = linalg.generic {indexing_maps = [#map7, #map8], iterator_types = ["parallel"]} ins(%cst_1 : tensor<f32>) outs(%55 : tensor<1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1xf32>
    %57 = tensor.empty() : tensor<1xf32>
    %58 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel"]} ins(%56, %54 : tensor<1xf32>, tensor<1xf32>) outs(%57 : tensor<1xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.maximumf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1xf32>
    %59 = tensor.empty() : tensor<1x1xf32>
    %60 = linalg.generic {indexing_maps = [#map6, #map5], iterator_types = ["parallel", "parallel"]} ins(%58 : tensor<1xf32>) outs(%59 : tensor<1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x1xf32>
    %61 = tensor.empty() : tensor<1x10xf32>
    %62 = linalg.generic {indexing_maps = [#map9, #map5], iterator_types = ["parallel", "parallel"]} ins(%60 : tensor<1x1xf32>) outs(%61 : tensor<1x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x10xf32>
    %63 = tensor.empty() : tensor<1x10xf32>
    %64 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%51, %62 : tensor<1x10xf32>, tensor<1x10xf32>) outs(%63 : tensor<1x10xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.subf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x10xf32>
    %65 = tensor.empty() : tensor<1x10xf32>
    %66 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%64 : tensor<1x10xf32>) outs(%65 : tensor<1x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %76 = math.exp %in : f32
      linalg.yield %76 : f32
    } -> tensor<1x10xf32>
    %67 = tensor.empty() : tensor<1xf32>
    %68 = linalg.fill ins(%cst_3 : f32) outs(%67 : tensor<1xf32>) -> tensor<1xf32>
    %69 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "reduction"]} ins(%66 : tensor<1x10xf32>) outs(%68 : tensor<1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %76 = arith.addf %out, %in : f32
      linalg.yield %76 : f32
    } -> tensor<1xf32>
    %70 = tensor.empty() : tensor<1x1xf32>
    %71 = linalg.generic {indexing_maps = [#map6, #map5], iterator_types = ["parallel", "parallel"]} ins(%69 : tensor<1xf32>) outs(%70 : tensor<1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x1xf32>
    %72 = tensor.empty() : tensor<1x10xf32>
    %73 = linalg.generic {indexing_maps = [#map9, #map5], iterator_types = ["parallel", "parallel"]} ins(%71 : tensor<1x1xf32>) outs(%72 : tensor<1x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x10xf32>
    %74 = tensor.empty() : tensor<1x10xf32>
    %75 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%66, %73 : tensor<1x10xf32>, tensor<1x10xf32>) outs(%74 : tensor<1x10xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %76 = arith.divf %in, %in_8 : f32
      linalg.yield %76 : f32
    } -> tensor<1x10xf32>
    return %75 : tensor<1x10xf32>
  }
}

