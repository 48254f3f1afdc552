//===- freestanding.c - Checks network.mlir, with no C library ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "net.h"

#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((char *)to)[i] = ((const char *)from)[i];
  return to;
}

void *memset(void *to, int byte, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((char *)to)[i] = (char)byte;
  return to;
}

static void quit(long status) {
#if defined(__x86_64__)
  __asm__ volatile("syscall" : : "a"(60), "D"(status));
#elif defined(__aarch64__)
  __asm__ volatile("mov x0, %0; mov x8, 93; svc 0" : : "r"(status) : "x0");
#elif defined(__arm__)
  __asm__ volatile("mov r0, %0; mov r7, 1; svc 0" : : "r"(status) : "r0");
#else
  __asm__ volatile("mv a0, %0; li a7, 93; ecall" : : "r"(status) : "a0");
#endif
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) {
  static const int32_t x[2][4] = {{1, 2, 3, 4}, {-5, 6, -7, 8}};
  static const int8_t w[4][3] = {
      {1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {-10, -11, -12}};
  static const int64_t bias[5] = {1, -2, 3000000000, -4, 5};
  static _Alignas(STOW_NET_OUT0_ALIGNMENT) int64_t y[2][5];
  _Static_assert(sizeof(stow_net_index) == sizeof(void *),
                 "the target's index");
  _Static_assert(sizeof y == STOW_NET_OUT0_SIZE, "the pinned batch");
  stow_net(x[0], y[0]);

  int right = 0;
  for (int i = 0; i < 2; ++i) {
    int32_t row[5] = {0, 0, 0, x[i][0], x[i][2]};
    for (int j = 0; j < 3; ++j)
      for (int k = 0; k < 4; ++k)
        row[j] += x[i][k] * w[k][j];
    for (int j = 0; j < 5; ++j)
      right += y[i][j] == row[4 - j] + bias[j];
  }
  quit(10 - right);
}
