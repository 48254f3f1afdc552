//===- BlockGraph.cpp - Reads a block as a tiling problem -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Tile/BlockGraph.h"

#include "Analysis/TensorGraph.h"
#include "Transforms/Tile/Axes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

/// No tensor counts for more, so that sums of sizes cannot overflow.
static constexpr uint64_t maxBytes = uint64_t(1) << 40;

static int64_t assumeExtent(int64_t extent) {
  return ShapedType::isDynamic(extent) ? assumedExtent : extent;
}

static uint64_t getElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getElementBytes(complex.getElementType());
  return type.isIntOrFloat() ? llvm::PowerOf2Ceil(llvm::divideCeil(
                                   type.getIntOrFloatBitWidth(), 8))
                             : sizeof(int64_t);
}

bool stow::isOffLimits(Operation *op) {
  if (op->hasAttr(annotation::keep) || op->hasAttr(annotation::stream) ||
      isa<bufferization::AllocTensorOp>(op))
    return true;
  auto destinations = dyn_cast<DestinationStyleOpInterface>(op);
  return destinations &&
         llvm::any_of(destinations.getDpsInits(), [](Value init) {
           // An accumulator is first filled, and stays in the same buffer.
           if (auto fill = init.getDefiningOp<linalg::FillOp>())
             init = fill.getDpsInits().front();
           return init.getDefiningOp<bufferization::AllocTensorOp>();
         });
}

/// Iterations times the ops of the body, and at least one for each element.
static double estimateWork(Operation *op) {
  double work = 1;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (int64_t range : structured.getStaticLoopRanges())
      work *= double(assumeExtent(range));
    size_t body = structured.getBlock()->getOperations().size() - 1;
    return work * (body == 0 ? 0.5 : double(body));
  }
  if (op->getNumResults() != 0)
    if (auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType()))
      for (int64_t extent : type.getShape())
        work *= double(assumeExtent(extent));
  return work;
}

static bool mayOverwrite(OpOperand &use) {
  return llvm::any_of(use.getOwner()->getOpResults(), [&](OpResult result) {
    OpOperand *destination = getDestination(result);
    return destination &&
           (destination == &use ||
            (destination->get().getDefiningOp<tensor::EmptyOp>() &&
             compareStepping(use, *destination) != Stepping::Apart));
  });
}

tile::ValueId BlockGraph::getId(Value value) {
  auto [entry, isNew] = ids.try_emplace(value, tile::ValueId(values.size()));
  if (!isNew)
    return entry->second;
  values.push_back(value);
  tile::Value &node = graph.values.emplace_back();
  node.buffer = entry->second;
  node.type = value.getType().getAsOpaquePointer();
  if (auto type = dyn_cast<RankedTensorType>(value.getType())) {
    uint64_t bytes = getElementBytes(type.getElementType());
    for (int64_t extent : type.getShape()) {
      node.shape.push_back(assumeExtent(extent));
      bytes = llvm::SaturatingMultiply(bytes, uint64_t(node.shape.back()));
    }
    node.bytes = int64_t(std::min(bytes, maxBytes));
  }
  return entry->second;
}

void BlockGraph::addOp(Operation *op, int64_t scratch) {
  tile::Op node;
  node.scratch = scratch;
  node.isView = isTensorView(op);
  node.isBarrier = op->hasTrait<OpTrait::IsTerminator>() ||
                   !isMemoryEffectFree(op) || isOffLimits(op);
  node.work = node.isView || isa<tensor::EmptyOp>(op) ? 0 : estimateWork(op);
  for (OpOperand *use : getUses(op))
    node.uses.push_back(
        {getId(use->get()), use->getOwner() == op && mayOverwrite(*use)});
  if (!node.isBarrier)
    node.axes = findAxes(op);

  // An update of what a loop carries happens in the carried buffer.
  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  bool updatesCarried = insert && isa<BlockArgument>(insert.getDest()) &&
                        isa<LoopLikeOpInterface>(op->getParentOp());
  for (Value result : op->getResults()) {
    node.results.push_back(getId(result));
    tile::Value &value = graph.values.back();
    value.producer = tile::OpId(ops.size());
    value.isProtected = node.isBarrier && !isa<CallOpInterface>(op);
    if (node.isView)
      value.buffer = graph.values[node.uses.front().value].buffer;
    // The op that fills an empty tensor is charged for it.
    if (isa<tensor::EmptyOp>(op) || updatesCarried)
      value.bytes = 0;
    if (updatesCarried || value.bytes == int64_t(maxBytes))
      node.axes.clear();
  }
  ops.push_back(op);
  graph.ops.push_back(std::move(node));
}

BlockGraph::BlockGraph(Block &block,
                       function_ref<int64_t(Operation *)> getScratch) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::ConstantLike>() &&
        !(isa<tensor::EmptyOp>(op) && op.getNumOperands() == 0))
      addOp(&op, getScratch(&op));

  // What later blocks use is alive to the end.
  if (block.getParent()->hasOneBlock())
    return;
  for (auto [id, value] : llvm::enumerate(values))
    if (graph.values[id].producer &&
        llvm::any_of(value.getUsers(), [&](Operation *user) {
          return !block.findAncestorOpInBlock(*user);
        }))
      graph.ops.back().uses.push_back({tile::ValueId(id)});
}
