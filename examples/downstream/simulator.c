//===- simulator.c - Stands in for the NPU and its driver -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The simulator is as unforgiving as the hardware may be: it computes in SRAM
// alone, and a copy spoils its target at once but arrives only at its wait.

#include "simulator.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define DRIVER(name) _mlir_ciface_npu_##name
#define FOR_EACH(matrix, i, j)                                                 \
  for (int64_t i = 0; i < (matrix)->rows; ++i)                                 \
    for (int64_t j = 0; j < (matrix)->columns; ++j)

enum { RowsPerBlock = 8, MaxCopies = 64 };

static struct {
  Matrix source, target;
  bool isInFlight;
} copies[MaxCopies];
static Arena sram;
static int64_t numCommands, bytesLoaded, bytesStored;

static void require(bool holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "device fault: %s\n", rule);
    exit(1);
  }
}

static bool isInSram(const Matrix *matrix) {
  uintptr_t base = (uintptr_t)sram.aligned;
  return (uintptr_t)at(matrix, 0, 0) >= base &&
         (uintptr_t)at(matrix, matrix->rows - 1, matrix->columns) <=
             base + sram.size;
}

static void startCommand(const Matrix *lhs, const Matrix *rhs,
                         const Matrix *out) {
  require(isInSram(lhs) && isInSram(rhs) && isInSram(out),
          "operands must be in SRAM");
  ++numCommands;
}

static void multiply(const Matrix *lhs, const Matrix *rhs, const Matrix *out,
                     const Matrix *scratch, float least) {
  startCommand(lhs, rhs, out);
  require(isInSram(scratch), "scratch must be in SRAM");
  require(out->rows % RowsPerBlock == 0, "rows come in blocks of eight");
  for (int64_t first = 0; first < out->rows; first += RowsPerBlock) {
    FOR_EACH(scratch, i, j) {
      *at(scratch, i, j) = 0;
      for (int64_t k = 0; k < lhs->columns; ++k)
        *at(scratch, i, j) += *at(lhs, first + i, k) * *at(rhs, k, j);
    }
    FOR_EACH(scratch, i, j) {
      float sum = *at(scratch, i, j);
      *at(out, first + i, j) = sum < least ? least : sum;
    }
  }
}

void DRIVER(matmul)(Matrix *lhs, Matrix *rhs, Matrix *out, Matrix *scratch) {
  multiply(lhs, rhs, out, scratch, -INFINITY);
}

void DRIVER(matmul_relu)(Matrix *lhs, Matrix *rhs, Matrix *out,
                         Matrix *scratch) {
  multiply(lhs, rhs, out, scratch, 0);
}

void DRIVER(add)(Matrix *lhs, Matrix *rhs, Matrix *out) {
  startCommand(lhs, rhs, out);
  FOR_EACH(out, i, j) { *at(out, i, j) = *at(lhs, i, j) + *at(rhs, i, j); }
}

void DRIVER(relu)(Matrix *input, Matrix *out) {
  startCommand(input, input, out);
  FOR_EACH(out, i, j) {
    *at(out, i, j) = *at(input, i, j) < 0 ? 0 : *at(input, i, j);
  }
}

void DRIVER(copy)(Matrix *source, Matrix *target) {
  startCommand(source, source, target);
  FOR_EACH(target, i, j) { *at(target, i, j) = *at(source, i, j); }
}

static int32_t startCopy(const Matrix *source, const Matrix *target,
                         bool isEnabled, int64_t *bytes) {
  int32_t tag = 0;
  while (copies[tag].isInFlight)
    require(++tag < MaxCopies, "too many copies are in flight");
  copies[tag].source = *source;
  copies[tag].target = *target;
  copies[tag].isInFlight = true;
  Matrix *written = &copies[tag].target;
  if (!isEnabled)
    written->rows = 0;
  FOR_EACH(written, i, j) { *at(written, i, j) = NAN; }
  *bytes += written->rows * written->columns * (int64_t)sizeof(float);
  return tag;
}

int32_t DRIVER(dma_load)(Matrix *source, Matrix *target, bool isEnabled) {
  require(!isInSram(source) && isInSram(target), "a load is from DRAM to SRAM");
  return startCopy(source, target, isEnabled, &bytesLoaded);
}

int32_t DRIVER(dma_store)(Matrix *source, Matrix *target, bool isEnabled) {
  require(isInSram(source) && !isInSram(target),
          "a store is from SRAM to DRAM");
  return startCopy(source, target, isEnabled, &bytesStored);
}

void DRIVER(dma_wait)(int32_t tag) {
  require(copies[tag].isInFlight, "each copy has one wait");
  FOR_EACH(&copies[tag].target, i, j) {
    *at(&copies[tag].target, i, j) = *at(&copies[tag].source, i, j);
  }
  copies[tag].isInFlight = false;
}

void setSram(const Arena *arena) { sram = *arena; }

void printCounters(void) {
  printf("%" PRId64 " commands, %" PRId64 " bytes loaded, %" PRId64
         " bytes stored\n",
         numCommands, bytesLoaded, bytesStored);
}
