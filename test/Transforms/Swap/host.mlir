// RUN: stow-opt %s --split-input-file --stow-insert-swaps | FileCheck %s --implicit-check-not=stow.swap
// RUN: stow-opt %s --split-input-file --stow-plan-pipeline --verify-diagnostics -o /dev/null

!b = memref<16xf32>
memref.global "private" constant @table : !b = dense<1.0> {stow.pool = "host"}

// CHECK-LABEL: func @read
// CHECK: stow.swap_in %arg0 to %[[COPY:[^ ]*]]
// CHECK: memref.copy %[[COPY]], %arg1
func.func @read(%h: !b {stow.pool = "host"}, %out: !b) {
  memref.copy %h, %out : !b to !b
  return
}

// CHECK-LABEL: func @updated
// CHECK: stow.swap_in %arg0 to %[[COPY:[^ ]*]]
// CHECK: memref.store %arg1, %[[COPY]]
// CHECK: stow.swap_out %[[COPY]] to %arg0
func.func @updated(%h: !b {stow.pool = "host"}, %x: f32, %i: index) {
  memref.store %x, %h[%i] : !b
  return
}

// CHECK-LABEL: func @shape_alone
// CHECK-NEXT: memref.dim %arg0
func.func @shape_alone(%h: memref<?xf32> {stow.pool = "host"}, %i: index) -> index {
  %length = memref.dim %h, %i : memref<?xf32>
  return %length : index
}

// CHECK-LABEL: func @result
// CHECK: %[[RESULT:.*]] = memref.alloc() {{.*}}stow.pool = "host"}
// CHECK: linalg.fill {{.*}} outs(%[[COPY:[^ ]*]]
// CHECK: stow.swap_out %[[COPY]] to %[[RESULT]]
// CHECK: return %[[RESULT]]
func.func @result(%x: f32) -> (!b {stow.pool = "host"}) {
  %a = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  return %a : !b
}

// CHECK-LABEL: func @constant_named_twice
// CHECK:      stow.swap_in
// CHECK:      scf.for
// CHECK-NEXT:   memref.copy
func.func @constant_named_twice(%out: !b, %n: index, %step: index) {
  %first = memref.get_global @table : !b
  memref.copy %first, %out : !b to !b
  scf.for %i = %step to %n step %step {
    %second = memref.get_global @table : !b
    memref.copy %second, %out : !b to !b
  }
  return
}

// A constant may lie in read-only memory, so it is never written back.
// CHECK-LABEL: func @constant_or_scratch
// CHECK: stow.swap_in
func.func @constant_or_scratch(%c: i1, %x: f32, %out: !b) {
  %table = memref.get_global @table : !b
  %either = arith.select %c, %out, %table : !b
  scf.if %c {
    linalg.fill ins(%x : f32) outs(%either : !b)
  }
  return
}

// CHECK-LABEL: func @constant_in_a_later_block
// CHECK: ^bb1:
// CHECK: stow.swap_in
func.func @constant_in_a_later_block(%c: i1, %other: !b, %out: !b) {
  cf.br ^next
^next:
  %table = memref.get_global @table : !b
  %either = arith.select %c, %other, %table : !b
  memref.copy %either, %out : !b to !b
  return
}

// CHECK-LABEL: func @freed
// CHECK:      %[[OUT:.*]] = stow.swap_out %{{.*}} to %arg0
// CHECK-NEXT: stow.wait %[[OUT]]
// CHECK-NEXT: memref.dealloc %arg0
// CHECK-NEXT: return
func.func @freed(%h: !b {stow.pool = "host"}, %x: f32) {
  linalg.fill ins(%x : f32) outs(%h : !b)
  memref.dealloc %h : !b
  return
}

// What another stream writes arrives before that starts, and leaves after it.
// CHECK-LABEL: func @written_on_a_stream
// CHECK:      stow.swap_in %arg0 to %[[COPY:[^ ]*]]
// CHECK-NEXT: stow.wait
// CHECK-NEXT: %[[START:.*]] = stow.record{{$}}
// CHECK-NEXT: stow.wait %[[START]] {stow.stream = 1
// CHECK-NEXT: memref.store %arg1, %[[COPY]]
// CHECK-NEXT: %[[END:.*]] = stow.record {stow.stream = 1
// CHECK-NEXT: stow.wait %[[END]]{{$}}
// CHECK-NEXT: stow.swap_out %[[COPY]] to %arg0
func.func @written_on_a_stream(%h: !b {stow.pool = "host"}, %x: f32, %i: index) {
  memref.store %x, %h[%i] {stow.stream = 1} : !b
  return
}

// CHECK-LABEL: func @carried_between_blocks
// CHECK: stow.swap_in %arg0 to %[[COPY:[^ ]*]]
// CHECK: cf.cond_br %arg2, ^bb1(%[[COPY]]
// CHECK: linalg.fill
// CHECK: stow.swap_out %[[COPY]] to %arg0
func.func @carried_between_blocks(%h: !b {stow.pool = "host"}, %other: !b, %c: i1, %x: f32) {
  cf.cond_br %c, ^join(%h : !b), ^join(%other : !b)
^join(%either: !b):
  linalg.fill ins(%x : f32) outs(%either : !b)
  return
}

// A callee that takes a host buffer finds it up to date.
// CHECK-LABEL: func @passed_on
// CHECK: stow.swap_out %{{.*}} to %arg0
// CHECK: call @updated(%arg0,
// CHECK: stow.swap_in %arg0
func.func @passed_on(%h: !b {stow.pool = "host"}, %x: f32, %i: index, %out: !b) {
  linalg.fill ins(%x : f32) outs(%h : !b)
  call @updated(%h, %x, %i) : (!b, f32, index) -> ()
  memref.copy %h, %out : !b to !b
  return
}

// -----

// Views follow the copy into the device's memory space.
// CHECK-LABEL: func @host_in_another_space
// CHECK: stow.swap_in %arg0 to %[[COPY:.*]] : memref<16xf32, 5> to memref<16xf32>
// CHECK: memref.subview %[[COPY]][4] [12] [1] : memref<16xf32> to memref<12xf32, strided<[1], offset: 4>>
!tail = memref<12xf32, strided<[1], offset: 4>, 5>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "device">, #stow.pool<name = "host", space = 5>]>} {
  func.func @host_in_another_space(%h: memref<16xf32, 5> {stow.pool = "host"}, %out: memref<12xf32>) {
    %tail = memref.subview %h[4] [12] [1] : memref<16xf32, 5> to !tail
    memref.copy %tail, %out : !tail to memref<12xf32>
    return
  }
}

// -----

// Each pool keeps to its own capacity, and a buffer returns to its own pool.
// CHECK-LABEL: func @two_pools
// CHECK-DAG: stow.swap_out {{.*}} : memref<16xf32> to memref<16xf32, 5>
// CHECK-DAG: stow.swap_out {{.*}} : memref<8xf32> to memref<8xf32, 5>
// CHECK-DAG: stow.swap_out {{.*}} : memref<16xf32, 1> to memref<16xf32, 5>
// CHECK:     call @busy
// CHECK-DAG: stow.swap_in {{.*}} : memref<16xf32, 5> to memref<16xf32>
// CHECK-DAG: stow.swap_in {{.*}} : memref<16xf32, 5> to memref<16xf32, 1>
// CHECK-DAG: %[[BACK:.*]] = memref.alloc() {{.*}}stow.pool = "bank"} : memref<8xf32>
// CHECK-DAG: stow.swap_in %{{.*}} to %[[BACK]] :
!b = memref<16xf32>
!fast = memref<16xf32, 1>
!half = memref<8xf32>
module attributes {stow.target = #stow.target<pools = [
    #stow.pool<name = "dram", capacity = 64>, #stow.pool<name = "sram", space = 1, capacity = 64>,
    #stow.pool<name = "bank", capacity = 64>, #stow.pool<name = "host", space = 5>]>} {
  func.func private @busy(!b, !fast, !half)
  func.func private @use(!b, !fast, !half)
  func.func @two_pools() {
    %a = memref.alloc() : !b
    %b = memref.alloc() : !fast
    %c = memref.alloc() {stow.pool = "bank"} : !half
    call @use(%a, %b, %c) : (!b, !fast, !half) -> ()
    %t = memref.alloc() : !b
    %u = memref.alloc() : !fast
    %v = memref.alloc() {stow.pool = "bank"} : !half
    call @busy(%t, %u, %v) : (!b, !fast, !half) -> ()
    call @use(%a, %b, %c) : (!b, !fast, !half) -> ()
    return
  }
}

// -----

// Although no value takes it from the loop, it must be there to be yielded.
// CHECK-LABEL: func @yielded_to_no_user
// CHECK: stow.swap_in
// CHECK: scf.for
// CHECK: scf.yield
// CHECK: stow.swap_out
!b = memref<16xf32>
func.func @yielded_to_no_user(%h: !b {stow.pool = "host"}, %other: !b, %x: f32, %n: index, %step: index) {
  scf.for %i = %step to %n step %step iter_args(%unused = %other) -> !b {
    memref.store %x, %h[%i] : !b
    scf.yield %h : !b
  }
  return
}

// -----

// Another stream may still read it when the next trip starts.
// CHECK-LABEL: func @read_on_a_stream_in_a_loop
// CHECK: stow.swap_in
// CHECK: scf.for
!b = memref<16xf32>
module attributes {stow.target = #stow.target<pools = [#stow.pool<name = "device", capacity = 128>]>} {
  func.func @read_on_a_stream_in_a_loop(%h: !b {stow.pool = "host"}, %out: !b, %n: index, %step: index) {
    scf.for %i = %step to %n step %step {
      memref.copy %h, %out {stow.stream = 1} : !b to !b
    }
    return
  }
}
