// RUN: stow-opt %s --split-input-file --verify-diagnostics --stow-plan-memory

// expected-error @below {{'stow.alias' of argument 0 names result 1, but the function has 1}}
func.func @missing(%s: tensor<4xf32> {stow.alias = 1}) -> tensor<4xf32> {
  return %s : tensor<4xf32>
}

// -----

// expected-error @below {{needs result 0 to be 'tensor<4xf32>', but it is 'tensor<2xf32>'}}
func.func private @type(tensor<4xf32> {stow.alias = 0}) -> tensor<2xf32>

// -----

// expected-error @below {{needs a ranked tensor or memref, but is on 'f32'}}
func.func private @scalar(f32 {stow.alias = 0}) -> f32

// -----

func.func @twice(%a: memref<4xf32> {stow.alias = 0},
                 // expected-error @below {{'stow.alias' of argument 1 names result 0, as argument 0 does}}
                 %b: memref<4xf32> {stow.alias = 0}) -> memref<4xf32> {
  return %a : memref<4xf32>
}

// -----

// expected-error @below {{'stow.alias' takes the number of a result, but has -1}}
func.func private @negative(memref<4xf32> {stow.alias = -1}) -> memref<4xf32>

// -----

// expected-error @below {{names a result in the host pool, so the argument must be there too}}
func.func private @pools(memref<4xf32> {stow.alias = 0}) -> (memref<4xf32> {stow.pool = "host"})

// -----

func.func @untied(%a: memref<4xf32> {stow.alias = 0}, %b: memref<4xf32>) -> memref<4xf32> {
  // expected-error @below {{result 0 is to be argument 0, but is another value}}
  return %b : memref<4xf32>
}
