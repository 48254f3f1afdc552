// RUN: stow-opt %s --stow-insert-swaps=budget=128 | FileCheck %s --implicit-check-not=stow.swap
// RUN: stow-opt %s --stow-plan-pipeline="budget=128 strict" -o /dev/null

// A program that fits is left alone.
// RUN: stow-opt %s -o %t
// RUN: stow-opt %s --stow-insert-swaps=budget=256 | diff %t -
// RUN: stow-opt %s --stow-insert-swaps | diff %t -

// A call of @busy takes the whole budget, so all else must be on the host.
!b = memref<16xf32>
!busy = memref<32xf32>
func.func private @busy(!busy)

// CHECK-LABEL: func @idle
// CHECK:      %[[A:.*]] = memref.alloc() : memref<16xf32>
// CHECK-NEXT: %[[HOST:.*]] = memref.alloc() {{.*}}stow.pool = "host"} : memref<16xf32>
// CHECK:      %[[OUT:.*]] = stow.swap_out %[[A]] to %[[HOST]]
// CHECK:      stow.wait %[[OUT]]
// CHECK:      call @busy
// CHECK:      %[[NEW:.*]] = memref.alloc() {{.*}}: memref<16xf32>
// CHECK-NEXT: %[[IN:.*]] = stow.swap_in %[[HOST]] to %[[NEW]]
// CHECK-NEXT: stow.wait %[[IN]]
// CHECK-NEXT: memref.copy %[[NEW]], %arg1
func.func @idle(%x: f32, %out: !b) {
  %a = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  memref.copy %a, %out : !b to !b
  memref.dealloc %a : !b
  return
}

// Near readers share a swap-in, and a clean host copy serves again.
// CHECK-LABEL: func @read_often
// CHECK: stow.swap_out %{{.*}} to %[[HOST:[^ ]*]]
// CHECK: call @busy
// CHECK: stow.swap_in %[[HOST]] to %[[FIRST:[^ ]*]]
// CHECK: memref.copy %[[FIRST]]
// CHECK: memref.copy %[[FIRST]]
// CHECK: call @busy
// CHECK: stow.swap_in %[[HOST]] to %[[SECOND:[^ ]*]]
// CHECK: memref.copy %[[SECOND]]
func.func @read_often(%x: f32, %out: !b) {
  %a = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  memref.copy %a, %out : !b to !b
  linalg.fill ins(%x : f32) outs(%out : !b)
  memref.copy %a, %out : !b to !b
  %u = memref.alloc() : !busy
  call @busy(%u) : (!busy) -> ()
  memref.copy %a, %out : !b to !b
  return
}

// The view is made again on the new buffer, and what it writes is copied out.
// CHECK-LABEL: func @written_through_a_view
// CHECK: stow.swap_out %{{.*}} to %[[HOST:[^ ]*]]
// CHECK: stow.swap_in %[[HOST]] to %[[NEW:[^ ]*]]
// CHECK: %[[SQUARE:.*]] = memref.expand_shape %[[NEW]]
// CHECK: %[[ROW:.*]] = memref.subview %[[SQUARE]][%arg2, 0]
// CHECK: linalg.fill {{.*}} outs(%[[ROW]]
// CHECK: stow.swap_out %[[NEW]] to %[[HOST]]
// CHECK: stow.swap_in %[[HOST]]
!row = memref<4xf32, strided<[1], offset: ?>>
func.func @written_through_a_view(%x: f32, %out: !b, %i: index) {
  %a = memref.alloc() : !b
  %square = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : !b into memref<4x4xf32>
  %row = memref.subview %square[%i, 0] [1, 4] [1, 1] : memref<4x4xf32> to !row
  memref.copy %out, %a : !b to !b
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  linalg.fill ins(%x : f32) outs(%row : !row)
  %u = memref.alloc() : !busy
  call @busy(%u) : (!busy) -> ()
  memref.copy %a, %out : !b to !b
  return
}

// Contents that are about to be replaced are not copied.
// CHECK-LABEL: func @replaced
// CHECK:      call @busy
// CHECK-NEXT: %[[NEW:.*]] = memref.alloc() {{.*}}: memref<16xf32>
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[NEW]]
func.func @replaced(%x: f32, %out: !b) {
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  linalg.fill ins(%x : f32) outs(%a : !b)
  memref.copy %a, %out : !b to !b
  return
}

// This op writes the diagonal alone.
// CHECK-LABEL: func @partly_replaced
// CHECK: stow.swap_out
// CHECK: stow.swap_in
// CHECK: linalg.generic
func.func @partly_replaced(%x: f32, %out: memref<4x4xf32>) {
  %a = memref.alloc() : memref<4x4xf32>
  memref.copy %out, %a : memref<4x4xf32> to memref<4x4xf32>
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      outs(%a : memref<4x4xf32>) {
  ^bb0(%old: f32):
    linalg.yield %x : f32
  }
  memref.copy %a, %out : memref<4x4xf32> to memref<4x4xf32>
  return
}

// CHECK-LABEL: func @shape_alone
// CHECK: memref.alloc(%arg1) {{.*}}stow.bound = [16], stow.pool = "host"}
// CHECK: stow.swap_out
// CHECK: memref.dim
// CHECK: call @busy
// CHECK: memref.alloc(%arg1) {{.*}}stow.bound = [16]}
// CHECK: stow.swap_in
func.func @shape_alone(%out: memref<?xf32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n) {stow.bound = [16]} : memref<?xf32>
  memref.copy %out, %a : memref<?xf32> to memref<?xf32>
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  %length = memref.dim %a, %c0 : memref<?xf32>
  call @busy(%t) : (!busy) -> ()
  memref.copy %a, %out : memref<?xf32> to memref<?xf32>
  return %length : index
}

// CHECK-LABEL: func @idle_over_a_loop
// CHECK:      stow.swap_out
// CHECK:      scf.for
// CHECK-NEXT:   memref.alloc
// CHECK-NEXT:   call @busy
// CHECK-NEXT: {{^ *}}}
// CHECK:      stow.swap_in
func.func @idle_over_a_loop(%out: !b, %n: index, %step: index) {
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  scf.for %i = %step to %n step %step {
    %t = memref.alloc() : !busy
    func.call @busy(%t) : (!busy) -> ()
  }
  memref.copy %a, %out : !b to !b
  return
}

// CHECK-LABEL: func @idle_in_a_loop
// CHECK: scf.for
// CHECK:   stow.swap_out
// CHECK:   call @busy
// CHECK:   stow.swap_in
// CHECK:   memref.copy
// CHECK-NEXT: }
func.func @idle_in_a_loop(%out: !b, %n: index, %step: index) {
  scf.for %i = %step to %n step %step {
    %a = memref.alloc() : !b
    memref.copy %out, %a : !b to !b
    %t = memref.alloc() : !busy
    func.call @busy(%t) : (!busy) -> ()
    memref.copy %a, %out : !b to !b
  }
  return
}

// It rests on the host, and each trip fetches it and writes it back.
// CHECK-LABEL: func @used_on_each_trip
// CHECK: stow.swap_out %{{.*}} to %[[HOST:[^ ]*]]
// CHECK: scf.for
// CHECK:   call @busy
// CHECK:   stow.swap_in %[[HOST]] to %[[TRIP:[^ ]*]]
// CHECK:   memref.store %{{.*}}, %[[TRIP]]
// CHECK:   stow.swap_out %[[TRIP]] to %[[HOST]]
// CHECK: {{^ *}}}
// CHECK: stow.swap_in %[[HOST]]
func.func @used_on_each_trip(%x: f32, %out: !b, %n: index, %step: index) {
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  scf.for %i = %step to %n step %step {
    %t = memref.alloc() : !busy
    func.call @busy(%t) : (!busy) -> ()
    memref.store %x, %a[%i] : !b
  }
  memref.copy %a, %out : !b to !b
  return
}

// CHECK-LABEL: func @idle_in_a_branch
// CHECK:      scf.if
// CHECK:        stow.swap_out
// CHECK:        stow.swap_in %{{.*}} to %[[NEW:[^ ]*]]
// CHECK:        scf.yield %[[NEW]]
// CHECK-NEXT: } else {
func.func @idle_in_a_branch(%c: i1, %out: !b) {
  %r = scf.if %c -> !b {
    %a = memref.alloc() : !b
    memref.copy %out, %a : !b to !b
    %t = memref.alloc() : !busy
    func.call @busy(%t) : (!busy) -> ()
    scf.yield %a : !b
  } else {
    scf.yield %out : !b
  }
  memref.copy %r, %out : !b to !b
  return
}

// The result of either branch moves as one buffer.
// CHECK-LABEL: func @result_of_a_branch
// CHECK: %[[R:.*]] = scf.if
// CHECK: stow.swap_out %[[R]]
// CHECK: stow.swap_in
func.func @result_of_a_branch(%c: i1, %x: f32, %out: !b) {
  %r = scf.if %c -> !b {
    %a = memref.alloc() : !b
    memref.copy %out, %a : !b to !b
    scf.yield %a : !b
  } else {
    %b = memref.alloc() : !b
    linalg.fill ins(%x : f32) outs(%b : !b)
    scf.yield %b : !b
  }
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  memref.copy %r, %out : !b to !b
  return
}

// CHECK-LABEL: func @several_blocks
// CHECK: stow.swap_out
// CHECK: ^bb1:
// CHECK: ^bb2:
// CHECK: stow.swap_in
func.func @several_blocks(%c: i1, %out: !b) {
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  cf.br ^again
^again:
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  cf.cond_br %c, ^again, ^done
^done:
  memref.copy %a, %out : !b to !b
  return
}

// The caller makes room for its callee, which swaps too.
// CHECK-LABEL: func private @callee
// CHECK: stow.swap_out
// CHECK: stow.swap_in
// CHECK-LABEL: func @caller
// CHECK: stow.swap_out
// CHECK: call @callee
// CHECK: stow.swap_in
func.func private @callee(%out: !b) {
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  %t = memref.alloc() : !busy
  call @busy(%t) : (!busy) -> ()
  memref.copy %a, %out : !b to !b
  return
}
func.func @caller(%out: !b) {
  %a = memref.alloc() : !b
  memref.copy %out, %a : !b to !b
  call @callee(%out) : (!b) -> ()
  memref.copy %a, %out : !b to !b
  return
}
