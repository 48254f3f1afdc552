//===- TensorGraph.cpp - Who makes and reads each tensor ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/TensorGraph.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Interfaces.h"

using namespace mlir;
using namespace stow;
using bufferization::BufferizableOpInterface;
using Owner = TensorGraph::Owner;

/// Answers questions about single ops. It holds no results of an analysis.
static const bufferization::AnalysisState &getBufferizationState() {
  static const bufferization::BufferizationOptions options;
  static const bufferization::AnalysisState state(options);
  return state;
}

/// The model of a call needs the state of a whole analysis, so none is given.
static BufferizableOpInterface getBufferizable(Operation *op) {
  return isa<CallOpInterface>(op) ? nullptr
                                  : dyn_cast<BufferizableOpInterface>(op);
}

SmallVector<OpOperand *> stow::getUses(Operation *op) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getOpOperands()));
  if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    visitUsedValuesDefinedAbove(op->getRegions(),
                                [&](OpOperand *use) { uses.push_back(use); });
  return uses;
}

void stow::forEachRead(Operation *op, function_ref<void(OpOperand &)> visit) {
  for (OpOperand *use : getUses(op))
    visit(*use);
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

bool stow::isTensorView(Operation *op) {
  if (isTensorReshape(op))
    return true;
  return op->getNumResults() == 1 && op->getNumRegions() == 0 &&
         op->getNumOperands() > 0 &&
         isa<TensorType>(op->getResult(0).getType()) &&
         isa<TensorType>(op->getOperand(0).getType()) && getBufferizable(op) &&
         getBufferizationState().bufferizesToAliasOnly(op->getOpOperand(0));
}

bool stow::isTensorReshape(Operation *op) {
  return isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

/// The initial values of a loop that has a result like each of them.
static MutableArrayRef<OpOperand> getTiedInits(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop || !llvm::equal(ValueRange(loop.getInits()).getTypes(),
                            op->getResultTypes()))
    return {};
  return loop.getInitsMutable();
}

OpOperand *stow::getDestination(OpResult result) {
  if (auto op = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
    return op.getTiedOpOperand(result);
  MutableArrayRef<OpOperand> inits = getTiedInits(result.getOwner());
  return inits.empty() ? nullptr : &inits[result.getResultNumber()];
}

OpResult stow::getResultFor(OpOperand &use) {
  for (OpResult result : use.getOwner()->getOpResults())
    if (getDestination(result) == &use)
      return result;
  return {};
}

/// How far each loop moves through a dense buffer, or nothing if some element
/// is visited twice or never.
static std::optional<SmallVector<int64_t>> getLoopStrides(linalg::LinalgOp op,
                                                          OpOperand &use) {
  auto type = cast<RankedTensorType>(use.get().getType());
  AffineMap map = op.getMatchingIndexingMap(&use);
  if (!type.hasStaticShape() || type.getRank() == 0)
    return std::nullopt;
  SmallVector<int64_t> strides(op.getNumLoops());
  uint64_t stride = 1;
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    if (type.getDimSize(dim) == 1)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(map.getResult(dim));
    if (!loop || strides[loop.getPosition()] != 0)
      return std::nullopt;
    strides[loop.getPosition()] = stride;
    stride *= type.getDimSize(dim);
  }
  for (auto [step, extent] : llvm::zip(strides, op.getStaticLoopRanges()))
    if (step == 0 && extent != 1)
      return std::nullopt;
  return strides;
}

Stepping stow::compareStepping(OpOperand &input, OpOperand &destination) {
  auto from = dyn_cast<RankedTensorType>(input.get().getType());
  auto to = dyn_cast<RankedTensorType>(destination.get().getType());
  Operation *op = input.getOwner();
  auto needs = dyn_cast<MemoryNeedsOpInterface>(op);
  if (!from || !to || from.getElementType() != to.getElementType() ||
      from.getEncoding() || to.getEncoding() || op->hasAttr(annotation::keep) ||
      (needs && !needs.mayRunInPlace()))
    return Stepping::Apart;

  if (BufferizableOpInterface bufferizable = getBufferizable(op))
    if (from == to && bufferizable.bufferizesToElementwiseAccess(
                          getBufferizationState(), {&input, &destination}))
      return Stepping::Same;

  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return Stepping::Apart;
  std::optional<SmallVector<int64_t>> strides =
      getLoopStrides(structured, input);
  return strides && strides == getLoopStrides(structured, destination)
             ? Stepping::Flat
             : Stepping::Apart;
}

bool stow::runsInProgramOrder(Operation *function) {
  return !function
              ->walk([](Operation *op) {
                return op->hasAttr(annotation::stream) ||
                               op->hasAttr(annotation::anyOrder) ||
                               llvm::any_of(op->getResultTypes(), isToken)
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

static Owner getArgumentOwner(BlockArgument argument) {
  Operation *parent = argument.getOwner()->getParentOp();
  if (isa<LoopLikeOpInterface>(parent))
    return Owner::Tied;
  auto function = dyn_cast<FunctionOpInterface>(parent);
  if (!function || !argument.getOwner()->isEntryBlock())
    return Owner::Other;
  unsigned index = argument.getArgNumber();
  if (function.getArgAttr(index, annotation::alias))
    return Owner::Tied;
  if (isDonated(function, index) && !function->hasAttr(sparesDonated))
    return Owner::Donated;
  return function.isPublic() &&
                 !function.getArgAttr(
                     index,
                     bufferization::BufferizationDialect::kWritableAttrName)
             ? Owner::ReadOnly
             : Owner::Other;
}

TensorGraph::TensorGraph(Block &block, Sizes &sizes)
    : block(block), ties(findTies(block)), sizes(sizes) {
  for (Tie tie : ties)
    if (tie.target.getParentBlock() != &block && find(tie.target) == none)
      addNode(tie.target, Owner::Tied, none);
  for (BlockArgument argument : block.getArguments())
    if (isa<TensorType>(argument.getType()))
      addNode(argument, getArgumentOwner(argument), none);
  for (Operation &op : block) {
    steps[&op] = ops.size();
    for (OpResult result : op.getOpResults())
      if (isa<TensorType>(result.getType()))
        addResult(result, ops.size());
    ops.push_back(&op);
  }

  for (Value value : llvm::make_first_range(views))
    addReads(value);
  for (Node &node : nodes) {
    llvm::sort(node.readers);
    node.readers.erase(llvm::unique(node.readers), node.readers.end());
  }
  for (Node &node : nodes)
    if (node.producer != none)
      addOverwritable(node);
}

unsigned TensorGraph::getStep(Operation *op) const {
  return steps.lookup_or(block.findAncestorOpInBlock(*op), ops.size() - 1);
}

unsigned TensorGraph::find(Value value) const {
  return views.lookup(value).node;
}

bool TensorGraph::isWhole(Value value) const {
  return views.lookup(value).isWhole;
}

TensorGraph::Node &TensorGraph::addNode(Value value, Owner owner,
                                        unsigned producer) {
  views[value] = {static_cast<unsigned>(nodes.size()), /*isWhole=*/true};
  return nodes.emplace_back(
      Node{value, sizes.getBytes(value), owner, producer});
}

void TensorGraph::addResult(OpResult result, unsigned step) {
  Operation *op = result.getOwner();
  if (isa<tensor::EmptyOp>(op))
    return;
  if (op->hasTrait<OpTrait::ConstantLike>()) {
    addNode(result, Owner::ReadOnly, none);
    return;
  }
  if (auto load = dyn_cast<bufferization::ToTensorOp>(op);
      load && op->hasAttr(annotation::state)) {
    addNode(result, load.getWritable() ? Owner::Tied : Owner::Other, step)
        .bytes = 0;
    return;
  }
  if (isTensorView(op)) {
    View source = views.lookup(op->getOperand(0));
    if (source.node != none)
      views[result] = {source.node, source.isWhole && isTensorReshape(op)};
    return;
  }

  OpOperand *destination = getDestination(result);
  if (!destination) {
    BufferizableOpInterface bufferizable = getBufferizable(op);
    bool isNew = bufferizable && !isa<bufferization::AllocTensorOp>(op) &&
                 bufferizable.bufferizesToAllocation(result);
    // The buffer may take its memory space from an operand.
    for (Value operand : op->getOperands())
      isNew &=
          find(operand) == none || nodes[find(operand)].owner != Owner::Other;
    addNode(result, isNew ? Owner::Block : Owner::Other, step);
    return;
  }

  Value init = destination->get();
  View view = views.lookup(init);
  if (view.node == none) {
    bool isNew = init.getDefiningOp<tensor::EmptyOp>() ||
                 matchPattern(init, m_Constant());
    addNode(result, isNew ? Owner::Block : Owner::Other, step);
  } else if (Owner owner = nodes[view.node].owner; owner == Owner::ReadOnly) {
    addNode(result, Owner::Block, step);
  } else if (view.isWhole) {
    addNode(result, owner, step);
  } else {
    // The op updates a slice of a larger tensor.
    views[result] = view;
  }
}

/// Whether something other than the op's tied result may alias what it uses.
static bool mayLeak(OpOperand &use) {
  Operation *op = use.getOwner();
  if (getResultFor(use) || op->hasTrait<OpTrait::IsTerminator>())
    return false;
  if (isa<CallOpInterface>(op))
    return llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  return !getBufferizable(op) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>) ||
         getBufferizationState().getAliasingValues(use).getNumAliases() > 0;
}

void TensorGraph::addReads(Value value) {
  unsigned index = find(value);
  Node &node = nodes[index];
  SmallVector<Value> worklist = {value};
  while (!worklist.empty()) {
    for (OpOperand &use : worklist.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      bool isLocal = user->getBlock() == &block;
      if (readsOnlyShape(user) || (node.value.getParentBlock() != &block &&
                                   !block.findAncestorOpInBlock(*user)))
        continue;
      if (use.getOperandNumber() == 0 && isTensorView(user)) {
        if (!isLocal)
          worklist.push_back(user->getResult(0));
        continue;
      }
      unsigned step = getStep(user);
      node.readers.push_back(step);
      ++numReads[{index, step}];
      node.escapes |= mayLeak(use) || !block.findAncestorOpInBlock(*user) ||
                      (!isLocal && (user->hasTrait<OpTrait::IsTerminator>() ||
                                    getResultFor(use)));
    }
  }
}

void TensorGraph::addOverwritable(Node &node) {
  auto result = cast<OpResult>(node.value);
  OpOperand *destination = getDestination(result);
  if (!destination)
    return;
  Operation *op = result.getOwner();
  if (!destination->get().getDefiningOp<tensor::EmptyOp>()) {
    unsigned init = find(destination->get());
    if (init != none && nodes[init].owner != Owner::ReadOnly &&
        (!isa<LoopLikeOpInterface>(op) ||
         numReads.lookup({init, node.producer}) == 1))
      node.overwritable.push_back(destination);
    return;
  }

  auto writer = dyn_cast<DestinationStyleOpInterface>(op);
  if (!writer)
    return;
  SmallVector<OpOperand *> inputs = writer.getDpsInputOperands();
  llvm::erase_if(inputs, [&](OpOperand *input) {
    if (!isWhole(input->get()))
      return true;
    const Node &source = nodes[find(input->get())];
    if (source.escapes ||
        (source.owner != Owner::Block && source.owner != Owner::Donated))
      return true;
    Stepping stepping = compareStepping(*input, *destination);
    return stepping == Stepping::Apart ||
           (stepping == Stepping::Flat && source.owner != Owner::Block);
  });
  // The op must not read the tensor in any other way as well.
  for (OpOperand *input : inputs)
    if (llvm::count_if(inputs, [&](OpOperand *other) {
          return other->get() == input->get();
        }) == numReads.lookup({find(input->get()), node.producer}))
      node.overwritable.push_back(input);
}
