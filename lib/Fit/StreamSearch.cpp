//===- StreamSearch.cpp - Weighs streaming against the rest ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/StreamSearch.h"

#include "Analysis/Target/Pools.h"
#include "Analysis/Tensors/TensorLoad.h"
#include "Fit/DiagnosticCapture.h"
#include "Streaming/Homes.h"
#include "Swapping/HostPlacement.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;

/// How often the bytes to stream within are lowered before the least are taken.
static constexpr int maxAttempts = 6;
/// The ops of all trials that merely look for a quicker plan.
static constexpr int64_t opsToSpare = 2000;

static bool canStream(const FitSettings &options, ModuleOp module) {
  if (!options.tiles || !options.insertsSwaps || !options.bufferizes ||
      !holdsTensors(module))
    return false;
  // Tensors have no memory space, so fast and slow buffers must share one.
  return llvm::none_of(getPools(module, options.planner),
                       [](const Pool &pool) { return pool.space; });
}

/// Whether a loop stacks slices in a tensor. To swap whole buffers is of no use
/// then, since each trip needs that one.
static bool stacksSlices(ModuleOp module) {
  return module
      .walk([](tensor::InsertSliceOp insert) {
        Value stack = insert.getDest();
        return isa<BlockArgument>(stack) && getLoopInit(stack) &&
                       stack.hasOneUse() && !insert.getOffsets().empty()
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The largest slow argument that an op takes whole. Without streaming no plan
/// is likely to be smaller.
static int64_t getLargestOperand(ModuleOp module) {
  int64_t largest = 0;
  Homes homes(/*hasSlowConstants=*/false);
  Sizes sizes(module);
  module.walk([&](DestinationStyleOpInterface op) {
    for (Value input : op.getDpsInputs())
      if (isa<BlockArgument>(input) && homes.isSlow(input))
        largest = std::max(largest, sizes.getBytes(input));
  });
  return largest;
}

static Candidate *planStreamed(Trials &trials, int64_t bytes) {
  Decisions decisions{/*fuses=*/true};
  decisions.inlines = trials.hasCalls;
  decisions.streams = bytes;
  Candidate *quickest =
      trials.planSmallest(trials.get(decisions), /*mayEvict=*/false);
  if (!quickest || !quickest->overfillsOtherPool)
    return quickest;
  decisions.sparesHost = true;
  return trials.planSmallest(trials.get(decisions), /*mayEvict=*/false);
}

static Candidate *planThinnest(Trials &trials) {
  trials.forgetStreams();
  return planStreamed(trials, 0);
}

/// Estimates know nothing of the gaps between buffers, so each miss lowers the
/// bytes by as much. Null if nothing fits.
static Candidate *aimAt(Trials &trials, int64_t budget) {
  trials.forgetStreams();
  int64_t bytes = budget;
  for (int attempt = 0; attempt < maxAttempts && bytes > 0; ++attempt) {
    Candidate *streamed = planStreamed(trials, bytes);
    if (fits(streamed, budget))
      return streamed;
    if (!streamed || streamed->isHopeless ||
        streamed->trial->tiles.peak > budget)
      break;
    bytes -= std::clamp(streamed->bytes - budget,
                        std::max<int64_t>((bytes >> 6) << attempt, 1),
                        bytes / 2 + 1);
  }
  return nullptr;
}

/// The planner's searches are local, so more room may lead them to a slower
/// plan. Small modules can afford to try less, at sizes that all budgets share.
static Candidate *tryLessRoom(Trials &trials, Candidate *best, int64_t budget) {
  int64_t bytes = std::min(budget / 4, best->bytes) * 4;
  for (int64_t ops = trials.numOps; ops <= opsToSpare && bytes > 4;
       ops += trials.numOps) {
    auto power = int64_t(llvm::bit_floor(uint64_t(bytes - 1)));
    bytes = bytes > power + power / 2 ? power + power / 2 : power;
    Candidate *other = planStreamed(trials, bytes);
    if (!fits(other, budget) || other->trial->tiles.peak > bytes ||
        other->seconds > 1.5 * best->seconds)
      break;
    best = getQuicker(best, other);
  }
  return best;
}

/// The thinnest slices put every temporary in the host pool. If that is too
/// small, this looks for few fast bytes with which it is not.
static Candidate *findRoomForTemporaries(Trials &trials, Candidate *thinnest) {
  Candidate *fitting = nullptr;
  int64_t tooFew = thinnest->bytes;
  for (int step = 0; step < maxAttempts && !fitting; ++step)
    if (!(fitting = aimAt(trials, 4 * tooFew)))
      tooFew *= 4;
  for (int step = 0; step < maxAttempts && fitting; ++step) {
    int64_t middle = (tooFew + fitting->bytes) / 2;
    if (Candidate *smaller = aimAt(trials, middle))
      fitting = smaller;
    else
      tooFew = middle;
  }
  return fitting ? fitting : thinnest;
}

/// If nothing fits, the result does not depend on the budget.
static Candidate *findStreamed(Trials &trials, int64_t budget) {
  if (Candidate *aimed = aimAt(trials, budget))
    return tryLessRoom(trials, aimed, budget);
  Candidate *smallest = planThinnest(trials);
  if (smallest && smallest->overfillsOtherPool)
    smallest = findRoomForTemporaries(trials, smallest);

  // The thinnest slices need not get the best offsets. This goes on until the
  // plan is the one that its own bytes get, and a byte less gets none.
  while (smallest && !smallest->isHopeless && smallest->bytes > budget) {
    int64_t bytes = smallest->bytes;
    for (int64_t target : {bytes, bytes - 1})
      if (Candidate *next =
              smallest->bytes == bytes ? aimAt(trials, target) : nullptr)
        smallest = next;
    if (smallest->bytes == bytes)
      break;
  }
  return smallest;
}

/// With nothing in the host pool, streaming is the last resort.
static SearchResult searchWithStacks(Trials &trials, int64_t budget) {
  SearchResult whole = searchTrials(trials, budget);
  if (!whole.best || whole.best->isHopeless || fits(whole.best, budget))
    return whole;
  Candidate *thinnest = planThinnest(trials);
  if (!fits(thinnest, whole.best->bytes - 1) || !usesHostPool(thinnest->module))
    return whole;
  Candidate *streamed = findStreamed(trials, budget);
  return {streamed,
          whole.withoutEvictions ? whole.withoutEvictions : whole.best};
}

SearchResult stow::searchWithStreams(Trials &trials, ModuleOp module,
                                     int64_t budget) {
  if (!canStream(trials.options, module))
    return searchTrials(trials, budget);
  if (trials.options.onHost.empty() && !usesHostPool(module))
    return trials.options.swaps.mayEvict && stacksSlices(module)
               ? searchWithStacks(trials, budget)
               : searchTrials(trials, budget);
  int64_t largestOperand = getLargestOperand(module);
  bool needsStreams = largestOperand > budget;

  // The first trial shows the program's own errors.
  Trial *plain = trials.get({/*fuses=*/true});
  if (!plain)
    return {};
  Candidate *streamed = nullptr;
  if (needsStreams) {
    DiagnosticCapture silence(module.getContext());
    streamed = findStreamed(trials, budget);
    if (fits(streamed, std::max(budget, largestOperand / 4)))
      return {streamed};
  }

  SearchResult whole = searchTrials(trials, budget);
  if (!needsStreams && whole.best)
    streamed = findStreamed(trials, budget);
  if (!streamed || streamed->isHopeless)
    return whole;
  if (!whole.best || whole.best->isHopeless)
    return {streamed};
  // If neither fits, they compete for the least budget. Whole buffers ask less
  // of a back end, so streams have to gain something.
  budget = std::max(budget, std::min(streamed->bytes, whole.best->bytes));
  bool wins = fits(streamed, budget) &&
              (!fits(whole.best, budget) ||
               streamed->seconds * 1.01 < whole.best->seconds);
  return wins ? SearchResult{streamed} : whole;
}
