// RUN: stow-opt %s --stow-pipeline="budget=8KiB lower=none" | FileCheck %s

// The budget leaves out state on the device, so its new value needs no room.

// CHECK-LABEL: func @accumulate
//  CHECK-SAME:   %[[STATE:arg0]]
//       CHECK:   scf.for
//       CHECK:   stow.swap_in %{{.*}} to %[[STATE]] :
//       CHECK:   return %[[STATE]]
func.func @accumulate(%state: tensor<256x256xf32> {stow.alias = 0},
                      %step: tensor<256x256xf32> {stow.pool = "host"}) -> tensor<256x256xf32> {
  %sum = arith.addf %state, %step : tensor<256x256xf32>
  return %sum : tensor<256x256xf32>
}
