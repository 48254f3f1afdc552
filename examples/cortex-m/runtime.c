//===- runtime.c - All that the compiled network calls --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include <stddef.h>
#include <stdint.h>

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

/// A memref of any rank, with 32-bit indices.
typedef struct {
  int32_t rank;
  struct {
    char *allocated, *aligned;
    int32_t offset, sizesThenStrides[];
  } *descriptor;
} MemRef;

/// The address of an element, by its position in row-major order.
static char *locate(const MemRef *buffer, int32_t position, int32_t bytes) {
  const int32_t *sizes = buffer->descriptor->sizesThenStrides;
  const int32_t *strides = sizes + buffer->rank;
  int32_t offset = buffer->descriptor->offset;
  for (int32_t axis = buffer->rank - 1; axis >= 0; --axis) {
    offset += position % sizes[axis] * strides[axis];
    position /= sizes[axis];
  }
  return buffer->descriptor->aligned + offset * bytes;
}

/// MLIR calls this for a memref.copy that is not contiguous. Its own version
/// is C++, and expects 64-bit indices.
void memrefCopy(int32_t bytes, const MemRef *from, const MemRef *to) {
  int32_t count = 1;
  for (int32_t axis = 0; axis < from->rank; ++axis)
    count *= from->descriptor->sizesThenStrides[axis];
  for (int32_t i = 0; i < count; ++i)
    memcpy(locate(to, i, bytes), locate(from, i, bytes), (size_t)bytes);
}
