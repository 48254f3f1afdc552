//===- StageLog.cpp - The bytes needed before each stage ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/StageLog.h"

#include "Report/PlanFacts.h"

using namespace mlir;
using namespace stow;

StageLog::Key StageLog::getKey(const ModulePlan &plan,
                               const FunctionPlan &function,
                               unsigned pool) const {
  Key key{plan.pools[pool].name};
  // The plan is of the module, or of a copy that has no parent.
  for (Operation *op = function.function; op != module && op->getParentOp();
       op = op->getParentOp())
    if (auto name =
            op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
      key.push_back(name);
  return key;
}

StageLog::Totals StageLog::getTotals(const ModulePlan &plan,
                                     const FunctionPlan &function,
                                     unsigned pool) {
  if (function.heap[pool].unbounded)
    return {};
  uint64_t planned = getBudgetedBytes(plan, function, pool), unshared = planned;
  if (const FramePlan *frame = function.getScratch(pool)) {
    unshared -= frame->size;
    for (SiteId id : frame->buffers)
      unshared = llvm::SaturatingMultiplyAdd<uint64_t>(
          *function.buffers[id].size, function.buffers[id].offsets.size(),
          unshared);
  }
  return {unshared, planned};
}

void StageLog::add(StringRef stage, const ModulePlan *plan) {
  entries.push_back({stage.str()});
  if (!plan)
    return;
  for (const FunctionPlan &function : plan->functions)
    for (unsigned pool : llvm::seq<unsigned>(plan->pools.size()))
      entries.back().totals[getKey(*plan, function, pool)] =
          getTotals(*plan, function, pool);
}

void StageLog::repeat(StringRef stage) {
  entries.push_back({stage.str(), entries.back().totals});
}

std::vector<view::Stage> StageLog::getStages(const ModulePlan &plan,
                                             const FunctionPlan &function,
                                             unsigned pool) const {
  if (!function.isEntry)
    return {};
  SmallVector<Totals> totals;
  for (const Entry &entry : entries) {
    auto found = entry.totals.find(getKey(plan, function, pool));
    totals.push_back(found == entry.totals.end() ? Totals() : found->second);
  }
  totals.push_back(getTotals(plan, function, pool));
  if (llvm::none_of(totals, [](Totals each) { return each.planned > 0U; }))
    return {};

  std::vector<view::Stage> stages = {{"no reuse", totals.front().unshared},
                                     {"plan-memory", totals.front().planned}};
  for (auto [entry, after] : llvm::zip_equal(entries, llvm::drop_begin(totals)))
    stages.push_back({entry.stage, after.planned});
  return stages;
}
