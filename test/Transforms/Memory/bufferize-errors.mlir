// RUN: stow-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --stow-bufferize

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{op was not bufferized}}
  %0 = "other.op"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %out: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{must write to argument 1, which the caller has not given up; mark it 'stow.donate'}}
  %0 = bufferization.materialize_in_destination %x in %out : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @f(%m: memref<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{needs 'restrict'}}
  %0 = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func private @change(tensor<*xf32>)
func.func @f(%x: tensor<*xf32>) {
  // expected-error @below {{a tensor must be copied here, but has no rank}}
  call @change(%x) : (tensor<*xf32>) -> ()
  return
}

// -----

// expected-error @below {{a global needs a static shape}}
ml_program.global private mutable @g : tensor<?xf32>
func.func @f() -> tensor<?xf32> {
  %0 = ml_program.global_load @g : tensor<?xf32>
  return %0 : tensor<?xf32>
}
