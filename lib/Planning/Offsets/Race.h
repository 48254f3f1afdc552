//===- Race.h - Two attempts with the result of one thread ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_RACE_H
#define STOW_PLANNING_OFFSETS_RACE_H

#include "Planning/Offsets/StepLimit.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/thread.h"

namespace stow::offsets {

/// Calls `attempt(0, ...)` and, unless it returns true, `attempt(1, ...)`. Each
/// gets a limit of `steps`. Returns how many of the attempts count.
///
/// With `inParallel` the second starts at once, and is cancelled and forgotten
/// if the first succeeds. So the outcome is the same either way.
inline unsigned race(llvm::function_ref<bool(unsigned, StepLimit &)> attempt,
                     int64_t steps, StepLimit &stepLimit, bool inParallel) {
  StepLimit first = stepLimit.part(steps), second = first;
  std::atomic<bool> isCancelled = false;
  std::optional<llvm::thread> helper;
  if (inParallel) {
    second.cancelOn(isCancelled);
    helper.emplace([&] { attempt(1, second); });
  }
  isCancelled = attempt(0, first);
  if (helper)
    helper->join();
  else if (!isCancelled)
    attempt(1, second);
  stepLimit.spend(first.spent() + (isCancelled ? 0 : second.spent()));
  return isCancelled ? 1 : 2;
}

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_RACE_H
