// RUN: stow-opt %s --stow-partition=ops=linalg.reduce,arith.subi \
// RUN:   --remarks-filter=stow-partition 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: stow-opt %s --stow-partition='ops=linalg.reduce,arith.subi keep-peak=false' \
// RUN:   | FileCheck %s --check-prefix=ANY

// With both sums in one partition, both products would be alive together.
// CHECK: linalg.matmul
// CHECK: stow.partition
// CHECK:   linalg.reduce
// CHECK: linalg.matmul
// CHECK: stow.partition
// CHECK:   linalg.reduce
// CHECK:   arith.subi

// ANY:     stow.partition
// ANY-NOT: stow.partition
!tall = tensor<32x2xi32>
!square = tensor<32x32xi32>
!rows = tensor<32xi32>
func.func @row_sums(%a: !tall, %b: !tall, %w: tensor<2x32xi32>, %square: !square,
                    %rows: !rows) -> !rows {
  %p = linalg.matmul ins(%a, %w : !tall, tensor<2x32xi32>) outs(%square : !square) -> !square
  %sp = linalg.reduce {arith.addi} ins(%p : !square) outs(%rows : !rows) dimensions = [1]
  %q = linalg.matmul ins(%b, %w : !tall, tensor<2x32xi32>) outs(%square : !square) -> !square
  %sq = linalg.reduce {arith.addi} ins(%q : !square) outs(%rows : !rows) dimensions = [1]
  // REMARK: :[[@LINE+2]]:8: remark: {{.*}}declined-merge
  // REMARK-SAME: joining arith.subi to the linalg.reduce that it reads would raise the live bytes to 8320, past the peak of 4352
  %r = arith.subi %sq, %sp : !rows
  return %r : !rows
}
