//===- Verify.h - Checks a memory plan ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_VERIFY_H
#define STOW_VERIFY_VERIFY_H

// This library reads planned IR alone. It links nothing of the planner, so a
// fault in an analysis there cannot hide itself here.

#include "mlir/IR/BuiltinOps.h"

namespace stow {

/// The limits that the module's `stow.target` does not hold. Each means what
/// the option of the same name does to `stow-plan-memory`.
struct PlanLimits {
  std::optional<int64_t> budget, hostBudget;
  int64_t alignment = 1;
  bool countsArguments = false, countsConstants = false, countsStack = false;
};

/// Reports the first fault in the module's plan.
mlir::LogicalResult verifyPlan(mlir::ModuleOp module, const PlanLimits &limits);

} // namespace stow

#endif // STOW_VERIFY_VERIFY_H
