// Each mistake gives one diagnostic, exit status 1, and no output.
// DEFINE: %{fails} = sh -c 'rm -f %t; stow-opt "$@" -o %t 2>&1; echo "status $?"; test ! -e %t' --
// DEFINE: %{says} = FileCheck %s --implicit-check-not=error: --check-prefixes
// RUN: %{fails} %s --stow-pipeline=budget=2mb | %{says}=UNIT,CHECK
// RUN: %{fails} %s --stow-pipeline=budget=-1 | %{says}=UNIT,CHECK
// RUN: %{fails} %s --stow-pipeline=budget=99999999999GiB | %{says}=UNIT,CHECK
// RUN: %{fails} %s --stow-pipeline=alignment=48 | %{says}=ALIGNMENT,CHECK
// RUN: %{fails} %s --stow-pipeline=skip=fuze | %{says}=SKIP,CHECK
// RUN: %{fails} %s --stow-pipeline=budgte=1 | %{says}=OPTION,CHECK
// RUN: %{fails} %s --stow-pipeline=arena=stack | %{says}=ARENA,CHECK
// RUN: %{fails} %s --stow-pipeline=report=plan.doc | %{says}=REPORT,CHECK
// RUN: %{fails} %s --stow-pipeline=budget=1535 | %{says}=SMALL,CHECK
// RUN: %{fails} %s.missing --stow-pipeline | %{says}=FILE,CHECK
// RUN: sed s/384xf32/384xf33/ %s | %{fails} --stow-pipeline | %{says}=INVALID,CHECK

// UNIT: error: budget '{{.*}}' is not a number of bytes, KiB, MiB, GiB, kB, MB or GB
// ALIGNMENT: error: alignment 48 is not a power of two
// SKIP: error: cannot skip 'fuze'; the optional stages are raise,
// OPTION: error: {{.*}}no such option budgte
// ARENA: Cannot find option named 'stack'
// REPORT: error: cannot write report 'plan.doc'
// SMALL: error: @f needs 1536 bytes of pool "device", which has 1535
// FILE: cannot open input file
// INVALID: error: expected non-function type
// CHECK: status 1

// A run that succeeds is silent.
// RUN: stow-opt %s --stow-pipeline=budget=1.5KiB -o %t 2>&1 | count 0

// The dumped problem is one that stow-solve reads.
// RUN: rm -rf %t.dump && stow-opt %s --stow-plan-memory=dump-problems=%t.dump -o %t
// RUN: stow-solve %t.dump/f.device.json --capacity 1536

// A pass that fails leaves the module as it was.
// RUN: not stow-opt %s --stow-plan-memory="budget=1 arena=global" --mlir-print-ir-after-failure 2>&1 | FileCheck %s --check-prefix=UNCHANGED
// UNCHANGED: IR Dump After
// UNCHANGED: func.func @f(%arg0: f32) {
// UNCHANGED-NEXT: memref.alloc

func.func @f(%x: f32) {
  %0 = memref.alloc() : memref<384xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<384xf32>)
  return
}
