//===- Solver.h - Finds offsets for buffers ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_SOLVER_H
#define STOW_PLANNING_OFFSETS_SOLVER_H

#include "stow/Planning/Offsets/Problem.h"
#include "llvm/Support/Error.h"

#include <chrono>
#include <functional>

namespace stow::offsets {

/// A malformed problem, constraints that contradict each other, or a plan that
/// breaks one.
class ProblemError : public llvm::ErrorInfo<ProblemError> {
public:
  // NOLINTNEXTLINE(readability-identifier-naming): ErrorInfo needs this name.
  static char ID;

  ProblemError(std::string cause, std::vector<BufferId> buffers)
      : cause(std::move(cause)), buffers(std::move(buffers)) {}

  void log(llvm::raw_ostream &os) const override { os << cause; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  /// Also what `message()` returns. It names the buffers.
  std::string cause;
  /// The buffers at fault, if any.
  std::vector<BufferId> buffers;
};

/// How many steps the solver may take. Steps are the same on every machine.
enum class Effort : uint8_t { Low, Default, High };

enum class Strategy : uint8_t {
  /// Greedy solvers, then exact search.
  Auto,
  /// The greedy portfolio of MindSpore's SOMAS, as a baseline. Uses no bins.
  Somas,
};

struct Progress {
  Bytes height = 0, lowerBound = 0;
  /// From 0 to 1.
  double effortSpent = 0;
};

struct SolverOptions {
  Effort effort = Effort::Default;
  /// With a capacity, the search stops at the first plan that fits.
  std::optional<Bytes> capacity;
  Strategy strategy = Strategy::Auto;
  /// Ends the search early, though never before the first plan. The result then
  /// depends on the machine.
  std::optional<std::chrono::milliseconds> timeLimit;
  /// At most this many; 0 sets no limit. The result does not depend on it.
  unsigned threads = 0;
  /// Called now and then, on the calling thread.
  std::function<void(Progress)> onProgress;
};

/// The lowest plan found, also when it exceeds the capacity.
struct Solution : Plan {
  /// The end of the highest buffer in the main arena.
  Bytes height = 0;
  /// No plan is lower. The plan is proved optimal when this equals `height`.
  Bytes lowerBound = 0;
  /// When `lowerBound` exceeds the capacity: a small set of buffers that do not
  /// fit even without the others. It holds whole unions and lists.
  std::vector<BufferId> cannotFit;

  bool isOptimal() const { return height == lowerBound; }
};

/// Returns a checked plan, or a `ProblemError` that names the buffers whose
/// constraints are malformed or contradict each other.
llvm::Expected<Solution> solve(const Problem &problem,
                               const SolverOptions &options = {});

/// Returns the plan's height, or a `ProblemError` for the first constraint that
/// it breaks.
llvm::Expected<Bytes> check(const Problem &problem, const Plan &plan);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_SOLVER_H
