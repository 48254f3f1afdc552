//===- Boundaries.h - Inputs and outputs of groups --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_BOUNDARIES_H
#define STOW_PLANNING_PARTITION_BOUNDARIES_H

#include "Planning/Partition/Problem.h"
#include "llvm/ADT/DenseMap.h"

namespace stow::partition {

/// Counts what the limits apply to, for each group. A merge takes time in
/// proportion to the smaller of the two boundaries.
class Boundaries {
public:
  explicit Boundaries(const Problem &problem);

  bool fits(unsigned group) const { return fits(groups[group].counts); }
  bool fitsMerged(unsigned a, unsigned b) const { return fits(count(a, b)); }
  void merge(unsigned kept, unsigned gone);

private:
  struct Counts {
    unsigned ops = 1, inputs = 0, outputs = 0, anchors = 0;
  };
  /// What a group holds of a value that crosses its boundary.
  struct Share {
    unsigned reads = 0;
    bool produces = false;
  };
  struct Group {
    Counts counts;
    llvm::SmallDenseMap<unsigned, Share> shares;
  };

  bool fits(Counts counts) const;
  Counts count(unsigned a, unsigned b) const;
  bool isWhole(unsigned value, Share a, Share b) const;

  const Problem &problem;
  std::vector<Group> groups;
};

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_BOUNDARIES_H
