//===- Solver.cpp - Group ops by union-find -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/Solver.h"

#include "Planning/Partition/Boundaries.h"
#include "Planning/Partition/GroupGraph.h"
#include "Planning/Partition/LiveBytes.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow::partition;

namespace {
/// All searches together may take this many steps for each op and edge, and
/// enough besides that small problems never run out.
constexpr int64_t stepsPerElement = 64;
constexpr int64_t baseSteps = 1 << 20;
/// What one search may take once those are spent.
constexpr int64_t shortSearchSteps = 64;
/// A producer sinks to its reader unless that takes this many more steps than
/// to hoist the reader: a result that is made late is alive for less long.
constexpr int64_t sinkingBias = 16;

/// One sweep over the edges.
struct Phase {
  /// Whether merged groups become one loop nest, or run one after the other.
  bool fuses;
  /// Whether live bytes may rise where there is room under the peak. Merges
  /// that need no room go first, so that the others face the lowered peak.
  bool usesHeadroom;
};

class Solver {
public:
  explicit Solver(const Problem &problem);
  Solution solve();

private:
  void mergeAll(Phase phase);
  bool tryMerge(unsigned edgeIndex, Phase phase);
  bool makeNeighbours(unsigned edgeIndex, Phase phase);
  bool finishSide(DetourSearch &search, Direction side, int64_t allowance);
  int64_t tryPlacement(const DetourSearch &search, Direction side, Edge edge,
                       Phase phase);
  int64_t move(const DetourSearch &search, Direction side, unsigned from,
               unsigned to);
  void listDeclined(Solution &solution);

  GroupGraph graph;
  Boundaries boundaries;
  LiveBytes liveBytes;
  std::vector<bool> joins;
  /// By edge, the peak that its merge was last declined for, or 0.
  std::vector<int64_t> raisedPeaks;
  int64_t stepsLeft;
  bool hitStepLimit = false;
};
} // namespace

Solver::Solver(const Problem &problem)
    : graph(problem), boundaries(problem),
      liveBytes(problem, graph.sequence, graph.groups),
      raisedPeaks(graph.edges.size()),
      stepsLeft(baseSteps +
                stepsPerElement * (problem.ops.size() + graph.edges.size())) {
  for (auto [id, op] : llvm::enumerate(problem.ops))
    joins.push_back(op.joins && boundaries.fits(id));
}

/// Brings two groups together, by sinking the first (`Forward`) or hoisting the
/// second, and moves what the search found out of their way. Returns the most
/// bytes that this adds across any op that stays between their old places.
int64_t Solver::move(const DetourSearch &search, Direction side, unsigned from,
                     unsigned to) {
  OpSequence &sequence = graph.sequence;
  Run producer = graph.getRun(from), reader = graph.getRun(to);
  llvm::SmallVector<std::pair<unsigned, unsigned>> ranked;
  for (unsigned group : search.getFound(side))
    ranked.emplace_back(sequence.rank(group), group);
  llvm::sort(ranked);
  auto displaced = llvm::to_vector(llvm::make_second_range(ranked));

  // Lifetimes grow towards the new place, so the op next to it gains the most.
  OpId passed = side == Forward ? sequence.previous(reader.first)
                                : sequence.next(producer.last);
  for (unsigned group : llvm::reverse_conditionally(displaced, side == Forward))
    if (Run run = graph.getRun(group); graph.groups.find(passed) == group)
      passed = side == Forward ? sequence.previous(run.first)
                               : sequence.next(run.last);
  auto getLiveBeside = [&] {
    return sequence.liveAfter(side == Forward ? passed
                                              : sequence.previous(passed));
  };
  bool passesAny = passed != producer.last && passed != reader.first;
  int64_t liveBefore = getLiveBeside();

  OpId place =
      side == Forward ? reader.last : sequence.previous(producer.first);
  if (side == Forward)
    liveBytes.moveAfter(producer, sequence.previous(reader.first));
  else
    liveBytes.moveAfter(reader, producer.last);
  for (unsigned group : llvm::reverse(displaced))
    liveBytes.moveAfter(graph.getRun(group), place);
  displaced.push_back(side == Forward ? from : to);
  for (unsigned group : displaced)
    stepsLeft -= liveBytes.updateLastUses(group, side == Forward);
  return passesAny ? getLiveBeside() - liveBefore : 0;
}

/// Makes neighbours of the ends of `edge`. Returns 0 if that is affordable.
/// Else undoes it, and returns the bytes that would have been alive.
int64_t Solver::tryPlacement(const DetourSearch &search, Direction side,
                             Edge edge, Phase phase) {
  OpSequence &sequence = graph.sequence;
  unsigned from = graph.groups.find(edge.from), to = graph.groups.find(edge.to);
  Run producer = graph.getRun(from), reader = graph.getRun(to);
  bool areNeighbours = sequence.next(producer.last) == reader.first;
  if (areNeighbours && !phase.fuses)
    return 0;

  // Nothing changes outside these two.
  OpId before = sequence.previous(producer.first);
  OpId after = sequence.next(reader.last);
  int64_t ceiling = phase.usesHeadroom ? sequence.peak()
                                       : sequence.peakBetween(before, after);
  bool needsHeadroom = !areNeighbours && move(search, side, from, to) > 0;
  if (phase.fuses)
    liveBytes.fuse(producer, reader);

  int64_t bytes = sequence.peakBetween(before, after);
  if (bytes <= ceiling && (phase.usesHeadroom || !needsHeadroom))
    return 0;
  liveBytes.undo();
  return std::max<int64_t>(bytes, 1);
}

/// Takes one side of a search that has found no detour to its end.
bool Solver::finishSide(DetourSearch &search, Direction side,
                        int64_t allowance) {
  for (int64_t steps = search.getSteps(side); steps <= allowance;
       steps = search.getSteps(side), --stepsLeft) {
    if (search.isFinished(side))
      return true;
    search.advance(side);
  }
  return false;
}

bool Solver::makeNeighbours(unsigned edgeIndex, Phase phase) {
  Edge edge = graph.edges[edgeIndex];
  auto costToMove = [&](unsigned group) { return liveBytes.costToMove(group); };
  DetourSearch search(graph, edge, costToMove);
  int64_t allowance = std::max(stepsLeft, shortSearchSteps);
  Direction side;
  for (;; --stepsLeft) {
    side = search.getSteps(Forward) <= search.getSteps(Backward) + sinkingBias
               ? Forward
               : Backward;
    if (search.foundDetour())
      return false;
    if (search.getSteps(side) > allowance) {
      hitStepLimit = true;
      return false;
    }
    if (search.isFinished(side))
      break;
    search.advance(side);
  }

  // A nest cannot hand a whole value to itself. And what was too costly to fuse
  // stays apart, since all that can fuse within a partition does.
  if (phase.fuses ? search.hasDirectEdge(Edge::Whole) ||
                        search.hasDirectEdge(Edge::Ordering)
                  : search.hasDirectEdge(Edge::Costly))
    return false;

  int64_t bytes = tryPlacement(search, side, edge, phase);
  Direction other = side == Forward ? Backward : Forward;
  // If that raises the peak, try the other way, with a few times the steps.
  if (bytes && finishSide(search, other,
                          stepsLeft > 0 ? 8 * (search.getSteps(side) + 32) : 0))
    bytes = std::min(bytes, tryPlacement(search, other, edge, phase));
  raisedPeaks[edgeIndex] = phase.usesHeadroom ? bytes : 0;
  return bytes == 0;
}

bool Solver::tryMerge(unsigned edgeIndex, Phase phase) {
  Edge edge = graph.edges[edgeIndex];
  unsigned from = graph.groups.find(edge.from), to = graph.groups.find(edge.to);
  raisedPeaks[edgeIndex] = 0;
  if (from == to || !boundaries.fitsMerged(from, to) ||
      !makeNeighbours(edgeIndex, phase))
    return false;
  auto [kept, gone] = graph.merge(from, to);
  boundaries.merge(kept, gone);
  liveBytes.merge(kept, gone, phase.fuses);
  return true;
}

/// One merge can make another legal, so the refused ones are tried again until
/// nothing changes. Rounds alternate in direction, which lets a change travel
/// the whole graph either way in one round.
void Solver::mergeAll(Phase phase) {
  std::vector<unsigned> pending;
  for (auto [index, edge] : llvm::enumerate(graph.edges))
    if (joins[edge.from] && joins[edge.to] &&
        (edge.kind == Edge::Fusing ||
         (edge.kind == Edge::Whole && !phase.fuses)))
      pending.push_back(index);

  while (true) {
    bool changed = false;
    for (unsigned index : pending)
      changed |= tryMerge(index, phase);
    llvm::erase_if(pending, [&](unsigned index) {
      Edge edge = graph.edges[index];
      return graph.groups.find(edge.from) == graph.groups.find(edge.to);
    });
    if (!changed || pending.empty())
      return;
    if ((stepsLeft -= pending.size()) < 0) {
      hitStepLimit = true;
      return;
    }
    std::reverse(pending.begin(), pending.end());
  }
}

void Solver::listDeclined(Solution &solution) {
  llvm::DenseSet<std::pair<unsigned, unsigned>> listed;
  for (auto [edge, bytes] : llvm::zip_equal(graph.edges, raisedPeaks)) {
    unsigned from = solution.partitionOf[edge.from];
    unsigned to = solution.partitionOf[edge.to];
    if (bytes && from != to && listed.insert({from, to}).second)
      solution.declined.push_back({edge.from, edge.to, bytes});
  }
}

Solution Solver::solve() {
  for (bool fuses : {true, false}) {
    // Without buffers the peak blocks no merge, so one sweep is enough.
    mergeAll({fuses, /*usesHeadroom=*/false});
    if (graph.sequence.peak() > 0)
      mergeAll({fuses, /*usesHeadroom=*/true});
    for (auto [edge, bytes] : llvm::zip_equal(graph.edges, raisedPeaks))
      if (fuses && bytes)
        edge.kind = Edge::Costly;
  }

  Solution solution;
  solution.partitionOf.assign(joins.size(), none);
  unsigned count = 0;
  const OpSequence &sequence = graph.sequence;
  for (OpId op = sequence.next(sequence.front()); op != sequence.back();
       op = sequence.next(op)) {
    solution.order.push_back(op);
    if (!joins[op])
      continue;
    count += graph.getRun(graph.groups.find(op)).first == op;
    solution.partitionOf[op] = count - 1;
  }
  solution.peak = sequence.peak();
  solution.hitStepLimit = hitStepLimit;
  listDeclined(solution);
  return solution;
}

Solution stow::partition::solve(const Problem &problem) {
  return Solver(problem).solve();
}

std::vector<unsigned> stow::partition::findComponents(const Problem &problem) {
  DisjointSets sets(problem.ops.size());
  for (const Value &value : problem.values)
    if (value.producer != none && problem.ops[value.producer].joins)
      for (Read read : value.reads)
        if (problem.ops[read.op].joins)
          sets.unite(sets.find(value.producer), sets.find(read.op));

  std::vector<unsigned> labels(problem.ops.size(), none);
  unsigned count = 0;
  for (auto [id, op] : llvm::enumerate(problem.ops)) {
    if (!op.joins)
      continue;
    unsigned &label = labels[sets.find(id)];
    if (label == none)
      label = count++;
    labels[id] = label;
  }
  return labels;
}
