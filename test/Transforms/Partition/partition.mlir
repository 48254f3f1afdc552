// RUN: stow-opt %s --split-input-file --stow-partition=ops=math,arith.addf | FileCheck %s

// One arm of the diamond leaves the listed ops and comes back.
// CHECK-LABEL: @diamond
// CHECK:      %[[A:.*]] = stow.partition(%arg0)
// CHECK:        math.exp
// CHECK:      %[[B:.*]] = arith.negf %[[A]]
// CHECK-NEXT: stow.partition(%[[A]], %[[B]])
// CHECK:        arith.addf
!t = tensor<4xf32>
func.func @diamond(%x: !t) -> !t {
  %a = math.exp %x : !t
  %b = arith.negf %a : !t
  %c = arith.addf %a, %b : !t
  return %c : !t
}

// -----

// {a, c} and {b, d} are each legal, but not both.
// CHECK-LABEL: @crossed_merges
// CHECK:      stow.partition(%arg1)
// CHECK:        math.sin
// CHECK-NEXT:   stow.yield
// CHECK:      stow.partition
// CHECK:        math.exp
// CHECK-NEXT:   arith.addf
// CHECK:      stow.partition
// CHECK:        arith.addf
func.func @crossed_merges(%x: f32, %y: f32) -> (f32, f32) {
  %a = math.exp %x : f32
  %b = math.sin %y : f32
  %from_a = arith.negf %a : f32
  %from_b = arith.negf %b : f32
  %c = arith.addf %a, %from_b : f32
  %d = arith.addf %b, %from_a : f32
  return %c, %d : f32, f32
}

// -----

// CHECK-LABEL: @result_read_inside
// CHECK:      %[[P:.*]]:2 = stow.partition(%arg0)
// CHECK:        %[[C:.*]] = math.exp
// CHECK-NEXT:   %[[D:.*]] = math.sin %[[C]]
// CHECK-NEXT:   stow.yield %[[C]], %[[D]]
// CHECK:      return %[[P]]#1, %[[P]]#0
!t = tensor<4xf32>
func.func @result_read_inside(%x: !t) -> (!t, !t) {
  %c = math.exp %x : !t
  %d = math.sin %c : !t
  return %d, %c : !t, !t
}

// -----

// Inputs come in the order of their first reads. Scalar constants are copied.
// CHECK-LABEL: @input_order
// CHECK-NEXT: stow.partition(%arg2, %arg0, %arg1)
// CHECK:        arith.constant 1.0
func.func @input_order(%x: f32, %y: f32, %z: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %a = arith.addf %z, %x : f32
  %b = math.fma %y, %z, %a : f32
  %c = arith.addf %b, %one : f32
  return %c : f32
}

// -----

// CHECK-LABEL: @shared_input_does_not_connect
// CHECK-COUNT-2: stow.partition(%arg0)
func.func @shared_input_does_not_connect(%x: f32) -> (f32, f32) {
  %a = math.exp %x : f32
  %b = math.sin %x : f32
  return %a, %b : f32, f32
}

// -----

// The branch captures %a, so it lies on a path from %a to %c.
// CHECK-LABEL: @captured_value
// CHECK:      %[[A:.*]] = stow.partition(%arg0)
// CHECK:      %[[B:.*]] = scf.if
// CHECK-NEXT:   stow.partition(%[[A]])
// CHECK:          math.sin
// CHECK-NEXT:     math.cos
// CHECK:      stow.partition(%[[A]], %[[B]])
func.func @captured_value(%x: f32, %p: i1) -> f32 {
  %a = math.exp %x : f32
  %b = scf.if %p -> f32 {
    %s = math.sin %a : f32
    %t = math.cos %s : f32
    scf.yield %t : f32
  } else {
    scf.yield %x : f32
  }
  %c = arith.addf %a, %b : f32
  return %c : f32
}

// -----

// %a reaches %c through memory alone.
// CHECK-LABEL: @path_through_memory
// CHECK:      stow.partition(%arg0)
// CHECK:      memref.store
// CHECK-NEXT: memref.load
// CHECK-NEXT: stow.partition
func.func @path_through_memory(%x: f32, %m: memref<f32>) -> f32 {
  %a = math.exp %x : f32
  memref.store %a, %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  %c = arith.addf %a, %b : f32
  return %c : f32
}

// -----

// CHECK-LABEL: @unrelated_store
// CHECK:      math.exp
// CHECK-NEXT: math.sin
func.func @unrelated_store(%x: f32, %m: memref<f32>) -> f32 {
  %a = math.exp %x : f32
  memref.store %x, %m[] : memref<f32>
  %b = math.sin %a : f32
  return %b : f32
}

// -----

// %t is the buffer itself, so it must be read before the buffer is freed.
// CHECK-LABEL: @tensor_of_a_buffer
// CHECK: math.exp
// CHECK: memref.dealloc
// CHECK: math.sin
!t = tensor<4xf32>
func.func @tensor_of_a_buffer(%m: memref<4xf32>) -> !t {
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to !t
  %a = math.exp %t : !t
  memref.dealloc %m : memref<4xf32>
  %b = math.sin %a : !t
  return %b : !t
}

// -----

// CHECK-LABEL: @streams
// CHECK:      stow.partition
// CHECK:        math.exp
// CHECK:      stow.record
// CHECK-NEXT: stow.wait
// CHECK-NEXT: math.cos %{{.*}} {stow.stream = 1 : i64}
// CHECK-NEXT: stow.partition
// CHECK:        math.sin
!t = tensor<4xf32>
func.func @streams(%x: !t) -> (!t, !t) {
  %a = math.exp %x : !t
  %done = stow.record
  stow.wait %done {stow.stream = 1}
  %c = math.cos %a {stow.stream = 1} : !t
  %b = math.sin %a : !t
  return %b, %c : !t, !t
}

// -----

// CHECK-LABEL: @loop_body
// CHECK:      scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %arg0)
// CHECK-NEXT:   stow.partition(%[[CARRIED]], %arg0)
// CHECK:          math.exp
// CHECK-NEXT:     arith.addf
!t = tensor<4xf32>
func.func @loop_body(%x: !t, %n: index) -> !t {
  %r = scf.for %i = %n to %n step %n iter_args(%y = %x) -> !t {
    %a = math.exp %y : !t
    %b = arith.addf %a, %x : !t
    scf.yield %b : !t
  }
  return %r : !t
}

// -----

// CHECK-LABEL: @read_in_another_block
// CHECK:      %[[P:.*]]:2 = stow.partition(%arg0)
// CHECK:      cf.br ^bb1(%[[P]]#1 : f32)
// CHECK:      stow.partition(%[[P]]#0, %{{.*}})
func.func @read_in_another_block(%x: f32) -> f32 {
  %a = math.exp %x : f32
  %b = math.sin %a : f32
  cf.br ^next(%b : f32)
^next(%y: f32):
  %c = arith.addf %a, %y : f32
  return %c : f32
}

// -----

// CHECK-LABEL: @linalg_body_is_left_alone
// CHECK-NOT: stow.partition
!t = tensor<4xf32>
func.func @linalg_body_is_left_alone(%x: !t) -> !t {
  %a = linalg.map {math.exp} ins(%x : !t) outs(%x : !t)
  %b = math.sin %a {stow.keep} : !t
  return %b : !t
}
