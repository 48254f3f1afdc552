// RUN: stow-opt %s --stow-pipeline --split-input-file --verify-diagnostics

func.func @read_between_writes(%x: i32) -> (i32, tensor<i32>) {
  %buffer = memref.alloc() : memref<i32>
  // expected-error @below {{needs 'restrict'}}
  %tensor = bufferization.to_tensor %buffer : memref<i32> to tensor<i32>
  memref.store %x, %buffer[] : memref<i32>
  %old = tensor.extract %tensor[] : tensor<i32>
  %new = arith.addi %old, %old : i32
  memref.store %new, %buffer[] : memref<i32>
  return %old, %tensor : i32, tensor<i32>
}

// -----

func.func private @keep(memref<i32>)

func.func @escapes() -> tensor<i32> {
  %buffer = memref.alloc() : memref<i32>
  call @keep(%buffer) : (memref<i32>) -> ()
  // expected-error @below {{needs 'restrict'}}
  %tensor = bufferization.to_tensor %buffer : memref<i32> to tensor<i32>
  return %tensor : tensor<i32>
}

// -----

// In place, the insertion would race with the task.
func.func @read_by_task(%seen: memref<i32>, %x: i32, %y: i32) -> tensor<i32> {
  %buffer = memref.alloc() : memref<i32>
  memref.store %x, %buffer[] : memref<i32>
  %task = async.execute {
    memref.copy %buffer, %seen : memref<i32> to memref<i32>
    async.yield
  }
  // expected-error @below {{needs 'restrict'}}
  %tensor = bufferization.to_tensor %buffer : memref<i32> to tensor<i32>
  %changed = tensor.insert %y into %tensor[] : tensor<i32>
  async.await %task : !async.token
  return %changed : tensor<i32>
}
