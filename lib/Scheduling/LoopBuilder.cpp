//===- LoopBuilder.cpp - Builds a planned loop ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/LoopBuilder.h"

#include "Analysis/Tensors/ExtentSources.h"
#include "Scheduling/SliceBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using model::ValueId;
using tile::Member;

namespace {
class LoopBuilder {
public:
  LoopBuilder(BlockGraph &block, const tile::Loop &loop, bool computesInOutputs)
      : block(block), loop(loop), root(block.ops[loop.members.back().op]),
        b(root->getLoc(), root),
        state{block, loop, computesInOutputs,
              [this](ValueId id) { return getExtents(id); }} {
    for (const Member &member : loop.members)
      members.insert(block.ops[member.op]);
  }

  scf::ForOp build();

private:
  const model::Axis &getAxis(const Member &member) const {
    return block.graph.ops[member.op].axes[member.axis];
  }
  const model::Axis &getAxisOf(ValueId result) const;
  Value getConstant(int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  }
  SmallVector<OpFoldResult> getExtents(ValueId id);
  Value buildTripCount();
  SmallVector<Value> buildInits();
  SmallVector<Value> buildRun(ArrayRef<Member> stage, Value run,
                              ArrayRef<ValueId> updated);
  void buildStage(ArrayRef<Member> stage);
  void eraseMembers();

  BlockGraph &block;
  const tile::Loop &loop;
  Operation *root;
  ImplicitLocOpBuilder b;
  LoopState state;
  llvm::SmallSetVector<Operation *, 16> members;
  DenseMap<ValueId, SmallVector<OpFoldResult>> extents;
  scf::ForOp forOp;
};
} // namespace

const model::Axis &LoopBuilder::getAxisOf(ValueId result) const {
  return getAxis(*llvm::find_if(loop.members, [&](const Member &member) {
    return member.op == block.graph.values[result].producer;
  }));
}

SmallVector<OpFoldResult> LoopBuilder::getExtents(ValueId id) {
  auto [entry, isNew] = extents.try_emplace(id);
  Value value = block.values[id];
  OpBuilder ahead(forOp ? forOp : root);
  auto isMember = [&](Operation *op) { return members.contains(op); };
  for (auto [dim, extent] :
       llvm::enumerate(isNew ? cast<ShapedType>(value.getType()).getShape()
                             : ArrayRef<int64_t>()))
    entry->second.push_back(ShapedType::isStatic(extent)
                                ? OpFoldResult(ahead.getIndexAttr(extent))
                                : buildExtent(ahead, {value, dim}, isMember));
  return entry->second;
}

Value LoopBuilder::buildTripCount() {
  const Member &last = loop.members.back();
  if (!getAxis(last).isDynamic)
    return getConstant(loop.trips);

  for (auto [use, access] :
       llvm::zip(block.graph.ops[last.op].uses, getAxis(last).accesses))
    if (access)
      state.dynamicExtent = cast<Value>(getExtents(use.value)[access->dim]);
  return last.window.size == 1
             ? state.dynamicExtent
             : b.createOrFold<arith::CeilDivUIOp>(
                   state.dynamicExtent, getConstant(last.window.size));
}

/// For the outputs, and then the rings.
SmallVector<Value> LoopBuilder::buildInits() {
  auto createEmpty = [&](ValueId id, ArrayRef<OpFoldResult> sizes) {
    return tensor::EmptyOp::create(b, sizes,
                                   getElementTypeOrSelf(block.values[id]));
  };
  SmallVector<Value> inits;
  for (const tile::Output &output : loop.outputs) {
    if (getAxisOf(output.value).isSum)
      inits.push_back(
          getDestination(cast<OpResult>(block.values[output.value]))->get());
    else if (output.overwrites)
      inits.push_back(block.values[*output.overwrites]);
    else
      inits.push_back(createEmpty(output.value, getExtents(output.value)));
  }
  for (auto [id, size] : loop.rings) {
    SmallVector<OpFoldResult> sizes = getExtents(id);
    sizes[tile::getResultDim(block.graph, getAxisOf(id), id)] =
        b.getIndexAttr(size);
    inits.push_back(createEmpty(id, sizes));
    state.ringSizes[id] = size;
  }
  return inits;
}

/// Returns the new contents of what the stage updates.
SmallVector<Value> LoopBuilder::buildRun(ArrayRef<Member> stage, Value run,
                                         ArrayRef<ValueId> updated) {
  SliceBuilder slices(state, b, run, loop.stages[stage.front().stage].count);
  for (const Member &member : stage)
    block.ops[member.op] = slices.buildMember(member);
  return llvm::map_to_vector(
      updated, [&](ValueId id) { return slices.buildUpdate(id); });
}

void LoopBuilder::buildStage(ArrayRef<Member> stage) {
  SmallVector<ValueId> updated;
  for (const Member &member : stage)
    for (ValueId result : block.graph.ops[member.op].results)
      if (state.carried.contains(result))
        updated.push_back(result);

  auto [count, delay, period] = loop.stages[stage.front().stage];
  SmallVector<Value> contents;
  if (count == loop.trips) {
    contents = buildRun(stage, forOp.getInductionVar(), updated);
  } else {
    // A time before the first run is negative, and so compares as large.
    Value time = b.createOrFold<arith::SubIOp>(forOp.getInductionVar(),
                                               getConstant(delay));
    Value isDue = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, time,
                                        getConstant(count * period));
    if (period > 1) {
      Value phase = arith::RemUIOp::create(b, time, getConstant(period));
      isDue = arith::AndIOp::create(
          b, isDue,
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, phase,
                                getConstant(0)));
    }

    contents = llvm::map_to_vector(
        updated, [&](ValueId id) { return state.carried[id]; });
    auto branch =
        scf::IfOp::create(b, ValueRange(contents).getTypes(), isDue,
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    branch->setAttr(annotation::taken,
                    b.getF64FloatAttr(double(count) / double(loop.trips)));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, contents);
    b.setInsertionPointToStart(branch.thenBlock());
    Value run = b.createOrFold<arith::DivUIOp>(time, getConstant(period));
    scf::YieldOp::create(b, buildRun(stage, run, updated));
    contents = branch.getResults();
  }
  for (auto [id, value] : llvm::zip_equal(updated, contents))
    state.carried[id] = value;
}

void LoopBuilder::eraseMembers() {
  forOp.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });

  for (Operation *op : llvm::reverse(members)) {
    SetVector<Operation *> empties;
    for (Value operand : op->getOperands())
      if (auto empty = operand.getDefiningOp<tensor::EmptyOp>())
        empties.insert(empty);
    op->erase();
    for (Operation *empty : empties)
      if (empty->use_empty() && empty->getNumOperands() == 0)
        empty->erase();
  }
}

scf::ForOp LoopBuilder::build() {
  Value zero = getConstant(0), one = getConstant(1), trips = buildTripCount();
  // Without a body builder, a loop that carries nothing would get a yield.
  forOp = scf::ForOp::create(b, zero, trips, one, buildInits(),
                             [](OpBuilder &, Location, Value, ValueRange) {});
  auto ids = llvm::map_to_vector(
      loop.outputs, [](const tile::Output &it) { return it.value; });
  for (const tile::Ring &ring : loop.rings)
    ids.push_back(ring.value);
  for (auto [id, argument] : llvm::zip_equal(ids, forOp.getRegionIterArgs()))
    state.carried[id] = argument;
  for (const tile::Output &output : loop.outputs)
    if (output.overwrites)
      state.carried[*output.overwrites] = state.carried.lookup(output.value);

  b.setInsertionPointToStart(forOp.getBody());
  for (ArrayRef<Member> rest = loop.members; !rest.empty();) {
    ArrayRef<Member> stage = rest.take_while(
        [&](const Member &member) { return member.stage == rest[0].stage; });
    buildStage(stage);
    rest = rest.drop_front(stage.size());
  }
  scf::YieldOp::create(b, llvm::map_to_vector(ids, [&](ValueId id) {
                         return state.carried[id];
                       }));

  for (model::OpId op : loop.deferred)
    block.ops[op]->moveBefore(root);
  for (auto [output, result] : llvm::zip(loop.outputs, forOp.getResults())) {
    block.values[output.value].replaceUsesWithIf(result, [&](OpOperand &use) {
      return !forOp->isAncestor(use.getOwner());
    });
    block.values[output.value] = result;
  }
  eraseMembers();
  return forOp;
}

scf::ForOp stow::buildLoop(BlockGraph &block, const tile::Loop &loop,
                           bool computesInOutputs) {
  return LoopBuilder(block, loop, computesInOutputs).build();
}
