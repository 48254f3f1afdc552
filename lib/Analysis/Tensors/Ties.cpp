//===- Ties.cpp - Values that belong where an old one lies ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/Ties.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

static bool isUsedAfter(Value value, Operation *op) {
  Block *block = value.getParentBlock();
  op = block->findAncestorOpInBlock(*op);
  return !op || llvm::any_of(value.getUsers(), [&](Operation *user) {
    Operation *outer = block->findAncestorOpInBlock(*user);
    return !readsOnlyShape(user) && (!outer || op->isBeforeInBlock(outer));
  });
}

/// What another branch yields in place of `yielded`, if it dies in the op.
static Value findPassedTensor(OpOperand &yielded) {
  Operation *exit = yielded.getOwner(), *parent = exit->getParentOp();
  for (Region &region : parent->getRegions()) {
    if (!region.hasOneBlock() || &region == exit->getParentRegion() ||
        region.front().back().getNumOperands() != exit->getNumOperands())
      continue;
    Value passed = region.front().back().getOperand(yielded.getOperandNumber());
    if (!region.isAncestor(passed.getParentRegion()) &&
        !matchPattern(passed, m_Constant()) &&
        !passed.getDefiningOp<tensor::EmptyOp>() &&
        !isUsedAfter(passed, parent))
      return passed;
  }
  return {};
}

SmallVector<Tie> stow::findTies(Block &block) {
  SmallVector<Tie> ties;
  auto add = [&](OpOperand &use, Value target) {
    if (target && isa<RankedTensorType>(target.getType()) &&
        use.get().getType() == target.getType() && use.get() != target)
      ties.push_back({&use, target});
  };
  DenseMap<Value, Value> loaded;
  for (Operation &op : block) {
    if (!op.getDiscardableAttr(annotation::state))
      continue;
    if (auto load = dyn_cast<bufferization::ToTensorOp>(op))
      loaded[load.getBuffer()] = load.getWritable() ? load : Value();
    else if (auto store =
                 dyn_cast<bufferization::MaterializeInDestinationOp>(op))
      add(store.getSourceMutable(), loaded.lookup(store.getDest()));
  }

  if (block.empty() || !block.back().hasTrait<OpTrait::ReturnLike>())
    return ties;
  Operation *exit = &block.back(), *parent = block.getParentOp();
  if (auto function = dyn_cast<FunctionOpInterface>(parent)) {
    for (auto [argument, result] : getAliases(function))
      add(exit->getOpOperand(result), function.getArgument(argument));
  } else if (isa<LoopLikeOpInterface>(parent)) {
    if (exit->getNumOperands() <= block.getNumArguments())
      for (auto [yielded, carried] : llvm::zip_equal(
               exit->getOpOperands(),
               block.getArguments().take_back(exit->getNumOperands())))
        add(yielded, carried);
  } else if (isa<RegionBranchOpInterface>(parent)) {
    for (OpOperand &yielded : exit->getOpOperands())
      if (isa<TensorType>(yielded.get().getType()))
        add(yielded, findPassedTensor(yielded));
  }
  return ties;
}

Operation *stow::findWriter(Tie tie) {
  Operation *writer = nullptr;
  for (Value value = tie.use->get(); value != tie.target;) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getBlock() != tie.use->getOwner()->getBlock() ||
        isa<tensor::EmptyOp>(op))
      break;
    if (isTensorReshape(op)) {
      value = op->getOperand(0);
      continue;
    }
    writer = op;
    OpOperand *destination = getDestination(cast<OpResult>(value));
    if (!destination)
      break;
    value = destination->get();
  }
  return writer;
}

SmallVector<Operation *> stow::findOldReaders(Tie tie) {
  Block *block = tie.use->getOwner()->getBlock();
  SmallVector<Operation *> readers;
  for (SmallVector<Value> views = {tie.target}; !views.empty();)
    for (Operation *user : views.pop_back_val().getUsers())
      if (isTensorView(user))
        views.push_back(user->getResult(0));
      else if (Operation *reader = block->findAncestorOpInBlock(*user);
               reader && !readsOnlyShape(user))
        readers.push_back(reader);
  return readers;
}

Operation *stow::findForcingReader(Tie tie) {
  Operation *writer = findWriter(tie), *last = nullptr;
  for (Operation *reader : findOldReaders(tie))
    if (!last || last->isBeforeInBlock(reader))
      last = reader;
  return last && (!writer || !last->isBeforeInBlock(writer)) ? last : nullptr;
}
