// A private callee takes the largest bound of its callers, and passes it on.
// RUN: stow-opt %s --split-input-file --stow-pipeline="skip=tile report=-" -o /dev/null 2>&1 | FileCheck %s

!row = tensor<?xf32>

// CHECK-LABEL: {{^}}@inner
//  CHECK-NEXT:   pool "device"
//  CHECK-NEXT:     arena: 400 bytes
func.func private @inner(%x: !row, %at: index) -> f32 {
  %0 = math.exp %x {stow.keep} : !row
  %1 = tensor.extract %0[%at] : !row
  return %1 : f32
}
func.func private @outer(%x: !row, %at: index) -> f32 {
  %0 = call @inner(%x, %at) : (!row, index) -> f32
  return %0 : f32
}
// CHECK-LABEL: {{^}}@bounded
//       CHECK:   total: 400 bytes
func.func @bounded(%x: !row {stow.bound = [7]}, %y: !row {stow.bound = [100]}, %at: index) -> (f32, f32) {
  %0 = call @outer(%x, %at) : (!row, index) -> f32
  %1 = call @outer(%y, %at) : (!row, index) -> f32
  return %0, %1 : f32, f32
}

// -----

!row = tensor<?xf32>

// One call without a bound leaves the callee without one.
// CHECK-LABEL: {{^}}@shared
//  CHECK-NEXT:   pool "device"
//  CHECK-NEXT:     total: no bound
func.func private @shared(%x: !row, %at: index) -> f32 {
  %0 = math.exp %x {stow.keep} : !row
  %1 = tensor.extract %0[%at] : !row
  return %1 : f32
}
// So does a caller that may be out of sight.
// CHECK-LABEL: {{^}}@public
//  CHECK-NEXT:   pool "device"
//  CHECK-NEXT:     total: no bound
func.func @public(%x: !row, %at: index) -> f32 {
  %0 = math.exp %x {stow.keep} : !row
  %1 = tensor.extract %0[%at] : !row
  return %1 : f32
}
func.func @mixed(%x: !row {stow.bound = [7]}, %y: !row, %at: index) -> (f32, f32, f32) {
  %0 = call @shared(%x, %at) : (!row, index) -> f32
  %1 = call @shared(%y, %at) : (!row, index) -> f32
  %2 = call @public(%x, %at) : (!row, index) -> f32
  return %0, %1, %2 : f32, f32, f32
}
