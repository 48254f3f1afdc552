//===- Recipes.cpp - Chooses the tensors to make again --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Recompute/Recipes.h"

#include "Planning/LoadProfile.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

using namespace stow;
using namespace stow::model;
using namespace stow::recompute;
using llvm::ArrayRef;

static constexpr unsigned maxOpsPerRecipe = 6;

static std::vector<int64_t> getLoads(const Graph &graph) {
  std::vector<int64_t> loads;
  for (const Op &op : graph.ops)
    loads.push_back(op.load);
  return loads;
}

namespace {
/// An op, and the number of a part of its arithmetic.
using Part = std::pair<OpId, unsigned>;

/// A recipe with its price.
struct Draft : Recipe {
  /// The buffers that must live on until it runs.
  llvm::SmallSetVector<ValueId, 4> prolonged;
  llvm::SmallMapVector<Part, double, 8> work;
  unsigned numComputed = 0;
  int64_t scratch = 0;
};

/// Visits the tensors in program order, so that it is known whether a recipe's
/// operands are kept.
class RecipeChooser {
public:
  RecipeChooser(const Graph &graph, int64_t target, double allowedWork)
      : graph(graph), target(target), allowedWork(allowedWork),
        profile(getLoads(graph)), dropped(graph.values.size()),
        prolongedUntil(graph.values.size()) {}

  RecipeChoice run();

private:
  OpId getLastRead(ValueId buffer) const {
    return std::max(graph.values[buffer].readers.back(),
                    prolongedUntil[buffer]);
  }
  std::optional<Draft> draft(ValueId tensor) const;
  bool addResult(ValueId result, Draft &draft) const;
  bool addOperand(ValueId operand, Draft &draft) const;
  bool tryTogether(ArrayRef<Draft> drafts);

  const Graph &graph;
  int64_t target;
  double allowedWork;
  LoadProfile profile;
  RecipeChoice choice;
  /// By buffer, the open range of ops in which it does not exist.
  std::vector<std::pair<OpId, OpId>> dropped;
  std::vector<OpId> prolongedUntil;
  /// Recipes before one op share what they compute.
  llvm::DenseSet<std::pair<Part, OpId>> paid;
};
} // namespace

bool RecipeChooser::addResult(ValueId result, Draft &draft) const {
  const Value &value = graph.values[result];
  if (!draft.values.insert(result))
    return true;
  if (++draft.numComputed > maxOpsPerRecipe || !value.derivation)
    return false;
  for (auto [part, work] : value.derivation->parts)
    draft.work[{*value.producer, part}] = work;
  return llvm::all_of(value.derivation->reads,
                      [&](ValueId read) { return addOperand(read, draft); });
}

/// Makes sure that `operand` exists when the recipe runs.
bool RecipeChooser::addOperand(ValueId operand, Draft &draft) const {
  if (graph.values[operand].isEmpty)
    draft.values.insert(operand);
  ValueId id = graph.values[operand].buffer;
  const Value &buffer = graph.values[id];
  if (buffer.owner == Owner::None || buffer.owner == Owner::ReadOnly)
    return true;
  if (buffer.readers.empty())
    return false;
  auto [last, next] = dropped[id];
  bool isDropped = last < draft.next && draft.next < next;
  if (!isDropped && getLastRead(id) >= draft.next)
    return true;
  if (buffer.owner != Owner::Block || buffer.escapes)
    return false;

  // Keeping something small is cheaper than making it again.
  int64_t wanted = graph.values[draft.tensor].bytes;
  if (isDropped || buffer.bytes > wanted / 8) {
    Draft longer = draft;
    while (operand != id && graph.ops[*graph.values[operand].producer].isView) {
      longer.values.insert(operand);
      operand = graph.ops[*graph.values[operand].producer].uses.front().value;
    }
    if (operand == id && addResult(id, longer)) {
      draft = std::move(longer);
      // The tensor can probably overwrite an operand of its own size.
      if (buffer.bytes != wanted)
        draft.scratch = std::max(draft.scratch, buffer.bytes);
      return true;
    }
  }
  draft.prolonged.insert(id);
  return !isDropped;
}

/// A recipe for the gap in the uses of `tensor` that has the highest load.
std::optional<Draft> RecipeChooser::draft(ValueId tensor) const {
  const Value &value = graph.values[tensor];
  if (value.owner != Owner::Block || value.escapes || value.isEmbedded)
    return std::nullopt;

  Draft draft;
  draft.tensor = tensor;
  int64_t highest = target;
  OpId last = *value.producer;
  for (OpId next : value.readers) {
    if (int64_t peak = profile.peak(last + 1, next); peak > highest)
      std::tie(highest, draft.last, draft.next) = std::tie(peak, last, next);
    last = next;
  }
  if (highest == target || !addResult(tensor, draft))
    return std::nullopt;
  return draft;
}

/// Takes all of `drafts` if together they lower the load where they apply.
bool RecipeChooser::tryTogether(ArrayRef<Draft> drafts) {
  OpId begin = 0, end = OpId(graph.ops.size());
  double work = 0;
  llvm::DenseSet<std::pair<Part, OpId>> due;
  llvm::SmallMapVector<ValueId, OpId, 4> prolonged;
  llvm::SmallVector<std::tuple<OpId, OpId, int64_t>> changes;
  for (const Draft &draft : drafts) {
    begin = std::max(begin, draft.last + 1);
    end = std::min(end, draft.next);
    changes.emplace_back(draft.last + 1, draft.next,
                         -graph.values[draft.tensor].bytes);
    for (auto [part, amount] : draft.work)
      if (!paid.contains({part, draft.next}) &&
          due.insert({part, draft.next}).second)
        work += amount;
    for (ValueId buffer : draft.prolonged)
      prolonged[buffer] = std::max(prolonged[buffer], draft.next);
  }
  if (choice.work + work > allowedWork)
    return false;
  for (auto [buffer, until] : prolonged)
    changes.emplace_back(getLastRead(buffer) + 1, until,
                         graph.values[buffer].bytes);

  int64_t peak = profile.peak(), localPeak = profile.peak(begin, end);
  for (auto [from, to, bytes] : changes)
    profile.add(from, to, bytes);
  // A recipe runs between two ops, and either bounds what is alive there.
  auto fits = [&](const Draft &draft) {
    return std::min(profile.peak(draft.next - 1, draft.next) +
                        graph.values[draft.tensor].bytes,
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

  for (auto [buffer, until] : prolonged)
    prolongedUntil[buffer] = std::max(prolongedUntil[buffer], until);
  for (const Draft &draft : drafts) {
    dropped[draft.tensor] = {draft.last, draft.next};
    choice.recipes.push_back(draft);
  }
  paid.insert_range(due);
  choice.work += work;
  return true;
}

RecipeChoice RecipeChooser::run() {
  for (const Op &op : graph.ops) {
    // Results that do not pay alone may pay together, by sharing a kept input.
    std::vector<Draft> refused;
    for (ValueId result : op.results)
      if (std::optional<Draft> single = draft(result))
        if (!tryTogether(*single))
          refused.push_back(std::move(*single));
    if (refused.size() > 1)
      tryTogether(refused);
  }
  choice.peak = profile.peak();
  return std::move(choice);
}

RecipeChoice recompute::chooseRecipes(const Graph &graph, int64_t target,
                                      double allowedWork) {
  return RecipeChooser(graph, target, allowedWork).run();
}
