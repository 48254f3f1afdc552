//===- Solver.cpp - Chooses the tensors to make again ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Recompute/Solver.h"

#include "Planning/Recompute/Timetable.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <queue>

using namespace stow;
using namespace stow::recompute;
using Gap = Timetable::Gap;

/// These keep the time that one tensor takes constant.
static constexpr size_t maxGaps = 3, maxSiblings = 8;
/// How often all tensors are looked at for one target.
static constexpr int maxRounds = 6;
/// The effort for each op that may go into a plan, and then into a quicker one.
/// Small problems get that of `leastSteps` ops.
static constexpr int64_t effortToLower = 1500, effortToImprove = 100;
static constexpr size_t leastSteps = 1000;

namespace {
/// Reruns that together lower the excess.
struct Move {
  llvm::SmallVector<Timetable::Change> changes;
  /// The excess that it takes away for each second that it adds.
  double score = 0;
};

class Solver {
public:
  Solver(const Problem &problem, int64_t target, const Options &options);

  Plan run();
  Plan findLowest();

private:
  /// The state to which a move is compared.
  struct Start {
    size_t size;
    double excess, seconds;
  };
  Start getStart() {
    return {table.getLog().size(), table.getExcess(), table.getSeconds()};
  }
  bool isAllowed() const {
    return table.meetsDeadlines() && table.getWork() <= options.work &&
           table.getSeconds() <= options.seconds;
  }
  bool isBetterThan(const Start &start) {
    return isAllowed() && std::pair(table.getExcess(), table.getSeconds()) <
                              std::pair(start.excess, start.seconds);
  }
  void allow(int64_t effortPerStep) {
    effortLimit =
        table.getEffort() +
        effortPerStep * int64_t(std::max(problem.steps.size(), leastSteps));
  }
  bool isSpent() const { return table.getEffort() >= effortLimit; }
  bool mayAdd(Rerun rerun) const {
    return problem.tensors[rerun.tensor].isRepeatable &&
           !llvm::is_contained(banned, rerun.tensor) && !table.contains(rerun);
  }

  llvm::SmallVector<Gap> findGaps(ValueId tensor);
  void consider(const Start &start, Move &best);
  std::optional<Rerun> takeCostliestWait();
  void addSiblings(const Start &start, Move &best);
  double getHarm(const Gap &gap);
  bool draft(Rerun first, double mostGain, bool sharesCopies, Move &best);
  Move findMove(ValueId tensor);
  bool runRound();
  void lower(int numRounds = maxRounds);
  std::vector<Rerun> getCostliestFirst() const;
  void prune();
  bool tryWithout(llvm::ArrayRef<Rerun> reruns);
  void improve();

  const Problem &problem;
  Options options;
  Timetable table;
  /// By tensor, those that are made from it.
  std::vector<llvm::SmallVector<ValueId, 2>> derived;
  llvm::SmallVector<ValueId, 2> banned;
  /// Even a move that is free has a finite score.
  double leastSeconds = 1e-30;
  /// Smaller tensors are not worth an op of their own.
  int64_t negligibleBytes = 0;
  int64_t effortLimit = 0;
};
} // namespace

Solver::Solver(const Problem &problem, int64_t target, const Options &options)
    : problem(problem), options(options), table(problem, target),
      derived(problem.tensors.size()) {
  double bytes = 0, count = 0;
  for (auto [id, tensor] : llvm::enumerate(problem.tensors)) {
    if (!tensor.isRepeatable)
      continue;
    leastSeconds = std::max(leastSeconds, tensor.seconds * 1e-9);
    bytes += double(tensor.bytes);
    ++count;
    for (ValueId read : tensor.reads)
      derived[read].push_back(ValueId(id));
  }
  negligibleBytes = int64_t(bytes / std::max(count, 1.0) / 512);
}

/// The few gaps in which the tensor is most in the way.
llvm::SmallVector<Gap> Solver::findGaps(ValueId id) {
  const Tensor &tensor = problem.tensors[id];
  if (!tensor.isRepeatable || tensor.isHeld || tensor.bytes <= negligibleBytes)
    return {};
  llvm::SmallVector<std::pair<double, Gap>> rated;
  for (const Gap &gap : table.getGaps(id))
    if (double excess = table.getExcess(gap);
        excess > 0 && mayAdd({gap.next, id}))
      rated.emplace_back(-excess, gap);
  llvm::sort(rated, [](const auto &a, const auto &b) {
    return std::tie(a.first, a.second.next) < std::tie(b.first, b.second.next);
  });
  rated.truncate(std::min(rated.size(), maxGaps));
  return llvm::to_vector(llvm::make_second_range(rated));
}

void Solver::consider(const Start &start, Move &best) {
  double score = (start.excess - table.getExcess()) /
                 std::max(table.getSeconds() - start.seconds, leastSeconds);
  if (score > best.score && isAllowed())
    best = {llvm::to_vector(table.getLog().drop_front(start.size)), score};
}

/// At most so much of the excess is there because the tensor waits.
double Solver::getHarm(const Gap &gap) {
  return std::min(table.getExcess(gap),
                  double(problem.tensors[gap.tensor].bytes) *
                      (gap.next - gap.last + 1));
}

/// A rerun for the operand that does most harm by waiting for this move.
std::optional<Rerun> Solver::takeCostliestWait() {
  Gap *worst = nullptr;
  double most = 0;
  for (Gap &gap : table.prolonged) {
    const Tensor &tensor = problem.tensors[gap.tensor];
    if (!mayAdd({gap.next, gap.tensor}))
      continue;
    double harm = getHarm(gap);
    // A fill is an op's accumulator, which would be copied if it had to last.
    if (tensor.reads.empty() && tensor.work == 0)
      harm = std::numeric_limits<double>::infinity();
    if (harm > most)
      std::tie(most, worst) = std::pair(harm, &gap);
  }
  if (!worst)
    return std::nullopt;
  Rerun rerun{worst->next, worst->tensor};
  *worst = table.prolonged.back();
  table.prolonged.pop_back();
  return rerun;
}

/// An operand that has to wait may stand in for more of what is made from it.
void Solver::addSiblings(const Start &start, Move &best) {
  size_t size = table.getLog().size();
  std::vector<Gap> waits = table.prolonged;
  size_t numTried = 0;
  for (const Gap &wait : waits)
    for (ValueId sibling : derived[wait.tensor]) {
      if (problem.tensors[wait.tensor].bytes == 0 || ++numTried > maxSiblings)
        break;
      llvm::SmallVector<Gap> gaps = findGaps(sibling);
      if (gaps.empty())
        continue;
      Start before = getStart();
      table.add({gaps.front().next, sibling});
      if (isBetterThan(before))
        consider(start, best);
      else
        table.undo(before.size);
    }
  table.undo(size);
  table.prolonged = std::move(waits);
}

/// Starts with one rerun, for which all operands wait, and makes one operand
/// after another again as well. Each stage may become `best`.
///
/// An operand may have a later rerun, for which the new copy could wait. With
/// `sharesCopies` it always does, and otherwise only where there is room. Tells
/// whether that made a difference.
bool Solver::draft(Rerun first, double mostGain, bool sharesCopies,
                   Move &best) {
  Start start = getStart();
  bool differs = false;
  table.prolonged.clear();
  std::optional<Rerun> rerun = first;
  for (size_t count = 0; rerun && count < options.depth;
       ++count, rerun = takeCostliestWait()) {
    table.add(*rerun);
    if (std::optional<Rerun> later = table.getNext(*rerun);
        later && count > 0 && table.contains(*rerun)) {
      Start apart = getStart();
      table.remove(*later);
      if (!sharesCopies && table.getExcess() > apart.excess) {
        table.undo(apart.size);
        differs = true;
      }
    }
    if (!table.meetsDeadlines())
      break;
    consider(start, best);
    if (count == 0 && !sharesCopies)
      addSiblings(start, best);
    // More reruns could not make up for what has been spent.
    if (best.score * (table.getSeconds() - start.seconds) >= mostGain)
      break;
  }
  table.undo(start.size);
  return differs;
}

Move Solver::findMove(ValueId tensor) {
  Move best;
  for (const Gap &gap : findGaps(tensor)) {
    // It may be better made early, while its operands are still there.
    OpId early = gap.next;
    for (ValueId read : problem.tensors[tensor].reads)
      if (OpId last = table.getLastAlive(read, gap.next); last > gap.last)
        early = std::min(early, last);
    for (OpId step : {gap.next, early}) {
      if (draft({step, tensor}, getHarm(gap), /*sharesCopies=*/false, best))
        draft({step, tensor}, getHarm(gap), /*sharesCopies=*/true, best);
      if (early == gap.next)
        break;
    }
  }
  return best;
}

/// Makes the best move for as long as there is one. Scores mostly fall as the
/// excess does, so only the highest is ever worked out anew.
bool Solver::runRound() {
  constexpr double unknown = std::numeric_limits<double>::infinity();
  std::priority_queue<std::pair<double, ValueId>> queue;
  std::vector<double> scores(problem.tensors.size());
  auto enqueue = [&](ValueId tensor, double score) {
    if (std::exchange(scores[tensor], score) != score && score > 0)
      queue.emplace(score, tensor);
  };
  for (auto [id, tensor] : llvm::enumerate(problem.tensors))
    if (tensor.isRepeatable)
      enqueue(ValueId(id), unknown);

  bool hasMoved = false;
  while (!queue.empty() && table.getExcess() > 0 && !isSpent()) {
    auto [promised, tensor] = queue.top();
    queue.pop();
    if (promised != scores[tensor])
      continue;
    scores[tensor] = 0;
    Move move = findMove(tensor);
    // With a little slack, equal blocks do not take turns at the top.
    if (move.score == 0 ||
        (!queue.empty() && move.score < 0.9 * queue.top().first)) {
      enqueue(tensor, move.score);
      continue;
    }
    table.redo(move.changes);
    hasMoved = true;
    for (Timetable::Change change : move.changes) {
      enqueue(change.rerun.tensor, unknown);
      for (ValueId read : problem.tensors[change.rerun.tensor].reads)
        enqueue(read, unknown);
    }
  }
  return hasMoved;
}

void Solver::lower(int numRounds) {
  for (int round = 0; round < numRounds && table.getExcess() > 0; ++round) {
    bool hasMoved = runRound();
    prune();
    if (!hasMoved)
      return;
  }
}

std::vector<Rerun> Solver::getCostliestFirst() const {
  std::vector<Rerun> reruns = table.getReruns();
  llvm::sort(reruns, [&](Rerun a, Rerun b) {
    return std::pair(-problem.tensors[a.tensor].seconds, a) <
           std::pair(-problem.tensors[b.tensor].seconds, b);
  });
  return reruns;
}

/// Takes out the reruns that later moves have made needless.
void Solver::prune() {
  for (Rerun rerun : getCostliestFirst()) {
    if (!table.contains(rerun))
      continue;
    Start start = getStart();
    table.remove(rerun);
    table.prolonged.clear();
    if (!isAllowed() || table.getExcess() > start.excess ||
        table.getSeconds() > start.seconds)
      table.undo(start.size);
  }
}

/// Keeps the tensors of `reruns`, and makes room for them in some other way.
bool Solver::tryWithout(llvm::ArrayRef<Rerun> reruns) {
  Start start = getStart();
  for (Rerun rerun : reruns) {
    if (table.contains(rerun))
      table.remove(rerun);
    banned.push_back(rerun.tensor);
  }
  lower();
  banned.clear();
  lower();
  if (isBetterThan(start))
    return true;
  table.undo(start.size);
  return false;
}

/// Gives up one rerun at a time, and two if that does not help.
void Solver::improve() {
  auto improves = [&](llvm::ArrayRef<Rerun> reruns) {
    return !isSpent() && table.contains(reruns.front()) &&
           table.contains(reruns.back()) && tryWithout(reruns);
  };
  for (bool hasImproved = true; hasImproved;) {
    hasImproved = false;
    std::vector<Rerun> reruns = getCostliestFirst();
    for (Rerun rerun : reruns)
      hasImproved |= improves(rerun);
    for (size_t second = 1;
         second < reruns.size() && !hasImproved && !isSpent(); ++second)
      for (size_t first : llvm::seq(second))
        hasImproved |= improves({reruns[first], reruns[second]});
  }
}

Plan Solver::run() {
  allow(effortToLower);
  lower();
  allow(effortToImprove);
  improve();
  return table.getPlan();
}

/// Lowers the target in large strides, and in small ones once it is missed.
Plan Solver::findLowest() {
  allow(effortToLower);
  int64_t given = table.getPeak(), lowest = given;
  size_t size = 0;
  auto keepIfLowest = [&] {
    if (table.getPeak() <= lowest && table.getPeak() < given)
      std::tie(lowest, size) =
          std::pair(table.getPeak(), table.getLog().size());
  };
  for (int64_t share : {3, 32}) {
    for (bool isMet = true; isMet && lowest > 0;) {
      int64_t target = lowest - llvm::divideCeilSigned(lowest, share);
      table.setTarget(target);
      runRound();
      isMet = table.getPeak() <= target;
      keepIfLowest();
    }
    table.undo(size);
  }

  // A new order or a loop may yet take the top off, so what is just below the
  // peak stays low as well.
  table.setTarget(lowest - lowest / 8);
  prune();
  keepIfLowest();
  table.undo(size);
  return table.getPlan();
}

Plan recompute::solve(const Problem &problem, int64_t target,
                      const Options &options) {
  Plan plan = Solver(problem, target, options).run();
  assert(!check(problem, plan) && "the solver has made an invalid plan");
  return plan;
}

Plan recompute::solveLowest(const Problem &problem, const Options &options) {
  Plan plan = Solver(problem, /*target=*/0, options).findLowest();
  assert(!check(problem, plan) && "the solver has made an invalid plan");
  return plan;
}
