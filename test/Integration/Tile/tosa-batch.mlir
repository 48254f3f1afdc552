// TOSA's add asks at run time whether a dynamic batch is 1. That must not keep it out of a loop.
// RUN: stow-opt %s --stow-lower-tosa | FileCheck %s --check-prefix=LOWERED
// RUN: stow-opt %s --stow-pipeline="poison report=-" -o %t.mlir 2>&1 | FileCheck %s
// RUN: %execute %t.mlir | FileCheck %s --check-prefix=VALUES

!in = tensor<?x1xi32>
!wide = tensor<?x512xi32>

// LOWERED-LABEL: @residual
//   LOWERED-NOT:   scf.if
// The wide values of one sample take 2048 bytes each, and those of the batch eight times that.
// CHECK-LABEL: @residual
//       CHECK:   total: {{(1?[0-9]?[0-9]?[0-9]|2[01][0-9][0-9])}} bytes
func.func @residual(%x: !in {stow.bound = [8, 1]}) -> !in {
  %ones = "tosa.const"() <{values = dense<1> : tensor<1x512xi32>}> : () -> tensor<1x512xi32>
  %0 = tosa.add %x, %ones : (!in, tensor<1x512xi32>) -> !wide
  %1 = tosa.reduce_max %0 {axis = 1 : i32} : (!wide) -> !in
  %2 = tosa.add %0, %1 : (!wide, !in) -> !wide
  %3 = tosa.reduce_sum %2 {axis = 1 : i32} : (!wide) -> !in
  %4 = tosa.add %3, %x : (!in, !in) -> !in
  return %4 : !in
}

// The batches of two arguments may differ, so one may have to be broadcast.
// LOWERED-LABEL: @unrelated
//       LOWERED:   scf.if
func.func @unrelated(%x: !in {stow.bound = [8, 1]}, %y: !in {stow.bound = [8, 1]}) -> !in {
  %0 = tosa.add %x, %y : (!in, !in) -> !in
  return %0 : !in
}

func.func private @printMemrefI32(tensor<*xi32> {bufferization.access = "read"})

func.func @main() {
  %0 = arith.constant dense<10> : tensor<1x1xi32>
  %1 = arith.constant dense<[[0], [1], [-2]]> : tensor<3x1xi32>
  %one = tensor.cast %0 : tensor<1x1xi32> to !in
  %three = tensor.cast %1 : tensor<3x1xi32> to !in

  // Each x becomes 1025 x + 1024.
  //      VALUES: sizes = [1, 1]
  // VALUES-NEXT: [11274]
  %a = call @residual(%one) : (!in) -> !in
  %a_any = tensor.cast %a : !in to tensor<*xi32>
  call @printMemrefI32(%a_any) : (tensor<*xi32>) -> ()
  //      VALUES: sizes = [3, 1]
  // VALUES-NEXT: [1024]
  // VALUES-NEXT: [2049]
  // VALUES-NEXT: [-1026]
  %b = call @residual(%three) : (!in) -> !in
  %b_any = tensor.cast %b : !in to tensor<*xi32>
  call @printMemrefI32(%b_any) : (tensor<*xi32>) -> ()
  //      VALUES: sizes = [3, 1]
  // VALUES-NEXT: [10]
  // VALUES-NEXT: [11]
  // VALUES-NEXT: [8]
  %c = call @unrelated(%one, %three) : (!in, !in) -> !in
  %c_any = tensor.cast %c : !in to tensor<*xi32>
  call @printMemrefI32(%c_any) : (tensor<*xi32>) -> ()
  return
}
