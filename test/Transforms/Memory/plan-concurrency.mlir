// RUN: stow-opt %s --stow-plan-memory --stow-verify-plan | FileCheck %s

// Each buffer of type !t takes 64 bytes.
!t = memref<16xf32>

// CHECK-LABEL: @one_stream
// CHECK-SAME: stow.arena_size = 64 :
func.func @one_stream(%x: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  memref.copy %x, %b {stow.stream = 1} : !t to !t
  return
}

// CHECK-LABEL: @two_streams
// CHECK-SAME: stow.arena_size = 128 :
func.func @two_streams(%x: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.copy %x, %a : !t to !t
  memref.copy %x, %b {stow.stream = 1} : !t to !t
  return
}

// CHECK-LABEL: @event
// CHECK-SAME: stow.arena_size = 64 :
func.func @event(%x: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  %e = stow.record {stow.stream = 1}
  stow.wait %e {stow.stream = 2}
  memref.copy %x, %b {stow.stream = 2} : !t to !t
  return
}

// CHECK-LABEL: @wait_that_may_not_run
// CHECK-SAME: stow.arena_size = 128 :
func.func @wait_that_may_not_run(%x: !t, %c: i1) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  %e = stow.record {stow.stream = 1}
  scf.if %c {
    stow.wait %e {stow.stream = 2}
  }
  memref.copy %x, %b {stow.stream = 2} : !t to !t
  return
}

// CHECK-LABEL: @data_edge
// CHECK-SAME: stow.arena_size = 64 :
func.func @data_edge(%x: !t, %y: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  memref.copy %a, %y {stow.stream = 1} : !t to !t
  memref.copy %y, %b {stow.stream = 2} : !t to !t
  return
}

// CHECK-LABEL: @stream_group
// CHECK-SAME: stow.arena_size = 64 :
func.func @stream_group(%x: !t) attributes {stow.stream_groups = [[1, 2]]} {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  memref.copy %x, %a {stow.stream = 1} : !t to !t
  memref.copy %x, %b {stow.stream = 2} : !t to !t
  return
}

// The chain needs two buffers, and the unrelated one a third.
// CHECK-LABEL: @any_order
// CHECK-SAME: stow.arena_size = 192 :
func.func @any_order(%x: !t) attributes {stow.any_order} {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  %unrelated = memref.alloc() : !t
  memref.copy %x, %a : !t to !t
  memref.copy %a, %b : !t to !t
  memref.copy %b, %c : !t to !t
  memref.copy %x, %unrelated : !t to !t
  return
}

// The next trip's stream 1 may run beside this trip's stream 2.
// CHECK-LABEL: @trips_overlap
// CHECK-SAME: stow.arena_size = 128 :
func.func @trips_overlap(%x: !t) {
  affine.for %i = 0 to 4 {
    %a = memref.alloc() : !t
    %b = memref.alloc() : !t
    memref.copy %x, %a {stow.stream = 1} : !t to !t
    %e = stow.record {stow.stream = 1}
    stow.wait %e {stow.stream = 2}
    memref.copy %x, %b {stow.stream = 2} : !t to !t
  }
  return
}

// CHECK-LABEL: @trips_are_joined
// CHECK-SAME: stow.arena_size = 64 :
func.func @trips_are_joined(%x: !t) {
  affine.for %i = 0 to 4 {
    %a = memref.alloc() : !t
    %b = memref.alloc() : !t
    memref.copy %x, %a {stow.stream = 1} : !t to !t
    %e = stow.record {stow.stream = 1}
    stow.wait %e {stow.stream = 2}
    memref.copy %x, %b {stow.stream = 2} : !t to !t
    %f = stow.record {stow.stream = 2}
    stow.wait %f {stow.stream = 1}
  }
  return
}

// %a and %b share; %c is written while both tasks may run.
// CHECK-LABEL: @tasks
// CHECK-SAME: stow.arena_size = 128 :
func.func @tasks(%x: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  %first = async.execute {
    memref.copy %x, %a : !t to !t
    async.yield
  }
  %second = async.execute [%first] {
    memref.copy %x, %b : !t to !t
    async.yield
  }
  memref.copy %x, %c : !t to !t
  async.await %second : !async.token
  return
}

// CHECK-LABEL: @task_group
// CHECK-SAME: stow.arena_size = 64 :
func.func @task_group(%x: !t, %n: index) {
  %a = memref.alloc() : !t
  %group = async.create_group %n : !async.group
  affine.for %i = 0 to %n {
    %task = async.execute {
      memref.copy %a, %x : !t to !t
      async.yield
    }
    %rank = async.add_to_group %task, %group : !async.token
  }
  async.await_all %group
  %b = memref.alloc() : !t
  memref.copy %x, %b : !t to !t
  return
}

// CHECK-LABEL: @gpu_tokens
// CHECK-SAME: stow.arena_size = 128 :
func.func @gpu_tokens(%x: !t) {
  %a = memref.alloc() : !t
  %b = memref.alloc() : !t
  %c = memref.alloc() : !t
  %s = gpu.wait async
  %first = gpu.memcpy async [%s] %a, %x : !t, !t
  %second = gpu.memcpy async [%first] %b, %x : !t, !t
  %other = gpu.memcpy async [%s] %c, %x : !t, !t
  gpu.wait [%second, %other]
  return
}

// CHECK-LABEL: @token_through_a_loop
// CHECK-SAME: stow.arena_size = 64 :
// CHECK-NOT: memref.alloc
func.func @token_through_a_loop(%x: !t) {
  %a = memref.alloc() : !t
  %start = gpu.wait async
  %last = affine.for %i = 0 to 4 iter_args(%t = %start) -> !gpu.async.token {
    %next = gpu.memcpy async [%t] %a, %x : !t, !t
    affine.yield %next : !gpu.async.token
  }
  gpu.wait [%last]
  %b = memref.alloc() : !t
  memref.copy %x, %b : !t to !t
  return
}

// The last trip's token says nothing of the earlier trips.
// CHECK-LABEL: @token_of_the_last_trip_only
// CHECK: memref.alloc
// CHECK-NOT: memref.dealloc
func.func @token_of_the_last_trip_only(%x: !t) {
  %a = memref.alloc() : !t
  %start = gpu.wait async
  %last = affine.for %i = 0 to 4 iter_args(%t = %start) -> !gpu.async.token {
    %next = gpu.memcpy async %a, %x : !t, !t
    affine.yield %next : !gpu.async.token
  }
  gpu.wait [%last]
  return
}
