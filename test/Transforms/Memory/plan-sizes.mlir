// RUN: stow-opt %s --stow-plan-memory="alignment=1 strict" | FileCheck %s

// CHECK: @i1() {{.*}} stow.arena_size = 300 :
func.func @i1() { %0 = memref.alloc() : memref<300xi1> return }
// CHECK: @i4() {{.*}} stow.arena_size = 7 :
func.func @i4() { %0 = memref.alloc() : memref<7xi4> return }
// CHECK: @i24() {{.*}} stow.arena_size = 12 :
func.func @i24() { %0 = memref.alloc() : memref<3xi24> return }
// CHECK: @f80() {{.*}} stow.arena_size = 32 :
func.func @f80() { %0 = memref.alloc() : memref<2xf80> return }
// CHECK: @index() attributes {stow.arena_alignment = 8 : i64, stow.arena_size = 24 :
func.func @index() { %0 = memref.alloc() : memref<3xindex> return }
// CHECK: @complex() {{.*}} stow.arena_size = 48 :
func.func @complex() { %0 = memref.alloc() : memref<3xcomplex<f64>> return }
// CHECK: @vector() {{.*}} stow.arena_size = 144 :
func.func @vector() { %0 = memref.alloc() : memref<3xvector<3x3xi32>> return }
// CHECK: @strided() {{.*}} stow.arena_size = 48 :
func.func @strided() { %0 = memref.alloc() : memref<4xi32, strided<[3], offset: 2>> return }
// CHECK: @empty() {{.*}} stow.arena_size = 0 :
func.func @empty() { %0 = memref.alloc() : memref<0x4xf32> return }
// CHECK: @aligned() attributes {stow.arena_alignment = 4096 : i64, stow.arena_size = 3 :
func.func @aligned() { %0 = memref.alloc() {alignment = 4096} : memref<3xi8> return }

// CHECK: @past_4_gib() {{.*}} stow.arena_size = 17179869184 :
// CHECK: stow.slot %arena[8589934592]
func.func @past_4_gib() {
  %a = memref.alloc() : memref<2147483648xf32>
  %b = memref.alloc() : memref<2147483648xf32>
  memref.copy %a, %b : memref<2147483648xf32> to memref<2147483648xf32>
  return
}

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  // CHECK: @narrow_index() {{.*}} stow.arena_size = 12 :
  func.func @narrow_index() { %0 = memref.alloc() : memref<3xindex> return }
}

// CHECK: @large_bound({{.*}} stow.arena_size = 3000000000 :
func.func @large_bound(%x: memref<?xi8> {stow.bound = [3000000000]}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi8>
  %0 = memref.alloc(%n) : memref<?xi8>
  return
}

// CHECK: @as_large_as_a_slice({{.*}} stow.arena_size = 8 :
func.func @as_large_as_a_slice(%x: memref<8xi8>, %n: index) {
  %slice = memref.subview %x[0] [%n] [1] : memref<8xi8> to memref<?xi8, strided<[1]>>
  %0 = memref.alloc(%n) : memref<?xi8>
  memref.copy %slice, %0 : memref<?xi8, strided<[1]>> to memref<?xi8>
  return
}
