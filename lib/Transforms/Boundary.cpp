//===- Boundary.cpp - The stow-boundary pass ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Boundary.h"
#include "Bufferization/Globals.h"
#include "Bufferization/State.h"
#include "Scheduling/Calls.h"
#include "stow/Transforms/FitPasses.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_BOUNDARYPASS
#include "stow/Transforms/FitPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct BoundaryPass : stow::impl::BoundaryPassBase<BoundaryPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    createBufferize()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    auto onHost = parseHostOption(&getContext(), *host);
    auto lowerGlobals = [](ModuleOp module) {
      return WalkResult(lowerTensorGlobals(module));
    };
    if (failed(onHost) || getOperation().walk(lowerGlobals).wasInterrupted())
      return signalPassFailure();
    getOperation().walk(boundArguments);
    pairStateAccesses(getOperation());
    markBoundary(getOperation(), *onHost);
  }
};
} // namespace
