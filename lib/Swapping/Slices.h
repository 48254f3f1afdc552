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
  bool isAny = false, writesBack = false;
};

/// Where ops only read small views of a host argument or constant, swaps in
/// each view instead of the whole. Where they write small views of an argument,
/// writes back only those. Not every back end
/// can fetch a strided view, so that is done only if `mayStride`, or for a
/// buffer that is written: a row of a cache is seldom contiguous.
Slicing swapInSlices(mlir::ModuleOp module, llvm::ArrayRef<Pool> pools,
                     bool mayStride);

} // namespace stow

#endif // STOW_SWAPPING_SLICES_H
