// The slots hold indices of 32 bits. Lowered with 64, they would overlap.
// RUN: stow-opt %s --stow-pipeline="arena=global skip=fuse" -o %t.mlir
// DEFINE: %{drop-layout} = sed 's/^module attributes .*/module {/'
// DEFINE: %{options} =
// DEFINE: %{lower} = mlir-opt %t.mlir --canonicalize --convert-linalg-to-loops --expand-strided-metadata \
// DEFINE:   --lower-affine --convert-scf-to-cf --convert-to-llvm%{options} --reconcile-unrealized-casts
// RUN: %{lower} | mlir-translate --mlir-to-llvmir | opt -O1 -S | FileCheck %s --check-prefix=WIDE
// RUN: %{lower} | %{drop-layout} | not --crash mlir-runner -e sum --entry-point-result=i32
// REDEFINE: %{options} = =dynamic
// RUN: %{lower} | mlir-translate --mlir-to-llvmir | opt -O1 -S | FileCheck %s --check-prefix=NARROW --implicit-check-not=abort
// RUN: %{lower} | %{drop-layout} | mlir-runner -e sum --entry-point-result=i32 | FileCheck %s

// WIDE: @sum is planned for the data layout's index of 32 bits, but lowered with a wider one
// WIDE: call void @abort
// NARROW: define {{.*}} @sum
// CHECK: 3

// A header refuses an index that is wider than the plan's.
// RUN: stow-opt %s --stow-pipeline="report=%t.h" -o %t.mlir
// RUN: cc -fsyntax-only -x c -DSTOW_INDEX=int32_t %t.h
// RUN: not cc -fsyntax-only -x c -DSTOW_INDEX=int64_t %t.h 2>&1 | grep is_no_wider_than_planned

// A header describes each function with that width, so each is checked then.
// RUN: FileCheck %s --input-file=%t.mlir --check-prefix=HEADER
// RUN: stow-opt %s --stow-pipeline | FileCheck %s --check-prefix=NO-HEADER
// HEADER: cf.assert {{.*}}@no_indices is planned
// NO-HEADER-NOT: @no_indices is planned

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  func.func @sum() -> i32 {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c15 = arith.constant 15 : index
    %ones = memref.alloc() : memref<16xindex>
    %twos = memref.alloc() : memref<16xindex>
    linalg.fill ins(%c1 : index) outs(%ones : memref<16xindex>)
    linalg.fill ins(%c2 : index) outs(%twos : memref<16xindex>)
    %x = memref.load %ones[%c15] : memref<16xindex>
    %y = memref.load %twos[%c15] : memref<16xindex>
    %sum = arith.addi %x, %y : index
    %result = arith.index_cast %sum : index to i32
    return %result : i32
  }

  func.func @no_indices(%x: memref<4xf32>) {
    return
  }
}
