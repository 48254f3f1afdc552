// RUN: stow-opt %s | %execute > %t.expected
// RUN: FileCheck %s < %t.expected
// RUN: stow-opt %s --stow-partition --stow-fuse --stow-outline | %execute | diff %t.expected -
// RUN: stow-opt %s --stow-partition=ops=arith,memref,tensor --stow-outline \
// RUN:   | %execute | diff %t.expected -

!d = tensor<?x2xi32>
func.func private @printMemrefI32(tensor<*xi32>)

func.func @print(%x: !d) {
  %u = tensor.cast %x : !d to tensor<*xi32>
  call @printMemrefI32(%u) : (tensor<*xi32>) -> ()
  return
}

// Dynamic sizes, through a reshape that adds a dimension of extent 1.
func.func @dynamic(%x: !d) -> (!d, !d) {
  %c0 = arith.constant 0 : index
  %a = arith.muli %x, %x : !d
  %n = tensor.dim %a, %c0 : !d
  %b = tensor.expand_shape %a [[0], [1, 2]] output_shape [%n, 1, 2] : !d into tensor<?x1x2xi32>
  %c = arith.addi %b, %b : tensor<?x1x2xi32>
  %d = tensor.collapse_shape %c [[0], [1, 2]] : tensor<?x1x2xi32> into !d
  %e = arith.subi %d, %x : !d
  %f = arith.xori %e, %x : !d
  return %e, %f : !d, !d
}

// The partitions that the loads and stores join must keep their order.
func.func @counter(%x: !d) -> !d {
  %c0 = arith.constant 0 : index
  %cell = memref.alloca() : memref<i32>
  %first = tensor.extract %x[%c0, %c0] : !d
  memref.store %first, %cell[] : memref<i32>
  %before = memref.load %cell[] : memref<i32>
  %other = math.ctlz %first : i32
  memref.store %other, %cell[] : memref<i32>
  %after = memref.load %cell[] : memref<i32>
  %difference = arith.subi %after, %before : i32
  %r = tensor.insert %difference into %x[%c0, %c0] : !d
  return %r : !d
}

// One partition gives both %a and a view of it, and the view is written over.
func.func @aliases(%x: !d) -> (!d, tensor<?xi32>) {
  %a = arith.addi %x, %x : !d
  %flat = tensor.collapse_shape %a [[0, 1]] : !d into tensor<?xi32>
  %b = linalg.map {math.ctlz} ins(%flat : tensor<?xi32>) outs(%flat : tensor<?xi32>) {stow.keep}
  return %a, %b : !d, tensor<?xi32>
}

func.func @main() {
  %static = arith.constant dense<[[2, 3], [5, 7]]> : tensor<2x2xi32>
  %x = tensor.cast %static : tensor<2x2xi32> to !d
  %e, %f = call @dynamic(%x) : (!d) -> (!d, !d)
  // CHECK: [6, 15]
  // CHECK: [45, 91]
  call @print(%e) : (!d) -> ()
  // CHECK: [4, 12]
  // CHECK: [40, 92]
  call @print(%f) : (!d) -> ()
  %r = call @counter(%x) : (!d) -> !d
  // CHECK: [28, 3]
  call @print(%r) : (!d) -> ()
  %a, %b = call @aliases(%x) : (!d) -> (!d, tensor<?xi32>)
  %u = tensor.cast %b : tensor<?xi32> to tensor<*xi32>
  // CHECK: [29, 29, 28, 28]
  call @printMemrefI32(%u) : (tensor<*xi32>) -> ()
  // CHECK: [4, 6]
  call @print(%a) : (!d) -> ()
  return
}
