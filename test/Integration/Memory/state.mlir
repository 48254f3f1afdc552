// A tensor keeps the value that it was read with, whatever is written later.

// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-pipeline=skip=raise,canonicalize,partition,schedule | %execute | FileCheck %s

!v = tensor<4xi32>
!m = memref<4xi32>
func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})
ml_program.global private mutable @variable(dense<5> : !v) : !v
memref.global "private" @buffer : !m = dense<7>

func.func private @show(%t: !v) {
  %any = tensor.cast %t : !v to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func private @set_variable(%new: !v) {
  ml_program.global_store @variable = %new : !v
  return
}

func.func private @swap_buffer(%given: !v, %new: !v) -> !v {
  %m = memref.get_global @buffer : !m
  bufferization.materialize_in_destination %new in writable %m : (!v, !m) -> ()
  %sum = arith.addi %given, %new : !v
  return %sum : !v
}

func.func private @read(%m: !m) -> !v {
  %t = bufferization.to_tensor %m restrict : !m to !v
  return %t : !v
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %nine = arith.constant 9 : i32
  %x = arith.constant dense<[1, 2, 3, 4]> : !v

  // A callee stores to the global.
  // CHECK: [5, 5, 5, 5]
  %old = ml_program.global_load @variable : !v
  call @set_variable(%x) : (!v) -> ()
  call @show(%old) : (!v) -> ()

  // An update of a loaded tensor is no store.
  // CHECK: [9, 2, 3, 4]
  // CHECK: [1, 2, 3, 4]
  %loaded = ml_program.global_load @variable : !v
  %updated = tensor.insert %nine into %loaded[%c0] : !v
  call @show(%updated) : (!v) -> ()
  %again = ml_program.global_load @variable : !v
  call @show(%again) : (!v) -> ()

  // A callee overwrites what its argument was read from.
  // CHECK: [8, 9, 10, 11]
  %m = memref.get_global @buffer : !m
  %sevens = bufferization.to_tensor %m restrict : !m to !v
  %sum = call @swap_buffer(%sevens, %x) : (!v, !v) -> !v
  call @show(%sum) : (!v) -> ()

  // A callee returns what it read, and a loop then writes there.
  // CHECK-COUNT-3: [1, 2, 3, 4]
  // CHECK: [9, 9, 9, 4]
  %read = call @read(%m) : (!m) -> !v
  scf.for %i = %c0 to %c3 step %c1 {
    func.call @show(%read) : (!v) -> ()
    memref.store %nine, %m[%i] : !m
  }
  %last = call @read(%m) : (!m) -> !v
  call @show(%last) : (!v) -> ()
  return
}
