//===- SolverTest.cpp - Partitions against brute force --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/Solver.h"

#include "Planning/Partition/Checker.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "gmock/gmock.h"

#include <random>

using namespace stow::partition;
using testing::ElementsAre;

namespace {
/// Builds problems in which op `i` makes value `i`.
struct Graph : Problem {
  OpId add(bool joins, llvm::ArrayRef<OpId> operands, int64_t bytes = 0,
           bool fuses = false) {
    OpId id = ops.size();
    ops.push_back({joins});
    values.push_back({id});
    buffers.push_back({bytes, {id}});
    for (OpId operand : operands) {
      values[operand].reads.push_back({id, fuses});
      if (buffers[operand].ops.back() != id)
        buffers[operand].ops.push_back(id);
    }
    return id;
  }
};

Graph makeRandomGraph(std::mt19937 &random, unsigned maxBytes, bool fuses) {
  Graph graph;
  unsigned size = 1 + random() % 40, reach = 2 + random() % 20;
  unsigned opaqueOneIn = 2 + random() % 8;
  for (OpId op = 0; op < size; ++op) {
    auto pick = [&]() -> OpId {
      return op - 1 - random() % std::min(op, reach);
    };
    llvm::SmallVector<OpId> operands;
    for (unsigned count = op ? random() % 4 : 0; count > 0; --count)
      operands.push_back(pick());
    bool joins = random() % opaqueOneIn != 0;
    graph.add(joins, operands, random() % (maxBytes + 1), fuses);
    graph.ops.back().anchor = random() % 4 == 0;
    if (!operands.empty() && !fuses && random() % 2 == 0) {
      graph.ops.back().overwrites = operands.front();
      graph.buffers.back().bytes = graph.buffers[operands.front()].bytes;
    }
    if (op && !fuses && random() % 8 == 0)
      graph.orderings.emplace_back(pick(), op);
  }
  // Arguments, and second results.
  for (unsigned count = random() % 6; count > 0; --count) {
    OpId producer = random() % size;
    Value &value = graph.values.emplace_back();
    value.producer = fuses || random() % 2 ? none : producer;
    for (OpId op = producer + 1; op < size; op += 1 + random() % 16)
      value.reads.push_back({op});
  }
  for (unsigned *limit : {&graph.limits.ops, &graph.limits.inputs,
                          &graph.limits.outputs, &graph.limits.anchors})
    if (!fuses && random() % 3 == 0)
      *limit = 1 + random() % 6;
  return graph;
}

bool hasCycle(const Problem &problem, llvm::ArrayRef<unsigned> partitionOf) {
  size_t size = problem.ops.size();
  auto node = [&](OpId op) -> size_t {
    return partitionOf[op] == none
               ? op
               : llvm::find(partitionOf, partitionOf[op]) - partitionOf.begin();
  };
  std::vector<uint64_t> reaches(size);
  auto connect = [&](OpId from, OpId to) {
    reaches[node(from)] |= uint64_t(node(from) != node(to)) << node(to);
  };
  for (auto [from, to] : problem.orderings)
    connect(from, to);
  for (const Value &value : problem.values)
    for (Read read : value.reads)
      if (value.producer != none)
        connect(value.producer, read.op);
  for (size_t via = 0; via < size; ++via) {
    for (uint64_t &row : reaches)
      if (row >> via & 1)
        row |= reaches[via];
    if (reaches[via] >> via & 1)
      return true;
  }
  return false;
}

/// The peak when ops run in `order`, those of one `nestOf` all at once.
int64_t simulatePeak(const Problem &problem, llvm::ArrayRef<OpId> order,
                     llvm::ArrayRef<unsigned> nestOf = {}) {
  std::vector<unsigned> steps(order.size());
  for (size_t i = 1; i < order.size(); ++i) {
    bool together = !nestOf.empty() && nestOf[order[i]] != none &&
                    nestOf[order[i]] == nestOf[order[i - 1]];
    steps[order[i]] = steps[order[i - 1]] + !together;
  }
  std::vector<int64_t> loads(order.size());
  for (auto [index, buffer] : llvm::enumerate(problem.buffers)) {
    unsigned first = steps[buffer.ops.front()], last = first;
    for (OpId op : buffer.ops)
      last = std::max(last, steps[op]);
    if (nestOf.empty() && problem.ops[order[last]].overwrites == index)
      loads[last] -= buffer.bytes;
    if (first != last || buffer.ops.size() == 1)
      for (unsigned step = first; step <= last; ++step)
        loads[step] += buffer.bytes;
  }
  return *llvm::max_element(loads);
}

int64_t simulateGivenPeak(const Problem &problem) {
  return simulatePeak(problem,
                      llvm::to_vector(llvm::seq<OpId>(problem.ops.size())));
}

Solution solveAndCheck(const Problem &problem) {
  Solution solution = solve(problem);
  EXPECT_EQ(llvm::toString(check(problem, solution)), "");
  EXPECT_FALSE(solution.hitStepLimit);
  return solution;
}

/// Every legal merge that is left must be one that was declined for its bytes.
void expectMaximal(const Problem &problem, const Solution &solution) {
  const std::vector<unsigned> &partitionOf = solution.partitionOf;
  EXPECT_FALSE(hasCycle(problem, partitionOf));
  for (const Value &value : problem.values) {
    for (Read read : value.reads) {
      unsigned a = value.producer == none ? none : partitionOf[value.producer];
      unsigned b = partitionOf[read.op];
      if (a == none || b == none || a == b)
        continue;
      std::vector<unsigned> merged = partitionOf;
      llvm::replace(merged, a, b);
      bool declined = llvm::any_of(solution.declined, [&](DeclinedMerge merge) {
        return partitionOf[merge.producer] == a &&
               partitionOf[merge.reader] == b &&
               merge.raisedPeak > solution.peak;
      });
      EXPECT_EQ(declined,
                meetsLimits(problem, merged) && !hasCycle(problem, merged));
    }
  }
  for (auto [op, partition] : llvm::enumerate(partitionOf)) {
    std::vector<unsigned> alone(partitionOf.size(), none);
    alone[op] = 0;
    EXPECT_EQ(partition != none,
              problem.ops[op].joins && meetsLimits(problem, alone));
  }
}
} // namespace

TEST(PartitionSolver, RandomGraphsAreAcyclicAndMaximal) {
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Graph graph = makeRandomGraph(random, /*maxBytes=*/0, /*fuses=*/false);
    Solution solution = solveAndCheck(graph);
    EXPECT_TRUE(solution.declined.empty());
    expectMaximal(graph, solution);
  }
}

TEST(PartitionSolver, ThePeakIsExactAndNeverRises) {
  size_t declined = 0;
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    bool fuses = seed % 2;
    Graph graph = makeRandomGraph(random, /*maxBytes=*/100, fuses);
    Solution solution = solveAndCheck(graph);
    llvm::ArrayRef<unsigned> nestOf;
    if (fuses)
      nestOf = solution.partitionOf;
    EXPECT_EQ(solution.peak, simulatePeak(graph, solution.order, nestOf));
    EXPECT_LE(solution.peak, simulateGivenPeak(graph));
    expectMaximal(graph, solution);
    declined += solution.declined.size();
  }
  EXPECT_GT(declined, 100U);
}

TEST(PartitionSolver, TwoMergesThatAreEachLegalFormNoCycle) {
  Graph graph;
  OpId a = graph.add(true, {}), b = graph.add(true, {});
  OpId fromA = graph.add(false, {a}), fromB = graph.add(false, {b});
  OpId c = graph.add(true, {a, fromB}), d = graph.add(true, {b, fromA});
  std::vector<unsigned> partitionOf = solveAndCheck(graph).partitionOf;
  EXPECT_EQ(partitionOf[a], partitionOf[c]);
  EXPECT_NE(partitionOf[b], partitionOf[d]);
}

TEST(PartitionSolver, DeclinesToHoldTwoLargeInputs) {
  Graph graph;
  OpId left = graph.add(true, {graph.add(false, {}, 1000)}, 10);
  OpId right = graph.add(true, {graph.add(false, {}, 1000)}, 10);
  graph.add(true, {left, right}, 10);
  Solution solution = solveAndCheck(graph);
  EXPECT_EQ(solution.peak, 1020);
  ASSERT_EQ(solution.declined.size(), 1U);
  EXPECT_GT(solution.declined[0].raisedPeak, 2000);
}

TEST(PartitionSolver, ComponentsNeedNotBeConvex) {
  Graph graph;
  OpId shared = graph.add(false, {});
  OpId a = graph.add(true, {shared});
  graph.add(true, {a, graph.add(false, {a})});
  graph.add(true, {shared});
  EXPECT_THAT(findComponents(graph), ElementsAre(none, 0, none, 0, 1));
  EXPECT_THAT(solveAndCheck(graph).partitionOf,
              ElementsAre(none, 0, none, 1, 2));
}

TEST(PartitionSolver, EmptyProblem) {
  EXPECT_TRUE(solveAndCheck(Problem()).order.empty());
}

// The step limit is linear, so a shape that stays within it scales.
TEST(PartitionSolver, LargeGraphsStayWithinTheStepLimit) {
  constexpr unsigned size = 20000;
  Graph fan, comb, ladder, skips;
  for (Graph *graph : {&fan, &comb, &ladder, &skips})
    graph->add(true, {}, 8);
  for (OpId op = 1; op < size; op += 2) {
    fan.add(false, {fan.add(true, {0}, 8)}, 8);
    comb.add(true, {op - 1, comb.add(false, {})}, 8);
    ladder.add(true, {op - 1, ladder.add(false, {op - 1}, 8)}, 8);
    OpId far = op > size / 2 ? op - 1 - size / 2 : 0;
    skips.add(true, {far, skips.add(false, {op - 1}, 8)}, 8);
  }
  EXPECT_EQ(solveAndCheck(comb).partitionOf.back(), 0U);
  EXPECT_EQ(solveAndCheck(ladder).partitionOf.back(), size / 2);
  EXPECT_EQ(solveAndCheck(skips).partitionOf.back(), size / 2);
  solveAndCheck(fan);
  fan.buffers.clear();
  EXPECT_EQ(solveAndCheck(fan).partitionOf[size - 1], 0U);
}

TEST(PartitionChecker, NamesTheBrokenRule) {
  Graph graph;
  graph.add(true, {graph.add(false, {graph.add(true, {})})});
  auto message = [&](std::vector<OpId> order, std::vector<unsigned> labels) {
    return llvm::toString(check(graph, {std::move(order), std::move(labels)}));
  };
  EXPECT_EQ(message({0, 1, 2}, {0, none, 0}), "partition 0 is not one run");
  EXPECT_EQ(message({0, 2, 1}, {0, none, 0}), "op 2 runs before op 1");
  EXPECT_EQ(message({0, 1, 2}, {0, 0, 0}), "op 1 may not join a partition");
  EXPECT_EQ(message({0, 1, 1}, {0, none, 1}), "the order is not a permutation");
  graph.limits.inputs = 0;
  EXPECT_EQ(message({0, 1, 2}, {0, none, 1}), "a partition is past a limit");
}
