//===- Recompute.cpp - Makes nearly free values again ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Recompute.h"

#include "Analysis/Tensors/BlockGraph.h"
#include "Analysis/Tensors/Derivations.h"
#include "Planning/Recompute/Recipes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

#include <map>

using namespace mlir;
using namespace stow;
using namespace stow::recompute;

/// Repeated arithmetic may add this share to a block's. Copies are not counted.
static constexpr double maxExtraWork = 0.05;
static constexpr unsigned maxRounds = 3;

/// Builds an op like the owner of `results` that computes only those, and maps
/// them to its own.
static Operation *cloneFor(OpBuilder &builder, ArrayRef<OpResult> results,
                           IRMapping &mapping) {
  Operation *op = results.front().getOwner();
  if (results.size() == op->getNumResults())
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
/// Applies recipes to a block in a way that can be taken back.
class Rewrite {
public:
  Rewrite(const BlockGraph &source, ArrayRef<Recipe> recipes);

  void commit();
  void undo();

private:
  unsigned getStep(Operation *op) const;
  void setUse(OpOperand &use, Value value);
  void redirect(Value from, Value to, unsigned step);
  void removeUnused();

  const TensorGraph &graph;
  /// Each new op, with the step that it precedes.
  DenseMap<Operation *, unsigned> copies;
  DenseSet<Operation *> maybeUnused;
  std::vector<std::pair<OpOperand *, Value>> oldUses;
};
} // namespace

Rewrite::Rewrite(const BlockGraph &source, ArrayRef<Recipe> recipes)
    : graph(source.load.graph) {
  auto getNext = [&](const Recipe &recipe) {
    return graph.getStep(source.ops[recipe.next]);
  };
  // What is wanted before each step, by the step that first made it.
  std::map<unsigned, std::map<unsigned, SmallVector<OpResult, 1>>> wanted;
  for (const Recipe &recipe : recipes)
    for (model::ValueId value : recipe.values) {
      auto result = cast<OpResult>(source.values[value]);
      auto &results = wanted[getNext(recipe)][graph.getStep(result.getOwner())];
      if (!llvm::is_contained(results, result))
        results.push_back(result);
      maybeUnused.insert(result.getOwner());
    }

  DenseMap<unsigned, IRMapping> mappings;
  for (auto &[step, ops] : wanted) {
    OpBuilder builder(graph.ops[step]);
    for (ArrayRef<OpResult> results : llvm::make_second_range(ops))
      copies[cloneFor(builder, results, mappings[step])] = step;
  }
  for (const Recipe &recipe : recipes) {
    Value value = source.values[recipe.tensor];
    redirect(value, mappings[getNext(recipe)].lookup(value), getNext(recipe));
  }
  removeUnused();
}

unsigned Rewrite::getStep(Operation *op) const {
  return copies.lookup_or(graph.block.findAncestorOpInBlock(*op),
                          graph.getStep(op));
}

void Rewrite::setUse(OpOperand &use, Value value) {
  if (!copies.contains(graph.block.findAncestorOpInBlock(*use.getOwner())))
    oldUses.emplace_back(&use, use.get());
  if (value)
    use.set(value);
  else
    use.drop();
}

/// Gives `to` to the uses of `from`, and of its views, from `step` on.
void Rewrite::redirect(Value from, Value to, unsigned step) {
  OpBuilder builder(from.getContext());
  builder.setInsertionPointAfterValue(to);
  SmallVector<std::pair<Value, Value>> worklist = {{from, to}};
  while (!worklist.empty()) {
    auto [original, replacement] = worklist.pop_back_val();
    for (OpOperand &use : llvm::make_early_inc_range(original.getUses())) {
      Operation *user = use.getOwner();
      if (getStep(user) >= step) {
        setUse(use, replacement);
      } else if (user->getBlock() == &graph.block && isTensorView(user)) {
        IRMapping mapping;
        mapping.map(original, replacement);
        Operation *view = builder.clone(*user, mapping);
        copies[view] = step;
        maybeUnused.insert(user);
        worklist.emplace_back(user->getResult(0), view->getResult(0));
      }
    }
  }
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
    if (used.size() == op->getNumResults())
      continue;
    if (!used.empty()) {
      OpBuilder builder(op);
      IRMapping mapping;
      copies[cloneFor(builder, used, mapping)] = graph.getStep(op);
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

void Rewrite::commit() {
  for (Operation *op : graph.ops)
    if (!op->getBlock())
      op->erase();
}

void Rewrite::undo() {
  for (auto [use, value] : llvm::reverse(oldUses))
    use->set(value);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(graph.block))) {
    if (copies.contains(&op))
      op.erase();
    else
      op.remove();
  }
  for (Operation *op : graph.ops)
    graph.block.push_back(op);
}

bool stow::recomputeCheapValues(Block &block, TensorContext &context) {
  auto source = std::make_unique<BlockGraph>(block, context);
  double allowedWork = 0;
  for (const model::Op &op : source->graph.ops)
    allowedWork += maxExtraWork * op.work;

  for (unsigned round = 0; round < maxRounds; ++round) {
    source->addDerivations();
    // Taking every recipe shows what can be reached; fewer then reach it.
    int64_t reachable =
        chooseRecipes(source->graph, /*target=*/0, allowedWork).peak;
    if (reachable >= source->load.peak)
      return round > 0;
    RecipeChoice choice = chooseRecipes(source->graph, reachable, allowedWork);
    Rewrite rewrite(*source, choice.recipes);
    auto lowered = std::make_unique<BlockGraph>(block, context);
    if (lowered->load.peak >= source->load.peak) {
      rewrite.undo();
      context.peaks.erase(&block);
      return round > 0;
    }
    rewrite.commit();
    source = std::move(lowered);
    allowedWork -= choice.work;
  }
  return true;
}
