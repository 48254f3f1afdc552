//===- Recompute.cpp - Drops tensors and makes them again -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Recompute.h"

#include "Analysis/Tensors/BlockGraph.h"
#include "Analysis/Tensors/Derivations.h"
#include "Planning/Recompute/Solver.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "stow-fit"

using namespace mlir;
using namespace stow;
using namespace stow::recompute;

/// The share of a block's arithmetic that cheap ops may add.
static constexpr double mostCheapWork = 0.05;
/// So many cheap ops may run to make one tensor again.
static constexpr size_t maxCheapDepth = 6;
/// The share of a block's time that ops of any kind may add.
static constexpr double mostSeconds = 1;
/// The solver does not foresee what is embedded, so it may get another turn.
static constexpr unsigned maxRounds = 3;

/// Builds an op like the owner of `results` that computes only those, and maps
/// them to its own.
static Operation *cloneFor(OpBuilder &builder, ArrayRef<OpResult> results,
                           IRMapping &mapping) {
  Operation *op = results.front().getOwner();
  if (results.size() == op->getNumResults() || !isSeparable(op))
    return builder.clone(*op, mapping);

  auto generic = cast<linalg::GenericOp>(op);
  OpSlice slice = sliceOp(results);
  SmallVector<OpOperand *> operands = generic.getDpsInputOperands();
  llvm::erase_if(operands, [&](OpOperand *input) {
    return !llvm::is_contained(slice.reads, input->get());
  });
  size_t numInputs = operands.size();
  for (OpResult result : results)
    operands.push_back(generic.getTiedOpOperand(result));
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (OpOperand *operand : operands) {
    values.push_back(mapping.lookupOrDefault(operand->get()));
    maps.push_back(generic.getMatchingIndexingMap(operand));
  }

  ValueRange destinations = ValueRange(values).drop_front(numInputs);
  auto clone = linalg::GenericOp::create(
      builder, op->getLoc(), destinations.getTypes(),
      ValueRange(values).take_front(numInputs), destinations, maps,
      generic.getIteratorTypesArray(),
      [&](OpBuilder &body, Location loc, ValueRange elements) {
        for (auto [operand, element] : llvm::zip_equal(operands, elements))
          mapping.map(generic.getMatchingBlockArgument(operand), element);
        for (Operation &inner : *generic.getBody())
          if (slice.body.contains(&inner))
            body.clone(inner, mapping);
        SmallVector<Value> yielded;
        for (OpOperand *output : llvm::drop_begin(operands, numInputs))
          yielded.push_back(mapping.lookupOrDefault(
              generic.getMatchingYieldValue(output)->get()));
        linalg::YieldOp::create(body, loc, yielded);
      },
      llvm::to_vector(op->getDiscardableAttrs()));
  mapping.map(results, clone->getResults());
  return clone;
}

namespace {
/// Applies reruns to a block in a way that can be taken back.
class Rewrite {
public:
  Rewrite(const BlockGraph &source, ArrayRef<Rerun> reruns,
          TensorContext &context);

  void commit(int64_t &numMarks);
  void undo();

private:
  void setUse(OpOperand &use, Value value);
  Value getLatest(OpBuilder &builder, Value value);
  void repeat(ArrayRef<OpResult> results, Operation *before);
  void removeUnused();
  void erase(Operation *op);

  const TensorGraph &graph;
  TensorContext &context;
  /// Each new op, with the one from which it was made.
  DenseMap<Operation *, Operation *> copies;
  /// By tensor, its latest copy; and by view and source, a copy of that view.
  DenseMap<Value, Value> latest;
  DenseMap<std::pair<Value, Value>, Value> views;
  /// By copy, the value that it stands for.
  DenseMap<Value, Value> originals;
  DenseSet<Operation *> maybeUnused;
  std::vector<std::pair<OpOperand *, Value>> oldUses;
};
} // namespace

Rewrite::Rewrite(const BlockGraph &source, ArrayRef<Rerun> reruns,
                 TensorContext &context)
    : graph(source.load.graph), context(context) {
  auto getResult = [&](Rerun rerun) {
    return cast<OpResult>(source.values[rerun.tensor]);
  };
  for (auto [id, op] : llvm::enumerate(source.ops)) {
    // Results of one op are neighbours, and are made together.
    SmallVector<OpResult> results;
    while (!reruns.empty() && reruns.front().before == OpId(id)) {
      results.push_back(getResult(reruns.consume_front()));
      if (reruns.empty() || reruns.front().before != OpId(id) ||
          getResult(reruns.front()).getOwner() != results.front().getOwner())
        repeat(std::exchange(results, {}), op);
    }
    if (latest.empty())
      continue;
    OpBuilder builder(op);
    for (OpOperand *use : getUses(op))
      if (!source.graph.ops[id].isView || use->getOperandNumber() > 0)
        if (Value value = getLatest(builder, use->get()); value != use->get())
          setUse(*use, value);
  }
  removeUnused();
}

/// What stands for `value` by now. Views are made again where they are needed.
Value Rewrite::getLatest(OpBuilder &builder, Value value) {
  SmallVector<Operation *> chain;
  for (Operation *view; (view = value.getDefiningOp()) &&
                        view->getBlock() == &graph.block && isTensorView(view);
       value = view->getOperand(0))
    chain.push_back(view);
  if (!latest.contains(value))
    return chain.empty() ? value : chain.front()->getResult(0);

  value = latest.at(value);
  for (Operation *view : llvm::reverse(chain)) {
    Value &known = views[{view->getResult(0), value}];
    if (!known) {
      Operation *copy = builder.clone(*view);
      copy->setOperand(0, value);
      copies[copy] = view;
      maybeUnused.insert(view);
      known = copy->getResult(0);
      originals[known] = view->getResult(0);
    }
    value = known;
  }
  return value;
}

void Rewrite::repeat(ArrayRef<OpResult> results, Operation *before) {
  Operation *op = results.front().getOwner();
  OpBuilder builder(before);
  IRMapping mapping;
  Operation *copy = cloneFor(builder, results, mapping);
  copies[copy] = op;
  maybeUnused.insert(op);

  // The op itself may read copies already, which stand for the same tensors.
  builder.setInsertionPoint(copy);
  for (OpOperand *use : getUses(copy)) {
    Value value = originals.lookup_or(use->get(), use->get());
    if (auto empty = value.getDefiningOp<tensor::EmptyOp>()) {
      Operation *own = builder.clone(*empty);
      copies[own] = empty;
      use->set(own->getResult(0));
    } else {
      use->set(getLatest(builder, value));
    }
  }
  for (OpResult result : results) {
    latest[result] = mapping.lookup(result);
    originals[latest[result]] = result;
  }
}

void Rewrite::setUse(OpOperand &use, Value value) {
  if (!copies.contains(graph.block.findAncestorOpInBlock(*use.getOwner())))
    oldUses.emplace_back(&use, use.get());
  if (value)
    use.set(value);
  else
    use.drop();
}

/// Takes out the results that are now made only where they are needed.
void Rewrite::removeUnused() {
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(graph.block)))) {
    if (copies.contains(op) && op->use_empty()) {
      copies.erase(op);
      op->erase();
      continue;
    }
    if (!maybeUnused.contains(op))
      continue;
    auto used = llvm::filter_to_vector(op->getOpResults(), [](OpResult result) {
      return !result.use_empty();
    });
    if (used.size() == op->getNumResults() ||
        (!used.empty() && !isSeparable(op)))
      continue;
    if (!used.empty()) {
      OpBuilder builder(op);
      IRMapping mapping;
      copies[cloneFor(builder, used, mapping)] = op;
      for (OpResult result : used)
        for (OpOperand &use : llvm::make_early_inc_range(result.getUses()))
          setUse(use, mapping.lookup(result));
    }
    op->walk([&](Operation *inner) {
      for (OpOperand &use : inner->getOpOperands())
        setUse(use, nullptr);
    });
    op->remove();
  }
}

/// A new op may get the same address, and must not inherit what is known.
void Rewrite::erase(Operation *op) {
  op->walk([&](Operation *inner) { context.costs.forget(inner); });
  op->walk([&](Block *block) { context.peaks.erase(block); });
  op->erase();
}

/// Marks each op that repeats another. No two marks are equal, so that `cse`
/// tells the ops apart.
void Rewrite::commit(int64_t &numMarks) {
  DenseSet<Operation *> isMoved;
  for (Operation &op : graph.block) {
    Operation *original = copies.lookup(&op);
    if (!original || isTensorView(&op) || isa<tensor::EmptyOp>(op) ||
        (!original->getBlock() && isMoved.insert(original).second))
      continue;
    op.setAttr(annotation::recomputed,
               Builder(&op).getI64IntegerAttr(numMarks++));
  }
  for (Operation *op : graph.ops)
    if (!op->getBlock())
      erase(op);
}

void Rewrite::undo() {
  for (auto [use, value] : llvm::reverse(oldUses))
    use->set(value);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(graph.block))) {
    if (copies.contains(&op))
      erase(&op);
    else
      op.remove();
  }
  for (Operation *op : graph.ops)
    graph.block.push_back(op);
}

/// What the block's reruns may add, over all rounds.
static Options getAllowance(const BlockGraph &source, RecomputeGoal goal,
                            CostModel &costs) {
  double work = 0, seconds = 0;
  for (auto [op, node] : llvm::zip_equal(source.ops, source.graph.ops)) {
    work += node.work;
    seconds += goal.repeatsAny ? costs.estimateSeconds(op) : 0;
  }
  Options options;
  if (goal.repeatsAny) {
    options.seconds = mostSeconds * seconds;
  } else {
    options.work = mostCheapWork * work;
    options.depth = maxCheapDepth;
  }
  return options;
}

static Plan findPlan(BlockGraph &source, RecomputeGoal goal,
                     const Options &options) {
  source.addDerivations(/*onlyCheap=*/!goal.repeatsAny);
  Problem problem = buildProblem(source.graph);
  if (goal.sliceBytes) {
    source.addAxes();
    countOnTiles(problem, source.graph, *goal.sliceBytes);
  }
  return goal.bytes ? solve(problem, *goal.bytes, options)
                    : solveLowest(problem, options);
}

bool stow::recomputeValues(Block &block, RecomputeGoal goal,
                           TensorContext &context, int64_t &numMarks) {
  auto source = std::make_unique<BlockGraph>(block, context);
  Options options = getAllowance(*source, goal, context.costs);
  unsigned round = 0;
  for (; round < maxRounds && source->load.peak > goal.bytes.value_or(0);
       ++round) {
    Plan plan = findPlan(*source, goal, options);
    if (plan.reruns.empty())
      break;
    Rewrite rewrite(*source, plan.reruns, context);
    auto lowered = std::make_unique<BlockGraph>(block, context);
    // Where tiles or swaps are to do the rest, the peak may well stay.
    if (lowered->load.peak >= source->load.peak && !goal.bytes &&
        !goal.sliceBytes) {
      rewrite.undo();
      context.peaks.erase(&block);
      break;
    }
    rewrite.commit(numMarks);
    source = std::move(lowered);
    options.work -= plan.work;
    options.seconds -= plan.seconds;
    LDBG() << plan.reruns.size() << " reruns for a target of " << goal.bytes
           << ": " << source->load.peak << " bytes, " << plan.seconds
           << " s, effort " << plan.effort;
    if (source->load.peak <= plan.peak || goal.sliceBytes)
      return true;
  }
  return round > 0;
}
