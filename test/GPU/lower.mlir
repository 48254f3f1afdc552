// RUN: stow-opt %s --split-input-file --stow-lower-gpu | FileCheck %s

// CHECK-LABEL: func @swap(
// CHECK:       %[[HOST:.*]] = memref.alloc() {alignment = 4096 : i64, stow.pool = "host"}
// CHECK:       gpu.host_register
// CHECK:       %[[T0:.*]] = gpu.wait async{{$}}
// CHECK:       %[[ARENA:.*]], %[[T1:.*]] = gpu.alloc async [%[[T0]]] () : memref<128xi8>
// CHECK:       %[[FILLED:.*]] = gpu.launch_func async [%[[T1]]]
//   The copy and the next kernel both follow the fill, and not each other.
// CHECK:       %[[OUT0:.*]] = gpu.wait async [%[[FILLED]], %[[FILLED]]]
// CHECK:       %[[OUT:.*]] = gpu.memcpy async [%[[OUT0]]]
// CHECK:       %[[BESIDE:.*]] = gpu.launch_func async [%[[FILLED]]]
// CHECK:       %[[IN0:.*]] = gpu.wait async [%[[OUT]], %[[BESIDE]]]
// CHECK:       %[[IN:.*]] = gpu.memcpy async [%[[IN0]]]
// CHECK:       %[[JOINED:.*]] = gpu.wait async [%[[OUT]], %[[IN]], %[[BESIDE]]]
// CHECK:       %[[COPIED:.*]] = gpu.memcpy async [%[[JOINED]]] %arg0,
// CHECK:       %[[FREED:.*]] = gpu.dealloc async [%[[COPIED]]] %[[ARENA]]
// CHECK-NEXT:  gpu.wait [%[[BESIDE]], %[[OUT]], %[[IN]], %[[FREED]]]
// CHECK:       gpu.host_unregister
// CHECK-NEXT:  memref.dealloc %[[HOST]]
//   Equal kernels stand once.
// CHECK:       gpu.func @kernel0
// CHECK-NOT:   gpu.func
func.func @swap(%out: memref<16xf32>, %x: f32) {
  %host = stow.arena "host" alignment 64 : memref<64xi8>
  %arena = stow.arena "device" alignment 64 : memref<128xi8>
  %a = stow.slot %arena[0] : memref<128xi8> to memref<16xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<16xf32>)
  %far = stow.slot %host[0] : memref<64xi8> to memref<16xf32>
  %left = stow.swap_out %a to %far : memref<16xf32> to memref<16xf32>
  linalg.fill ins(%x : f32) outs(%out : memref<16xf32>)
  stow.wait %left
  %b = stow.slot %arena[64] : memref<128xi8> to memref<16xf32>
  %back = stow.swap_in %far to %b : memref<16xf32> to memref<16xf32>
  stow.wait %back
  memref.copy %b, %out : memref<16xf32> to memref<16xf32>
  return
}

// -----

// A copy goes on while a loop runs.
// CHECK-LABEL: func @over_a_loop(
// CHECK:       %[[COPY:.*]] = gpu.memcpy async
// CHECK-NEXT:  scf.for
// CHECK:         %[[TOP:.*]] = llvm.intr.stacksave
// CHECK-NEXT:    %[[DONE:.*]] = gpu.launch_func
// CHECK-NEXT:    llvm.intr.stackrestore %[[TOP]]
// CHECK-NEXT:    gpu.wait [%[[DONE]]]
// CHECK-NEXT:  }
// CHECK-NEXT:  gpu.wait [%[[COPY]]]
func.func @over_a_loop(%far: memref<4xf32> {stow.pool = "host"}, %a: memref<4xf32>,
                       %b: memref<4xf32>, %n: index) {
  %token = stow.swap_in %far to %a : memref<4xf32> to memref<4xf32>
  scf.for %i = %n to %n step %n {
    linalg.add ins(%b, %b : memref<4xf32>, memref<4xf32>) outs(%b : memref<4xf32>)
  }
  stow.wait %token
  return
}

// -----

// A thread takes a column, and adds up its rows in order.
// CHECK-LABEL: func @outer_reduction(
// CHECK:       gpu.launch_func {{.*}} blocks in (%c4, {{.*}} threads in (%c256,
// CHECK:       gpu.func
// CHECK:         arith.cmpi ult, %{{.*}}, %c1000
// CHECK:         scf.for %{{.*}} to %c7
func.func @outer_reduction(%in: memref<7x1000xf32>, %out: memref<1000xf32>) {
  linalg.reduce { arith.addf } ins(%in : memref<7x1000xf32>) outs(%out : memref<1000xf32>)
      dimensions = [0]
  return
}

// -----

// CHECK-LABEL: func @load(
// CHECK:       %[[LANDING:.*]] = memref.alloca() : memref<i32>
// CHECK:       %[[COPY:.*]] = gpu.memcpy async [%{{.*}}] %[[LANDING]], %arg0
// CHECK-NEXT:  gpu.wait [%[[COPY]]]
// CHECK-NEXT:  memref.load %[[LANDING]][]
func.func @load(%a: memref<i32>) -> i32 {
  %x = memref.load %a[] : memref<i32>
  return %x : i32
}

// -----

// CHECK:       memref.global "private" @near_on_device : memref<memref<2xi32>>
// CHECK:       memref.global "private" @far : memref<2xi32> = dense<[3, 4]> {alignment = 4096
// CHECK-LABEL: llvm.func internal @stow_load()
// CHECK:       gpu.alloc
// CHECK:       gpu.memcpy
// CHECK:       gpu.host_register
// CHECK:       llvm.mlir.global_ctors ctors = [@stow_load]
// CHECK-LABEL: llvm.func internal @stow_unload()
// CHECK:       gpu.dealloc
// CHECK:       gpu.host_unregister
// CHECK:       llvm.mlir.global_dtors dtors = [@stow_unload]
memref.global "private" constant @near : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @far : memref<2xi32> = dense<[3, 4]> {stow.pool = "host"}
func.func @constants(%a: memref<2xi32>, %b: memref<2xi32>) {
  %near = memref.get_global @near : memref<2xi32>
  memref.copy %near, %a : memref<2xi32> to memref<2xi32>
  %far = memref.get_global @far : memref<2xi32>
  %token = stow.swap_in %far to %b : memref<2xi32> to memref<2xi32>
  stow.wait %token
  return
}
