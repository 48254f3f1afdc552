//===- Progress.h - The live bytes part way through an order ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_PROGRESS_H
#define STOW_PLANNING_ORDER_PROGRESS_H

#include "Planning/Order/Problem.h"
#include "llvm/ADT/ArrayRef.h"

namespace stow::order {

/// What is alive once some ops have run. That depends on the set of those ops,
/// not on their order, and every search here relies on it.
class Progress {
public:
  explicit Progress(const Problem &problem);

  /// Returns the bytes that are alive while `op` runs.
  int64_t run(OpId op);

  /// Takes back an op none of whose successors has run.
  void undo(OpId op);

  int64_t getLiveBytes() const { return live; }

  /// How many readers of `tensor` are still to run.
  unsigned getNumWaiting(TensorId tensor) const { return numWaiting[tensor]; }

private:
  const Problem &problem;
  std::vector<unsigned> numWaiting;
  int64_t live = 0;
};

/// The load at each position of `order`.
std::vector<int64_t> getLoads(const Problem &problem,
                              llvm::ArrayRef<OpId> order);

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_PROGRESS_H
