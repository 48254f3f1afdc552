// With arena=global, nothing is swapped out unless a host is declared.
// RUN: not stow-opt %s --stow-pipeline="arena=global budget=128" 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: stow-opt %s --stow-pipeline="arena=global budget=192" | FileCheck %s --implicit-check-not=host_arena
// RUN: stow-opt %s --stow-pipeline="arena=global budget=128 host-budget=64" | FileCheck %s --check-prefix=HOST
// RUN: stow-opt %s --stow-pipeline="arena=global budget=128 host=constants" | FileCheck %s --check-prefix=HOST
// RUN: sed 's/"spare"/"host"/' %s | stow-opt --stow-pipeline="arena=global budget=128" | FileCheck %s --check-prefix=HOST

// REFUSED: error: @f needs 192 bytes {{.*}} only if host=, host-budget= or the target declares a host; the least budget that works is 192
// CHECK: @f_device_arena : memref<192xi8>
// HOST-DAG: @f_device_arena : memref<128xi8>
// HOST-DAG: @f_host_arena : memref<64xi8>
!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device">, #stow.pool<name = "spare">]>} {
  func.func private @busy(memref<32xf32>)
  func.func @f(%x: f32, %out: !b) {
    %idle = memref.alloc() : !b
    linalg.fill ins(%x : f32) outs(%idle : !b)
    %t = memref.alloc() : memref<32xf32>
    call @busy(%t) : (memref<32xf32>) -> ()
    memref.copy %idle, %out : !b to !b
    return
  }

  // What lives on the host is fetched all the same.
  func.func @g(%h: !b {stow.pool = "host"}) -> f32 {
    %c0 = arith.constant 0 : index
    %x = memref.load %h[%c0] : !b
    return %x : f32
  }
}
