// REQUIRES: nvptx
// RUN: stow-opt %s --stow-plan-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline=lower=gpu | env STAND_IN_LOG=%t %on_gpu | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOG < %t
// RUN: stow-opt %s --stow-plan-pipeline="lower=gpu poison" | %on_gpu | FileCheck %s

// LOG: left: 0 allocations, 0 pinned

memref.global "private" constant @table : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
memref.global "private" constant @far : memref<2x4xi32> = dense<[[11, 12, 13, 14], [15, 16, 17, 18]]>
    {stow.pool = "host"}
memref.global "private" constant @terms : memref<3x2xf32> = dense<[[1.0e8, 1.0], [-1.0e8, 1.0e8], [1.0, -1.0e8]]>
memref.global "private" @counter : memref<i32> = dense<40>

!row = memref<4xi32, strided<[1], offset: 4>>

func.func private @print(%a: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %hundred = arith.constant 100 : i32
  %digits = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %zero) -> i32 {
    %x = memref.load %a[%i] : memref<4xi32>
    %shifted = arith.muli %sum, %hundred : i32
    %next = arith.addi %shifted, %x : i32
    scf.yield %next : i32
  }
  vector.print %digits : i32
  return
}

// Upstream's copy would drop both offsets.
// CHECK: 15161718
func.func @swap_at_offsets() {
  %far = memref.get_global @far : memref<2x4xi32>
  %both = memref.alloc() : memref<2x4xi32>
  %from = memref.subview %far[1, 0] [1, 4] [1, 1] : memref<2x4xi32> to !row
  %to = memref.subview %both[1, 0] [1, 4] [1, 1] : memref<2x4xi32> to !row
  %token = stow.swap_in %from to %to : !row to !row
  stow.wait %token
  %flat = memref.alloc() : memref<4xi32>
  memref.copy %to, %flat : !row to memref<4xi32>
  call @print(%flat) : (memref<4xi32>) -> ()
  return
}

// CHECK-NEXT: 1030507
func.func @strided_copy() {
  %table = memref.get_global @table : memref<2x4xi32>
  %odd = memref.reinterpret_cast %table to offset: [0], sizes: [4], strides: [2]
      : memref<2x4xi32> to memref<4xi32, strided<[2]>>
  %stack = memref.alloca() : memref<4xi32>
  memref.copy %odd, %stack : memref<4xi32, strided<[2]>> to memref<4xi32>
  call @print(%stack) : (memref<4xi32>) -> ()
  return
}

// Any other order of the terms gives other sums.
// CHECK-NEXT: {{^}}1{{$}}
// CHECK-NEXT: {{^}}0{{$}}
func.func @sums_in_order() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %terms = memref.get_global @terms : memref<3x2xf32>
  %sums = memref.alloc() : memref<2xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<2xf32>)
  linalg.reduce { arith.addf } ins(%terms : memref<3x2xf32>) outs(%sums : memref<2xf32>) dimensions = [0]
  %first = memref.load %sums[%c0] : memref<2xf32>
  %second = memref.load %sums[%c1] : memref<2xf32>
  vector.print %first : f32
  vector.print %second : f32
  return
}

// These loops are called parallel, but their iterations meet.
// CHECK-NEXT: 6081012
func.func @shared_outputs() {
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<2x4xi32>
  %sums = memref.alloc() : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%sums : memref<4xi32>)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%table : memref<2x4xi32>) outs(%sums : memref<4xi32>) {
  ^bb0(%x: i32, %sum: i32):
    %next = arith.addi %x, %sum : i32
    linalg.yield %next : i32
  }
  call @print(%sums) : (memref<4xi32>) -> ()
  return
}

// CHECK-NEXT: {{^}}41
// CHECK-NEXT: {{^}}42
func.func @state() {
  %one = arith.constant 1 : i32
  %counter = memref.get_global @counter : memref<i32>
  %old = memref.load %counter[] : memref<i32>
  %new = arith.addi %old, %one : i32
  memref.store %new, %counter[] : memref<i32>
  vector.print %new : i32
  return
}

// CHECK-NEXT: {{^}}0{{$}}
// CHECK-NEXT: {{^}}900{{$}}
func.func @dynamic(%n: index) {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %threes = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%three : i32) outs(%threes : memref<?xi32>)
  %total = memref.alloc() : memref<i32>
  memref.store %zero, %total[] : memref<i32>
  linalg.reduce { arith.addi } ins(%threes : memref<?xi32>) outs(%total : memref<i32>) dimensions = [0]
  %sum = memref.load %total[] : memref<i32>
  vector.print %sum : i32
  return
}

// A loop of loads and stores is one kernel, and a result may go to the host.
// CHECK-NEXT: 5060708
func.func @to_host() -> (memref<4xi32> {stow.pool = "host"}) {
  %c1 = arith.constant 1 : index
  %near = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %table = memref.get_global @table : memref<2x4xi32>
    %x = affine.load %table[%c1, %i] : memref<2x4xi32>
    affine.store %x, %near[%i] : memref<4xi32>
  }
  %far = memref.alloc() {stow.pool = "host"} : memref<4xi32>
  %token = stow.swap_out %near to %far : memref<4xi32> to memref<4xi32>
  stow.wait %token
  return %far : memref<4xi32>
}

func.func @from_host(%far: memref<4xi32> {stow.pool = "host"}) {
  %near = memref.alloc() : memref<4xi32>
  %token = stow.swap_in %far to %near : memref<4xi32> to memref<4xi32>
  stow.wait %token
  call @print(%near) : (memref<4xi32>) -> ()
  return
}

// The planner frees these through a table of descriptors, which stays on the host.
// CHECK-NEXT: {{^}}2{{$}}
func.func @unplanned_in_a_loop(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc(%n) : memref<?xindex>
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> memref<?xindex> {
    %new = memref.alloc(%n) : memref<?xindex>
    linalg.fill ins(%i : index) outs(%new : memref<?xindex>)
    scf.yield %new : memref<?xindex>
  }
  %x = memref.load %last[%c1] : memref<?xindex>
  vector.print %x : index
  return
}

// The parameters of this many launches would overflow the host's stack.
// CHECK-NEXT: {{^}}20000
!big = memref<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi32>
func.func @long_loop() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant 20000 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %step = memref.alloc() : !big
  %sum = memref.alloc() : !big
  linalg.fill ins(%one : i32) outs(%step : !big)
  linalg.fill ins(%zero : i32) outs(%sum : !big)
  scf.for %i = %c0 to %trips step %c1 {
    linalg.add ins(%sum, %step : !big, !big) outs(%sum : !big)
  }
  %scalar = memref.collapse_shape %sum [] : !big into memref<i32>
  %x = memref.load %scalar[] : memref<i32>
  vector.print %x : i32
  return
}

func.func @main() {
  %none = arith.constant 0 : index
  %many = arith.constant 300 : index
  call @swap_at_offsets() : () -> ()
  call @strided_copy() : () -> ()
  call @sums_in_order() : () -> ()
  call @shared_outputs() : () -> ()
  call @state() : () -> ()
  call @state() : () -> ()
  call @dynamic(%none) : (index) -> ()
  call @dynamic(%many) : (index) -> ()
  %far = call @to_host() : () -> memref<4xi32>
  call @from_host(%far) : (memref<4xi32>) -> ()
  call @unplanned_in_a_loop(%many) : (index) -> ()
  call @long_loop() : () -> ()
  return
}
