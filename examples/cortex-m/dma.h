//===- dma.h - A copy routine that stands for a DMA engine ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_EXAMPLES_CORTEX_M_DMA_H
#define STOW_EXAMPLES_CORTEX_M_DMA_H

#include <stdint.h>

/// Gives the next transfer one more axis, inside those that it has. Strides
/// and offsets count elements.
void dmaAddAxis(int32_t size, int32_t fromStride, int32_t toStride);

/// Queues the transfer, unless it is not enabled. Returns a ticket either way.
uint32_t dmaStart(int32_t isEnabled, int32_t elementBytes, const char *from,
                  int32_t fromOffset, char *to, int32_t toOffset);

/// Returns once the transfer with this ticket has finished.
void dmaWait(uint32_t ticket);

/// The bytes that have been copied since reset.
int32_t dmaCountBytes(void);

#endif // STOW_EXAMPLES_CORTEX_M_DMA_H
