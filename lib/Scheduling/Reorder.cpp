//===- Reorder.cpp - Orders a block for the lowest peak -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Reorder.h"

#include "Analysis/Tensors/BlockGraph.h"
#include "Planning/Order/GraphOrder.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

/// `reader` and what it needs from after `writer`; nothing if those cannot
/// move.
static SmallVector<Operation *>
findMovable(Operation *reader, Operation *writer,
            const DenseSet<Operation *> &fences) {
  llvm::SetVector<Operation *> needed;
  needed.insert(reader);
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next];
    if (op == writer || fences.contains(op) || isOffLimits(op) ||
        op->hasTrait<OpTrait::IsTerminator>() || !isPure(op))
      return {};
    for (OpOperand *use : getUses(op))
      if (Operation *source = use->get().getDefiningOp();
          source && source->getBlock() == writer->getBlock() &&
          !source->isBeforeInBlock(writer))
        needed.insert(source);
  }
  for (Operation *op = writer; op != reader && !fences.empty();
       op = op->getNextNode())
    if (fences.contains(op))
      return {};
  return needed.takeVector();
}

void stow::readOldValuesFirst(Block &block,
                              const DenseSet<Operation *> &fences) {
  for (Tie tie : findTies(block)) {
    Operation *writer = findWriter(tie);
    if (!writer)
      continue;
    // Unless all of them can move, the copy is made anyway.
    SmallVector<Operation *> moved;
    if (!llvm::all_of(findOldReaders(tie), [&](Operation *reader) {
          if (!writer->isBeforeInBlock(reader))
            return true;
          SmallVector<Operation *> more = findMovable(reader, writer, fences);
          moved.append(more);
          return !more.empty();
        }))
      continue;
    llvm::sort(moved, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    for (Operation *op : moved)
      op->moveBefore(writer);
  }
}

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
