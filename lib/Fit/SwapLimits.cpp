//===- SwapLimits.cpp - Why swaps can do no more --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/SwapLimits.h"

#include "Swapping/SwapLoads.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

static constexpr size_t maxObstaclesShown = 4;

/// The bytes of the host's buffers that must be on the device at `tick`.
static int64_t getCopiedBytes(const SwapSurvey &survey, int64_t tick) {
  int64_t bytes = 0;
  for (const Movable &movable : survey.movables)
    if (movable.livesOnHost &&
        llvm::any_of(getNeededSpans(movable, survey.timeline),
                     [&](Span span) { return span.contains(tick); }))
      bytes += movable.size;
  return bytes;
}

/// What the host pool lacks, if that alone keeps swaps from meeting the budget.
static std::string describeFullHost(const Refusal &refusal, ModuleOp source,
                                    PlannerOptions options,
                                    const SwapOptions &swaps) {
  unsigned host = findHostPool(refusal.plan->pools);
  std::optional<int64_t> capacity = refusal.plan->pools[host].capacity;
  if (!capacity)
    return "";
  options.hostBudget = offsets::maxBytes;
  FailureOr<PlannedModule> roomy =
      searchSwaps(source, options, swaps, refusal.pool);
  if (failed(roomy) || getNeed(roomy->plan, refusal.pool) > refusal.capacity ||
      getNeed(roomy->plan, host) <= *capacity)
    return "";
  return llvm::formatv(
      "to fit by swaps, @{0} needs {1} bytes of pool \"host\", which has {2}",
      refusal.getFunctionName(), getNeed(roomy->plan, host), *capacity);
}

static void explain(Refusal &refusal, const SwapSurvey &survey,
                    const SwapOptions &swaps) {
  std::vector<int64_t> leastLoads = getLeastLoads(survey);
  int64_t tick = llvm::max_element(leastLoads) - leastLoads.begin();
  int64_t load = leastLoads[tick], results = survey.unwritten.front();
  int64_t total = int64_t(*refusal.leastBudget);
  SmallVector<SwapSurvey::Obstacle> obstacles;
  int64_t stuck = 0;
  for (const SwapSurvey::Obstacle &obstacle : survey.obstacles)
    if (obstacle.alive.contains(tick)) {
      obstacles.push_back(obstacle);
      stuck += obstacle.bytes;
    }

  llvm::raw_string_ostream cause(refusal.cause);
  const swaps::SolverOptions &solver = swaps.solver;
  if (results > refusal.capacity) {
    cause << "the results alone take " << results << " bytes";
  } else if (!swaps.mayEvict) {
    cause << "with arena=global, buffers are swapped out only if host=, "
             "host-budget= or the target declares a host";
    return;
  } else if (load <= refusal.capacity) {
    cause << "swaps could bring the load down to " << load << " bytes, but "
          << (solver.filter.minSize || solver.filter.share ||
                      solver.maxEvictions < INT64_MAX ||
                      solver.maxEvictedBytes < INT64_MAX
                  ? "not within the limits on them"
                  : "no offsets were found for it");
  } else {
    ArrayRef<Operation *> ops = survey.timeline.getOps();
    Operation *op = *std::prev(std::max(
        ops.begin() + 1, llvm::partition_point(ops, [&](Operation *op) {
          return survey.timeline.getSpan(op).begin <= tick;
        })));
    // A load pads every buffer, but the last one of an arena needs no padding.
    stuck = std::min(stuck, total);
    int64_t own = std::min(load - results, total) - stuck;
    cause << "with all else on the host, '" << op->getName() << "' needs "
          << own << " bytes";
    if (int64_t copies = std::min(getCopiedBytes(survey, tick), own))
      cause << " (" << copies
            << " to copy buffers of the host pool, where no op may compute)";
    if (results > 0)
      cause << ", beside " << results << " for the results"
            << (load > total ? ", which lend their bytes until they are written"
                             : "");
    if (stuck > 0)
      cause << ", and " << stuck << " bytes cannot be swapped";
    refusal.notes.emplace_back(op->getLoc(), "the op that needs most");
  }

  llvm::stable_sort(obstacles, [](const auto &a, const auto &b) {
    return a.bytes > b.bytes;
  });
  for (const auto &obstacle : ArrayRef(obstacles).take_front(maxObstaclesShown))
    refusal.notes.emplace_back(
        obstacle.op->getLoc(),
        llvm::formatv("these {0} bytes cannot be swapped: {1}", obstacle.bytes,
                      obstacle.reason));
}

void stow::explainSwapLimits(Refusal &refusal, ModuleOp source,
                             const PlannerOptions &options,
                             const SwapOptions &swaps) {
  refusal.cause = describeFullHost(refusal, source, options, swaps);
  if (!refusal.cause.empty())
    return;
  SymbolTableCollection symbols;
  std::optional<SwapSurvey> survey;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &plan) {
    if (analysis.function.getName() == refusal.getFunctionName())
      survey = surveySwaps(analysis, plan, refusal.plan->pools, refusal.pool,
                           swaps.mayEvict, symbols);
  };
  if (succeeded(planModule(source, options, {onFunction})))
    explain(refusal, *survey, swaps);
}
