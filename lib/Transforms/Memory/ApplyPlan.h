//===- ApplyPlan.h - Writes a memory plan into the IR -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_MEMORY_APPLYPLAN_H
#define STOW_TRANSFORMS_MEMORY_APPLYPLAN_H

#include "Analysis/MemoryPlan.h"

namespace stow {

/// Rewrites the module for which `plan` was made. This cannot fail.
void applyPlan(const ModulePlan &plan, ArenaSource source, bool poison);

} // namespace stow

#endif // STOW_TRANSFORMS_MEMORY_APPLYPLAN_H
