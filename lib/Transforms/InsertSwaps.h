//===- InsertSwaps.h - Reads the options of stow-insert-swaps ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_INSERTSWAPS_H
#define STOW_TRANSFORMS_INSERTSWAPS_H

#include "Fit/FitSettings.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {

/// Why `text` is not a list of options of `stow-insert-swaps`, if so.
std::optional<std::string> findSwapMistake(llvm::StringRef text);

/// What that pass would do with `options`, and with `text` on top of them.
mlir::FailureOr<FitSettings> parseSwapOptions(mlir::MLIRContext *context,
                                              const InsertSwapsOptions &options,
                                              llvm::StringRef text);

} // namespace stow

#endif // STOW_TRANSFORMS_INSERTSWAPS_H
