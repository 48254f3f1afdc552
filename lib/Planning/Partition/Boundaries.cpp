//===- Boundaries.cpp - Inputs and outputs of groups ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/Boundaries.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow::partition;

Boundaries::Boundaries(const Problem &problem)
    : problem(problem), groups(problem.ops.size()) {
  for (auto [op, group] : llvm::zip_equal(problem.ops, groups))
    group.counts.anchors = op.anchor;
  if (problem.limits.inputs == none && problem.limits.outputs == none)
    return;
  for (auto [index, value] : llvm::enumerate(problem.values)) {
    if (value.producer != none) {
      groups[value.producer].shares[index].produces = true;
      ++groups[value.producer].counts.outputs;
    }
    for (Read read : value.reads)
      if (groups[read.op].shares[index].reads++ == 0)
        ++groups[read.op].counts.inputs;
  }
}

bool Boundaries::fits(Counts counts) const {
  const Limits &limits = problem.limits;
  return counts.ops <= limits.ops && counts.inputs <= limits.inputs &&
         counts.outputs <= limits.outputs && counts.anchors <= limits.anchors;
}

bool Boundaries::isWhole(unsigned value, Share a, Share b) const {
  return (a.produces || b.produces) &&
         a.reads + b.reads == problem.values[value].reads.size();
}

Boundaries::Counts Boundaries::count(unsigned a, unsigned b) const {
  const Group *small = &groups[a], *large = &groups[b];
  if (small->shares.size() > large->shares.size())
    std::swap(small, large);
  Counts x = small->counts, y = large->counts;
  Counts sum = {x.ops + y.ops, x.inputs + y.inputs, x.outputs + y.outputs,
                x.anchors + y.anchors};
  for (auto [value, share] : small->shares) {
    auto other = large->shares.find(value);
    if (other == large->shares.end())
      continue;
    // Either both read it, or one of them makes it for the other.
    --sum.inputs;
    sum.outputs -= isWhole(value, share, other->second);
  }
  return sum;
}

void Boundaries::merge(unsigned kept, unsigned gone) {
  groups[kept].counts = count(kept, gone);
  auto &large = groups[kept].shares, &small = groups[gone].shares;
  if (small.size() > large.size())
    small.swap(large);
  for (auto [value, share] : small) {
    auto [other, isNew] = large.try_emplace(value, share);
    if (isNew)
      continue;
    if (isWhole(value, share, other->second))
      large.erase(other);
    else
      other->second = {share.reads + other->second.reads,
                       share.produces || other->second.produces};
  }
  small.shrink_and_clear();
}
