//===- PlanFacts.h - What all reports agree on ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_PLANFACTS_H
#define STOW_REPORT_PLANFACTS_H

#include "Allocation/Budget.h"
#include "Analysis/Target/Timing.h"
#include "PlanView/Plan.h"
#include "Report/BufferUses.h"

namespace stow {

/// The bytes that the budget leaves out.
view::NotCounted getNotCounted(const ModulePlan &plan,
                               const FunctionPlan &function);

/// Null for a site that has no value before the plan is applied.
mlir::Value getValue(const Site &site);

llvm::StringRef getKindName(const BufferPlan &buffer, const BufferUses &uses);

/// What a buffer holds, in the terms of the user's model.
struct Origin {
  mlir::Location loc;
  /// The op that computes the contents, if one does.
  mlir::Operation *writer = nullptr;
  mlir::Type type = {};

  /// The name in the location, or else empty.
  llvm::StringRef getLayer() const;
  /// Such as `, layer "conv1", linalg.matmul, 8x4xf32`.
  std::string formatDetails() const;
};

Origin getOrigin(const Site &site, const BufferUses &uses);

struct PeakEntry {
  Origin origin;
  mlir::Operation *op = nullptr;
  int64_t bytes = 0;
  llvm::StringRef kind;
  /// Its bytes are those of a result that is not yet written.
  bool isInResult = false;
};

/// What is alive at the peaks of the arena and of the heap, largest first.
llvm::SmallVector<PeakEntry> getPeak(const FunctionPlan &function,
                                     unsigned pool, const BufferUses &uses);

struct SwapFacts {
  Timing timing;
  /// In seconds.
  std::optional<double> lowerBound;
};

/// One entry for each function of the plan; nothing where no swap runs.
std::vector<std::optional<SwapFacts>> getSwapFacts(const ModulePlan &plan);

/// "file:line:column", or "file" for line 0, or else empty.
std::string formatPlace(mlir::Location loc);

} // namespace stow

#endif // STOW_REPORT_PLANFACTS_H
