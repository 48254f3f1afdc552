//===- Schedule.cpp - Orders tensor ops for the lowest peak ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/OpGraph.h"
#include "Analysis/TensorLoad.h"
#include "Transforms/Memory/Destinations.h"
#include "Transforms/Order/Recompute.h"
#include "Transforms/Order/Reorder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Transforms/OrderPasses.h"

namespace stow {
#define GEN_PASS_DEF_SCHEDULE
#include "stow/Transforms/OrderPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct SchedulePass : stow::impl::ScheduleBase<SchedulePass> {
  using Base::Base;
  void runOnOperation() override;
  void schedule(FunctionOpInterface function, const SharedState &shared);
};
} // namespace

void SchedulePass::schedule(FunctionOpInterface function,
                            const SharedState &shared) {
  DenseSet<Operation *> fences = findFences(function, shared);
  separateDestinations(function, shared);
  SmallVector<Block *> blocks;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!holdsTensors(op) || op->hasAttr(annotation::keep))
      return WalkResult::skip();
    for (Region &region : op->getRegions())
      if (mayHaveSSADominance(region))
        llvm::append_range(blocks, llvm::make_pointer_range(region));
    return WalkResult::advance();
  });

  // Inner blocks go first, since their peaks count in the outer ones.
  for (Block *block : llvm::reverse(blocks)) {
    reorder(*block, fences);
    if (recompute && fences.empty() && recomputeCheapValues(*block))
      reorder(*block, fences);
  }
}

void SchedulePass::runOnOperation() {
  SharedState shared(getOperation());
  getOperation()->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (runsInProgramOrder(function))
      schedule(function, shared);
    return WalkResult::skip();
  });
}
