//===- FirstThatFits.h - Fall back on other stages --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PIPELINES_FIRSTTHATFITS_H
#define STOW_PIPELINES_FIRSTTHATFITS_H

#include "mlir/Pass/PassManager.h"

namespace stow {

/// Stages that end in `stow-insert-swaps`.
struct Route {
  mlir::OpPassManager quiet;
  /// The same, but a refusal writes the reports. Empty if there are none.
  mlir::OpPassManager reporting;
};

/// Runs one route after another on the module as it was, until one meets the
/// budget. If none does, it fails as the one that needs least.
std::unique_ptr<mlir::Pass> createFirstThatFits(std::vector<Route> routes);

} // namespace stow

#endif // STOW_PIPELINES_FIRSTTHATFITS_H
