// Whatever the names, the header compiles and declares nothing twice.
// RUN: rm -rf %t && mkdir %t
// RUN: stow-opt %s --verify-diagnostics --stow-plan-memory="arena=argument report=%t/1*.H" -o /dev/null
// RUN: FileCheck %s --input-file='%t/1*.H'
// RUN: echo '#include "1*.H"' > %t/user.c
// RUN: %{c99} -fsyntax-only %t/user.c
// RUN: %{c++11} -fsyntax-only -DSTOW_INDEX=int32_t %t/user.c

module attributes {stow.target = #stow.target<pools = [
  #stow.pool<name = "device">, #stow.pool<name = "*/ fast\0A", space = 1, alignment = 256>,
  #stow.pool<name = "fast", space = 2>]>} {

// CHECK-LABEL: /* @F */
// CHECK-NEXT: #define STOW_F_ARENA_SIZE 0
func.func @F() { return }

// CHECK-LABEL: /* @a_b */
// CHECK-NEXT: #define STOW_A_B_ARENA_SIZE 0
func.func @a_b() { return }

// CHECK-LABEL: /* @f */
// CHECK: #define STOW_F_2_FAST_ARENA_SIZE 8
// CHECK-NEXT: #define STOW_F_2_FAST_ARENA_ALIGNMENT 256
// CHECK-NEXT: #define STOW_F_2_FAST_ARENA_SIZE_2 16
// CHECK: static inline void stow_f_2(
// CHECK-NEXT: const uint16_t *arg0,
// CHECK-NEXT: void *arg1,
// CHECK-NEXT: void *arena_fast,
// CHECK-NEXT: void *arena_fast_2)
func.func @f(%half: memref<4xf16>, %pairs: memref<1xcomplex<f32>>) {
  %a = memref.alloc() : memref<4xf16, 1>
  memref.copy %half, %a : memref<4xf16> to memref<4xf16, 1>
  %b = memref.alloc() : memref<8xf16, 2>
  memref.copy %b, %b : memref<8xf16, 2> to memref<8xf16, 2>
  memref.copy %pairs, %pairs : memref<1xcomplex<f32>> to memref<1xcomplex<f32>>
  return
}
func.func @f_2_arg0() { return }

// CHECK-LABEL: /* @half */
// CHECK: /* No prototype: C has no type for f16. */
// expected-warning @below {{the C header has no prototype for @half: C has no type for f16}}
func.func @half(%x: f16) { return }

module {
  // expected-warning @below {{a function of another module has the same name}}
  func.func @a_b(%x: i32) { return }
}

// CHECK-LABEL: /* @*%2F #error ?%3F%2F%0A%5C%FF */
// expected-warning @below {{its name holds more than letters, digits and underscores}}
func.func @"*/ #error ??/\0A\\\FF"() { return }

// CHECK-LABEL: /* @a.b */
// CHECK-NEXT: #define STOW_A_B_3_ARENA_SIZE 0
// expected-warning @below {{its name holds more than}}
func.func @a.b() { return }
}
