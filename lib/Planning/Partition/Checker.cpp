//===- Checker.cpp - Check a partitioning ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/Checker.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow::partition;

bool stow::partition::meetsLimits(const Problem &problem,
                                  llvm::ArrayRef<unsigned> partitionOf) {
  std::vector<Limits> left(problem.ops.size(), problem.limits);
  bool met = true;
  auto spend = [&](unsigned partition, unsigned Limits::*limit) {
    if (partition != none && (left[partition].*limit)-- == 0)
      met = false;
  };

  for (auto [op, partition] : llvm::zip_equal(problem.ops, partitionOf)) {
    spend(partition, &Limits::ops);
    if (op.anchor)
      spend(partition, &Limits::anchors);
  }
  for (const Value &value : problem.values) {
    unsigned home = value.producer == none ? none : partitionOf[value.producer];
    llvm::SmallDenseSet<uint64_t> readers;
    for (Read read : value.reads)
      if (partitionOf[read.op] != home &&
          readers.insert(partitionOf[read.op]).second)
        spend(partitionOf[read.op], &Limits::inputs);
    if (!readers.empty() || value.reads.empty())
      spend(home, &Limits::outputs);
  }
  return met;
}

llvm::Error stow::partition::check(const Problem &problem,
                                   const Solution &solution) {
  size_t numOps = problem.ops.size();
  if (solution.order.size() != numOps || solution.partitionOf.size() != numOps)
    return llvm::createStringError("the solution has the wrong number of ops");

  std::vector<unsigned> places(numOps, none);
  unsigned previous = none, count = 0;
  for (auto [place, op] : llvm::enumerate(solution.order)) {
    if (op >= numOps || std::exchange(places[op], place) != none)
      return llvm::createStringError("the order is not a permutation");
    unsigned partition = solution.partitionOf[op];
    if (partition != none && !problem.ops[op].joins)
      return llvm::createStringError("op %u may not join a partition", op);
    if (partition != none && partition != previous && partition != count++)
      return llvm::createStringError("partition %u is not one run", partition);
    previous = partition;
  }

  std::vector<std::pair<OpId, OpId>> dependences = problem.orderings;
  for (const Value &value : problem.values)
    if (value.producer != none)
      for (Read read : value.reads)
        dependences.emplace_back(value.producer, read.op);
  for (auto [from, to] : dependences)
    if (places[from] > places[to])
      return llvm::createStringError("op %u runs before op %u", to, from);

  if (!meetsLimits(problem, solution.partitionOf))
    return llvm::createStringError("a partition is past a limit");
  return llvm::Error::success();
}
