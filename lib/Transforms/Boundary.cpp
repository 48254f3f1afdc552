//===- Boundary.cpp - The stow-boundary pass ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Boundary.h"
#include "stow/Transforms/FitPasses.h"

namespace stow {
#define GEN_PASS_DEF_BOUNDARYPASS
#include "stow/Transforms/FitPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct BoundaryPass : stow::impl::BoundaryPassBase<BoundaryPass> {
  using Base::Base;

  void runOnOperation() override {
    auto onHost = parseHostOption(&getContext(), *host);
    if (failed(onHost))
      return signalPassFailure();
    markBoundary(getOperation(), *onHost);
  }
};
} // namespace
