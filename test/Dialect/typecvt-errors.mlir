// RUN: stow-opt %s --split-input-file --verify-diagnostics

func.func @shape(%x: tensor<4xf32>) {
  // expected-error @+1 {{must keep the shape and encoding of 'tensor<4xf32>'}}
  %0 = stow.typecvt %x : tensor<4xf32> -> tensor<2x2xf16>
  return
}

// -----

func.func @index(%x: tensor<4xindex>) {
  // expected-error @+1 {{converts integers of 1 to 64 bits, floats and per-tensor or per-axis !quant.uniform, but not 'index'}}
  %0 = stow.typecvt %x : tensor<4xindex> -> tensor<4xf32>
  return
}

// -----

func.func @no_source_sign(%x: tensor<4xi8>) {
  // expected-error @+1 {{needs 'from signed' or 'from unsigned' for 'i8'}}
  %0 = stow.typecvt %x : tensor<4xi8> -> tensor<4xf32>
  return
}

// -----

func.func @no_result_sign(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs 'to signed' or 'to unsigned' for 'i8'}}
  %0 = stow.typecvt %x : tensor<4xf32> -> tensor<4xi8>
  return
}

// -----

func.func @needless_sign(%x: tensor<4xf32>) {
  // expected-error @+1 {{takes 'to' only for a signless integer, not for 'ui8'}}
  %0 = stow.typecvt %x to signed : tensor<4xf32> -> tensor<4xui8>
  return
}

// -----

func.func @poison_float(%x: tensor<4xf32>) {
  // expected-error @+1 {{takes 'overflow poison' only for an integer result}}
  %0 = stow.typecvt %x overflow poison : tensor<4xf32> -> tensor<4xf16>
  return
}

// -----

func.func @quantized_overflow(%x: tensor<4xf32>) {
  // expected-error @+1 {{takes no 'overflow' for a quantized result}}
  %0 = stow.typecvt %x overflow saturate : tensor<4xf32> -> tensor<4x!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @scale_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs an axis 0 of extent 2 for the scales of}}
  %0 = stow.typecvt %x : tensor<4xf32> -> tensor<4x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
  return
}
