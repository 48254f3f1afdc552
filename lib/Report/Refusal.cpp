//===- Refusal.cpp - Why a program does not fit ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/Refusal.h"

#include "Report/DescribePlan.h"
#include "Report/PlanReport.h"
#include "Report/Reports.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;
using Placement = BufferPlan::Placement;

static constexpr StringLiteral metadataKey = "stow.refusal";

std::optional<Refusal> stow::findRefusal(const ModulePlan &plan) {
  std::optional<Refusal> worst;
  // While another pool is too small, no budget works.
  auto getRank = [&](const Refusal &refusal) {
    return std::tuple(!refusal.leastBudget,
                      !plan.pools[refusal.pool].takesBudget,
                      refusal.leastBudget);
  };
  for (const FunctionPlan &function : plan.functions)
    for (auto [index, pool] : llvm::enumerate(plan.pools)) {
      if (!function.isEntry || !pool.capacity)
        continue;
      Refusal refusal{&plan, &function, unsigned(index), *pool.capacity};
      if (Cause unbounded = function.heap[index].unbounded)
        refusal.cause = unbounded.reason;
      else
        refusal.leastBudget = getBudgetedBytes(plan, function, index);
      if (refusal.leastBudget.value_or(UINT64_MAX) > uint64_t(*pool.capacity) &&
          (!worst || getRank(refusal) > getRank(*worst)))
        worst = std::move(refusal);
    }
  return worst;
}

view::Refusal Refusal::describe() const {
  return {getFunctionName().str(),
          plan->pools[pool].name.str(),
          cause.empty() ? "too many bytes are alive at the peak" : cause,
          capacity,
          leastBudget,
          predictSeconds(*plan),
          withoutSwaps};
}

/// Attaches what the summary says of a function and a pool.
static void attachFacts(InFlightDiagnostic &error, const ModulePlan &plan,
                        const FunctionPlan &function, unsigned pool,
                        const StageLog &log) {
  SmallVector<PeakEntry> peak =
      getPeak(function, pool, BufferUses(function.function));
  // Those that have no note yet.
  llvm::MapVector<Operation *, StringRef> unplanned;
  for (const BufferPlan &buffer : function.buffers)
    if (buffer.placement == Placement::Heap && buffer.pool == pool)
      unplanned[buffer.site.op] = buffer.unplanned.reason;
  for (const PeakEntry &entry : ArrayRef(peak).take_front(maxBuffersShown)) {
    Diagnostic &note = error.attachNote(entry.origin.loc)
                       << "alive at the peak: " << entry.bytes << " bytes, "
                       << entry.kind << entry.origin.formatDetails();
    if (entry.isInResult)
      note << ", in the bytes of a result";
    if (entry.kind == "unplanned" && unplanned.contains(entry.op)) {
      note << ": " << unplanned[entry.op];
      unplanned.erase(entry.op);
    }
  }
  if (peak.size() > maxBuffersShown)
    error.attachNote() << "and " << peak.size() - maxBuffersShown
                       << " smaller buffers";

  for (auto [op, reason] : unplanned.getArrayRef().take_front(maxBuffersShown))
    error.attachNote(op->getLoc()) << "unplanned: " << reason;
  if (unplanned.size() > maxBuffersShown)
    error.attachNote() << "and " << unplanned.size() - maxBuffersShown
                       << " more unplanned buffers";
  if (log.hasEntries())
    for (StringRef line : formatStages(log.getStages(plan, function, pool)))
      error.attachNote() << "stage " << line.str();
  if (std::optional<SwapFacts> swaps =
          getSwapFacts(plan)[&function - plan.functions.data()])
    for (StringRef line : formatSwaps(*swaps))
      error.attachNote() << line.str();
}

static InFlightDiagnostic emitUnbounded(const Refusal &refusal) {
  Cause unbounded = refusal.function->heap[refusal.pool].unbounded;
  InFlightDiagnostic error =
      emitError(unbounded.op->getLoc())
      << "cannot keep @" << refusal.getFunctionName() << " within "
      << refusal.capacity << " bytes of pool "
      << refusal.plan->pools[refusal.pool].name << ": " << unbounded.reason;
  if (unbounded.reason == unboundedSize)
    error << "; give the largest extents as 'stow.bound = [...]' on this "
             "allocation, or on the arguments that its size follows from; the "
             "options 'bound' and 'shape' do that for a model's inputs";
  return error;
}

static InFlightDiagnostic emitTooLarge(const Refusal &refusal,
                                       const StageLog &log) {
  const ModulePlan &plan = *refusal.plan;
  const FunctionPlan &function = *refusal.function;
  const FramePlan *frame = function.getScratch(refusal.pool);
  int64_t arena = frame ? frame->size : 0;
  uint64_t total = *refusal.leastBudget;
  InFlightDiagnostic error = emitError(function.function->getLoc())
                             << "@" << refusal.getFunctionName() << " needs "
                             << total << " bytes of pool "
                             << plan.pools[refusal.pool].name << ", which has "
                             << refusal.capacity << ": an arena of " << arena;
  if (frame)
    error << (arena == frame->lowerBound
                  ? " (optimal)"
                  : " (lower bound " + std::to_string(frame->lowerBound) + ")");
  error << ", and " << total - arena
        << " for results, callees and unplanned buffers";
  if (int64_t counted = function.counted[refusal.pool])
    error << ", " << counted << " of them counted on request";
  if (view::NotCounted bytes = getNotCounted(plan, function);
      bytes.arguments || bytes.globals || bytes.stack)
    error << " (" << formatNotCounted(bytes) << ")";
  if (refusal.withoutSwaps)
    error << "; that plan swaps and takes "
          << formatSeconds(predictSeconds(plan))
          << ", while without swaps the least budget is "
          << refusal.withoutSwaps->leastBudget << ", which takes "
          << formatSeconds(refusal.withoutSwaps->seconds);
  if (!refusal.cause.empty())
    error << "; " << Twine(refusal.cause);
  error << (plan.pools[refusal.pool].takesBudget
                ? "; the least budget that works is "
                : "; no budget helps, and the least capacity of that pool is ")
        << total;
  for (const auto &[place, text] : refusal.notes)
    error.attachNote(place) << Twine(text);
  attachFacts(error, plan, function, refusal.pool, log);
  return error;
}

LogicalResult stow::refuse(const Refusal &refusal,
                           ArrayRef<std::string> reports, const StageLog &log) {
  view::Plan described = describePlan(*refusal.plan, log);
  described.refusal = refusal.describe();
  (void)writeReports(*refusal.plan, reports, log, described);

  InFlightDiagnostic error =
      refusal.leastBudget ? emitTooLarge(refusal, log) : emitUnbounded(refusal);
  std::string json;
  llvm::raw_string_ostream os(json);
  view::printJson(described, os);
  Builder builder(refusal.function->function->getContext());
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(
      builder.getDictionaryAttr(
          builder.getNamedAttr(metadataKey, builder.getStringAttr(json))));
  return error;
}

StringRef stow::getRefusalJson(Diagnostic &error) {
  for (const DiagnosticArgument &argument : error.getMetadata())
    if (argument.getKind() ==
        DiagnosticArgument::DiagnosticArgumentKind::Attribute)
      if (auto entries = dyn_cast<DictionaryAttr>(argument.getAsAttribute()))
        if (auto json = entries.getAs<StringAttr>(metadataKey))
          return json;
  return {};
}
