//===- run-model.c - Runs the compiled model, and checks it ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "model.h"
#include "simulator.h"

#include <stdio.h>
#include <stdlib.h>

void _mlir_ciface_model(Matrix *result, Matrix *x, Matrix *embed, Matrix *up,
                        Matrix *down, Matrix *pool, Arena *sram, Arena *dram);

static _Alignas(MODEL_ALIGNMENT) char sram[MODEL_SRAM_BYTES];
static _Alignas(MODEL_ALIGNMENT) char dram[MODEL_DRAM_BYTES];

static Matrix createZeros(int64_t rows, int64_t columns) {
  float *data = calloc(rows * columns, sizeof(float));
  return (Matrix){data, data, 0, rows, columns, columns, 1};
}

static Matrix createRandom(int64_t rows, int64_t columns) {
  Matrix matrix = createZeros(rows, columns);
  for (int64_t i = 0; i < rows * columns; ++i)
    matrix.aligned[i] = (float)(rand() % 201 - 100) / 128;
  return matrix;
}

static Matrix multiply(Matrix lhs, Matrix rhs) {
  Matrix out = createZeros(lhs.rows, rhs.columns);
  for (int64_t i = 0; i < out.rows; ++i)
    for (int64_t j = 0; j < out.columns; ++j)
      for (int64_t k = 0; k < lhs.columns; ++k)
        *at(&out, i, j) += *at(&lhs, i, k) * *at(&rhs, k, j);
  return out;
}

static Matrix add(Matrix lhs, Matrix rhs) {
  for (int64_t i = 0; i < lhs.rows * lhs.columns; ++i)
    lhs.aligned[i] += rhs.aligned[i];
  return lhs;
}

static Matrix relu(Matrix matrix) {
  for (int64_t i = 0; i < matrix.rows * matrix.columns; ++i)
    if (matrix.aligned[i] < 0)
      matrix.aligned[i] = 0;
  return matrix;
}

int main(void) {
  Matrix x = createRandom(256, 16);
  Matrix embed = createRandom(16, 16);
  Matrix up = createRandom(16, 64);
  Matrix down = createRandom(64, 16);
  Matrix pool = createRandom(16, 256);

  Arena sramArena = {sram, sram, 0, sizeof sram, 1};
  Arena dramArena = {dram, dram, 0, sizeof dram, 1};
  Matrix result;
  setSram(&sramArena);
  _mlir_ciface_model(&result, &x, &embed, &up, &down, &pool, &sramArena,
                     &dramArena);
  printf("%zu bytes of SRAM, %zu bytes of DRAM\n", sizeof sram, sizeof dram);
  printCounters();

  Matrix skip = multiply(x, embed);
  Matrix g = multiply(relu(multiply(skip, up)), down);
  Matrix expected = relu(add(multiply(g, multiply(pool, g)), skip));
  int numEqual = 0, numPositive = 0, size = (int)(x.rows * x.columns);
  for (int i = 0; i < size; ++i) {
    numEqual += result.aligned[i] == expected.aligned[i];
    numPositive += result.aligned[i] > 0;
  }
  printf("%d of %d values equal the host's, %d are positive\n", numEqual, size,
         numPositive);
  return numEqual != size;
}
