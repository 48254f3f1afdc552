//===- Fit.cpp - Makes a module fit, or refuses it ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/Fit.h"

#include "Allocation/IndexWidth.h"
#include "Allocation/ModulePlanner.h"
#include "Analysis/Tensors/TensorLoad.h"
#include "Bufferization/Bufferize.h"
#include "Conversion/LowerTensors.h"
#include "Conversion/QuantizedSignatures.h"
#include "Fit/DiagnosticCapture.h"
#include "Fit/StreamSearch.h"
#include "Fit/SwapLimits.h"
#include "Fit/TimeBound.h"
#include "Report/PlanFacts.h"
#include "Report/Reports.h"
#include "Verify/UndefinedReads.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Attributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

void stow::measureStage(StringRef stage, ModuleOp module,
                        const PlannerOptions &options, StageLog &log) {
  // The real stages report whatever goes wrong.
  DiagnosticCapture silence(module.getContext());
  OwningOpRef<ModuleOp> copy = cloneDetached(module);
  storeQuantizedSignatures(*copy);
  FailureOr<PlannedModule> planned = failure();
  if (succeeded(lowerTensorOps(*copy)) && succeeded(bufferizeModule(*copy)))
    planned = previewPlan(*copy, options);
  log.add(stage, succeeded(planned) ? &planned->plan : nullptr);
}

/// Gives the report a row for each stage that led to `trial`.
static void measureStages(const Trials &trials, const Trial &trial,
                          StageLog &log) {
  const FitSettings &options = trials.options;
  bool hasTensors = holdsTensors(trial.untiled), isStale = true;
  auto measure = [&](StringRef stage, ModuleOp before) {
    if (!log.hasEntries() || (hasTensors && isStale))
      measureStage(stage, before ? before : trial.untiled, options.planner,
                   log);
    else
      log.repeat(stage);
  };
  if (trial.decisions.fuses)
    measure("fuse", trials.getOriginal());
  if (options.schedules)
    measure("schedule", trials.getLowered(trial.decisions));
  if (options.tiles) {
    measure("tile", trial.untiled);
    isStale = !trial.tiles.loops.empty();
  }
  if (options.insertsSwaps && options.bufferizes)
    measure("insert-swaps", *trial.tiled);
}

static std::string explain(const tile::Limit &limit) {
  using Cause = tile::Limit::Cause;
  std::string rest =
      limit.wholeBytes == 0
          ? std::string()
          : llvm::formatv("; {0} of the {1} bytes there stay beside its slices",
                          limit.wholeBytes, limit.bytes)
                .str();
  switch (limit.cause) {
  case Cause::Barrier:
    return "it is a call, has side effects, or is marked to stay as it is";
  case Cause::NoAxis:
    return "it has no dimension that can be split";
  case Cause::WholeTensors:
    return llvm::formatv(
        "{0} of the {1} bytes there are tensors that other ops need whole",
        limit.wholeBytes, limit.bytes);
  case Cause::ThinnestSlices:
    return "its slices are as thin as they can be" + rest;
  case Cause::TooMuchWork:
    return "thinner slices would add too much work" + rest;
  }
  llvm_unreachable("unknown cause");
}

static void logLimits(const TileOutcome &tiles, StageLog &log) {
  constexpr size_t maxShown = 4;
  for (const TileLimit &it : tiles.limits)
    if (auto &list = log.unsplit[it.function]; list.size() < maxShown)
      list.push_back({it.name.getStringRef().str(), formatPlace(it.location),
                      explain(it.limit)});
}

static bool namesHostPool(ModuleOp module) {
  auto target = module->getAttrOfType<TargetAttr>(annotation::target);
  return target && llvm::any_of(target.getPools().getAsRange<PoolAttr>(),
                                [](PoolAttr pool) {
                                  return pool.getName() == annotation::hostPool;
                                });
}

/// Adds to the options what the module's target says.
static void readTarget(ModuleOp module, FitSettings &options) {
  PlannerOptions &planner = options.planner;
  planner.budget = getPools(module, planner).front().capacity;
  // A static host arena would double the memory of a chip that has only one.
  options.swaps.mayEvict &= planner.arena != ArenaSource::Global ||
                            !options.onHost.empty() || planner.hostBudget ||
                            namesHostPool(module);
}

/// The bound that the search for swaps gives holds for one choice of reruns and
/// tiles. Where there are others, it is replaced by one that holds for all.
static void boundTimes(const Trials &trials, const Candidate &best) {
  const FitSettings &options = trials.options;
  const Decisions &decisions = best.trial->decisions;
  ModuleOp given = trials.getOrdered(decisions);
  if (!(options.tiles || options.recomputes) || !holdsTensors(given))
    return;
  SymbolTable symbols(given);
  // The plan, from which a refusal is made, may be that of a copy.
  auto functions =
      llvm::to_vector(ModuleOp(best.module).getOps<FunctionOpInterface>());
  for (const FunctionPlan &planned : best.plan.functions)
    functions.push_back(planned.function);
  for (FunctionOpInterface function : functions) {
    auto source = symbols.lookup<FunctionOpInterface>(function.getNameAttr());
    if (source && !source.isExternal() &&
        (function->hasAttr(annotation::timeBound) ||
         (decisions.streams && function.isPublic())))
      function->setAttr(
          annotation::timeBound,
          Builder(function).getF64FloatAttr(getTensorTimeBound(
              source, llvm::is_contained(options.onHost, OnHost::Constants))));
  }
}

static LogicalResult refuseTrial(Refusal refusal, const SearchResult &result,
                                 const FitSettings &options,
                                 const StageLog &log) {
  if (refusal.leastBudget && options.insertsSwaps &&
      !result.best->trial->decisions.streams &&
      refusal.pool != findHostPool(refusal.plan->pools))
    explainSwapLimits(refusal, result.best->source, options.planner,
                      options.swaps);
  const Trial &trial = *result.best->trial;
  if (trial.decisions.streams && !trial.tiles.limits.empty()) {
    const TileLimit &largest = *llvm::max_element(
        trial.tiles.limits, [](const TileLimit &a, const TileLimit &b) {
          return a.limit.bytes < b.limit.bytes;
        });
    refusal.cause = llvm::formatv(
        "with all else streamed, '{0}' of type {1} needs {2} bytes: {3}",
        largest.name, largest.signature, largest.limit.bytes,
        explain(largest.limit));
    refusal.notes = {{largest.location, "the op that needs most"}};
  }
  if (const Candidate *other = result.withoutEvictions)
    refusal.withoutSwaps = {other->bytes, other->seconds};
  return refuse(refusal, options.reports, log);
}

LogicalResult stow::fitModule(ModuleOp module, FitSettings options,
                              StageLog &log) {
  readTarget(module, options);
  bool measures = options.bufferizes && reportsStages(options.reports);
  bool isPlannable = !findUnplannableOp(module, options.planner.arena);
  Trials trials(module, options, /*keepsTensors=*/measures);
  SearchResult result;
  Trial *trial = nullptr;
  if (options.planner.budget && isPlannable) {
    result = searchWithStreams(trials, module, *options.planner.budget);
    trials.emitRemarks();
    if (!result.best)
      return failure();
    trial = result.best->trial;
  } else {
    trial = findLowestPeak(trials, isPlannable);
    if (!trial)
      return failure();
    bool hasCapacity =
        llvm::any_of(getPools(module, options.planner),
                     [](const Pool &pool) { return pool.capacity; });
    if (isPlannable && (trials.usesHost || hasCapacity) &&
        !(result.best =
              trials.plan(trial, std::nullopt,
                          options.insertsSwaps && options.swaps.mayEvict)))
      return failure();
  }

  if (measures)
    measureStages(trials, *trial, log);
  logLimits(trial->tiles, log);
  if (result.best) {
    boundTimes(trials, *result.best);
    // It may have been planned for another budget.
    for (Pool &pool : result.best->plan.pools)
      pool.capacity = pool.takesBudget ? options.planner.budget : pool.capacity;
    if (std::optional<Refusal> refusal = findRefusal(result.best->plan))
      return refuseTrial(std::move(*refusal), result, options, log);
  }
  emitTileRemarks(trial->tiles);
  takeContents(module, result.best ? result.best->module : *trial->bufferized);
  if (trial->hasMarkedReads)
    unmarkFunctionsWithoutSwaps(module);
  return success();
}

void stow::tileToFit(ModuleOp module, FitSettings options) {
  options.swaps.mayEvict = false;
  readTarget(module, options);
  Trials trials(module, options, /*keepsTensors=*/true);
  Candidate *best = [&] {
    DiagnosticCapture silence(module.getContext());
    return searchTrials(trials, *options.planner.budget).best;
  }();
  if (!best || !best->trial->decisions.tiles)
    return;
  emitTileRemarks(best->trial->tiles);
  takeContents(module, *best->trial->tiled);
}
