//===- Split.h - Which ops can share a loop ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_SPLIT_H
#define STOW_PLANNING_TILE_SPLIT_H

#include "Planning/Tile/Loop.h"

#include "llvm/ADT/ArrayRef.h"

namespace stow::tile {

/// Sets `Axis::family`.
void findFamilies(Graph &graph);

/// Whether the op may be split along this axis before any other.
bool isOutermost(const model::Op &op, unsigned axis);

/// Follows one axis of an op, the *root*, back through the ops before it. They
/// form a run, in which each op goes ahead of the loop, into it, or behind it.
class Split {
public:
  enum class Role : uint8_t { Ahead, Member, Behind };

  /// Which ops join the loop although the root does not need their results.
  enum class Joining : uint8_t {
    /// Those whose results are smaller than what they read of the run.
    Shrinking,
    /// Those, and all sums.
    Sums,
    /// All that have an axis of the root's family.
    Family
  };

  explicit Split(const Graph &graph)
      : graph(graph), demands(graph.values.size()) {}

  /// Starts again, with a run of one op that will grow to `maxLength` at most.
  void start(OpId root, unsigned axis, int maxLength,
             Joining joining = Joining::Shrinking);

  /// Whether an op before the run could still join the loop.
  bool canGrow() const;

  /// Adds the op before the run.
  void grow();

  OpId getRoot() const { return root; }
  OpId getFirst() const { return root + 1 - OpId(steps.size()); }
  Role getRole(OpId op) const { return steps[root - op].role; }
  unsigned getAxisIndex(OpId op) const { return steps[root - op].axis; }
  const Axis &getAxis(OpId op) const {
    return graph.ops[op].axes[getAxisIndex(op)];
  }
  /// How many of the value's uses read slices of it.
  int countSlicedUses(ValueId value) const { return demands[value].slicedUses; }

  /// Whether neighbouring slices of some member's result overlap.
  bool hasHalo() const { return isAnyHalo; }

  /// Whether the root needs nothing of some member.
  bool hasSideMember() const { return isAnySide; }

  /// The windows of the members, for one size of the root's slices.
  class Slicing {
  public:
    explicit Slicing(int64_t size) : size(size) {}
    int64_t size = 0;

  private:
    friend Split;
    /// By step. A size of zero marks a window that nothing has asked for.
    std::vector<Window> windows;
    /// The steps whose windows are final.
    size_t settled = 0;
    bool isValid = true;
  };

  /// The sizes that are worth trying, largest first.
  llvm::MutableArrayRef<Slicing> getSlicings();

  /// Passes the windows on from consumers to producers, as far as the run goes.
  /// Fails if some member cannot run in such slices.
  bool settle(Slicing &slicing) const;

  const Window &getWindow(const Slicing &slicing, OpId op) const {
    return slicing.windows[root - op];
  }

private:
  struct Step {
    Role role = Role::Behind;
    unsigned axis = 0;
    /// For a member of which the root needs nothing: its positions for each one
    /// of the root's.
    int64_t ownPace = 0;
  };

  /// What the ops of the run want of a value.
  struct Demand {
    /// It must be complete before the loop starts.
    bool isWhole = false;
    int slicedUses = 0;
    unsigned dim = 0;
    /// How far its window moves when the root's moves by one.
    double pace = 0;
  };

  void addStep(OpId op, Step step, double pace);
  bool gainsByJoining(const model::Op &op, const Axis &axis, double pace) const;
  Step findSideStep(const model::Op &op) const;

  const Graph &graph;
  OpId root = 0;
  size_t maxLength = 0;
  Joining joining = Joining::Shrinking;
  /// From the root backwards.
  std::vector<Step> steps;
  std::vector<Demand> demands;
  std::vector<ValueId> demanded;
  /// The earliest op that makes a value of which a member reads slices.
  OpId frontier = 0;
  /// What the members' multiples ask of the size of the root's slices.
  int64_t unit = 1;
  bool isAnyHalo = false, isAnySide = false, isAnySum = false;
  std::vector<Slicing> slicings;
};

/// Of what the size of an op's slices along `axis` must be a multiple.
int64_t getUnit(const Axis &axis);

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_SPLIT_H
