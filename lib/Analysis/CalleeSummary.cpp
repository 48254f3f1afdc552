//===- CalleeSummary.cpp - What callers know of a function ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/FunctionAnalysis.h"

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

  for (Operation *exit : flow.returns) {
    // What an unusual terminator returns has been marked as escaping.
    if (exit->getOperandTypes() != function.getResultTypes()) {
      for (CalleeSummary::Result &result : summary.results)
        result = {{}, /*fresh=*/false, /*foreign=*/true};
      continue;
    }
    DenseMap<HolderId, unsigned> timesReturned;
    for (Value operand : exit->getOperands())
      if (std::optional<HolderId> id = flow.findHolder(operand))
        ++timesReturned[*id];
    for (auto [operand, result] :
         llvm::zip(exit->getOperands(), summary.results)) {
      result.fresh &=
          getFreshSite(analysis, operand, timesReturned).has_value();
      std::optional<HolderId> id = flow.findHolder(operand);
      if (!id)
        continue;
      for (HolderId source : flow.reach(*id, &Holder::sources)) {
        const Holder &holder = flow.holders[source];
        auto argument = dyn_cast_if_present<BlockArgument>(holder.value);
        if (argument && holder.block == &function.front())
          result.arguments.push_back(argument.getArgNumber());
      }
    }
  }
  for (CalleeSummary::Result &result : summary.results) {
    llvm::sort(result.arguments);
    result.arguments.erase(llvm::unique(result.arguments),
                           result.arguments.end());
    result.foreign = !result.fresh;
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
