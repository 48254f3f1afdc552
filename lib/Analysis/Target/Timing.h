//===- Timing.h - The predicted time of a run -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TARGET_TIMING_H
#define STOW_ANALYSIS_TARGET_TIMING_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/MemoryOps.h"

namespace stow {

struct Timing {
  struct Copy {
    SwapOpInterface op;
    int64_t bytes = 0;
    /// When it first occupies the link, in seconds from the function's start.
    double start = 0, end = 0;
    /// How long its wait holds up the ops after it.
    double stall = 0;
    /// Over all trips: how often it copies, its bytes and its stalls.
    double count = 0, totalBytes = 0, totalStall = 0;
  };

  double seconds = 0, secondsWithoutSwaps = 0;
  /// Over all trips and callees.
  double bytesToHost = 0, bytesFromHost = 0;
  /// Those in the function itself, in program order.
  std::vector<Copy> copies;
};

/// Runs a bufferized function in the mind, on the module's target.
Timing predictTiming(mlir::FunctionOpInterface function);

} // namespace stow

#endif // STOW_ANALYSIS_TARGET_TIMING_H
