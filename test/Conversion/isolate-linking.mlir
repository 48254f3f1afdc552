// The identity is no global symbol, so two programs may each hold one of a name.

// DEFINE: %{compile} = stow-opt --stow-pipeline="skip=tile" \
// DEFINE:   | %python -c "import sys, execute; print(execute.lower(sys.stdin.read()))" \
// DEFINE:   | mlir-translate --mlir-to-llvmir
// RUN: sed s/@entry/@first/ %s | %{compile} > %t.first.ll
// RUN: sed s/@entry/@second/ %s | %{compile} > %t.second.ll
// RUN: llvm-link -S %t.first.ll %t.second.ll | FileCheck %s

// CHECK-COUNT-2: define internal {{.*}} @layer_isolate

// RUN: sed 's/attributes {llvm[^}]*}//' %s | %{compile} | FileCheck %s --check-prefix=PUBLIC
// PUBLIC: define internal {{.*}} @layer_isolate

!t = tensor<4x4xi32>
func.func private @layer(%x: !t) -> !t attributes {llvm.linkage = #llvm.linkage<internal>} {
  %zero = arith.constant dense<0> : !t
  %0 = linalg.matmul ins(%x, %x : !t, !t) outs(%zero : !t) -> !t
  %1 = linalg.matmul ins(%0, %x : !t, !t) outs(%zero : !t) -> !t
  %2 = linalg.matmul ins(%1, %0 : !t, !t) outs(%zero : !t) -> !t
  return %2 : !t
}

func.func @entry(%x: !t) -> !t {
  %y = call @layer(%x) : (!t) -> !t
  return %y : !t
}
