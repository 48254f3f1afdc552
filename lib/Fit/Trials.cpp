//===- Trials.cpp - Carries out decisions on copies -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/Trials.h"

#include "Allocation/Boundary.h"
#include "Allocation/IndexWidth.h"
#include "Allocation/ModulePlanner.h"
#include "Analysis/Tensors/TensorLoad.h"
#include "Bufferization/Bufferize.h"
#include "Conversion/GPU/Stacks.h"
#include "Conversion/LowerTensors.h"
#include "Dialect/ValueKinds.h"
#include "Fit/DiagnosticCapture.h"
#include "Fit/Fit.h"
#include "Scheduling/Calls.h"
#include "Scheduling/Narrow.h"
#include "Scheduling/Schedule.h"
#include "Streaming/OverlapNests.h"
#include "Streaming/PlaceTransfers.h"
#include "Streaming/Rotate.h"
#include "Streaming/StreamBlocks.h"
#include "Swapping/HostPlacement.h"
#include "Verify/UndefinedReads.h"
#include "mlir/IR/Remarks.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "stow-fit"

using namespace mlir;
using namespace stow;

Candidate *stow::getSmaller(Candidate *first, Candidate *second) {
  return !first || (second && std::tie(second->isHopeless, second->bytes) <
                                  std::tie(first->isHopeless, first->bytes))
             ? second
             : first;
}

Candidate *stow::getQuicker(Candidate *first, Candidate *second) {
  return !first || (second && second->seconds < first->seconds) ? second
                                                                : first;
}

Trials::Trials(ModuleOp module, const FitSettings &options, bool keepsTensors)
    : options(options), module(module), keepsTensors(keepsTensors),
      hasTensors(holdsTensors(module)) {
  hasCalls = options.tiles && options.bufferizes && hasTensors &&
             hasTensorCalls(module);
  module.walk([&](Operation *) { ++numOps; });
  if (options.fuse && hasTensors &&
      (keepsTensors || options.planner.budget || hasCalls))
    original = cloneDetached(module);
  module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      hasDonatedTensors |= options.bufferizes && isa<TensorType>(type) &&
                           isDonated(function, index);
    return WalkResult::skip();
  });
}

/// Passes can run only on the module itself, so it is fused in place.
OwningOpRef<ModuleOp> Trials::getSource(const Decisions &decisions) {
  auto copyOriginal = [&] {
    OwningOpRef<ModuleOp> copy = cloneDetached(original ? *original : module);
    if (decisions.inlines)
      inlineTensorCalls(*copy);
    return copy;
  };
  if (!decisions.fuses)
    return copyOriginal();
  if (isFusedInlined != decisions.inlines) {
    if (isFusedInlined || decisions.inlines)
      takeContents(module, *copyOriginal());
    isFusedInlined = decisions.inlines;
    if (failed(options.fuse()))
      return nullptr;
  }
  return cloneDetached(module);
}

Trials::Variant *Trials::getVariant(const Decisions &decisions) {
  auto [entry, isNew] = variants.try_emplace(getKey(decisions));
  Variant *variant = &entry->second;
  if (!isNew)
    return variant->ordered ? variant : nullptr;

  OwningOpRef<ModuleOp> copy = getSource(decisions);
  if (!copy || (options.lowersTensors && failed(lowerTensorOps(*copy))))
    return nullptr;
  if (options.tiles && hasTensors)
    narrowProducers(*copy);
  if (decisions.sparesDonated)
    copy->walk([](FunctionOpInterface function) {
      function->setAttr(sparesDonated, UnitAttr::get(function.getContext()));
    });
  if (keepsTensors)
    variant->lowered = copy->clone();
  if (options.schedules)
    reorderFunctions(*copy);
  variant->ordered = std::move(copy);
  return variant;
}

/// Swaps are checked against the reads that the program makes without them.
static void markReads(Trial &trial, ModuleOp bufferized) {
  if (!std::exchange(trial.hasMarkedReads, true))
    markBeforeSwapping(bufferized);
}

LogicalResult Trials::bufferize(Trial &trial, ModuleOp copy) {
  LogicalResult bufferized = success();
  if (options.bufferizes)
    copy.getContext()->executeAction<BufferizeTrialAction>(
        [&] { bufferized = bufferizeModule(copy); }, {copy.getOperation()});
  if (failed(bufferized))
    return failure();
  if (std::optional<int64_t> bytes = trial.decisions.streams) {
    markBoundary(copy, options.onHost);
    if (failed(placeTransfers(copy, std::max<int64_t>(*bytes / 8, 64))))
      return failure();
    rotateLoops(copy);
    // Some of the bytes go to the gaps between buffers.
    overlapNests(copy, *bytes - *bytes / 8,
                 getPools(module, options.planner).front().alignment);
  }
  if (options.preparesGpu)
    prepareForGpu(copy);
  usesHost = options.insertsSwaps &&
             !findUnplannableOp(copy, options.planner.arena) &&
             (!options.onHost.empty() || usesHostPool(copy));
  if (!usesHost)
    return success();
  markReads(trial, copy);
  return placeOnHost(copy, options.onHost, options.planner);
}

Trial *Trials::get(Decisions decisions) {
  std::optional<DiagnosticCapture> silence;
  if (!trials.empty())
    silence.emplace(module.getContext());
  decisions.fuses = options.fuse && (decisions.fuses || !original);
  Variant *variant = getVariant(decisions);
  if (!variant)
    return nullptr;

  // The same question has the same answer, and tiling takes long to give it.
  auto [asked, isNew] = answers.try_emplace(
      {getKey(decisions), decisions.recomputes, decisions.reruns,
       decisions.tiles, decisions.streams, decisions.sparesHost});
  if (isNew)
    asked->second = make(decisions, variant);
  return asked->second;
}

void Trials::forgetStreams() {
  knownNests.clear();
  for (auto entry = answers.begin(); entry != answers.end();)
    entry = std::get<std::optional<int64_t>>(entry->first)
                ? answers.erase(entry)
                : std::next(entry);
}

ModuleOp Trials::getUntiled(const Decisions &decisions, Variant *variant) {
  if (!decisions.recomputes || !options.recomputes || !hasTensors)
    return *variant->ordered;
  auto [entry, isNew] = variant->recomputed.try_emplace(decisions.reruns);
  if (isNew) {
    entry->second = variant->ordered->clone();
    if (!recomputeInFunctions(*entry->second, decisions.reruns))
      entry->second = OwningOpRef<ModuleOp>();
  }
  return entry->second ? *entry->second : *variant->ordered;
}

bool Trials::recomputesAnything(const Decisions &decisions) {
  DiagnosticCapture silence(module.getContext());
  Variant *variant = getVariant(decisions);
  return variant && getUntiled(decisions, variant) != *variant->ordered;
}

Trial *Trials::make(Decisions decisions, Variant *variant) {
  ModuleOp untiled = getUntiled(decisions, variant);
  decisions.recomputes = untiled != *variant->ordered;

  OwningOpRef<ModuleOp> copy;
  TileOutcome tiles;
  if (decisions.tiles && options.tiles && hasTensors) {
    copy = untiled.clone();
    tiles = tileFunctions(*copy, *decisions.tiles);
  }
  if (decisions.streams) {
    copy = untiled.clone();
    tiles =
        streamFunctions(*copy,
                        {*decisions.streams,
                         getPools(module, options.planner).front().alignment,
                         llvm::is_contained(options.onHost, OnHost::Constants),
                         !options.swaps.solver.isSerial, decisions.sparesHost},
                        knownNests);
    // It is far from fitting, and would only repeat the smallest such trial.
    if (*decisions.streams > 0 && tiles.peak / 2 > *decisions.streams)
      return nullptr;
  }
  if (tiles.loops.empty())
    decisions.tiles.reset();
  for (Trial &known : trials)
    if (known.untiled == untiled && known.tiles.loops == tiles.loops &&
        !decisions.streams && !known.decisions.streams) {
      known.tiles.peak = std::max(known.tiles.peak, tiles.peak);
      return known.bufferized ? &known : nullptr;
    }

  LDBG() << "trial " << trials.size() + 1 << ": fuses " << decisions.fuses
         << ", recomputes " << decisions.recomputes << ", "
         << tiles.loops.size() << " loops";
  Trial &trial = trials.emplace_back(Trial{decisions, tiles, untiled});
  if (!copy)
    copy = untiled.clone();
  if (keepsTensors)
    trial.tiled = copy->clone();
  if (failed(bufferize(trial, *copy)))
    return nullptr;
  if (decisions.sparesDonated)
    for (ModuleOp done : {*copy, keepsTensors ? *trial.tiled : *copy})
      done.walk([](FunctionOpInterface function) {
        function->removeAttr(sparesDonated);
      });
  LDBG("stow-trial-ir") << *copy;
  trial.bufferized = std::move(copy);
  return &trial;
}

static bool overfillsOtherPool(const ModulePlan &plan) {
  for (auto [index, pool] : llvm::enumerate(plan.pools))
    if (!pool.takesBudget && pool.capacity &&
        getNeed(plan, index) > *pool.capacity)
      return true;
  return false;
}

static bool isUnbounded(const ModulePlan &plan) {
  return hasUnboundedPool(plan) ||
         llvm::any_of(plan.functions, [](const FunctionPlan &function) {
           return function.isEntry && function.heap.front().unbounded;
         });
}

Candidate *Trials::plan(Trial *trial, std::optional<int64_t> budget,
                        bool mayEvict) {
  std::optional<DiagnosticCapture> silence;
  if (!candidates.empty())
    silence.emplace(module.getContext());
  ModuleOp source = *trial->bufferized;
  if (mayEvict)
    markReads(*trial, source);
  PlannerOptions planner = options.planner;
  planner.budget = budget;
  FailureOr<SwappedModule> swapped = failure();
  if (options.insertsSwaps)
    swapped = swapPools(source, planner, {options.swaps.solver, mayEvict});
  else if (FailureOr<PlannedModule> planned = previewPlan(source, planner);
           succeeded(planned))
    swapped = SwappedModule{std::move(*planned), source};
  if (failed(swapped))
    return nullptr;

  Candidate &result =
      candidates.emplace_back(Candidate{std::move(*swapped), trial, mayEvict});
  result.bytes = getNeededBudget(result.plan);
  result.seconds = predictSeconds(result.plan);
  result.overfillsOtherPool = overfillsOtherPool(result.plan);
  result.isHopeless = result.overfillsOtherPool || isUnbounded(result.plan);
  LDBG() << (mayEvict ? "with" : "without") << " evictions, for a budget of "
         << budget << ": " << result.bytes << " bytes, " << result.seconds
         << " s";
  return trial->latest[mayEvict] = &result;
}

Candidate *Trials::planSmallest(Trial *trial, bool mayEvict) {
  if (!trial)
    return nullptr;
  std::optional<Candidate *> &smallest = trial->smallest[mayEvict];
  // Without swaps the real budget is given, for which offsets are searched
  // harder if they just miss it.
  if (!smallest)
    smallest = plan(trial, mayEvict || usesHost ? 0 : options.planner.budget,
                    mayEvict);
  return *smallest;
}

Candidate *Trials::speedUpSwaps(Candidate *fitting, int64_t budget) {
  if (!fitting->mayEvict && !usesHost)
    return fitting;
  Candidate *quicker = plan(fitting->trial, budget, fitting->mayEvict);
  return fits(quicker, budget) ? quicker : fitting;
}

/// The live bytes that the tensor model expects.
static int64_t estimatePeak(const Trial &trial) {
  if (trial.decisions.tiles || trial.decisions.streams)
    return trial.tiles.peak;
  int64_t peak = 0;
  trial.untiled->walk([&](FunctionOpInterface function) {
    TensorContext context(function);
    for (Block &block : function.getFunctionBody())
      peak = std::max(peak, TensorLoad(block, context).peak);
  });
  return peak;
}

void Trials::emitRemarks() {
  for (const Trial &trial : trials) {
    remark::detail::InFlightRemark note = remark::analysis(
        module.getLoc(), remark::RemarkOpts::name("Trial").category("stow"));
    if (!note)
      return;
    note << remark::metric("Fuses", trial.decisions.fuses)
         << remark::metric("Recomputes", trial.decisions.recomputes)
         << remark::metric("Loops", trial.tiles.loops.size())
         << remark::metric("Estimate", estimatePeak(trial));
    if (trial.decisions.streams)
      note << remark::metric("Streams", true);
    if (hasCalls)
      note << remark::metric("Inlines", trial.decisions.inlines);
    if (hasDonatedTensors)
      note << remark::metric("SparesDonated", trial.decisions.sparesDonated);
    if (trial.decisions.recomputes && trial.decisions.reruns.repeatsAny)
      note << remark::metric("RerunTarget",
                             trial.decisions.reruns.bytes.value_or(0));
    for (auto [smallest, latest] : llvm::zip(trial.smallest, trial.latest)) {
      const Candidate *plan = smallest.value_or(latest);
      if (!plan)
        continue;
      std::string suffix = plan->mayEvict ? "WithSwaps" : "";
      note << remark::metric("Bytes" + suffix, plan->bytes)
           << remark::metric("Seconds" + suffix,
                             llvm::formatv("{0:e3}", plan->seconds).str());
    }
  }
}
