//===- Solver.cpp - Finds offsets for buffers -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Planning/Offsets/Solver.h"

#include "Planning/Offsets/Checker.h"
#include "Planning/Offsets/Portfolio.h"
#include "Planning/Offsets/Validation.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;

static std::vector<BufferId> membersOf(llvm::ArrayRef<BlockId> blocks,
                                       const Membership &membership) {
  std::vector<bool> isChosen(membership.blockOf.size());
  for (BlockId id : blocks)
    isChosen[id] = true;
  std::vector<BufferId> buffers;
  for (auto [id, block] : llvm::enumerate(membership.blockOf))
    if (isChosen[block])
      buffers.push_back(id);
  return buffers;
}

/// Everything but the final check, so that the model is gone by then.
static llvm::Expected<Solution> findSolution(const Footprints &footprints,
                                             const SolverOptions &options,
                                             Deadline deadline) {
  const Problem &problem = footprints.problem;
  Model model;
  Membership membership;
  if (llvm::Error error = buildModel(footprints, model, membership))
    return error;

  StepLimit stepLimit(searchSteps(model, options.effort), deadline);
  auto [best, bound] = runPortfolio(model, options, stepLimit);
  if (bound.height == tooHigh)
    return blame(problem, membersOf(bound.witnesses, membership),
                 "would overflow the limit of 2^62 bytes");
  if (best.height == tooHigh)
    return problemError("every plan found overflows the limit of 2^62 bytes");

  Solution solution;
  solution.lowerBound = bound.height;
  solution.offsets.reserve(problem.buffers.size());
  for (auto [block, delta] : llvm::zip(membership.blockOf, membership.delta)) {
    solution.offsets.push_back(best.offsets[block] + delta);
    if (!problem.bins.empty())
      solution.bins.push_back(best.bins.empty() ? mainArena : best.bins[block]);
  }
  if (options.capacity && bound.height > *options.capacity) {
    StepLimit extra =
        stepLimit.separate(searchSteps(model, Effort::Default) / 2);
    solution.cannotFit = membersOf(
        findOverfullBlocks(model, bound, *options.capacity, extra), membership);
  }
  return solution;
}

llvm::Expected<Solution> offsets::solve(const Problem &problem,
                                        const SolverOptions &options) {
  Deadline deadline;
  if (options.timeLimit)
    deadline = std::chrono::steady_clock::now() +
               std::min<std::chrono::milliseconds>(*options.timeLimit,
                                                   std::chrono::hours(100'000));
  if (llvm::Error error = validate(problem))
    return error;
  Footprints footprints(problem);
  llvm::Expected<Solution> solution =
      findSolution(footprints, options, deadline);
  if (!solution)
    return solution;
  if (llvm::Error error =
          checkPlan(footprints, *solution).moveInto(solution->height))
    return problemError("internal error, the solver's plan is wrong: " +
                        toString(std::move(error)));
  return solution;
}
