//===- IsolateAccumulators.h - Let LLVM vectorize reductions ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_ISOLATEACCUMULATORS_H
#define STOW_CONVERSION_ISOLATEACCUMULATORS_H

#include "mlir/Pass/Pass.h"

namespace stow {

/// Passes each `memref.view` that an integer reduction accumulates into through
/// a function that returns its argument, and that LLVM does not inline.
///
/// LLVM vectorizes such a loop behind a run-time overlap check if it sees its
/// buffers as different objects, but gives up if it can trace them to one
/// arena. The call promises nothing, so it is right whatever overlaps.
std::unique_ptr<mlir::Pass> createIsolateAccumulators();

} // namespace stow

#endif // STOW_CONVERSION_ISOLATEACCUMULATORS_H
