//===- Recipes.cpp - Chooses the tensors to make again --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Order/Recipes.h"

#include "Analysis/OpGraph.h"
#include "Planning/LoadProfile.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using Owner = TensorGraph::Owner;

static constexpr unsigned maxOpsPerRecipe = 6;

/// A loop of unknown length counts as one iteration.
static double countIterations(Operation *op) {
  double count = 1;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (int64_t extent : structured.getStaticLoopRanges())
      count *= ShapedType::isDynamic(extent) ? 1 : extent;
  } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
    if (std::optional<APInt> trips = loop.getStaticTripCount())
      count = trips->roundToDouble();
  }
  return count;
}

double stow::estimateWork(Operation *op) {
  constexpr double libraryCall = 8;
  if (op->getNumRegions() == 0) {
    if (op->getNumResults() == 0 || op->getResult(0).getType().isIndex() ||
        isa<ShapedType>(op->getResult(0).getType()) ||
        op->hasTrait<OpTrait::ConstantLike>())
      return 0;
    return isa_and_present<math::MathDialect>(op->getDialect()) ? libraryCall
                                                                : 1;
  }
  double work = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      work += estimateWork(&inner);
  return work * countIterations(op);
}

OpSlice stow::sliceOp(ArrayRef<OpResult> results) {
  OpSlice slice;
  Operation *op = results.front().getOwner();
  if (op->getNumResults() == 1) {
    forEachRead(op, [&](OpOperand &use) { slice.reads.push_back(use.get()); });
    return slice;
  }

  auto generic = cast<linalg::GenericOp>(op);
  SmallVector<Value> worklist;
  for (OpResult result : results) {
    OpOperand *destination = generic.getTiedOpOperand(result);
    slice.reads.push_back(destination->get());
    worklist.push_back(generic.getMatchingYieldValue(destination)->get());
  }
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    if (value.getParentBlock() != generic.getBody())
      slice.reads.push_back(value);
    else if (auto argument = dyn_cast<BlockArgument>(value))
      slice.reads.push_back(generic.getMatchingOpOperand(argument)->get());
    else if (slice.body.insert(value.getDefiningOp()).second)
      forEachRead(value.getDefiningOp(),
                  [&](OpOperand &use) { worklist.push_back(use.get()); });
  }
  return slice;
}

/// Whether `op` makes each of its results in one pass, in a buffer of its own.
static bool isRepeatable(Operation *op) {
  if (op->hasAttr(annotation::keep))
    return false;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return isa<tensor::GenerateOp, tensor::PadOp, tensor::SplatOp>(op) &&
           isMemoryEffectFree(op);
  auto canStandAlone = [&](OpOperand &destination) {
    return destination.get().getDefiningOp<tensor::EmptyOp>() &&
           (op->getNumResults() == 1 ||
            (isa<linalg::GenericOp>(op) &&
             structured.getMatchingIndexingMap(&destination).isPermutation() &&
             !structured.payloadUsesValueFromOperand(&destination)));
  };
  return structured.getNumReductionLoops() == 0 &&
         llvm::all_of(structured.getDpsInitsMutable(), canStandAlone) &&
         isMemoryEffectFree(op);
}

namespace {
/// A recipe with its price.
struct Draft : Recipe {
  /// The nodes that must live on until it runs.
  llvm::SmallSetVector<unsigned, 4> prolonged;
  /// The ops that do its arithmetic, each with its work.
  llvm::SmallMapVector<Operation *, double, 8> work;
  unsigned numComputed = 0;
  int64_t scratch = 0;
};

/// Visits the tensors in program order, so that the fate of a recipe's operands
/// is known.
class RecipeChooser {
public:
  RecipeChooser(const TensorLoad &load, int64_t target, double allowedWork)
      : load(load), graph(load.graph), target(target), allowedWork(allowedWork),
        profile(load.loads), dropped(graph.nodes.size()),
        prolongedUntil(graph.nodes.size()) {}

  RecipeChoice run();

private:
  unsigned getLastRead(unsigned node) const;
  std::optional<Draft> draft(Value value) const;
  bool addResult(OpResult result, Draft &draft) const;
  bool addOperand(Value value, Draft &draft) const;
  bool tryTogether(ArrayRef<Draft> drafts);

  const TensorLoad &load;
  const TensorGraph &graph;
  int64_t target;
  double allowedWork;
  LoadProfile profile;
  RecipeChoice choice;
  /// By node, the open range of steps in which it does not exist.
  std::vector<std::pair<unsigned, unsigned>> dropped;
  std::vector<unsigned> prolongedUntil;
  /// Recipes before one step share what they compute.
  DenseSet<std::pair<Operation *, unsigned>> paid;
};
} // namespace

unsigned RecipeChooser::getLastRead(unsigned node) const {
  return std::max(graph.nodes[node].readers.back(), prolongedUntil[node]);
}

bool RecipeChooser::addResult(OpResult result, Draft &draft) const {
  Operation *op = result.getOwner();
  if (!draft.values.insert(result))
    return true;
  if (++draft.numComputed > maxOpsPerRecipe || !isRepeatable(op))
    return false;
  OpSlice slice = sliceOp(result);
  if (op->getNumResults() == 1) {
    draft.work[op] = estimateWork(op);
  } else {
    double iterations = countIterations(op);
    for (Operation &inner : op->getRegion(0).front())
      if (slice.body.contains(&inner))
        draft.work[&inner] = estimateWork(&inner) * iterations;
  }
  return llvm::all_of(slice.reads,
                      [&](Value value) { return addOperand(value, draft); });
}

/// Makes sure that `value` exists when the recipe runs.
bool RecipeChooser::addOperand(Value value, Draft &draft) const {
  if (auto empty = value.getDefiningOp<tensor::EmptyOp>())
    if (empty->getBlock() == &graph.block)
      draft.values.insert(empty);
  unsigned index = graph.find(value);
  if (index == TensorGraph::none)
    return true;
  const TensorGraph::Node &node = graph.nodes[index];
  if (node.owner == Owner::ReadOnly || node.readers.empty())
    return node.owner == Owner::ReadOnly;
  auto [last, next] = dropped[index];
  bool isDropped = last < draft.next && draft.next < next;
  if (!isDropped && getLastRead(index) >= draft.next)
    return true;
  if (node.owner != Owner::Block || node.escapes)
    return false;

  // Keeping something small is cheaper than making it again.
  int64_t wanted = graph.nodes[draft.node].bytes;
  if (isDropped || node.bytes > wanted / 8) {
    Draft longer = draft;
    for (; value != node.value && isTensorView(value.getDefiningOp());
         value = value.getDefiningOp()->getOperand(0))
      longer.values.insert(value);
    if (value == node.value && addResult(cast<OpResult>(value), longer)) {
      draft = std::move(longer);
      // One of the same size is likely to be written over.
      if (node.bytes != wanted)
        draft.scratch = std::max(draft.scratch, node.bytes);
      return true;
    }
  }
  draft.prolonged.insert(index);
  return !isDropped;
}

/// A recipe for the gap in the uses of `value` that has the highest load.
std::optional<Draft> RecipeChooser::draft(Value value) const {
  Draft draft;
  draft.node = graph.find(value);
  if (draft.node == TensorGraph::none)
    return std::nullopt;
  const TensorGraph::Node &node = graph.nodes[draft.node];
  if (node.value != value || node.owner != Owner::Block || node.escapes ||
      load.sharing.tensors[draft.node].isEmbedded)
    return std::nullopt;

  int64_t highest = target;
  unsigned last = node.producer;
  for (unsigned next : node.readers) {
    if (int64_t peak = profile.peak(last + 1, next); peak > highest)
      std::tie(highest, draft.last, draft.next) = std::tie(peak, last, next);
    last = next;
  }
  if (highest == target || !addResult(cast<OpResult>(value), draft))
    return std::nullopt;
  return draft;
}

/// Takes all of `drafts` if together they lower the load where they apply.
bool RecipeChooser::tryTogether(ArrayRef<Draft> drafts) {
  unsigned begin = 0, end = graph.ops.size();
  double work = 0;
  DenseSet<std::pair<Operation *, unsigned>> due;
  llvm::SmallMapVector<unsigned, unsigned, 4> prolonged;
  SmallVector<std::tuple<unsigned, unsigned, int64_t>> changes;
  for (const Draft &draft : drafts) {
    begin = std::max(begin, draft.last + 1);
    end = std::min(end, draft.next);
    changes.emplace_back(draft.last + 1, draft.next,
                         -graph.nodes[draft.node].bytes);
    for (auto [op, amount] : draft.work)
      if (!paid.contains({op, draft.next}) &&
          due.insert({op, draft.next}).second)
        work += amount;
    for (unsigned node : draft.prolonged)
      prolonged[node] = std::max(prolonged[node], draft.next);
  }
  if (choice.work + work > allowedWork)
    return false;
  for (auto [node, until] : prolonged)
    changes.emplace_back(getLastRead(node) + 1, until, graph.nodes[node].bytes);

  int64_t peak = profile.peak(), localPeak = profile.peak(begin, end);
  for (auto [from, to, bytes] : changes)
    profile.add(from, to, bytes);
  // A recipe runs between two steps, and either bounds what is alive there.
  auto fits = [&](const Draft &draft) {
    return std::min(profile.peak(draft.next - 1, draft.next) +
                        graph.nodes[draft.node].bytes,
                    profile.peak(draft.next, draft.next + 1)) +
               draft.scratch <=
           peak;
  };
  if (profile.peak(begin, end) >= localPeak || profile.peak() > peak ||
      !llvm::all_of(drafts, fits)) {
    for (auto [from, to, bytes] : changes)
      profile.add(from, to, -bytes);
    return false;
  }

  for (auto [node, until] : prolonged)
    prolongedUntil[node] = std::max(prolongedUntil[node], until);
  for (const Draft &draft : drafts) {
    dropped[draft.node] = {draft.last, draft.next};
    choice.recipes.push_back(draft);
  }
  paid.insert_range(due);
  choice.work += work;
  return true;
}

RecipeChoice RecipeChooser::run() {
  for (Operation *op : graph.ops) {
    // Keeping one input may pay only if it stands for several results.
    std::vector<Draft> refused;
    for (Value result : op->getResults())
      if (std::optional<Draft> single = draft(result))
        if (!tryTogether(*single))
          refused.push_back(std::move(*single));
    if (refused.size() > 1)
      tryTogether(refused);
  }
  choice.peak = profile.peak();
  return std::move(choice);
}

RecipeChoice stow::chooseRecipes(const TensorLoad &load, int64_t target,
                                 double allowedWork) {
  return RecipeChooser(load, target, allowedWork).run();
}
