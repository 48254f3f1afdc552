//===- runtime.c - A counting allocator, a work counter and inputs --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Pool 0 is the device; pool 1 is the host.
typedef struct {
  void *block;
  size_t size;
  int pool;
} Header;
int64_t live[2], peak[2], work, poison;
static _Thread_local int pool;

// clock.c watches the allocations.
#ifndef ON_ALLOCATE
#define ON_ALLOCATE(data, size, pool)
#define ON_FREE(data)
#endif

void meter_pool(int64_t which) { pool = which; }
void meter_work(int64_t count) {
  __atomic_add_fetch(&work, count, __ATOMIC_RELAXED);
}

void *_mlir_memref_to_llvm_aligned_alloc(size_t alignment, size_t size) {
  if (alignment < 64)
    alignment = 64;
  char *block = aligned_alloc(alignment, (size + 2 * alignment - 1) /
                                             alignment * alignment);
  if (!block)
    abort();
  char *data = block + alignment;
  ((Header *)data)[-1] = (Header){block, size, pool};
  // A read of unwritten floats gives NaN.
  if (poison)
    memset(data, 0xFF, size);
  int64_t now = __atomic_add_fetch(&live[pool], size, __ATOMIC_RELAXED);
  if (now > peak[pool])
    peak[pool] = now;
  ON_ALLOCATE(data, size, pool);
  return data;
}

void *_mlir_memref_to_llvm_alloc(size_t size) {
  return _mlir_memref_to_llvm_aligned_alloc(64, size);
}

void _mlir_memref_to_llvm_free(void *data) {
  if (!data)
    return;
  Header header = ((Header *)data)[-1];
  __atomic_sub_fetch(&live[header.pool], header.size, __ATOMIC_RELAXED);
  ON_FREE(data);
  free(header.block);
}

enum Kind { F32, F64, F16, BF16, I1, I8, I16, I32, I64 };

static uint32_t next(uint64_t *state) {
  *state = *state * 6364136223846793005ull + 1442695040888963407ull;
  return *state >> 32;
}

// Floats are uniform in [low, high); wide integers stay in 0..7, so that they
// are valid indices.
void fill(void *data, int64_t count, int kind, uint64_t seed, double low,
          double high) {
  for (int64_t i = 0; i < count; i++) {
    uint32_t bits = next(&seed);
    float value = low + (high - low) * (bits / 4294967296.0);
    uint32_t word;
    memcpy(&word, &value, 4);
    switch (kind) {
    case F32:
      ((float *)data)[i] = value;
      break;
    case F64:
      ((double *)data)[i] = value;
      break;
    case F16:
      ((_Float16 *)data)[i] = value;
      break;
    case BF16:
      ((uint16_t *)data)[i] = word >> 16;
      break;
    case I1:
      ((int8_t *)data)[i] = bits >> 31;
      break;
    case I8:
      ((int8_t *)data)[i] = bits >> 24;
      break;
    case I16:
      ((int16_t *)data)[i] = bits >> 24;
      break;
    case I32:
      ((int32_t *)data)[i] = bits >> 29;
      break;
    case I64:
      ((int64_t *)data)[i] = bits >> 29;
      break;
    }
  }
}

static double load(const void *data, int64_t i, int kind) {
  if (kind == F32)
    return ((const float *)data)[i];
  if (kind == F64)
    return ((const double *)data)[i];
  if (kind == F16)
    return ((const _Float16 *)data)[i];
  uint32_t word = (uint32_t)((const uint16_t *)data)[i] << 16;
  float value;
  memcpy(&value, &word, 4);
  return value;
}

int64_t count_non_finite(const void *data, int64_t count, int kind) {
  int64_t found = 0;
  for (int64_t i = 0; kind <= BF16 && i < count; i++)
    found += !isfinite(load(data, i, kind));
  return found;
}
