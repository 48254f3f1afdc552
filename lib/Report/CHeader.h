//===- CHeader.h - A planned module as a C header ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_CHEADER_H
#define STOW_REPORT_CHEADER_H

#include "Allocation/MemoryPlan.h"

namespace stow {

/// Prints the arenas of each public function, and the prototype that it has
/// once the plan is applied. Warns of each function that C cannot call.
void printCHeader(const ModulePlan &plan, ArenaSource arena,
                  llvm::raw_ostream &os);

} // namespace stow

#endif // STOW_REPORT_CHEADER_H
