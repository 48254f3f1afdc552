//===- DisjointSets.h - Union-find ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_DISJOINTSETS_H
#define STOW_PLANNING_PARTITION_DISJOINTSETS_H

#include <numeric>
#include <vector>

namespace stow::partition {

/// Unlike llvm::IntEqClasses, this unites by size. The larger set keeps its
/// leader, so data kept by leader can be merged small into large.
class DisjointSets {
public:
  explicit DisjointSets(unsigned count) : parents(count), sizes(count, 1) {
    std::iota(parents.begin(), parents.end(), 0);
  }

  unsigned find(unsigned member) {
    while (parents[member] != member)
      member = parents[member] = parents[parents[member]];
    return member;
  }

  unsigned size(unsigned leader) const { return sizes[leader]; }

  /// Unites the sets of two leaders. Returns the one that stays a leader, then
  /// the other.
  std::pair<unsigned, unsigned> unite(unsigned kept, unsigned gone) {
    if (sizes[kept] < sizes[gone])
      std::swap(kept, gone);
    if (kept != gone)
      sizes[kept] += sizes[gone];
    parents[gone] = kept;
    return {kept, gone};
  }

private:
  std::vector<unsigned> parents, sizes;
};

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_DISJOINTSETS_H
