//===- ApplyPlan.h - Writes a memory plan into the IR -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_APPLYPLAN_H
#define STOW_ALLOCATION_APPLYPLAN_H

#include "Allocation/MemoryPlan.h"

namespace stow {

/// Rewrites the module for which `plan` was made. This cannot fail.
void applyPlan(const ModulePlan &plan, ArenaSource source, bool poison);

} // namespace stow

#endif // STOW_ALLOCATION_APPLYPLAN_H
