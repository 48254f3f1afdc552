// RUN: stow-opt %s --split-input-file --stow-plan-pipeline="lower=none" | FileCheck %s

// Sizes do not pass through 32 bits.
// CHECK-LABEL: func @gibibytes
// CHECK-SAME:  stow.arena_size = 4294967296
// CHECK:       stow.arena "host" {{.*}} memref<2147483648xi8>
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device", capacity = 4294967296>]>} {
  func.func private @use(memref<2147483648xi8>)
  func.func private @busy(memref<4294967296xi8>)
  func.func @gibibytes() {
    %a = memref.alloc() : memref<2147483648xi8>
    call @use(%a) : (memref<2147483648xi8>) -> ()
    %t = memref.alloc() : memref<4294967296xi8>
    call @busy(%t) : (memref<4294967296xi8>) -> ()
    call @use(%a) : (memref<2147483648xi8>) -> ()
    return
  }
}

// -----

// CHECK-LABEL: func @narrow_index
// CHECK-SAME:  stow.arena_size = 128
// CHECK:       stow.arena "host" {{.*}} memref<64xi8>
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>,
    stow.target = #stow.target<pools = [#stow.pool<name = "device", capacity = 128>]>} {
  func.func private @use(memref<16xindex>)
  func.func private @busy(memref<32xindex>)
  func.func @narrow_index() {
    %a = memref.alloc() : memref<16xindex>
    call @use(%a) : (memref<16xindex>) -> ()
    %t = memref.alloc() : memref<32xindex>
    call @busy(%t) : (memref<32xindex>) -> ()
    call @use(%a) : (memref<16xindex>) -> ()
    return
  }
}

// -----

// Spare bytes, granules and a reserved range count, and the new slot is aligned
// as the old one was.
// CHECK-LABEL: func @padded
// CHECK:       stow.swap_out
// CHECK:       %[[NEW:.*]] = stow.slot %arena[256]
// CHECK-NEXT:  stow.swap_in %{{.*}} to %[[NEW]]
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device", capacity = 448, granule = 128, spare = 8, reserved = [0, 64]>]>} {
  func.func private @use(memref<4xi8>)
  func.func private @busy(memref<256xi8>)
  func.func @padded() {
    %a = memref.alloc() {alignment = 256} : memref<4xi8>
    call @use(%a) : (memref<4xi8>) -> ()
    %t = memref.alloc() : memref<256xi8>
    call @busy(%t) : (memref<256xi8>) -> ()
    call @use(%a) : (memref<4xi8>) -> ()
    return
  }
}
