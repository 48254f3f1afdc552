//===- NestSearch.cpp - Chooses the loops of a run ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Stream/NestSearch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

using namespace stow;
using namespace stow::stream;
using Cut = NestModel::Cut;

bool Frontier::isImprovedBy(NestModel::Price price) const {
  const Nest *rival = getQuickest(price.peak);
  return !rival || price.seconds < rival->seconds;
}

void Frontier::add(Nest nest) {
  llvm::erase_if(nests, [&](const Nest &other) {
    return other.peak >= nest.peak && other.seconds >= nest.seconds;
  });
  auto place = llvm::partition_point(
      nests, [&](const Nest &other) { return other.peak < nest.peak; });
  nests.insert(place, std::move(nest));
}

const Nest *Frontier::getQuickest(int64_t room) const {
  auto end = llvm::partition_point(
      nests, [&](const Nest &nest) { return nest.peak <= room; });
  return end == nests.begin() ? nullptr : &*std::prev(end);
}

bool Frontier::isSearched(int64_t room, int64_t tolerance) {
  // A search that failed has gone as far down as there is a way.
  if (llvm::any_of(rooms, [&](int64_t other) {
        return getQuickest(room) ? std::abs(other - room) <= tolerance
                                 : other >= room && !getQuickest(other);
      }))
    return true;
  rooms.push_back(room);
  return false;
}

namespace {
/// Ever thinner slices along one axis, or along the sums of one op in turn.
struct Ladder {
  struct Rung {
    tile::Split *split = nullptr;
    tile::Split::Slicing *slicing = nullptr;
    /// The rung at which the sum before this one is down to single positions.
    size_t outer = 0;
    bool isKnown = false;
    std::optional<Cut> cut;
  };
  /// The first stands for no loop.
  std::vector<Rung> rungs{1};
};

struct Choice {
  /// By ladder.
  llvm::SmallVector<size_t, 8> rungs;
  /// The ladders, outermost first. Those of sums stay last.
  llvm::SmallVector<size_t, 8> order;
  int64_t heldBytes = 0;
};

/// Goes down from whole tensors to slices that fit, and then looks around.
class Climber {
public:
  Climber(NestModel &model, std::vector<Ladder> ladders, size_t numParallel,
          int64_t room, Frontier &frontier)
      : model(model), ladders(std::move(ladders)), numParallel(numParallel),
        room(room), frontier(frontier) {}

  void run(bool isThorough);

private:
  const Cut *getCut(size_t ladder, size_t rung);
  bool move(Choice &choice, size_t ladder, int distance);
  std::optional<NestModel::Prices> price(const Choice &choice);
  bool descend(Choice &choice, bool overlaps);
  void polish(Choice choice, int rounds);

  NestModel &model;
  std::vector<Ladder> ladders;
  size_t numParallel;
  int64_t room;
  Frontier &frontier;
};
} // namespace

const Cut *Climber::getCut(size_t ladder, size_t index) {
  Ladder::Rung &rung = ladders[ladder].rungs[index];
  if (!std::exchange(rung.isKnown, true) &&
      (rung.outer == 0 || getCut(ladder, rung.outer)))
    rung.cut = model.cut(*rung.split, *rung.slicing);
  return rung.cut ? &*rung.cut : nullptr;
}

/// Goes to the next rung that the ops can run on, if there is one.
bool Climber::move(Choice &choice, size_t ladder, int distance) {
  auto last = int(ladders[ladder].rungs.size() - 1);
  int from = int(choice.rungs[ladder]);
  for (int rung = std::clamp(from + distance, 0, last);
       rung != from && rung <= last; rung += distance > 0 ? 1 : -1)
    if (rung == 0 || getCut(ladder, rung)) {
      choice.rungs[ladder] = rung;
      return true;
    }
  return false;
}

std::optional<NestModel::Prices> Climber::price(const Choice &choice) {
  llvm::SmallVector<const Cut *, 8> cuts;
  for (size_t ladder : choice.order) {
    size_t place = cuts.size();
    for (size_t rung = choice.rungs[ladder]; rung != 0;
         rung = ladders[ladder].rungs[rung].outer)
      cuts.insert(cuts.begin() + place, getCut(ladder, rung));
  }

  std::optional<NestModel::Prices> prices = model.price(cuts, choice.heldBytes);
  for (bool ahead : {false, true})
    for (bool behind : {false, true}) {
      if (!prices || !frontier.isImprovedBy(prices->options[ahead][behind]))
        continue;
      auto [peak, seconds] = prices->options[ahead][behind];
      frontier.add({llvm::map_to_vector<4>(
                        cuts, [](const Cut *cut) { return cut->level; }),
                    choice.heldBytes, ahead, behind, peak, seconds});
    }
  return prices;
}

/// Takes the step that costs the least time for the bytes that it saves, until
/// the nest fits. Fails if it never does. Thinner slices may overlap their
/// copies better, so it goes a few steps further, and ends at the quickest.
bool Climber::descend(Choice &choice, bool overlaps) {
  auto getSize = [&](const NestModel::Prices &prices) {
    return double(prices.options[overlaps][overlaps].peak) + prices.bulk / 4 +
           1;
  };
  std::optional<Choice> quickest;
  double fewestSeconds = INFINITY;
  int numIdle = 0;
  for (NestModel::Prices current = *price(choice);;) {
    int64_t peak = current.options[overlaps][overlaps].peak;
    double seconds = current.options[overlaps][overlaps].seconds;
    if (peak <= room && seconds < fewestSeconds * 0.995)
      std::tie(quickest, fewestSeconds, numIdle) =
          std::tuple(choice, seconds, 0);
    else if (quickest && ++numIdle == 2)
      break;

    std::optional<std::pair<Choice, NestModel::Prices>> best;
    double lowest = INFINITY;
    auto consider = [&](const Choice &next) {
      std::optional<NestModel::Prices> prices = price(next);
      double saved = prices ? std::log(getSize(current) / getSize(*prices)) : 0;
      if (saved <= 1e-3)
        return false;
      // The constant prefers large savings among steps that cost nothing.
      double cost =
          (std::log(prices->options[overlaps][overlaps].seconds / seconds) +
           0.01) /
          saved;
      if (cost < lowest)
        std::tie(lowest, best) = std::pair(cost, std::pair(next, *prices));
      return true;
    };
    for (size_t ladder : llvm::seq(ladders.size())) {
      // The first slices of a double buffer save nothing.
      Choice next = choice;
      for (int tries = 0; tries < 3 &&
                          move(next, ladder, peak / 4 > room ? 2 : 1) &&
                          !consider(next);)
        ++tries;
    }
    if (Choice next = choice; !best && std::exchange(next.heldBytes, 0) > 0)
      consider(next);
    if (!best)
      break;
    std::tie(choice, current) = *best;
  }
  choice = quickest.value_or(choice);
  return quickest.has_value();
}

void Climber::polish(Choice choice, int rounds) {
  auto getSeconds = [&](const Choice &next) {
    double seconds = INFINITY;
    if (std::optional<NestModel::Prices> prices = price(next))
      for (const auto &pair : prices->options)
        for (NestModel::Price option : pair)
          seconds =
              option.peak <= room ? std::min(seconds, option.seconds) : seconds;
    return seconds;
  };
  double lowest = getSeconds(choice);
  for (bool improved = true; std::exchange(improved, false) && rounds-- > 0;) {
    Choice best = choice;
    // One that does not fit may do so with thinner slices along another axis.
    auto consider = [&](const Choice &next,
                        std::optional<size_t> grown = std::nullopt) {
      auto accept = [&](const Choice &candidate) {
        double seconds = getSeconds(candidate);
        if (seconds < lowest * 0.998) {
          std::tie(lowest, best, improved) =
              std::tuple(seconds, candidate, true);
        }
        return seconds < INFINITY;
      };
      if (accept(next) && !grown)
        return;
      for (size_t ladder : llvm::seq(ladders.size())) {
        Choice thinner = next;
        for (int tries = 0; ladder != grown && tries < 3 &&
                            move(thinner, ladder, tries + 1) &&
                            !accept(thinner);)
          ++tries;
      }
    };

    for (size_t ladder : llvm::seq(ladders.size())) {
      if (Choice next = choice; move(next, ladder, 1))
        consider(next);
      if (Choice next = choice; move(next, ladder, -1))
        consider(next, ladder);
      if (Choice next = choice; std::exchange(next.rungs[ladder], 0) > 1)
        consider(next);
    }
    for (size_t place = 1; place < numParallel; ++place) {
      Choice next = choice;
      std::rotate(&next.order[0], &next.order[place], &next.order[place] + 1);
      if (choice.rungs[next.order[0]] != 0)
        consider(next);
    }
    for (int64_t bytes : {room / 64, room / 8, room / 3, room - room / 4})
      if (Choice next = choice; std::exchange(next.heldBytes, bytes) != bytes)
        consider(next);
    choice = best;
  }
}

void Climber::run(bool isThorough) {
  Choice whole{llvm::SmallVector<size_t, 8>(ladders.size()),
               llvm::to_vector<8>(llvm::seq(ladders.size())), room / 64};
  for (size_t turn = 0;
       turn < (isThorough ? std::max<size_t>(numParallel, 1) : 1); ++turn) {
    Choice choice = whole;
    if (!descend(choice, /*overlaps=*/true) &&
        !descend(choice, /*overlaps=*/false))
      return;
    polish(choice, isThorough ? 12 : 2);
    if (numParallel > 0)
      std::rotate(&whole.order[0], &whole.order[numParallel - 1],
                  &whole.order[0] + numParallel);
  }
}

tile::Split &NestSearch::getSplit(OpId first, OpId root, OpId last,
                                  unsigned axis) {
  if (root != currentRoot || first > currentFirst)
    numSplits = 0;
  currentRoot = root;
  currentFirst = first;

  auto split = llvm::find_if(
      llvm::make_range(splits.begin(), splits.begin() + numSplits),
      [&](const tile::Split &known) {
        return known.getRoot() == last && known.getAxisIndex(last) == axis;
      });
  if (split == splits.begin() + numSplits) {
    if (numSplits == splits.size())
      splits.emplace_back(problem.graph);
    split = splits.begin() + numSplits++;
    split->start(last, axis, maxRunLength + 1, tile::Split::Joining::Family);
  }
  while (split->getFirst() > first)
    split->grow();
  return *split;
}

/// The last op with sums that does a good part of the work of any.
static OpId findLastHeavyOp(const model::Graph &graph, OpId first, OpId root) {
  OpId last = root;
  double most = 0;
  for (OpId id : llvm::seq_inclusive(first, root)) {
    const model::Op &op = graph.ops[id];
    if (op.work < most / 3 ||
        llvm::none_of(
            op.axes, [](const model::Axis &axis) { return axis.isSum; }))
      continue;
    last = id;
    most = std::max(most, op.work);
  }
  return last;
}

void NestSearch::run(OpId first, OpId root,
                     llvm::function_ref<bool(ValueId)> isSlow, int64_t room,
                     bool isThorough, Frontier &frontier) {
  std::vector<Ladder> ladders;
  auto addRungs = [&](OpId last, unsigned axis) {
    std::vector<Ladder::Rung> &rungs = ladders.back().rungs;
    size_t outer = rungs.size() - 1;
    if (outer != 0 && rungs.back().slicing->size != 1)
      return false;
    tile::Split &split = getSplit(first, root, last, axis);
    for (tile::Split::Slicing &slicing : split.getSlicings())
      rungs.push_back({&split, &slicing, outer});
    return rungs.size() - 1 > outer;
  };
  auto addSums = [&](OpId last) {
    ladders.emplace_back();
    for (auto [index, axis] : llvm::enumerate(problem.graph.ops[last].axes))
      if (axis.isSum && !addRungs(last, index))
        break;
    if (ladders.back().rungs.size() == 1)
      ladders.pop_back();
  };

  for (auto [index, axis] : llvm::enumerate(problem.graph.ops[root].axes))
    if (!axis.isSum) {
      ladders.emplace_back();
      addRungs(root, index);
    }
  size_t numParallel = ladders.size();
  addSums(root);
  if (OpId heavy = findLastHeavyOp(problem.graph, first, root); heavy != root)
    addSums(heavy);

  NestModel model(problem, lastUsers, first, root, isSlow);
  Climber(model, std::move(ladders), numParallel, room, frontier)
      .run(isThorough);
}
