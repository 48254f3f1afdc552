//===- LiveBytes.h - Live bytes as groups move and fuse ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_LIVEBYTES_H
#define STOW_PLANNING_PARTITION_LIVEBYTES_H

#include "Planning/Partition/DisjointSets.h"
#include "Planning/Partition/OpSequence.h"

namespace stow::partition {

/// Keeps the bytes of an OpSequence exact while groups of ops move and fuse.
/// Groups are named by their leaders in `groups`. Changes are tentative until
/// `merge` keeps them or `undo` drops them.
class LiveBytes {
public:
  LiveBytes(const Problem &problem, OpSequence &sequence, DisjointSets &groups);

  /// The steps that `updateLastUses` is likely to take.
  size_t costToMove(unsigned group) const { return uses[group].list.size(); }

  void moveAfter(Run run, OpId place);
  /// Call for each group that has moved, once all have, and all one way.
  /// Returns the steps taken.
  size_t updateLastUses(unsigned group, bool movedLater);
  /// Makes one loop nest of two neighbouring groups that are each one nest.
  void fuse(Run producer, Run reader);

  void undo();
  /// Call once `groups` has united the two.
  void merge(unsigned kept, unsigned gone, bool fused);

private:
  struct Use {
    unsigned buffer;
    OpId op;
  };
  struct Uses {
    llvm::SmallVector<Use, 4> list;
    /// When the list is this long, it is cleared of the group's own buffers.
    size_t pruneAt = 8;
  };
  struct ByteChange {
    OpId op;
    int64_t allocated, released;
  };

  void addBytes(OpId op, int64_t allocated, int64_t released);
  void addRelease(unsigned buffer, OpId op, int64_t bytes);
  void setLastUse(unsigned buffer, OpId op);
  void forgetChanges();

  const std::vector<Op> &ops;
  const std::vector<Buffer> &buffers;
  OpSequence &sequence;
  DisjointSets &groups;
  std::vector<Uses> uses;
  std::vector<OpId> lastUses;

  /// A nest allocates at its first op and releases at its last.
  DisjointSets nests;
  std::vector<Run> nestRuns;

  llvm::SmallVector<std::pair<Run, OpId>> oldPlaces;
  llvm::SmallVector<Use> oldLastUses;
  llvm::SmallVector<ByteChange> byteChanges;
};

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_LIVEBYTES_H
