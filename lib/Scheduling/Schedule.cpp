//===- Schedule.cpp - Orders and recomputes in all blocks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Schedule.h"

#include "Analysis/Tensors/OpGraph.h"
#include "Bufferization/Destinations.h"
#include "Scheduling/Recompute.h"
#include "Scheduling/Reorder.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace stow;

using Fences = DenseSet<Operation *>;

/// Visits inner blocks first, since their peaks count in the outer ones.
static void forEachBlock(
    Operation *root,
    function_ref<void(Block &, const Fences &, TensorContext &)> visit) {
  SharedState shared(root);
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (!holdsTensors(function) || !runsInProgramOrder(function))
      return WalkResult::skip();
    Fences fences = findFences(function, shared);
    separateDestinations(function, shared);
    SmallVector<Block *> blocks;
    function->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!holdsTensors(op) || isOffLimits(op))
        return WalkResult::skip();
      for (Region &region : op->getRegions())
        if (mayHaveSSADominance(region))
          llvm::append_range(blocks, llvm::make_pointer_range(region));
      return WalkResult::advance();
    });
    TensorContext context(function);
    for (Block *block : llvm::reverse(blocks))
      visit(*block, fences, context);
    return WalkResult::skip();
  });
}

void stow::reorderFunctions(Operation *root) {
  forEachBlock(root,
               [](Block &block, const Fences &fences, TensorContext &context) {
                 readOldValuesFirst(block, fences);
                 reorder(block, fences, context);
               });
}

bool stow::recomputeInFunctions(Operation *root) {
  bool changed = false;
  forEachBlock(root,
               [&](Block &block, const Fences &fences, TensorContext &context) {
                 if (!fences.empty() || !recomputeCheapValues(block, context))
                   return;
                 changed = true;
                 reorder(block, fences, context);
               });
  return changed;
}
