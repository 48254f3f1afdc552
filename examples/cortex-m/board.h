//===- board.h - What main needs of the board -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_EXAMPLES_CORTEX_M_BOARD_H
#define STOW_EXAMPLES_CORTEX_M_BOARD_H

#include <stdint.h>

void print(const char *text);

/// Prints a space, then the number.
void printNumber(int32_t number);

/// The most bytes of stack that have been in use since reset.
int32_t measureStack(void);

#endif // STOW_EXAMPLES_CORTEX_M_BOARD_H
