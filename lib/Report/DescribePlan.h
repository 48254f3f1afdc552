//===- DescribePlan.h - From a plan to its JSON and page --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_DESCRIBEPLAN_H
#define STOW_REPORT_DESCRIBEPLAN_H

#include "Report/StageLog.h"

namespace stow {

/// Describes a plan that is not yet applied, in terms free of MLIR.
view::Plan describePlan(const ModulePlan &plan, const StageLog &log);

} // namespace stow

#endif // STOW_REPORT_DESCRIBEPLAN_H
