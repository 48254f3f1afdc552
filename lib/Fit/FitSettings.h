//===- FitSettings.h - What the driver may do --------------------*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_FITSETTINGS_H
#define STOW_FIT_FITSETTINGS_H

#include "Swapping/SwapSearch.h"

namespace stow {

struct FitSettings {
  PlannerOptions planner;
  llvm::SmallVector<OnHost, 3> onHost;
  SwapOptions swaps;
  std::vector<std::string> reports;

  /// Partitions and fuses the module in place. Null leaves that out.
  std::function<mlir::LogicalResult()> fuse;
  bool lowersTensors = false, schedules = false, recomputes = false;
  bool tiles = false;
  bool bufferizes = false, preparesGpu = false, insertsSwaps = false;
};

} // namespace stow

#endif // STOW_FIT_FITSETTINGS_H
