//===- main.c - Classify each image, and print its scores -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "board.h"
#include "network.h"

#ifdef STREAMED
#include "dma.h"
#endif

static const int8_t images[][STOW_CLASSIFY_ARG0_SIZE] = {
#include "images.inc"
};

enum { classes = STOW_CLASSIFY_OUT0_SIZE / sizeof(int32_t) };
static _Alignas(STOW_CLASSIFY_OUT0_ALIGNMENT) int32_t scores[classes];

int main(void) {
  for (unsigned image = 0; image < sizeof images / sizeof *images; ++image) {
    stow_classify(images[image], scores);
    print("scores:");
    for (unsigned i = 0; i < classes; ++i)
      printNumber(scores[i]);
    print("\n");
  }
  print("bytes of arena:");
  printNumber(STOW_CLASSIFY_ARENA_SIZE);
#ifdef STREAMED
  print("\nbytes through the DMA:");
  printNumber(dmaCountBytes());
#endif
  print("\nbytes of stack:");
  printNumber(measureStack());
  print("\n");
  return 0;
}
