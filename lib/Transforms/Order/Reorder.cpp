//===- Reorder.cpp - Orders a block for the lowest peak -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Order/Reorder.h"

#include "Analysis/OpGraph.h"
#include "Analysis/TensorLoad.h"
#include "Planning/Order/Solver.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace stow;
using order::OpId;

static constexpr unsigned none = TensorGraph::none;

namespace {
/// A block as an ordering problem. Pure ops that neither read nor fill a buffer
/// are left out of it, and go right before the first op that needs them.
class BlockOrder {
public:
  BlockOrder(const TensorLoad &load, const DenseSet<Operation *> &fences);

  /// All ops of the block, given an order of the problem's.
  std::vector<Operation *> expand(ArrayRef<OpId> order) const;

  order::Problem problem;

private:
  void addOps();
  void addTensors();
  void addOrderings(const DenseSet<Operation *> &fences);

  const TensorLoad &load;
  const TensorGraph &graph;
  /// By step: the steps whose results it uses, and its id or `none`.
  std::vector<SmallVector<unsigned, 4>> sources;
  std::vector<OpId> ids;
  /// By id.
  std::vector<unsigned> steps;
};
} // namespace

template <typename RangeT>
static void sortUnique(RangeT &range) {
  llvm::sort(range);
  range.erase(llvm::unique(range), range.end());
}

BlockOrder::BlockOrder(const TensorLoad &load,
                       const DenseSet<Operation *> &fences)
    : load(load), graph(load.graph), sources(graph.ops.size()),
      ids(graph.ops.size(), none) {
  addOps();
  addTensors();
  addOrderings(fences);
}

void BlockOrder::addOps() {
  // An op that is left out hands its predecessors on, if they are few.
  constexpr size_t maxHandedOn = 4;
  llvm::BitVector touchesMemory(graph.ops.size());
  for (const TensorGraph::Node &node : graph.nodes) {
    if (node.producer != none)
      touchesMemory.set(node.producer);
    for (unsigned reader : node.readers)
      touchesMemory.set(reader);
  }

  std::vector<SmallVector<OpId, 2>> awaited(graph.ops.size());
  for (auto [step, op] : llvm::enumerate(graph.ops)) {
    SmallVector<OpId, 2> predecessors;
    forEachRead(op, [&, step = step](OpOperand &use) {
      Operation *source = use.get().getDefiningOp();
      if (!source || source->getBlock() != &graph.block)
        return;
      sources[step].push_back(graph.getStep(source));
      predecessors.append(awaited[sources[step].back()]);
    });
    sortUnique(predecessors);
    if (!touchesMemory[step] && step + 1 < graph.ops.size() &&
        op->getNumRegions() == 0 && isPure(op) &&
        predecessors.size() <= maxHandedOn) {
      awaited[step] = std::move(predecessors);
      continue;
    }
    ids[step] = steps.size();
    awaited[step] = {ids[step]};
    steps.push_back(step);
    problem.ops.push_back(
        {std::move(predecessors), {}, {}, load.scratch[step]});
  }
}

void BlockOrder::addTensors() {
  problem.tensors.resize(graph.nodes.size());
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    // What lies in an argument's buffer costs nothing.
    const BufferSharing::Tensor &shared = load.sharing.tensors[index];
    if (node.producer == none)
      continue;
    order::Tensor &tensor = problem.tensors[index];
    bool isBorrowed = node.owner != TensorGraph::Owner::Block &&
                      shared.overwritten && shared.span.bytes == 0;
    tensor.bytes = isBorrowed ? 0 : node.bytes;
    problem.ops[ids[node.producer]].outputs.push_back(index);
    for (unsigned reader : node.readers)
      problem.ops[ids[reader]].inputs.push_back(index);
    for (OpOperand *use : node.overwritable) {
      unsigned input = graph.find(use->get());
      if (graph.nodes[input].producer != none &&
          problem.tensors[input].bytes == tensor.bytes &&
          !llvm::is_contained(tensor.overwritable, input))
        tensor.overwritable.push_back(input);
    }
  }

  // An update in place comes after the readers that came before it. That keeps
  // a buffer from outside, which is priced at nothing, from being copied.
  for (auto [node, shared] : llvm::zip_equal(graph.nodes, load.sharing.tensors))
    if (shared.overwritten && node.owner != TensorGraph::Owner::Block)
      for (unsigned reader :
           graph.nodes[graph.find(shared.overwritten->get())].readers)
        if (reader < node.producer)
          problem.ops[ids[node.producer]].predecessors.push_back(ids[reader]);
}

void BlockOrder::addOrderings(const DenseSet<Operation *> &fences) {
  OpGraph effects(graph.block, fences, /*fusingUses=*/{});
  for (auto [first, second] : effects.problem.orderings) {
    OpId before = ids[graph.getStep(effects.ops[first])];
    OpId after = ids[graph.getStep(effects.ops[second])];
    if (before != none && after != none)
      problem.ops[after].predecessors.push_back(before);
  }

  // The terminator stays last.
  llvm::BitVector isAwaited(steps.size());
  for (const order::Op &op : problem.ops)
    for (OpId predecessor : op.predecessors)
      isAwaited.set(predecessor);
  for (OpId id : llvm::seq<OpId>(steps.size() - 1))
    if (!isAwaited[id])
      problem.ops.back().predecessors.push_back(id);
  for (order::Op &op : problem.ops)
    sortUnique(op.predecessors);
}

std::vector<Operation *> BlockOrder::expand(ArrayRef<OpId> order) const {
  std::vector<Operation *> ops;
  llvm::BitVector isPlaced(graph.ops.size());
  auto place = [&](unsigned root) {
    if (isPlaced[root])
      return;
    isPlaced.set(root);
    SmallVector<unsigned> needed = {root};
    for (size_t next = 0; next < needed.size(); ++next)
      for (unsigned source : sources[needed[next]])
        if (!isPlaced[source]) {
          isPlaced.set(source);
          needed.push_back(source);
        }
    llvm::sort(needed);
    for (unsigned step : needed)
      ops.push_back(graph.ops[step]);
  };

  for (auto [step, op] : llvm::enumerate(graph.ops))
    if (op->hasTrait<OpTrait::ConstantLike>() && ids[step] == none)
      place(step);
  for (OpId id : order.drop_back())
    place(steps[id]);
  for (unsigned step : llvm::seq<unsigned>(graph.ops.size()))
    place(step);
  return ops;
}

static void arrange(Block &block, ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    op->moveBefore(&block, block.end());
}

void stow::reorder(Block &block, const DenseSet<Operation *> &fences) {
  TensorLoad given(block);
  if (given.getPeak() == 0)
    return;
  BlockOrder model(given, fences);
  order::Solution solution = order::solve(model.problem);
  if (llvm::is_sorted(solution.order))
    return;
  arrange(block, model.expand(solution.order));
  // The problem knows nothing of embeddings, so the full model has the say.
  if (TensorLoad(block).getPeak() >= given.getPeak())
    arrange(block, given.graph.ops);
}
