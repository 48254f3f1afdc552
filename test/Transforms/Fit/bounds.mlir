// Ordering and tiling take a dynamic tensor's size from `stow.bound`.

// RUN: rm -rf %t && split-file %s %t
// RUN: sed s/BOUND/4/ %t/order.mlir | stow-opt --stow-schedule=recompute=false | FileCheck %s --check-prefix=SMALL
// RUN: sed s/BOUND/65536/ %t/order.mlir | stow-opt --stow-schedule=recompute=false | FileCheck %s --check-prefix=LARGE

// RUN: sed s/BOUND/8/ %t/tile.mlir | stow-opt --stow-tile=budget=64KiB | FileCheck %s --check-prefix=WHOLE
// RUN: sed s/BOUND/256/ %t/tile.mlir | stow-opt --stow-tile=budget=64KiB | FileCheck %s --check-prefix=TILED
// RUN: sed s/BOUND/256/ %t/tile.mlir | stow-opt --stow-pipeline="budget=64KiB skip=insert-swaps" | FileCheck %s --check-prefix=TILED

//--- order.mlir
// Each branch shrinks a temporary to a vector that stays. The larger temporary
// goes first, while nothing else is alive.
// SMALL: linalg.exp
// SMALL: linalg.log
// LARGE: linalg.log
// LARGE: linalg.exp
!v = tensor<64xf32>
!static = tensor<256x64xf32>
!dynamic = tensor<?x64xf32>
func.func @order(%a: !static, %b: !dynamic {stow.bound = [BOUND, 64]}, %start: !v) -> (!v, !v) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %b, %c0 : !dynamic
  %0 = tensor.empty() : !static
  %1 = linalg.exp ins(%a : !static) outs(%0 : !static) -> !static
  %2 = linalg.reduce {arith.addf} ins(%1 : !static) outs(%start : !v) dimensions = [0]
  %3 = tensor.empty(%rows) : !dynamic
  %4 = linalg.log ins(%b : !dynamic) outs(%3 : !dynamic) -> !dynamic
  %5 = linalg.reduce {arith.addf} ins(%4 : !dynamic) outs(%start : !v) dimensions = [0]
  return %2, %5 : !v, !v
}

//--- tile.mlir
// WHOLE: @tile
// WHOLE-NOT: scf.for
// TILED: scf.for
!thin = tensor<?x8xf32>
!wide = tensor<?x512xf32>
func.func @tile(%x: !thin {stow.bound = [BOUND, 8]}, %up: tensor<8x512xf32>, %down: tensor<512x8xf32>) -> !thin {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !thin
  %0 = tensor.empty(%rows) : !wide
  %1 = linalg.fill ins(%zero : f32) outs(%0 : !wide) -> !wide
  %2 = linalg.matmul ins(%x, %up : !thin, tensor<8x512xf32>) outs(%1 : !wide) -> !wide
  %3 = tensor.empty(%rows) : !thin
  %4 = linalg.fill ins(%zero : f32) outs(%3 : !thin) -> !thin
  %5 = linalg.matmul ins(%2, %down : !wide, tensor<512x8xf32>) outs(%4 : !thin) -> !thin
  return %5 : !thin
}
