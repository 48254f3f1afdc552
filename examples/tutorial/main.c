//===- main.c - Calls the tutorial's planned function ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "block.h"

#include <stdio.h>
#include <stdlib.h>

static _Alignas(STOW_BLOCK_ARENA_ALIGNMENT) char arena[STOW_BLOCK_ARENA_SIZE];
static float x[256 * 64], up[64 * 512], down[512 * 64];

static void fill(float *values, size_t bytes, int period) {
  int middle = period / 2;
  for (size_t i = 0; i < bytes / sizeof(float); ++i)
    values[i] = (float)((int)i % period - middle) / 64;
}

int main(void) {
  fill(x, sizeof x, 7);
  fill(up, sizeof up, 11);
  fill(down, sizeof down, 13);

  stow_block_results results;
  stow_block(&results, x, up, down, arena);

  const float *y = results.result0.aligned;
  printf("arena of %zu bytes; y[0][0] = %.4f, y[255][63] = %.4f\n",
         sizeof arena, y[0], y[255 * 64 + 63]);
  free(results.result0.allocated);
  return 0;
}
