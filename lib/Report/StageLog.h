//===- StageLog.h - The bytes needed before each stage ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_STAGELOG_H
#define STOW_REPORT_STAGELOG_H

#include "Allocation/MemoryPlan.h"
#include "PlanView/Plan.h"
#include "mlir/Pass/AnalysisManager.h"

#include <map>

namespace stow {

/// What a module would have needed, had the pipeline stopped improving it
/// before each stage. It is an analysis of the module that is never stale, so
/// that it reaches the report without a trace in the IR.
class StageLog {
public:
  explicit StageLog(mlir::Operation *module = nullptr) : module(module) {}

  bool isInvalidated(const mlir::AnalysisManager::PreservedAnalyses &) const {
    return false;
  }

  /// Notes that `stage` starts from this plan, or from none if it is null.
  void add(llvm::StringRef stage, const ModulePlan *plan);
  /// Notes that `stage` starts from the same plan as the stage before.
  void repeat(llvm::StringRef stage);
  bool hasEntries() const { return !entries.empty(); }

  /// The total without any reuse, and after each stage up to `plan`. Nothing
  /// for a pool that is never used, or a function that only others call.
  std::vector<view::Stage> getStages(const ModulePlan &plan,
                                     const FunctionPlan &function,
                                     unsigned pool) const;

  /// By function: the ops at its peak, and why they are not split further.
  std::map<llvm::StringRef, std::vector<view::Unsplit>> unsplit;

  std::vector<view::Unsplit> getUnsplit(llvm::StringRef function) const {
    auto found = unsplit.find(function);
    return found == unsplit.end() ? std::vector<view::Unsplit>()
                                  : found->second;
  }

private:
  struct Totals {
    std::optional<uint64_t> unshared, planned;
  };
  /// A pool's name, then those of a function and of the modules round it.
  using Key = std::vector<llvm::StringRef>;
  struct Entry {
    std::string stage;
    std::map<Key, Totals> totals;
  };

  Key getKey(const ModulePlan &plan, const FunctionPlan &function,
             unsigned pool) const;
  static Totals getTotals(const ModulePlan &plan, const FunctionPlan &function,
                          unsigned pool);

  mlir::Operation *module;
  std::vector<Entry> entries;
};

} // namespace stow

#endif // STOW_REPORT_STAGELOG_H
