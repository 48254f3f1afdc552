//===- Reorder.cpp - Orders a block for the lowest peak -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Reorder.h"

#include "Analysis/Tensors/BlockGraph.h"
#include "Planning/Order/GraphOrder.h"

using namespace mlir;
using namespace stow;

void stow::reorder(Block &block, const DenseSet<Operation *> &fences,
                   TensorContext &context) {
  BlockGraph given(block, context);
  if (given.load.peak == 0)
    return;
  given.addOrderings(fences);
  std::vector<model::OpId> order = order::findLowerOrder(given.graph);
  if (order.empty())
    return;

  // What the graph leaves out has no operands, and goes first. An empty tensor
  // then moves on to its first user.
  auto append = [&](Operation *op) { op->moveBefore(&block, block.end()); };
  DenseSet<Operation *> placed;
  for (model::OpId op : order) {
    for (const model::Use &use : given.graph.ops[op].uses)
      if (const model::Value &value = given.graph.values[use.value];
          value.isEmpty && !value.producer)
        if (Operation *empty = given.values[use.value].getDefiningOp();
            placed.insert(empty).second)
          append(empty);
    append(given.ops[op]);
  }

  // The search knows nothing of embeddings, so the full model has the say.
  if (TensorLoad(block, context).peak < given.load.peak)
    return;
  llvm::for_each(given.load.graph.ops, append);
  context.peaks.erase(&block);
}
