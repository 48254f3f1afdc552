//===- Slices.h - Stream large host buffers in slices -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_SLICES_H
#define STOW_SWAPPING_SLICES_H

#include "Allocation/MemoryPlan.h"

namespace stow {

struct Slicing {
  bool isAny = false, isStrided = false, writesBack = false;
};

/// Where ops only read small views of a host argument or constant, swaps in
/// each view instead of the whole. Where they write small views of an argument,
/// writes back only those. Tells of which kind they are.
Slicing swapInSlices(mlir::ModuleOp module, llvm::ArrayRef<Pool> pools);

} // namespace stow

#endif // STOW_SWAPPING_SLICES_H
