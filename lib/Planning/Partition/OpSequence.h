//===- OpSequence.h - An order of ops that can change -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_PARTITION_OPSEQUENCE_H
#define STOW_PLANNING_PARTITION_OPSEQUENCE_H

#include "Planning/Partition/Problem.h"

namespace stow::partition {

/// Neighbouring ops of a sequence, both ends included.
struct Run {
  OpId first, last;
};

/// Ops in order, each allocating bytes before it runs and releasing bytes
/// after. A negative allocation also takes effect after. A load profile cannot
/// serve here, as the time axis itself changes.
///
/// This is a splay tree: every operation takes amortized logarithmic time, and
/// constant time when it is near the one before, as most merges are.
class OpSequence {
public:
  explicit OpSequence(unsigned numOps);

  /// Two fences, which are not ops, stand before and after all ops.
  OpId front() const { return nodes.size() - 2; }
  OpId back() const { return nodes.size() - 1; }
  OpId previous(OpId op) const { return nodes[op].previous; }
  OpId next(OpId op) const { return nodes[op].next; }

  /// Grows along the sequence. Valid until the next move.
  unsigned rank(OpId op);
  void moveAfter(Run run, OpId place);

  int64_t allocated(OpId op) const { return nodes[op].allocated; }
  int64_t released(OpId op) const { return nodes[op].released; }
  void addBytes(OpId op, int64_t allocated, int64_t released);

  /// The bytes alive between `op` and the next.
  int64_t liveAfter(OpId op);
  /// The most bytes alive while any op runs.
  int64_t peak() const { return nodes[root].peak; }
  /// The same for the ops strictly between two others. There must be one.
  int64_t peakBetween(OpId before, OpId after);

private:
  struct Node {
    OpId parent = none, children[2] = {none, none};
    OpId previous = none, next = none;
    // Of the subtree: its ops, their net allocation, and their peak from zero.
    unsigned size = 1;
    int64_t net = 0, peak = 0;
    int64_t allocated = 0, released = 0;
  };

  OpId build(unsigned begin, unsigned end);
  void setChild(OpId parent, bool right, OpId child);
  void update(OpId op);
  void rotateUp(OpId op);
  void splay(OpId op, OpId under = none);
  OpId isolate(OpId before, OpId after);
  void replaceBetween(OpId before, OpId after, OpId subtree);
  void link(OpId op, OpId next);

  std::vector<Node> nodes;
  OpId root;
};

} // namespace stow::partition

#endif // STOW_PLANNING_PARTITION_OPSEQUENCE_H
