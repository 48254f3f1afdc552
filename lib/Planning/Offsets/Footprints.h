//===- Footprints.h - What each buffer occupies -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_FOOTPRINTS_H
#define STOW_PLANNING_OFFSETS_FOOTPRINTS_H

#include "stow/Planning/Offsets/Problem.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace stow::offsets {

/// One step count for each stream.
using Clock = llvm::ArrayRef<uint32_t>;

inline bool isAtMost(Clock a, Clock b) {
  return std::equal(a.begin(), a.end(), b.begin(), std::less_equal<>());
}

/// Over [lower, upper), the bytes [begin, end) counted from a buffer's offset.
struct Use {
  Time lower, upper;
  Bytes begin, end;
};

/// The meaning of a valid problem, buffer by buffer: size rule, guards, gaps,
/// lifelong kinds, clocks and leave to overlap.
class Footprints {
public:
  explicit Footprints(const Problem &problem);

  /// The size after the size rule.
  Bytes size(BufferId id) const;
  /// The buffer with its guards, counted from its offset.
  AddressRange extent(BufferId id) const;
  /// The lifetime after the lifelong kind.
  std::pair<Time, Time> lifetime(BufferId id) const;
  /// Visits disjoint uses, none of them empty.
  void forEachUse(BufferId id, llvm::function_ref<void(Use)> visit) const;

  size_t numStreams() const { return problem.order.numStreams; }
  Clock ready(BufferId id) const {
    return {problem.order.ready.data() + id * numStreams(), numStreams()};
  }
  /// Never below `ready`, which makes `precedes` transitive.
  Clock done(BufferId id) const {
    return {doneClocks.data() + id * numStreams(), numStreams()};
  }
  bool precedes(BufferId a, BufferId b) const {
    return isAtMost(done(a), ready(b));
  }

  /// A number that only the buffers of one union share.
  BufferId unionOf(BufferId id) const {
    return problem.unions.empty() ? id : unions[id];
  }
  bool hasAllowedOverlap(BufferId id) const { return groups.contains(id); }
  /// Whether a union or an allowed overlap lets the two share bytes.
  bool mayOverlap(BufferId a, BufferId b) const;
  /// Whether time, streams and alignment let the bin take the buffer.
  bool mayEnter(BufferId id, const Bin &bin) const;

  const Problem &problem;

private:
  struct Guards {
    Bytes below = 0, above = 0;
  };
  llvm::DenseMap<BufferId, Guards> guards;
  /// Ascending indices into `Problem::allowedOverlaps`.
  llvm::DenseMap<BufferId, llvm::SmallVector<uint32_t, 2>> groups;
  llvm::IntEqClasses unions;
  std::vector<uint32_t> doneClocks;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_FOOTPRINTS_H
