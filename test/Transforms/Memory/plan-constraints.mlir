// RUN: stow-opt %s --split-input-file --stow-plan-pipeline=lower=none | FileCheck %s

!t = memref<16xf32>
func.func private @use(!t)
func.func private @use2(!t, !t)

// CHECK-LABEL: @fixed
// CHECK: stow.slot %arena[132]
func.func @fixed() {
  %a = memref.alloc() {stow.offset = 132} : !t
  call @use(%a) : (!t) -> ()
  return
}

// CHECK-LABEL: @list_with_guards
// CHECK: stow.slot %arena[140]
// CHECK: stow.slot %arena[128]
func.func @list_with_guards() {
  %second = memref.alloc() {stow.contiguous = ["gather", 1, 128]} : !t
  %first = memref.alloc() {stow.contiguous = ["gather", 0]} : memref<3xf32>
  call @use(%second) : (!t) -> ()
  return
}

// CHECK-LABEL: @lifelong_start
// CHECK-SAME: stow.arena_size = 128 :
func.func @lifelong_start() {
  %a = memref.alloc() : !t
  %b = memref.alloc() {stow.lifelong = "start"} : !t
  call @use(%a) : (!t) -> ()
  call @use(%b) : (!t) -> ()
  return
}

// CHECK-LABEL: @lifelong_end_shares_with_earlier
// CHECK-SAME: stow.arena_size = 64 :
func.func @lifelong_end_shares_with_earlier() {
  %a = memref.alloc() : !t
  %b = memref.alloc() {stow.lifelong = "end"} : !t
  call @use(%a) : (!t) -> ()
  call @use(%b) : (!t) -> ()
  return
}

// CHECK-LABEL: @lifelong_all
// CHECK-SAME: stow.arena_size = 128 :
func.func @lifelong_all() {
  %a = memref.alloc() {stow.lifelong = "all"} : !t
  %b = memref.alloc() : !t
  call @use(%a) : (!t) -> ()
  call @use(%b) : (!t) -> ()
  return
}

// What the first member wrote survives until the second reads it.
// CHECK-LABEL: @union
// CHECK-SAME: stow.arena_size = 128 :
// CHECK: stow.slot %arena[[[#BASE:]]] {stow.union = ["u"]}
// CHECK: stow.slot %arena[[[#BASE+32]]] {stow.union = ["u", 32]}
func.func @union() -> f32 {
  %whole = memref.alloc() {stow.union = ["u"]} : !t
  %between = memref.alloc() : !t
  %part = memref.alloc() {stow.union = ["u", 32]} : memref<f32>
  call @use(%whole) : (!t) -> ()
  call @use(%between) : (!t) -> ()
  %x = memref.load %part[] : memref<f32>
  return %x : f32
}

// CHECK-LABEL: @allowed_overlap
// CHECK-SAME: stow.arena_size = 64 :
func.func @allowed_overlap() {
  %a = memref.alloc() {stow.overlap = "g"} : !t
  %b = memref.alloc() {stow.overlap = "g"} : !t
  call @use2(%a, %b) : (!t, !t) -> ()
  return
}

// CHECK-LABEL: @external
// CHECK-SAME: stow.arena_size = 0 :
// CHECK: memref.alloc() {stow.external}
func.func @external() {
  %a = memref.alloc() {stow.external} : !t
  call @use(%a) : (!t) -> ()
  return
}

// -----

// CHECK-LABEL: @from_tensors
// CHECK: %[[SLOT:.*]] = stow.slot %arena[256]
// CHECK: linalg.fill {stow.stream = 1 : i64} {{.*}} outs(%[[SLOT]]
func.func @from_tensors(%v: f32, %i: index) -> f32 {
  %a = bufferization.alloc_tensor() {stow.offset = 256} : tensor<16xf32>
  %b = linalg.fill {stow.stream = 1} ins(%v : f32) outs(%a : tensor<16xf32>) -> tensor<16xf32>
  %x = tensor.extract %b[%i] : tensor<16xf32>
  return %x : f32
}

// -----

// CHECK-LABEL: @pools
// CHECK-DAG: %[[DRAM:.*]] = stow.arena "dram" alignment 64 : memref<64xi8>
// CHECK-DAG: %[[SRAM:.*]] = stow.arena "sram" alignment 512 : memref<1536xi8, 1>
// CHECK-DAG: %[[SLOW:.*]] = stow.arena "slow" alignment 64 : memref<64xi8>
// CHECK: stow.slot %[[DRAM]][0]
// CHECK: stow.slot %[[SRAM]][512]
// CHECK: stow.slot %[[SLOW]][0]
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "dram">, #stow.pool<name = "slow">,
    #stow.pool<name = "sram", space = 1, capacity = 1536, alignment = 512,
               granule = 512, spare = 32, reserved = [0, 100]>]>} {
  func.func @pools() {
    %a = memref.alloc() : memref<16xf32>
    %b = memref.alloc() : memref<481xi8, 1>
    %c = memref.alloc() {stow.pool = "slow"} : memref<16xf32>
    return
  }
}
