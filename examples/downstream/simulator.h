//===- simulator.h - Stands in for the NPU and its driver ---------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NPU_SIMULATOR_H
#define NPU_SIMULATOR_H

#include <stdint.h>

/// MLIR's descriptors of a memref of bytes, and of a matrix.
typedef struct {
  void *allocated, *aligned;
  int64_t offset, size, stride;
} Arena;

typedef struct {
  float *allocated, *aligned;
  int64_t offset, rows, columns, rowStride, columnStride;
} Matrix;

static inline float *at(const Matrix *matrix, int64_t row, int64_t column) {
  return matrix->aligned + matrix->offset + row * matrix->rowStride + column;
}

/// Tells the simulator which memory is SRAM. All else is DRAM.
void setSram(const Arena *arena);

/// Prints how much the device has done.
void printCounters(void);

#endif // NPU_SIMULATOR_H
