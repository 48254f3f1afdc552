//===- GraphOrder.cpp - Orders the ops of a graph -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/GraphOrder.h"

#include "Planning/Order/Solver.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow;
using namespace stow::order;
using llvm::SmallVector;
using model::Owner;

static constexpr OpId none = -1;

namespace {
/// A graph as an ordering problem. Pure ops that neither read nor fill a buffer
/// are left out of it, and go right before the first op that needs them.
class GraphOrder {
public:
  explicit GraphOrder(const model::Graph &graph)
      : graph(graph), ids(graph.ops.size(), none) {
    addOps();
    addTensors();
    addOrderings();
  }

  /// All ops of the graph, given an order of the problem's.
  std::vector<model::OpId> expand(llvm::ArrayRef<OpId> order) const;

  Problem problem;

private:
  void addOps();
  void addTensors();
  void addOrderings();

  const model::Graph &graph;
  /// From the graph's ops to the problem's, and back.
  std::vector<OpId> ids;
  std::vector<model::OpId> origins;
};
} // namespace

static void sortUnique(llvm::SmallVectorImpl<OpId> &ops) {
  llvm::sort(ops);
  ops.erase(llvm::unique(ops), ops.end());
}

void GraphOrder::addOps() {
  // An op that is left out hands its predecessors on, if they are few.
  constexpr size_t maxHandedOn = 4;
  llvm::BitVector touchesMemory(graph.ops.size());
  for (const model::Value &value : graph.values) {
    if (value.producer && value.owner != Owner::None)
      touchesMemory.set(*value.producer);
    for (model::OpId reader : value.readers)
      touchesMemory.set(reader);
  }

  std::vector<SmallVector<OpId, 2>> awaited(graph.ops.size());
  for (auto [origin, op] : llvm::enumerate(graph.ops)) {
    SmallVector<OpId, 2> predecessors;
    for (const model::Use &use : op.uses)
      if (std::optional<model::OpId> source = graph.values[use.value].producer)
        predecessors.append(awaited[*source]);
    sortUnique(predecessors);
    if (!touchesMemory[origin] && origin + 1 < graph.ops.size() && op.isPure &&
        predecessors.size() <= maxHandedOn) {
      awaited[origin] = std::move(predecessors);
      continue;
    }
    ids[origin] = origins.size();
    awaited[origin] = {ids[origin]};
    origins.push_back(model::OpId(origin));
    problem.ops.push_back({std::move(predecessors), {}, {}, op.scratch});
  }
}

void GraphOrder::addTensors() {
  std::vector<TensorId> tensorOf(graph.values.size(), none);
  for (auto [id, value] : llvm::enumerate(graph.values)) {
    if (!value.producer || value.owner == Owner::None)
      continue;
    tensorOf[id] = problem.tensors.size();
    Tensor &tensor = problem.tensors.emplace_back();
    tensor.bytes = value.getOwnBytes();
    Op &producer = problem.ops[ids[*value.producer]];
    producer.outputs.push_back(tensorOf[id]);
    for (model::OpId reader : value.readers)
      problem.ops[ids[reader]].inputs.push_back(tensorOf[id]);
    for (model::ValueId input : value.overwritable)
      if (tensorOf[input] != none &&
          problem.tensors[tensorOf[input]].bytes == tensor.bytes)
        tensor.overwritable.push_back(tensorOf[input]);

    // An update in place comes after the readers that came before it. That
    // keeps a buffer from outside, which costs nothing, from being copied.
    if (!value.overwrites || (value.owner == Owner::Block && !value.isBorrowed))
      continue;
    const model::Value &old = graph.values[*value.overwrites];
    if (old.producer)
      producer.predecessors.push_back(ids[*old.producer]);
    for (model::OpId reader : old.readers)
      if (reader < *value.producer)
        producer.predecessors.push_back(ids[reader]);
  }
}

void GraphOrder::addOrderings() {
  for (auto [origin, op] : llvm::zip_equal(origins, problem.ops))
    for (model::OpId before : graph.ops[origin].predecessors)
      if (ids[before] != none)
        op.predecessors.push_back(ids[before]);

  llvm::BitVector isAwaited(origins.size());
  for (const Op &op : problem.ops)
    for (OpId predecessor : op.predecessors)
      isAwaited.set(predecessor);
  for (OpId id : llvm::seq<OpId>(origins.size() - 1))
    if (!isAwaited[id])
      problem.ops.back().predecessors.push_back(id);
  for (Op &op : problem.ops)
    sortUnique(op.predecessors);
}

std::vector<model::OpId> GraphOrder::expand(llvm::ArrayRef<OpId> order) const {
  std::vector<model::OpId> ops;
  llvm::BitVector isPlaced(graph.ops.size());
  auto add = [&](std::optional<model::OpId> op) {
    if (!op || isPlaced[*op])
      return;
    isPlaced.set(*op);
    ops.push_back(*op);
  };
  auto placeWithSources = [&](model::OpId root) {
    size_t first = ops.size();
    add(root);
    for (size_t next = first; next < ops.size(); ++next)
      for (const model::Use &use : graph.ops[ops[next]].uses)
        add(graph.values[use.value].producer);
    llvm::sort(llvm::drop_begin(ops, first));
  };
  for (OpId id : order.drop_back())
    placeWithSources(origins[id]);
  llvm::for_each(llvm::seq(model::OpId(graph.ops.size())), placeWithSources);
  return ops;
}

std::vector<model::OpId> order::findLowerOrder(const model::Graph &graph) {
  GraphOrder model(graph);
  Solution solution = solve(model.problem);
  if (llvm::is_sorted(solution.order))
    return {};
  return model.expand(solution.order);
}
