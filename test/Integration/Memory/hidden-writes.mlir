// No read of a buffer moves past a write that reaches it by another name.

// RUN: rm -rf %t && split-file %s %t
// RUN: stow-opt %t/inside.mlir --stow-pipeline | %execute | FileCheck %s
// RUN: stow-opt %t/inside.mlir --stow-pipeline=skip=fuse | %execute | FileCheck %s

// A caller that Stowage never sees passes one buffer twice.
// RUN: stow-opt %t/public.mlir --stow-pipeline | sed '/^module/d; /^}/d' > %t/planned
// RUN: cat %t/planned %t/caller.mlir | %execute | FileCheck %s --check-prefix=PUBLIC

//--- inside.mlir
!v = tensor<4xi32>
!m = memref<4xi32>
func.func private @memset(index, i32, index) -> index
memref.global "private" @state : !m = dense<[1, 2, 3, 4]>

func.func private @square_and_clear(%in: !m, %out: !m) -> i32 {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %x = bufferization.to_tensor %in restrict : !m to !v
  %square = arith.muli %x, %x : !v
  linalg.fill ins(%zero : i32) outs(%out : !m)
  %twice = arith.addi %square, %square : !v
  %element = tensor.extract %twice[%c1] : !v
  return %element : i32
}

// The two broadcasts make the scheduler choose a new order, in which the older
// view must still come before the update.
!rows = tensor<8x4xi32>
func.func @two_views(%x: !v) -> (!v, !v) {
  %c1 = arith.constant 1 : index
  %mark = arith.constant -1 : i32
  %first = memref.get_global @state : !m
  %old = bufferization.to_tensor %first restrict : !m to !v
  %empty = tensor.empty() : !rows
  %a = linalg.broadcast ins(%x : !v) outs(%empty : !rows) dimensions = [0] {stow.keep}
  %b = linalg.broadcast ins(%x : !v) outs(%empty : !rows) dimensions = [0] {stow.keep}
  %half = linalg.reduce {arith.addi} ins(%a : !rows) outs(%x : !v) dimensions = [0]
  %sums = linalg.reduce {arith.addi} ins(%b : !rows) outs(%half : !v) dimensions = [0]
  %second = memref.get_global @state : !m
  %writable = bufferization.to_tensor %second restrict writable : !m to !v
  %new = tensor.insert %mark into %writable[%c1] : !v
  bufferization.materialize_in_destination %new in writable %second : (!v, !m) -> ()
  return %sums, %old : !v, !v
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %buffer = memref.alloc() : !m

  // An indirect call passes one buffer twice.
  // CHECK: {{^}}18{{$}}
  linalg.fill ins(%three : i32) outs(%buffer : !m)
  %callee = func.constant @square_and_clear : (!m, !m) -> i32
  %0 = func.call_indirect %callee(%buffer, %buffer) : (!m, !m) -> i32
  vector.print %0 : i32

  // An external function writes through the buffer's address.
  // CHECK-NEXT: {{^}}18{{$}}
  // CHECK-NEXT: {{^}}0{{$}}
  %other = memref.alloc() : !m
  linalg.fill ins(%three : i32) outs(%other : !m)
  %x = bufferization.to_tensor %other restrict : !m to !v
  %square = arith.muli %x, %x : !v
  %address = memref.extract_aligned_pointer_as_index %other : !m -> index
  %same = call @memset(%address, %zero, %c16) : (index, i32, index) -> index
  %twice = arith.addi %square, %square : !v
  %1 = tensor.extract %twice[%c1] : !v
  vector.print %1 : i32
  %2 = memref.load %other[%c1] : !m
  vector.print %2 : i32

  // CHECK-NEXT: {{^}}17{{$}}
  // CHECK-NEXT: {{^}}2{{$}}
  %ones = arith.constant dense<1> : !v
  %views:2 = call @two_views(%ones) : (!v) -> (!v, !v)
  %3 = tensor.extract %views#0[%c1] : !v
  vector.print %3 : i32
  %4 = tensor.extract %views#1[%c1] : !v
  vector.print %4 : i32
  return
}

//--- public.mlir
!v = tensor<4xi32>
!m = memref<4xi32>
func.func @square_and_clear(%in: !m, %out: !m) -> !v {
  %zero = arith.constant 0 : i32
  %x = bufferization.to_tensor %in restrict : !m to !v
  %square = arith.muli %x, %x : !v
  linalg.fill ins(%zero : i32) outs(%out : !m)
  %twice = arith.addi %square, %square : !v
  return %twice : !v
}

//--- caller.mlir
// PUBLIC: {{^}}18{{$}}
func.func @main() {
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i32
  %buffer = memref.alloca() : memref<4xi32>
  linalg.fill ins(%three : i32) outs(%buffer : memref<4xi32>)
  %result = call @square_and_clear(%buffer, %buffer) : (memref<4xi32>, memref<4xi32>) -> memref<4xi32>
  %element = memref.load %result[%c1] : memref<4xi32>
  vector.print %element : i32
  return
}
