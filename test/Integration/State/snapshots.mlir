// A tensor keeps its value when a call writes the memref that it was read from.
// RUN: stow-opt %s --stow-pipeline | %execute | FileCheck %s
// RUN: stow-opt %s --stow-plan-pipeline | %execute | FileCheck %s
!m = memref<256xi32>
!t = tensor<256xi32>

func.func private @replace(%state: !m {stow.alias = 0}, %value: i32) -> !m {
  %new = memref.alloc() : !m
  linalg.fill ins(%value : i32) outs(%new : !m)
  return %new : !m
}

func.func @borrows(%input: !m {stow.donate}, %value: i32) -> i32 {
  %at = arith.constant 3 : index
  %element = memref.load %input[%at] : !m
  %sum = arith.addi %element, %value : i32
  %scratch = memref.alloc() : memref<128xi32>
  linalg.fill ins(%sum : i32) outs(%scratch : memref<128xi32>)
  %result = memref.load %scratch[%at] : memref<128xi32>
  return %result : i32
}

func.func @read_only(%input: !t {stow.donate, bufferization.writable = false}, %value: i32) -> i32 {
  %at = arith.constant 3 : index
  %element = tensor.extract %input[%at] : !t
  %sum = arith.addi %element, %value : i32
  %scratch = memref.alloc() : memref<128xi32>
  linalg.fill ins(%sum : i32) outs(%scratch : memref<128xi32>)
  %result = memref.load %scratch[%at] : memref<128xi32>
  return %result : i32
}

func.func @main() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %at = arith.constant 40 : index
  %state = memref.alloc() : !m
  linalg.fill ins(%one : i32) outs(%state : !m)

  // CHECK: 1
  %first = bufferization.to_tensor %state restrict : !m to !t
  %same = call @replace(%state, %two) : (!m, i32) -> !m
  %a = tensor.extract %first[%at] : !t
  vector.print %a : i32

  // CHECK-NEXT: 2
  %second = bufferization.to_tensor %state restrict : !m to !t
  %four = call @borrows(%state, %two) : (!m, i32) -> i32
  %b = tensor.extract %second[%at] : !t
  vector.print %b : i32

  // CHECK-NEXT: 5
  %constant = arith.constant dense<1> : !t
  %c = call @read_only(%constant, %four) : (!t, i32) -> i32
  vector.print %c : i32
  return
}
