//===- Boundary.h - What arguments and results are --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_BOUNDARY_H
#define STOW_ALLOCATION_BOUNDARY_H

#include "Allocation/ModulePlanner.h"

namespace stow {

/// Marks all of the `kinds` as the host's. It goes by types alone, so a result
/// that is a memref is left for `markNewResults`.
void markBoundary(mlir::ModuleOp module, llvm::ArrayRef<OnHost> kinds);

/// The results of a bufferized module that are always new buffers, which
/// nothing else points to and the caller owns. `stow-bufferize` makes each
/// tensor that a public function returns one of them.
class NewResults {
public:
  /// For `PlanObserver::onFunction`.
  void add(FunctionAnalysis &analysis, const FunctionPlan &plan);

  bool contains(mlir::Operation *function, unsigned index) const {
    return results.contains({function, index});
  }
  /// Whether, besides, the function returns it on every path that makes it.
  bool isHandedOver(mlir::Value returned) const;
  /// Whether it is an allocation that any pool could hold instead.
  bool isPlainAllocation(mlir::Value root) const { return roots.lookup(root); }

private:
  llvm::DenseSet<std::pair<mlir::Operation *, unsigned>> results;
  llvm::DenseMap<mlir::Value, bool> roots;
};

/// Marks the results of a public function as the host's, where they are new or
/// lie there already.
void markNewResults(mlir::FunctionOpInterface function,
                    const NewResults &results,
                    mlir::SymbolTableCollection &symbols);

} // namespace stow

#endif // STOW_ALLOCATION_BOUNDARY_H
