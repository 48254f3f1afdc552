//===- SwapSearch.h - Iterate swaps and offsets until they fit --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_SWAP_SWAPSEARCH_H
#define STOW_TRANSFORMS_SWAP_SWAPSEARCH_H

#include "Analysis/SwapPlan.h"
#include "llvm/ADT/MapVector.h"

namespace stow {

/// Plans swaps for a load, solves the offsets, and moves the load by what they
/// miss or spare, since only offsets tell whether a budget holds.
class SwapSearch {
public:
  /// A copy of the module with swaps, as `stow-plan-memory` will plan it.
  struct Attempt {
    /// Null if it needs no change.
    mlir::OwningOpRef<mlir::ModuleOp> module;
    /// With `arena=global`, the plan is of this further copy.
    mlir::OwningOpRef<mlir::ModuleOp> converted;
    ModulePlan plan;
    /// The most that a public function takes from the pool.
    int64_t total = 0;
    double seconds = 0, secondsWithoutSwaps = 0;
  };

  /// Without `mayEvict`, only buffers that live on the host are swapped.
  SwapSearch(mlir::ModuleOp module, const PlannerOptions &options,
             const swaps::SolverOptions &solver, unsigned pool,
             bool mayEvict = true)
      : module(module), options(options), solver(solver), pool(pool),
        mayEvict(mayEvict), costs(module) {}

  /// The quickest attempt that fits, or else the smallest, whose total is then
  /// a capacity that works. The module itself is not changed.
  mlir::FailureOr<Attempt> run();

  /// The total of the smallest attempt, or nothing if there is no plan.
  std::optional<int64_t> findLeastTotal();

  /// Adds to an over-budget error why swaps can do no more for the function
  /// than bring it to `total`.
  void explain(mlir::InFlightDiagnostic &error, llvm::StringRef function,
               int64_t total);

private:
  struct Function {
    SwapSurvey survey;
    std::vector<int64_t> leastLoads;
    /// Before any swap.
    int64_t total = 0, results = 0;
    bool isBounded = false;
  };

  mlir::FailureOr<Attempt> survey();
  llvm::DenseMap<mlir::Operation *, int64_t> shareOut(int64_t load);
  mlir::LogicalResult plan(Attempt &attempt);
  mlir::FailureOr<Attempt> tryLoad(int64_t load);
  mlir::FailureOr<std::optional<Attempt>> findQuickest();
  bool needsStaging() const;

  mlir::ModuleOp module;
  const PlannerOptions &options;
  swaps::SolverOptions solver;
  unsigned pool;
  bool mayEvict;
  CostModel costs;

  llvm::SmallVector<Pool, 0> pools;
  int64_t capacity = 0;
  /// Callees first.
  llvm::MapVector<mlir::Operation *, std::unique_ptr<Function>> functions;
};

} // namespace stow

#endif // STOW_TRANSFORMS_SWAP_SWAPSEARCH_H
