// Fused, one op reads three products at once, which no swap can help.

// RUN: stow-opt %s --stow-pipeline="skip=tile budget=1KiB lower=none" | FileCheck %s --check-prefix=FUSED
// RUN: stow-opt %s --stow-pipeline="skip=tile budget=600 lower=none" | FileCheck %s --check-prefix=APART
// RUN: not stow-opt %s --stow-pipeline="skip=tile budget=500" 2>&1 | FileCheck %s --check-prefix=LEAST --implicit-check-not=error:
// RUN: not stow-opt %s --stow-pipeline="skip=tile budget=500 report=-" 2>&1 | FileCheck %s --check-prefixes=REPORT,LEAST --implicit-check-not=error: --implicit-check-not=total:

// FUSED: linalg.generic {{.*}} ins(%{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} :
// APART-COUNT-2: linalg.add
// REPORT: total: 544 bytes of 500
// LEAST: error: @f needs 544 bytes {{.*}} the least budget that works is 544

!t = tensor<8x8xf32>
func.func @f(%x: !t, %y: !t, %z: !t) -> tensor<8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %a = linalg.matmul ins(%x, %y : !t, !t) outs(%zeros : !t) -> !t
  %b = linalg.matmul ins(%y, %z : !t, !t) outs(%zeros : !t) -> !t
  %c = linalg.matmul ins(%z, %x : !t, !t) outs(%zeros : !t) -> !t
  %ab = linalg.add ins(%a, %b : !t, !t) outs(%empty : !t) -> !t
  %abc = linalg.add ins(%ab, %c : !t, !t) outs(%empty : !t) -> !t
  %d = linalg.matmul ins(%abc, %x : !t, !t) outs(%zeros : !t) -> !t
  %row = tensor.extract_slice %d[0, 0] [1, 8] [1, 1] : !t to tensor<8xf32>
  return %row : tensor<8xf32>
}
