// The header says which buffers the caller keeps on the host.

// RUN: stow-opt %s --stow-pipeline="arena=argument host=arguments,results report=%t.h" -o /dev/null
// RUN: FileCheck %s < %t.h
// RUN: %{c99} -fsyntax-only -Wno-unused-function %t.h

// CHECK: /* result0: memref<4xf32>, in pool "host" */
// CHECK: /* arg0: memref<4xf32>, in pool "host" */
// CHECK: /* arg1: memref<4xf32>, in pool "host" */

// Only a swap writes the second argument, and that counts.
// CHECK:      const float *arg0,
// CHECK-NEXT: {{^ *}}float *arg1,
func.func @net(%x: memref<4xf32>, %sum: memref<4xf32>) -> memref<4xf32> {
  linalg.add ins(%x, %sum : memref<4xf32>, memref<4xf32>) outs(%sum : memref<4xf32>)
  %y = memref.alloc() : memref<4xf32>
  linalg.mul ins(%x, %sum : memref<4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return %y : memref<4xf32>
}
