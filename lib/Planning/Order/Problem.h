//===- Problem.h - Ops to be ordered for the lowest peak --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_PROBLEM_H
#define STOW_PLANNING_ORDER_PROBLEM_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace stow::order {

/// An op's place in the given order, in which every dependence points forward.
using OpId = unsigned;
using TensorId = unsigned;

/// Alive from the op that makes it to its last reader.
struct Tensor {
  int64_t bytes = 0;
  /// Inputs of the same size. It takes the memory of the first one that dies at
  /// its producer and that no earlier output has taken.
  llvm::SmallVector<TensorId, 1> overwritable;
};

/// No list has an entry twice.
struct Op {
  /// The ops that must run earlier, among them the producers of the inputs.
  llvm::SmallVector<OpId, 2> predecessors;
  llvm::SmallVector<TensorId, 2> inputs;
  llvm::SmallVector<TensorId, 1> outputs;
  /// Bytes that are alive only while it runs.
  int64_t scratch = 0;
};

struct Problem {
  std::vector<Op> ops;
  std::vector<Tensor> tensors;
};

struct Solution {
  std::vector<OpId> order;
  /// The most bytes that are alive at once.
  int64_t peak = 0;
  /// Whether it is proved that no order has a lower peak.
  bool isOptimal = false;
};

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_PROBLEM_H
