//===- dma.c - A copy routine that stands for a DMA engine ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Transfers run in order, and as late as they may: when one is awaited, or when
// the queue is full. So code that read a slice too early would go wrong.
//
//===----------------------------------------------------------------------===//

#include "dma.h"

enum { maxRank = 6, queueLength = 8 };

typedef struct {
  const char *from;
  char *to;
  int32_t elementBytes, rank;
  struct {
    int32_t size, fromStride, toStride;
  } axes[maxRank];
} Transfer;

/// A ring. The entry at `started` is the one that is being described.
static Transfer queue[queueLength];
static uint32_t started, finished;
static int32_t bytesCopied;

static void copy(const Transfer *transfer, int32_t axis, const char *from,
                 char *to) {
  int32_t bytes = transfer->elementBytes;
  if (axis == transfer->rank) {
    for (int32_t i = 0; i < bytes; ++i)
      to[i] = from[i];
    bytesCopied += bytes;
    return;
  }
  for (int32_t i = 0; i < transfer->axes[axis].size; ++i)
    copy(transfer, axis + 1, from + i * transfer->axes[axis].fromStride * bytes,
         to + i * transfer->axes[axis].toStride * bytes);
}

static void finishOldest(void) {
  Transfer *transfer = &queue[finished++ % queueLength];
  copy(transfer, 0, transfer->from, transfer->to);
  transfer->rank = 0;
}

void dmaAddAxis(int32_t size, int32_t fromStride, int32_t toStride) {
  Transfer *transfer = &queue[started % queueLength];
  if (transfer->rank == maxRank)
    __builtin_trap();
  int32_t axis = transfer->rank++;
  transfer->axes[axis].size = size;
  transfer->axes[axis].fromStride = fromStride;
  transfer->axes[axis].toStride = toStride;
}

uint32_t dmaStart(int32_t isEnabled, int32_t elementBytes, const char *from,
                  int32_t fromOffset, char *to, int32_t toOffset) {
  Transfer *transfer = &queue[started % queueLength];
  if (!isEnabled) {
    transfer->rank = 0;
    return finished;
  }
  transfer->from = from + fromOffset * elementBytes;
  transfer->to = to + toOffset * elementBytes;
  transfer->elementBytes = elementBytes;
  if (++started - finished == queueLength)
    finishOldest();
  return started;
}

void dmaWait(uint32_t ticket) {
  while ((int32_t)(ticket - finished) > 0)
    finishOldest();
}

int32_t dmaCountBytes(void) { return bytesCopied; }
