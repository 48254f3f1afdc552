//===- Summaries.cpp - What callers know of a function ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stow;

/// The site whose only buffer `operand` of a return hands to the caller.
static std::optional<SiteId>
getFreshSite(const FunctionAnalysis &analysis, Value operand,
             const DenseMap<HolderId, unsigned> &timesReturned) {
  std::optional<HolderId> id = analysis.flow.findHolder(operand);
  if (!id)
    return std::nullopt;
  const Holder &holder = analysis.flow.holders[*id];
  if (!holder.site || timesReturned.lookup(*id) != 1 ||
      analysis.lifetimes.getFate(*id).escape ||
      analysis.timeline.isInLoop(holder.definitionTick) ||
      analysis.flow.sites[*holder.site].kind == Site::Kind::OtherAllocation ||
      llvm::any_of(holder.targets, [&](HolderId target) {
        return analysis.lifetimes.getFate(target).returned;
      }))
    return std::nullopt;
  return holder.site;
}

using Result = CalleeSummary::Result;

bool Result::merge(const Result &other) {
  bool grew = fresh && !other.fresh;
  fresh &= other.fresh;
  for (bool Result::*flag : {&Result::foreign, &Result::mayBeNew,
                             &Result::isOpaque, &Result::isShifted})
    if (other.*flag)
      grew |= !std::exchange(this->*flag, true);
  auto addAll = [&](auto &list, const auto &more, auto getKey) {
    for (const auto &entry : more)
      if (!llvm::is_contained(llvm::map_range(list, getKey), getKey(entry))) {
        list.push_back(entry);
        grew = true;
      }
  };
  auto getIndex = [](unsigned index) { return index; };
  addAll(arguments, other.arguments, getIndex);
  addAll(earlierResults, other.earlierResults, getIndex);
  addAll(globals, other.globals, [](Global global) { return global.name; });
  return grew;
}

/// The memory that enters the function's flow at `holder`.
static Result describeSource(const FunctionAnalysis &analysis,
                             const Holder &holder) {
  Result source;
  source.isShifted = holder.isShifted;
  if (holder.site) {
    const Site &site = analysis.flow.sites[*holder.site];
    source.mayBeNew = true;
    source.isOpaque = site.kind == Site::Kind::OtherAllocation ||
                      analysis.getFate(site).escape;
  }
  if (!holder.value)
    return source;

  Operation *op = holder.value.getDefiningOp();
  auto call = dyn_cast_if_present<CallOpInterface>(op);
  if (const CalleeSummary *callee = call ? analysis.lookup(call) : nullptr) {
    const Result &given =
        callee->results[cast<OpResult>(holder.value).getResultNumber()];
    source.globals = given.globals;
    source.isOpaque |=
        given.isOpaque || (given.mayBeNew && !given.passesOwnership());
  } else if (auto global = dyn_cast_if_present<memref::GetGlobalOp>(op)) {
    source.globals.push_back({global.getNameAttr(), global.getType()});
  } else if (!op && holder.block->isEntryBlock() &&
             holder.block->getParentOp() == analysis.function) {
    source.arguments.push_back(
        cast<BlockArgument>(holder.value).getArgNumber());
  } else {
    source.isOpaque |= holder.foreign;
  }
  return source;
}

/// What one return gives the caller.
static SmallVector<Result> describeExit(const FunctionAnalysis &analysis,
                                        Operation *exit) {
  const BufferFlow &flow = analysis.flow;
  DenseMap<HolderId, unsigned> timesReturned;
  for (Value operand : exit->getOperands())
    if (std::optional<HolderId> id = flow.findHolder(operand))
      ++timesReturned[*id];

  SmallVector<Result> results(exit->getNumOperands());
  DenseMap<SiteId, SmallVector<unsigned, 0>> resultsOfSite;
  DenseSet<HolderId> seen;
  for (auto [index, operand, result] :
       llvm::enumerate(exit->getOperands(), results)) {
    std::optional<HolderId> id = flow.findHolder(operand);
    if (!id)
      continue;
    for (HolderId reached : flow.reach(*id, &Holder::sources)) {
      const Holder &holder = flow.holders[reached];
      Result source = describeSource(analysis, holder);
      if (holder.site) {
        source.earlierResults = resultsOfSite[*holder.site];
        resultsOfSite[*holder.site].push_back(index);
      }
      result.merge(source);
    }
    // A buffer that is returned twice is handed over with its first result.
    result.mayBeNew &= seen.insert(*id).second;
    result.fresh = getFreshSite(analysis, operand, timesReturned).has_value();
  }
  return results;
}

CalleeSummary stow::summarizeFlow(const FunctionAnalysis &analysis) {
  FunctionOpInterface function = analysis.function;
  const BufferFlow &flow = analysis.flow;

  CalleeSummary summary;
  for (Value argument : function.getArguments()) {
    CalleeSummary::Argument &entry = summary.arguments.emplace_back();
    if (std::optional<HolderId> id = flow.findHolder(argument)) {
      const Fate &fate = analysis.lifetimes.getFate(*id);
      entry = {fate.escape || fate.freed, fate.alignment, fate.changed};
    } else {
      entry.changes = false;
    }
  }
  for (Type type : function.getResultTypes())
    summary.results.push_back({{}, /*fresh=*/isa<MemRefType>(type)});

  Result unknown;
  unknown.isOpaque = true;
  for (Operation *exit : flow.returns) {
    // What an unusual terminator returns has been marked as escaping.
    SmallVector<Result> given =
        exit->getOperandTypes() == function.getResultTypes()
            ? describeExit(analysis, exit)
            : SmallVector<Result>(summary.results.size(), unknown);
    for (auto [result, one] : llvm::zip_equal(summary.results, given))
      result.merge(one);
  }
  for (Result &result : summary.results) {
    llvm::sort(result.arguments);
    result.foreign = !result.fresh;
    // Two results of one buffer are known as such by their equal pointers.
    for (unsigned index : result.earlierResults)
      if (Result &earlier = summary.results[index];
          earlier.isShifted || result.isShifted)
        earlier.isOpaque = result.isOpaque = true;
  }
  return summary;
}

void stow::summarizePlan(const FunctionAnalysis &analysis,
                         const FunctionPlan &plan, const ModulePlan &module,
                         CalleeSummary &summary) {
  const BufferFlow &flow = analysis.flow;
  for (auto [index, result] : llvm::enumerate(summary.results)) {
    SmallVector<HolderId> returned;
    for (Operation *exit : flow.returns)
      if (exit->getOperandTypes() ==
          FunctionOpInterface(plan.function).getResultTypes())
        if (std::optional<HolderId> id =
                flow.findHolder(exit->getOperand(index)))
          returned.push_back(*id);
    result.size = 0;
    result.foreign = returned.empty();
    for (HolderId source : flow.reach(returned, &Holder::sources)) {
      const Holder &holder = flow.holders[source];
      result.foreign |= holder.foreign;
      if (!holder.site)
        continue;
      const BufferPlan &buffer = plan.buffers[*holder.site];
      result.foreign |=
          !result.fresh && buffer.placement != BufferPlan::Placement::Slot;
      result.pool = buffer.pool;
      result.size = result.size && buffer.size
                        ? std::max(result.size, buffer.size)
                        : std::nullopt;
    }
  }

  for (const FramePlan &frame : plan.frames)
    if (frame.kind == FramePlan::Kind::Argument)
      summary.frames.push_back(
          {module.getType(frame), frame.alignment, frame.pool, frame.results,
           /*isWholeResult=*/frame.results.size() == 1 &&
               frame.buffers.size() == 1 &&
               summary.results[frame.results.front()].fresh});
}
