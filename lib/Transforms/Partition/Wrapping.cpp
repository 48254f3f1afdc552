//===- Wrapping.cpp - Turn groups of ops into regions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Partition/Steps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "stow/Dialect/PartitionOps.h"

using namespace mlir;
using namespace stow;

namespace {
/// Rebuilds a block by moving op after op to its end. Constants are left where
/// they are, and so end up first.
class BlockRebuilder {
public:
  explicit BlockRebuilder(Block &block) : block(block) {}

  void appendOp(Operation *op);
  void appendPartition(ArrayRef<Operation *> ops);

private:
  void moveIntoBody(Operation *op, Block &body);

  Block &block;
  DenseSet<Operation *> placedEmpties;
  /// The copies of constants in the partition that is being made.
  llvm::SmallDenseMap<Attribute, Operation *> constants;
};
} // namespace

void BlockRebuilder::appendOp(Operation *op) {
  forEachRead(op, [&](OpOperand &use) {
    Operation *source = use.get().getDefiningOp();
    if (isRemadeInPartitions(source) && source->getBlock() == &block &&
        !source->hasTrait<OpTrait::ConstantLike>() &&
        placedEmpties.insert(source).second)
      source->moveBefore(&block, block.end());
  });
  op->moveBefore(&block, block.end());
}

/// Each destination gets an empty tensor of its own. A shared one would become
/// a shared buffer, alive from its first writer to its last.
void BlockRebuilder::moveIntoBody(Operation *op, Block &body) {
  forEachRead(op, [&](OpOperand &use) {
    Operation *source = use.get().getDefiningOp();
    if (!isRemadeInPartitions(source))
      return;
    Attribute value;
    bool isConstant = matchPattern(source, m_Constant(&value));
    Operation *copy = isConstant ? constants.lookup(value) : nullptr;
    if (!copy || copy->getResult(0).getType() != use.get().getType()) {
      copy = source->hasOneUse() ? source : source->clone();
      if (copy != source)
        body.push_back(copy);
      moveIntoBody(copy, body);
      if (isConstant)
        constants[value] = copy;
    }
    use.set(copy->getResult(0));
    if (source->use_empty())
      source->erase();
  });
  op->moveBefore(&body, body.end());
}

void BlockRebuilder::appendPartition(ArrayRef<Operation *> ops) {
  // An op's results are fixed when it is made, and are not known yet.
  auto builder = OpBuilder::atBlockEnd(&block);
  Location loc = ops.back()->getLoc();
  auto draft = PartitionOp::create(builder, loc, TypeRange(), ValueRange());
  Block &body = draft.getBodyRegion().emplaceBlock();
  constants.clear();
  for (Operation *op : ops)
    moveIntoBody(op, body);
  auto members = llvm::to_vector(llvm::make_pointer_range(body));
  Boundary boundary = getBoundary(members);

  auto partition = PartitionOp::create(
      builder, loc, ValueRange(boundary.outputs).getTypes(), boundary.inputs);
  partition.getBodyRegion().takeBody(draft.getBodyRegion());
  draft.erase();

  for (auto [inner, outer] :
       llvm::zip_equal(boundary.outputs, partition.getOutputs()))
    inner.replaceUsesWithIf(outer, [&](OpOperand &use) {
      return !partition->isProperAncestor(use.getOwner());
    });
  // An input may have any number of other uses, so they are not searched.
  llvm::SmallDenseMap<Value, Value> arguments;
  for (Value input : boundary.inputs)
    arguments[input] = body.addArgument(input.getType(), input.getLoc());
  body.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (Value argument = arguments.lookup(use.get()))
        use.set(argument);
  });
  builder.setInsertionPointToEnd(&body);
  YieldOp::create(builder, loc, boundary.outputs);
}

void stow::wrapPartitions(const OpGraph &graph,
                          const partition::Solution &solution) {
  BlockRebuilder rebuilder(*graph.ops.front()->getBlock());
  for (ArrayRef<partition::OpId> rest = solution.order; !rest.empty();) {
    unsigned label = solution.partitionOf[rest.front()];
    SmallVector<Operation *> run;
    for (; !rest.empty() && solution.partitionOf[rest.front()] == label;
         rest = rest.drop_front())
      run.push_back(graph.ops[rest.front()]);
    if (label != partition::none)
      rebuilder.appendPartition(run);
    else
      for (Operation *op : run)
        rebuilder.appendOp(op);
  }
}
