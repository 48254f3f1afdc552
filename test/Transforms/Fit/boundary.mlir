// RUN: stow-opt %s --stow-boundary | FileCheck %s --check-prefix=NONE --implicit-check-not=stow.pool
// RUN: stow-opt %s --stow-boundary=host=arguments | FileCheck %s --check-prefix=ARGUMENTS --implicit-check-not=stow.pool
// RUN: stow-opt %s --stow-boundary=host=results | FileCheck %s --check-prefix=RESULTS --implicit-check-not=stow.pool
// RUN: stow-opt %s --stow-boundary=host=constants | FileCheck %s --check-prefix=CONSTANTS --implicit-check-not=stow.pool

// The passes after it need only the attributes, and a second run changes nothing.
// RUN: stow-opt %s --stow-pipeline=host=arguments,constants -o %t
// RUN: stow-opt %s --stow-boundary=host=arguments,constants | stow-opt --stow-pipeline | diff %t -
// RUN: stow-opt %s --stow-boundary=host=arguments,constants | stow-opt --stow-pipeline=host=arguments,constants | diff %t -

// RUN: not stow-opt %s --stow-boundary=host=weights 2>&1 | FileCheck %s --check-prefix=MISTAKE
// MISTAKE: error: host takes arguments, constants, results, but has 'weights'

// CONSTANTS: memref.global "private" constant @table {{.*}} {stow.pool = "host"}
memref.global "private" constant @table : memref<4xf32> = dense<2.0>
memref.global "private" @state : memref<4xf32> = dense<0.0>

func.func private @callee(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// NONE: func.func @entry
// ARGUMENTS: @entry(%arg0: f32, %arg1: tensor<4xf32> {stow.donate, stow.pool = "host"}, %arg2: memref<4xf32> {stow.pool = "host"})
// Whether a memref result is a new buffer is not known yet.
// RESULTS: @entry({{.*}}) -> (f32, tensor<4xf32> {stow.pool = "host"}, memref<4xf32>)
func.func @entry(%scale: f32, %x: tensor<4xf32> {stow.donate}, %buffer: memref<4xf32>)
    -> (f32, tensor<4xf32>, memref<4xf32>) {
  %y = call @callee(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %table = memref.get_global @table : memref<4xf32>
  %sum = memref.alloc() : memref<4xf32>
  linalg.add ins(%buffer, %table : memref<4xf32>, memref<4xf32>) outs(%sum : memref<4xf32>)
  return %scale, %y, %sum : f32, tensor<4xf32>, memref<4xf32>
}
