//===- Problem.h - What may be computed again -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RECOMPUTE_PROBLEM_H
#define STOW_PLANNING_RECOMPUTE_PROBLEM_H

#include "Planning/Model/Graph.h"
#include "llvm/ADT/ArrayRef.h"

#include <climits>
#include <string>

namespace stow::recompute {

using model::OpId;
using model::ValueId;

/// A buffer with all its views. Its number is higher than those that it reads.
struct Tensor {
  int64_t bytes = 0;
  /// Negative for what comes from outside the block.
  OpId producer = -1;
  /// What it may take the place of, if that dies where it is made.
  llvm::SmallVector<ValueId, 2> overwritable;
  /// It cannot be kept beyond this op.
  OpId deadline = INT_MAX;
  /// To drop it between its uses in the given program would free nothing.
  bool isHeld = false;

  /// Only then does the rest apply.
  bool isRepeatable = false;
  /// Each is listed once.
  llvm::SmallVector<ValueId, 4> reads;
  double seconds = 0, work = 0;
  int64_t scratch = 0;
  /// Its op makes all results at once, so reruns before one op pay only once.
  bool isJoint = false;
};

/// An op of the given program.
struct Step {
  llvm::SmallVector<ValueId, 1> results;
  /// What it reads beside the `reads` of its results.
  llvm::SmallVector<ValueId, 4> reads;
  /// It makes only those results that are read before they are made again.
  bool isOptional = false;
  /// Bytes beside the tensors': while it runs, and also just before.
  int64_t scratch = 0, rest = 0;
};

struct Problem {
  std::vector<Tensor> tensors;
  std::vector<Step> steps;
};

/// A tensor is made again just before an op. Every reader takes the latest
/// copy, so the one before is dead after its last reader.
struct Rerun {
  OpId before = 0;
  ValueId tensor = 0;

  bool operator<(const Rerun &other) const {
    return std::tie(before, tensor) < std::tie(other.before, other.tensor);
  }
};

struct Plan {
  /// Ascending, which is the order in which they run.
  std::vector<Rerun> reruns;
  int64_t peak = 0;
  /// What it adds to the given program.
  double seconds = 0, work = 0;
  /// The steps that the search for it took.
  int64_t effort = 0;
};

/// The graph must have its derivations. Tensors keep the numbers of its values.
Problem buildProblem(const model::Graph &graph);

/// Counts as `sliceBytes` each larger tensor that has a short life, and that a
/// loop could make slice by slice. The graph must have its axes.
void countOnTiles(Problem &problem, const model::Graph &graph,
                  int64_t sliceBytes);

/// Runs the plan op by op. Tells what is wrong with it, if anything.
std::optional<std::string> check(const Problem &problem, const Plan &plan);

} // namespace stow::recompute

#endif // STOW_PLANNING_RECOMPUTE_PROBLEM_H
