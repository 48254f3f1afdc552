// RUN: stow-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --stow-bufferize

func.func @f(%x: tensor<4xf32>) {
  // expected-error @below {{op was not bufferized}}
  %0 = "other.op"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
