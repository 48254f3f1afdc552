// RUN: stow-opt %s --split-input-file --verify-diagnostics

func.func @rank(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{splits 3 axes, but the source has rank 2}}
  %0 = stow.shuffle %x split [[6], [2], [2]] : tensor<6x4xf32>
  return
}

// -----

func.func @too_few(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{splits axis 0 of extent 6 into pieces that multiply to 4}}
  %0 = stow.shuffle %x split [[2, 2], [4]] : tensor<6x4xf32>
  return
}

// -----

func.func @no_pad(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{needs 'pad' to fill axis 0 from 6 to 8}}
  %0 = stow.shuffle %x split [[2, 4], [4]] : tensor<6x4xf32>
  return
}

// -----

func.func @whole_source(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{splits the whole source, so its pieces must multiply to 24}}
  %0 = stow.shuffle %x split [[5, 5]] : tensor<6x4xf32>
  return
}

// -----

func.func @two_unknowns(%x: tensor<?xf32>) {
  // expected-error @+1 {{cannot infer the pieces of axis 0}}
  %0 = stow.shuffle %x split [[?, ?]] : tensor<?xf32>
  return
}

// -----

func.func @static_pieces(%x: tensor<?xf32>) {
  // expected-error @+1 {{needs a dynamic piece for the dynamic axis 0}}
  %0 = stow.shuffle %x split [[2, 2]] : tensor<?xf32>
  return
}

// -----

func.func @needless_unknown(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{has '?' among the pieces of the static axis 0}}
  %0 = stow.shuffle %x split [[?, 2], [4]] : tensor<6x4xf32>
  return
}

// -----

func.func @negative(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{an extent cannot be negative}}
  %0 = stow.shuffle %x split [[-1], [4]] : tensor<6x4xf32>
  return
}

// -----

func.func @overflow(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{has more than 2^63 elements}}
  %0 = stow.shuffle %x split [[4294967296, 4294967296], [4]] pad(0.0 : f32) : tensor<6x4xf32>
  return
}

// -----

func.func @unknown_piece(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{places piece 2, but there are 2 pieces}}
  %0 = stow.shuffle %x permute [0, 2] : tensor<6x4xf32>
  return
}

// -----

func.func @twice(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{places piece 0 twice}}
  %0 = stow.shuffle %x permute [0, 0] : tensor<6x4xf32>
  return
}

// -----

func.func @missing(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{does not place piece 1}}
  %0 = stow.shuffle %x permute [0] : tensor<6x4xf32>
  return
}

// -----

func.func @wrong_result(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{gives 'tensor<4x6xf32>', but its result has type 'tensor<6x4xf32>'}}
  %0 = stow.shuffle %x permute [1, 0] : tensor<6x4xf32> -> tensor<6x4xf32>
  return
}

// -----

func.func @changes_elements(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{gives 'tensor<6x4xf32>', but its result has type 'tensor<6x4xi32>'}}
  %0 = stow.shuffle %x : tensor<6x4xf32> -> tensor<6x4xi32>
  return
}

// -----

func.func @reshape(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{cannot reshape 24 elements into 25}}
  %0 = stow.shuffle %x : tensor<6x4xf32> -> tensor<5x5xf32>
  return
}

// -----

func.func @crop_axis(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{crops axis 2, but the axes must ascend from 0 and stay below 2}}
  %0 = stow.shuffle %x crop [2 to 1] : tensor<6x4xf32>
  return
}

// -----

func.func @crop_extent(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{cannot crop axis 1 to 5}}
  %0 = stow.shuffle %x crop [1 to 5] : tensor<6x4xf32>
  return
}

// -----

func.func @pad_type(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{must pad with a number of the element type 'f32', not with 0 : i32}}
  %0 = stow.shuffle %x split [[2, 4], [4]] pad(0 : i32) : tensor<6x4xf32> -> tensor<2x4x4xf32>
  return
}

// -----

func.func @pad_zero_bytes(%x: tensor<3x!quant.uniform<u8:f32, 1.0:100>>) {
  // expected-error @+1 {{must pad a quantized type with its zero point, 100}}
  %0 = stow.shuffle %x split [[4]] pad(0 : i8) : tensor<3x!quant.uniform<u8:f32, 1.0:100>>
  return
}

// -----

func.func @no_zero_point(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{'f32' has no single zero point}}
  %0 = stow.shuffle %x pad(zero_point) : tensor<6x4xf32>
  return
}

// -----

func.func @splits_quantized_axis(%x: tensor<4x!quant.uniform<i8:f32:0, {1.0, 2.0, 3.0, 4.0}>>) {
  // expected-error @+1 {{must keep the quantized axis of}}
  %0 = stow.shuffle %x split [[2, 2]] : tensor<4x!quant.uniform<i8:f32:0, {1.0, 2.0, 3.0, 4.0}>>
  return
}

// -----

func.func @unknown_layout(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{there is no layout named 'nchw5'}}
  %0 = stow.shuffle %x from nchw5 to nchw : tensor<6x4xf32>
  return
}

// -----

func.func @layout_rank(%x: tensor<6x4xf32>) {
  // expected-error @+1 {{#stow.layout<nchw> has 4 axes, but the tensor has rank 2}}
  %0 = stow.shuffle %x from nchw to nhwc : tensor<6x4xf32>
  return
}

// -----

func.func @other_axes(%x: tensor<1x4x2x2xf32>) {
  // expected-error @+1 {{#stow.layout<nchw> has the axis N, but #stow.layout<kcrs> does not}}
  %0 = stow.shuffle %x from nchw to kcrs : tensor<1x4x2x2xf32>
  return
}

// -----

func.func @small_channel_count(%x: tensor<1x3x2x2xf32>) {
  // expected-error @+1 {{needs 'pad' to fill axis 1 from 3 to 4}}
  %0 = stow.shuffle %x from nchw to nchw4 : tensor<1x3x2x2xf32>
  return
}

// -----

func.func @blocks_do_not_divide(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{cannot turn blocks of 4 and 6 along C into each other in one shuffle}}
  %0 = stow.shuffle %x from (#stow.layout<C/4, C%4>) to (#stow.layout<C/6, C%6>) : tensor<3x4xf32>
  return
}

// -----

func.func @crops_a_block(%x: tensor<1x4x2x2xf32>) {
  // expected-error @+1 {{#stow.layout<nchw4> needs extent 4 on axis 4}}
  %0 = stow.shuffle %x from nchw to nchw4 crop [4 to 3] : tensor<1x4x2x2xf32>
  return
}

// -----

func.func @layouts_and_pieces(%x: tensor<2x2x2x2xf32>) {
  // expected-error @+1 {{takes either 'from' and 'to', or pieces}}
  %0 = stow.shuffle %x from nchw to nhwc permute [0, 2, 3, 1] : tensor<2x2x2x2xf32>
  return
}

// -----

func.func @contradicts_encoding(%x: tensor<2x2x2x2xf32, #stow.layout<nhwc>>) {
  // expected-error @+1 {{names #stow.layout<nchw> for a tensor encoded as #stow.layout<nhwc>}}
  %0 = stow.shuffle %x from nchw to nhwc : tensor<2x2x2x2xf32, #stow.layout<nhwc>>
  return
}

// -----

func.func @wrong_map(%x: tensor<2x2x2x2xf32, #stow.layout<nchw>>) {
  // expected-error @+1 {{does not turn #stow.layout<nchw> into #stow.layout<nhwc>, as its types say}}
  %0 = stow.shuffle %x permute [0, 3, 1, 2] : tensor<2x2x2x2xf32, #stow.layout<nchw>> -> tensor<2x2x2x2xf32, #stow.layout<nhwc>>
  return
}

// -----

func.func @foreign_encoding(%x: tensor<2x2xf32, "other">) {
  // expected-error @+1 {{cannot move the elements of a tensor encoded as "other"}}
  %0 = stow.shuffle %x permute [1, 0] : tensor<2x2xf32, "other">
  return
}
