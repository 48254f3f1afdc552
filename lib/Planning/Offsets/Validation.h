//===- Validation.h - Rejects malformed problems ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_VALIDATION_H
#define STOW_PLANNING_OFFSETS_VALIDATION_H

#include "stow/Planning/Offsets/Solver.h"
#include "llvm/ADT/Twine.h"

namespace stow::offsets {

/// Checks each field against its range. The rest of the solver relies on it.
llvm::Error validate(const Problem &problem);

/// Such as "buffers 'a', 'b' and #7". An index stands for a name that is empty
/// or not unique.
std::string describe(const Problem &problem, llvm::ArrayRef<BufferId> buffers);

/// A `ProblemError` that reads "<the buffers> <predicate>".
llvm::Error blame(const Problem &problem, std::vector<BufferId> buffers,
                  const llvm::Twine &predicate);

/// A `ProblemError` that concerns no buffer.
llvm::Error problemError(const llvm::Twine &cause);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_VALIDATION_H
