// RUN: stow-opt %s --split-input-file --verify-diagnostics --stow-plan-memory=budget=64

// expected-error @below {{@streams needs}}
func.func @streams(%x: f32) {
  // expected-note @below {{alive at the peak: 256 bytes, shared between streams}}
  %both = memref.alloc() : memref<64xf32>
  // expected-note @below {{alive at the peak: 256 bytes, temporary}}
  %one = memref.alloc() : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%both : memref<64xf32>)
  %view = memref.cast %both : memref<64xf32> to memref<?xf32>
  memref.copy %view, %one {stow.stream = 1} : memref<?xf32> to memref<64xf32>
  return
}

// -----

// A buffer is followed through a select, and a task counts as a stream.
// expected-error @below {{(not counted: arguments 256, globals 0, stack 0)}}
func.func @task(%x: f32, %which: i1, %other: memref<64xf32>) {
  // expected-note @below {{alive at the peak: 256 bytes, shared between streams}}
  %a = memref.alloc() : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
  %picked = arith.select %which, %a, %other : memref<64xf32>
  %done = async.execute {
    linalg.fill ins(%x : f32) outs(%picked : memref<64xf32>)
    async.yield
  }
  async.await %done : !async.token
  return
}
