// RUN: stow-opt %s --verify-diagnostics --stow-partition=ops=func,func.retrun
// RUN: not stow-opt %s --stow-partition=ops=lynalg 2>&1 | FileCheck %s --check-prefix=DIALECT
// RUN: not stow-opt %s --stow-partition=results=1 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: not stow-opt %s --stow-partition='mode=components max-ops=4' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMIT
// RUN: not stow-opt %s --stow-dump-partitions=file=%t.missing/dump.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FILE

// DIALECT: error: stow-partition: 'lynalg' is neither an op nor a dialect
// RESULT: error: stow-partition: no function has a result 1
// LIMIT: error: stow-partition: limits do not apply to mode=components
// FILE: error: cannot write the partitions: {{.*}}dump.json': No such file

// expected-error @below {{'func.retrun' is neither an op nor a dialect}}
module {
  func.func @f(%x: f32) -> f32 {
    return %x : f32
  }
}
