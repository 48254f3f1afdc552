//===- BlockGraph.cpp - A block as the tensor model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/BlockGraph.h"

#include "Analysis/Tensors/Axes.h"
#include "Analysis/Tensors/Derivations.h"
#include "Analysis/Tensors/ExtentSources.h"
#include "Analysis/Tensors/OpGraph.h"
#include "Planning/Tile/Split.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;
using model::OpId;
using model::Owner;
using model::ValueId;

ValueId BlockGraph::getId(Value value) {
  auto [entry, isNew] = ids.try_emplace(value, ValueId(values.size()));
  if (!isNew)
    return entry->second;
  values.push_back(value);
  model::Value &node = graph.values.emplace_back();
  node.buffer = entry->second;
  node.owner = Owner::None;
  node.type = value.getType().getAsOpaquePointer();
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return entry->second;
  node.isEmpty = value.getDefiningOp<tensor::EmptyOp>() &&
                 value.getParentBlock() == &load.graph.block;
  node.bytes = costs.sizes.getBytes(value);
  node.shape = costs.sizes.getLargestShape(value);
  if (type.hasStaticShape())
    return entry->second;

  SmallVector<uintptr_t> key = {uintptr_t(node.type)};
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim)) {
      ExtentSource source = findSource({value, dim});
      key.append({uintptr_t(source.value.getAsOpaquePointer()),
                  source.dim.value_or(0)});
    }
  node.type = &*dynamicTypes.insert(key).first;
  return entry->second;
}

void BlockGraph::addOp(Operation *op, unsigned step) {
  model::Op node;
  node.scratch = load.scratch[step];
  node.load = load.loads[step];
  node.work = costs.countOperations(op);
  node.isView = isTensorView(op);
  node.isPure = op->getNumRegions() == 0 && isPure(op);
  node.isBarrier = op->hasTrait<OpTrait::IsTerminator>() ||
                   !isMemoryEffectFree(op) || isOffLimits(op);
  for (OpOperand *use : getUses(op))
    node.uses.push_back({getId(use->get())});
  for (Value result : op->getResults()) {
    node.results.push_back(getId(result));
    model::Value &value = graph.values[node.results.back()];
    value.producer = OpId(ops.size());
    value.isProtected = node.isBarrier && !isa<CallOpInterface>(op);
    if (unsigned owner = load.graph.find(result); owner != TensorGraph::none)
      value.buffer = ids.lookup_or(load.graph.nodes[owner].value, value.buffer);
    else if (node.isView)
      value.buffer = graph.values[node.uses.front().value].buffer;
  }
  ops.push_back(op);
  graph.ops.push_back(std::move(node));
}

void BlockGraph::addBuffers() {
  auto getBuffer = [&](OpOperand *use) {
    return graph.values[ids.at(use->get())].buffer;
  };
  for (auto [node, shared] :
       llvm::zip_equal(load.graph.nodes, load.sharing.tensors)) {
    ValueId target = shared.tiedTo ? getId(shared.tiedTo) : 0;
    model::Value &value = graph.values[getId(node.value)];
    value.owner = node.owner;
    value.escapes = node.escapes;
    value.isEmbedded = shared.isEmbedded;
    for (unsigned step : node.readers)
      value.readers.push_back(opAt[step]);
    for (OpOperand *use : node.overwritable) {
      graph.ops[*value.producer].uses[use->getOperandNumber()].mayOverwrite =
          true;
      if (!llvm::is_contained(value.overwritable, getBuffer(use)))
        value.overwritable.push_back(getBuffer(use));
    }
    if (shared.overwritten)
      value.overwrites = getBuffer(shared.overwritten);
    else if (shared.tiedTo)
      value.overwrites = target;
    value.isBorrowed = shared.range.bytes == 0 &&
                       (shared.tiedTo || node.owner == Owner::Tied ||
                        (node.owner != Owner::Block && shared.overwritten));
  }
}

BlockGraph::BlockGraph(Block &block, TensorContext &context)
    : load(block, context), costs(context.costs) {
  graph.secondsPerOperation = costs.getSecondsPerOperation();
  graph.secondsPerByte = costs.getSecondsPerByte();
  for (auto [step, op] : llvm::enumerate(block)) {
    opAt.push_back(OpId(ops.size()));
    if (!op.hasTrait<OpTrait::ConstantLike>() &&
        !(isa<tensor::EmptyOp>(op) && op.getNumOperands() == 0))
      addOp(&op, step);
  }
  addBuffers();

  // What later blocks use is alive to the end.
  if (block.getParent()->hasOneBlock())
    return;
  for (auto [id, value] : llvm::enumerate(values))
    if (graph.values[id].producer &&
        graph.values[id].producer != OpId(ops.size() - 1) &&
        llvm::any_of(value.getUsers(), [&](Operation *user) {
          return !block.findAncestorOpInBlock(*user);
        }))
      graph.ops.back().uses.push_back({ValueId(id)});
}

void BlockGraph::addOrderings(const DenseSet<Operation *> &fences) {
  OpGraph effects(load.graph.block, fences, /*fusingUses=*/{});
  auto find = [&](partition::OpId op) -> std::optional<OpId> {
    OpId id = opAt[load.graph.getStep(effects.ops[op])];
    return ops[id] == effects.ops[op] ? std::optional(id) : std::nullopt;
  };
  for (auto [first, second] : effects.problem.orderings)
    if (auto before = find(first), after = find(second); before && after)
      graph.ops[*after].predecessors.push_back(*before);

  // State that is stored while its old value is needed has to be copied.
  for (Tie tie : load.graph.ties) {
    OpId store = opAt[load.graph.getStep(tie.use->getOwner())];
    for (OpId reader : graph.values[ids.at(tie.target)].readers)
      if (reader < store)
        graph.ops[store].predecessors.push_back(reader);
  }
}

void BlockGraph::addDerivations(bool onlyCheap) {
  for (auto [op, node] : llvm::zip_equal(ops, graph.ops)) {
    if ((onlyCheap && !isCheap(op)) || !isRepeatable(op))
      continue;
    bool isPart = isSeparable(op);
    for (auto [result, id] : llvm::zip(op->getOpResults(), node.results)) {
      OpSlice slice = sliceOp(result);
      model::Derivation &derivation = graph.values[id].derivation.emplace();
      double bytes = 0;
      for (Value read : slice.reads)
        if (auto known = ids.find(read);
            known != ids.end() &&
            !llvm::is_contained(derivation.reads, known->second)) {
          derivation.reads.push_back(known->second);
          bytes += double(graph.values[known->second].bytes);
        }
      if (!isPart) {
        derivation.work = node.work;
        derivation.seconds = costs.estimateSeconds(op);
        derivation.standsAlone = op->getNumResults() == 1;
        continue;
      }
      derivation.work =
          costs.countPoints(op) *
          double(llvm::count_if(slice.body, CostModel::isArithmetic));
      derivation.seconds = std::max(derivation.work * graph.secondsPerOperation,
                                    bytes * graph.secondsPerByte);
    }
  }
}

void BlockGraph::addAxes() {
  for (auto [op, node] : llvm::zip_equal(ops, graph.ops)) {
    if (node.isBarrier || llvm::any_of(node.results, [&](ValueId result) {
          return graph.values[result].bytes == Sizes::maxTensorBytes ||
                 graph.values[result].bytes == 0;
        }))
      continue;
    node.axes = findAxes(op, costs.sizes);
    if (node.axes.empty() || node.isView)
      continue;
    node.seconds = costs.estimateSeconds(op);
    node.isAssembly =
        isa<tensor::PadOp, tensor::ConcatOp, tensor::InsertSliceOp>(op);
    node.firstAccumulator = op->getNumOperands() - op->getNumResults();
  }
  tile::findFamilies(graph);
}
