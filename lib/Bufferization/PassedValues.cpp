//===- PassedValues.cpp - What control flow leaves alone ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/PassedValues.h"

#include "Analysis/Tensors/Forwarding.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

using Sources = llvm::MapVector<Value, SmallVector<Value, 2>>;

/// The one value from outside `op` that can reach `input`, or null.
static Value findOnlySource(Operation *op, Value input, Sources &sources) {
  Value only;
  llvm::SmallSetVector<Value, 4> reached;
  reached.insert(input);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Value source : sources[reached[next]]) {
      if (sources.contains(source))
        reached.insert(source);
      else if (only && only != source)
        return {};
      else
        only = source;
    }
  }
  return only && !op->isAncestor(only.getParentBlock()->getParentOp())
             ? only
             : Value();
}

static void dropFrom(Operation *op) {
  SmallVector<Forwarding> flows = getForwardings(op);
  Sources sources;
  for (auto [operand, input] : flows)
    if (isa<TensorType, BaseMemRefType>(input.getType()))
      sources[input].push_back(operand->get());
  llvm::MapVector<Value, Value> passed;
  for (Value input : llvm::make_first_range(sources))
    if (Value source = findOnlySource(op, input, sources))
      passed[input] = source;
  if (passed.empty())
    return;

  llvm::MapVector<Operation *, llvm::BitVector> operands;
  for (auto [operand, input] : flows)
    if (Operation *owner = operand->getOwner(); passed.contains(input))
      operands.try_emplace(owner, owner->getNumOperands())
          .first->second.set(operand->getOperandNumber());
  for (auto &[owner, dropped] : operands)
    owner->eraseOperands(dropped);
  for (auto [input, source] : passed)
    Value(input).replaceAllUsesWith(source);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      block.eraseArguments(
          [&](BlockArgument argument) { return passed.contains(argument); });
  llvm::BitVector results;
  for (Value result : op->getResults())
    results.push_back(passed.contains(result));
  IRRewriter(op).eraseOpResults(op, results);
}

void stow::dropPassedValues(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
            scf::ExecuteRegionOp>(op) &&
        !op->hasAttr(annotation::keep))
      dropFrom(op);
  });
}
