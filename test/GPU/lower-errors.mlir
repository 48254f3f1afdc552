// RUN: stow-opt %s --split-input-file --stow-lower-gpu --verify-diagnostics

func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{it is not bufferized}}
  %b = arith.addf %a, %a : tensor<4xf32>
  return %b : tensor<4xf32>
}

// -----

func.func @f() {
  // expected-error @below {{'memref<4xf32, 1>' is not in the default memory space}}
  %a = memref.alloc() : memref<4xf32, 1>
  return
}

// -----

func.func @f(%a: memref<memref<f32>>, %b: memref<memref<f32>>) {
  // expected-error @below {{holds other buffers, and can only be loaded from and stored to}}
  memref.copy %a, %b : memref<memref<f32>> to memref<memref<f32>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{'gpu.alloc' needs the identity layout}}
  %a = memref.alloc() : memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{it needs an alignment of 512, and the driver gives 256}}
  %a = stow.arena "device" alignment 512 : memref<64xi8>
  return
}

// -----

func.func @f(%c: i1) {
  scf.if %c {
    // expected-error @below {{it is not in its function's first block}}
    %a = memref.alloca() : memref<f32>
  }
  return
}

// -----

func.func private @print(memref<4xf32>)
func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{the callee is not in this module, and may expect host memory}}
  call @print(%a) : (memref<4xf32>) -> ()
  return
}

// -----

func.func @f(%a: memref<f32>, %x: f32) {
  // expected-error @below {{it would touch device memory from the host}}
  %old = memref.atomic_rmw addf %x, %a[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @below {{it would touch device memory from the host}}
  linalg.softmax dimension(0) ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %shape: memref<1xindex>) {
  // expected-error @below {{it would touch device memory from the host}}
  %b = memref.reshape %a(%shape) : (memref<4xf32>, memref<1xindex>) -> memref<?xf32>
  return
}

// -----

func.func @f(%address: i64) {
  // expected-error @below {{it would touch device memory from the host}}
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  return
}

// -----

func.func @f(%a: memref<*xf32>, %b: memref<*xf32>) {
  // expected-error @below {{is not ranked and strided}}
  memref.copy %a, %b : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func private @g() -> f32
func.func @f(%a: memref<4xf32>) {
  linalg.map outs(%a : memref<4xf32>) (%old: f32) {
    // expected-error @below {{it is inside a kernel, and needs the host}}
    %x = func.call @g() : () -> f32
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32> {stow.pool = "host"}, %b: memref<4xf32>) {
  // expected-error @below {{only swaps may touch the host pool}}
  linalg.copy ins(%b : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

!halves = memref<4xf32, affine_map<(i) -> (i floordiv 2 + i mod 2 * 2)>>
func.func @f(%a: !halves, %b: memref<4xf32> {stow.pool = "host"}) {
  // expected-error @below {{is not strided}}
  %token = stow.swap_out %a to %b : !halves to memref<4xf32>
  stow.wait %token
  return
}

// -----

func.func @f(%c: i1, %b: memref<4xf32>) {
  %a = memref.alloc() {stow.pool = "host"} : memref<4xf32>
  // expected-error @below {{it passes on a host buffer that is not planned}}
  %either = arith.select %c, %a, %b : memref<4xf32>
  return
}

// -----

memref.global @state : memref<f32> = dense<0.0>
func.func @f() {
  // expected-error @below {{other code could use @state on the host}}
  %a = memref.get_global @state : memref<f32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{this lowering makes all tasks and streams itself}}
  gpu.wait
  return
}

// -----

func.func @f() {
  // expected-error @below {{this lowering makes all tasks and streams itself}}
  %token = async.execute { async.yield }
  return
}

// -----

!wide = memref<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
func.func @f(%a: !wide, %b: !wide, %c: !wide, %d: !wide, %e: !wide, %f: !wide, %g: !wide, %h: !wide) {
  // expected-error @below {{its kernel needs 4288 bytes of parameters, and a launch takes 4096}}
  linalg.map ins(%a, %b, %c, %d, %e, %f, %g : !wide, !wide, !wide, !wide, !wide, !wide, !wide) outs(%h : !wide)
      (%x0: f32, %x1: f32, %x2: f32, %x3: f32, %x4: f32, %x5: f32, %x6: f32, %x7: f32) { linalg.yield %x0 : f32 }
  return
}

// -----

func.func @f(%x: memref<4xf32>, %n: index) {
  linalg.map outs(%x : memref<4xf32>) (%old: f32) {
    // expected-error @below {{a kernel's stack buffer must have a static size}}
    %a = memref.alloca(%n) : memref<?xf32>
    linalg.yield %old : f32
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>, %y: memref<4xi128>) {
  linalg.map ins(%x : memref<4xf32>) outs(%y : memref<4xi128>) (%in: f32, %old: i128) {
    // expected-error @below {{a kernel has no floating-point ops on 'i128'}}
    %wide = arith.fptosi %in : f32 to i128
    linalg.yield %wide : i128
  }
  return
}
