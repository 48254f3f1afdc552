//===- main.c - Runs a decoder whose caches stay in place -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "step.h"

#include <stdio.h>

enum { Width = 32, Tokens = 20 };

static float keys[STOW_STEP_ARG0_SIZE / sizeof(float)];
static float values[STOW_STEP_ARG1_SIZE / sizeof(float)];
static float toKey[Width * Width], toValue[Width * Width], x[Width];
static _Alignas(STOW_STEP_OUT0_ALIGNMENT) float y[Width];

int main(void) {
  for (int i = 0; i < Width * Width; ++i) {
    toKey[i] = (float)(i % 7 - 3) / 16;
    toValue[i] = (float)(i % 11 - 5) / 8;
  }
  for (int position = 0; position < Tokens; ++position) {
    // Each output is part of the next input.
    for (int i = 0; i < Width; ++i)
      x[i] = y[i] / 2 + (float)((position + i) % 5 - 2) / 4;
    stow_step_results results;
    stow_step(&results, keys, values, x, toKey, toValue, position, y);
    if (results.result0.aligned != keys || results.result1.aligned != values)
      return 1;
  }
  printf("%d tokens, caches of %zu bytes, an arena of %d; y[0] = %.4f\n",
         Tokens, sizeof keys + sizeof values, STOW_STEP_ARENA_SIZE, y[0]);
  return 0;
}
