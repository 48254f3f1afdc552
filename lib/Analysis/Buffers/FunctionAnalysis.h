//===- FunctionAnalysis.h - All analyses of one function --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_FUNCTIONANALYSIS_H
#define STOW_ANALYSIS_BUFFERS_FUNCTIONANALYSIS_H

#include "Analysis/Buffers/Lifetimes.h"
#include "Analysis/Buffers/SizeBounds.h"

namespace stow {

/// The analyses that the steps of planning share.
struct FunctionAnalysis {
  FunctionAnalysis(mlir::FunctionOpInterface function, SummaryLookup lookup)
      : function(function), lookup(lookup), timeline(function),
        flow(function, timeline, lookup), lifetimes(function, timeline, flow) {}
  FunctionAnalysis(const FunctionAnalysis &) = delete;

  const Fate &getFate(const Site &site) const {
    return lifetimes.getFate(site.holder);
  }
  /// Most functions have static shapes and never ask.
  const SizeBounds &getBounds() {
    return bounds ? *bounds : bounds.emplace(timeline);
  }

  mlir::FunctionOpInterface function;
  SummaryLookup lookup;
  Timeline timeline;
  BufferFlow flow;
  Lifetimes lifetimes;

private:
  std::optional<SizeBounds> bounds;
};

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_FUNCTIONANALYSIS_H
