//===- Schedule.cpp - Orders and recomputes in all blocks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Schedule.h"

#include "Analysis/Tensors/OpGraph.h"
#include "Bufferization/Destinations.h"
#include "Scheduling/Reorder.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Annotations.h"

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

/// The bytes that the blocks around `block` hold while it runs.
static int64_t getBytesOutside(Block *block, TensorContext &context,
                               DenseMap<Operation *, int64_t> &known) {
  Operation *parent = block->getParentOp();
  if (isa<FunctionOpInterface>(parent))
    return 0;
  if (!known.contains(parent)) {
    int64_t outside = getBytesOutside(parent->getBlock(), context, known);
    TensorLoad load(*parent->getBlock(), context);
    for (auto [op, bytes, inner] :
         llvm::zip_equal(load.graph.ops, load.loads, load.scratch))
      known[op] = outside + bytes - inner;
  }
  return known.at(parent);
}

bool stow::recomputeInFunctions(Operation *root, RecomputeGoal goal) {
  int64_t numMarks = 0;
  root->walk([&](Operation *op) {
    if (auto mark = op->getAttrOfType<IntegerAttr>(annotation::recomputed))
      numMarks = std::max(numMarks, std::min(mark.getInt(), INT64_MAX / 2) + 1);
  });
  bool changed = false;
  DenseMap<Operation *, int64_t> outside;
  forEachBlock(
      root, [&](Block &block, const Fences &fences, TensorContext &context) {
        if (!fences.empty())
          return;
        // A block without room gets as low as it can.
        RecomputeGoal own = goal;
        if (own.bytes &&
            (*own.bytes -= getBytesOutside(&block, context, outside)) <= 0)
          own.bytes.reset();
        if (!recomputeValues(block, own, context, numMarks))
          return;
        changed = true;
        // A new order looks at the peak alone, which tiles would take away.
        if (!goal.sliceBytes)
          reorder(block, fences, context);
      });
  return changed;
}
