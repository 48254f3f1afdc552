// RUN: stow-opt %s --stow-lower | FileCheck %s --check-prefix=SERIAL --implicit-check-not=stow.wait
// RUN: stow-opt %s --stow-lower=swaps=async | FileCheck %s --check-prefix=ASYNC --implicit-check-not=stow.wait

// SERIAL:      memref.copy %arg0, %arg1
// SERIAL-NEXT: linalg.fill
// SERIAL-NEXT: memref.copy %arg1, %arg2
// SERIAL-NEXT: return

// ASYNC:      %[[OUT:.*]] = async.execute {
// ASYNC-NEXT:   memref.copy %arg0, %arg1
// ASYNC:      linalg.fill
// ASYNC-NEXT: async.await %[[OUT]]
// ASYNC-NEXT: %[[IN:.*]] = async.execute {
// ASYNC-NEXT:   memref.copy %arg1, %arg2
// ASYNC:      async.await %[[IN]]
// ASYNC-NEXT: return
!b = memref<4xf32>
func.func @overlap(%a: !b, %host: !b {stow.pool = "host"}, %b: !b, %x: f32) {
  %out = stow.swap_out %a to %host : !b to !b
  linalg.fill ins(%x : f32) outs(%b : !b)
  stow.wait %out
  %in = stow.swap_in %host to %b : !b to !b
  stow.wait %in
  return
}
