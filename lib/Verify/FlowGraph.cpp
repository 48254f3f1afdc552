//===- FlowGraph.cpp - The paths through a function -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/FlowGraph.h"

#include "Dialect/ValueKinds.h"
#include "Verify/PostOrder.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

MutableArrayRef<OpOperand> verify::getUsedOperands(Operation *op) {
  auto swap = SwapOpInterface::getAwaitedBy(op);
  return (swap ? swap.getOperation() : op)->getOpOperands();
}

static void addUses(Operation *op, Step &step) {
  if (readsOnlyShape(op) || isa<SlotOp, LaneOp, SelectLikeOpInterface>(op))
    return;
  OpOperand *viewed = getViewedOperand(op).first;
  for (OpOperand &operand : getUsedOperands(op))
    if (&operand != viewed)
      step.uses.push_back({op, &operand});
}

/// The op as one step, with all that its regions use.
static Step getWholeStep(Operation *op) {
  Step step{op};
  op->walk([&](Operation *inner) { addUses(inner, step); });
  return step;
}

/// Whether the op is a loop that is known to have a trip.
static bool surelyEnters(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
  return trips && !trips->isZero();
}

namespace stow::verify {
class FlowGraphBuilder {
public:
  FlowGraphBuilder(FunctionOpInterface function, FlowGraph &graph)
      : function(function), nodes(graph.nodes) {}

  void run();

private:
  unsigned addNode();
  unsigned getEntry(Block *block);
  void addEdge(unsigned from, Operation *op, unsigned to,
               ValueRange targets = {}, ValueRange values = {});
  void addRegionEdges(unsigned from, Operation *op,
                      RegionBranchOpInterface branch, RegionBranchPoint point);
  void addEdgesToAllRegions(unsigned from, Operation *parent,
                            Operation *terminator);
  unsigned addOp(unsigned node, Operation *op);
  void addTerminator(unsigned node, Block *block, Operation *op);

  FunctionOpInterface function;
  std::vector<FlowGraph::Node> &nodes;
  DenseMap<Block *, unsigned> entries;
  SmallVector<Block *> pending;
  /// The node that follows each op whose regions have steps.
  DenseMap<Operation *, unsigned> exits;
  /// The ops inside which a buffer, or a region that may carry one, is made.
  DenseSet<Operation *> holdDefinitions;
};
} // namespace stow::verify

unsigned FlowGraphBuilder::addNode() {
  nodes.emplace_back();
  return nodes.size() - 1;
}

unsigned FlowGraphBuilder::getEntry(Block *block) {
  auto [entry, isNew] = entries.try_emplace(block);
  if (isNew) {
    entry->second = addNode();
    pending.push_back(block);
  }
  return entry->second;
}

/// `op` is the terminator that leaves the node, or null.
void FlowGraphBuilder::addEdge(unsigned from, Operation *op, unsigned to,
                               ValueRange targets, ValueRange values) {
  Edge &edge = nodes[from].edges.emplace_back(Edge{op, to});
  for (auto [target, value] : llvm::zip(targets, values))
    edge.moves.emplace_back(target, value);
}

/// `op` is `branch` itself, or a terminator in it.
void FlowGraphBuilder::addRegionEdges(unsigned from, Operation *op,
                                      RegionBranchOpInterface branch,
                                      RegionBranchPoint point) {
  Step step = op == branch ? Step{op} : getWholeStep(op);
  if (op == branch)
    addUses(op, step);
  step.defines = step.ends = false;

  SmallVector<RegionSuccessor> successors;
  branch.getSuccessorRegions(point, successors);
  for (RegionSuccessor successor : successors) {
    if (op == branch && successor.isParent() && surelyEnters(op))
      continue;
    OperandRange values = branch.getSuccessorOperands(point, successor);
    ValueRange targets = successor.getSuccessorInputs();
    addEdge(from, op == branch ? nullptr : op,
            successor.isParent() ? exits.at(branch)
                                 : getEntry(&successor.getSuccessor()->front()),
            targets, values);
    llvm::erase_if(step.uses, [&](Use use) {
      return use.op == op && use.operand >= values.getBase() &&
             use.operand < values.getBase() + values.size();
    });
  }
  nodes[from].steps.push_back(std::move(step));
}

/// With no interface to ask, any region may follow any other.
void FlowGraphBuilder::addEdgesToAllRegions(unsigned from, Operation *parent,
                                            Operation *terminator) {
  for (Region &region : parent->getRegions())
    if (!region.empty())
      addEdge(from, terminator, getEntry(&region.front()));
  addEdge(from, terminator, exits.at(parent));
}

/// Returns the node in which the block goes on.
unsigned FlowGraphBuilder::addOp(unsigned node, Operation *op) {
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  if (!branch && !holdDefinitions.contains(op)) {
    nodes[node].steps.push_back(getWholeStep(op));
    return node;
  }
  unsigned exit = exits[op] = addNode();
  Step last{op, {}, /*defines=*/!branch};
  if (branch) {
    addRegionEdges(node, op, branch, RegionBranchPoint::parent());
  } else {
    addUses(op, last);
    nodes[node].steps.push_back(
        {op, last.uses, /*defines=*/false, /*ends=*/false});
    addEdgesToAllRegions(node, op, /*terminator=*/nullptr);
  }
  nodes[exit].steps.push_back(std::move(last));
  return exit;
}

/// `op` is null if the block has no terminator.
void FlowGraphBuilder::addTerminator(unsigned node, Block *block,
                                     Operation *op) {
  Operation *parent = block->getParentOp();
  auto branch = dyn_cast<RegionBranchOpInterface>(parent);
  if (auto exit = dyn_cast_if_present<RegionBranchTerminatorOpInterface>(op);
      exit && branch)
    return addRegionEdges(node, op, branch, exit);

  if (auto jump = dyn_cast_if_present<BranchOpInterface>(op)) {
    for (auto [index, target] : llvm::enumerate(op->getSuccessors())) {
      SuccessorOperands operands = jump.getSuccessorOperands(index);
      addEdge(
          node, op, getEntry(target),
          target->getArguments().drop_front(operands.getProducedOperandCount()),
          operands.getForwardedOperands());
    }
    return;
  }

  if (op)
    node = addOp(node, op);
  if (op && op->getNumSuccessors() > 0)
    for (Block *target : op->getSuccessors())
      addEdge(node, nullptr, getEntry(target));
  else if (parent != function)
    addEdgesToAllRegions(node, parent, /*terminator=*/nullptr);
}

void FlowGraphBuilder::run() {
  function->walk([&](Operation *op) {
    if (holdDefinitions.contains(op) ||
        (llvm::any_of(op->getResultTypes(), mayHoldBuffer) &&
         !getViewedOperand(op).first))
      holdDefinitions.insert(op->getParentOp());
  });

  getEntry(&function.front());
  while (!pending.empty()) {
    Block *block = pending.pop_back_val();
    unsigned node = entries.at(block);
    Operation *last = block->mightHaveTerminator() ? &block->back() : nullptr;
    for (Operation &op : *block)
      if (&op != last)
        node = addOp(node, &op);
    addTerminator(node, block, last);
  }
}

FlowGraph::FlowGraph(FunctionOpInterface function) {
  FlowGraphBuilder(function, *this).run();
  order = getPostOrder(nodes.size(), /*numRoots=*/1, [&](unsigned id) {
    return llvm::map_range(nodes[id].edges,
                           [](const Edge &edge) { return edge.to; });
  });
  std::reverse(order.begin(), order.end());

  std::vector<unsigned> starts(nodes.size());
  unsigned age = 0;
  for (unsigned id : order) {
    starts[id] = ++age;
    for (const Step &step : nodes[id].steps) {
      if (!step.defines || step.op->hasTrait<OpTrait::ConstantLike>())
        continue;
      ++age;
      for (Value result : step.op->getResults())
        ages[result] = age;
      if (auto select = dyn_cast<SelectLikeOpInterface>(step.op))
        sources[select->getResult(0)] = {{select.getTrueValue(), nullptr},
                                         {select.getFalseValue(), nullptr}};
    }
  }
  for (const Node &node : getNodes())
    for (const Edge &edge : node.edges)
      for (auto [target, value] : edge.moves) {
        ages[target] = starts[edge.to];
        sources[target].push_back({value, &edge});
      }
}

void FlowGraph::forEachStep(function_ref<void(const Step &)> visit) const {
  for (const Node &node : getNodes())
    llvm::for_each(node.steps, visit);
}

ArrayRef<Source> FlowGraph::getSources(Value value) const {
  auto found = sources.find(value);
  return found == sources.end() ? ArrayRef<Source>() : found->second;
}

/// Arguments of the function and constants are the oldest.
unsigned FlowGraph::getAge(Value value) const { return ages.lookup(value); }

/// Whether both values are `select`s that always take the same side.
static bool chooseAlike(Value a, Value b) {
  auto first = a.getDefiningOp<SelectLikeOpInterface>();
  auto second = b.getDefiningOp<SelectLikeOpInterface>();
  return first && second && first->getBlock() == second->getBlock() &&
         first.getCondition() == second.getCondition();
}

SmallVector<std::pair<Value, Value>> FlowGraph::stepBack(Value a,
                                                         Value b) const {
  SmallVector<std::pair<Value, Value>> pairs;
  if (chooseAlike(a, b)) {
    for (auto [first, second] : llvm::zip(getSources(a), getSources(b)))
      pairs.emplace_back(first.value, second.value);
  } else if (isOlder(a, b)) {
    for (Source source : getSources(b))
      pairs.emplace_back(a, source.value);
  } else if (isOlder(b, a)) {
    for (Source source : getSources(a))
      pairs.emplace_back(source.value, b);
  } else {
    for (Source first : getSources(a))
      for (Source second : getSources(b))
        if (first.edge == second.edge)
          pairs.emplace_back(first.value, second.value);
  }
  return pairs;
}
