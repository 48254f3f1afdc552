//===- Group.h - Grows a loop backwards from its last op --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_GROUP_H
#define STOW_PLANNING_TILE_GROUP_H

#include "Planning/Model/Loads.h"
#include "Planning/Tile/Planner.h"

namespace stow::tile {

/// What halos and trips add.
struct Overhead {
  double work = 0, seconds = 0;
};

/// As `Op::work`, but to copy an element counts too, as half an operation.
double getWorkWithCopies(const Graph &graph, const model::Op &op);

/// Turns a run of ops into ops ahead of a loop, the loop, and ops behind it.
/// The same values are alive at both ends of the run as before, so that runs
/// can be judged one by one.
class Group {
public:
  /// The most ops in a run, which keeps the search linear.
  static constexpr int maxLength = 160;

  Group(const Graph &graph, const model::Loads &loads);

  /// Starts again, with a run of one op that is split along `axis`.
  void start(OpId root, unsigned axis);
  /// Adds the op before the run. Fails if no further op could join the loop.
  bool grow();

  OpId getFirst() const { return root + 1 - OpId(steps.size()); }
  bool startsWithMember() const { return steps.back().role == Role::Member; }

  struct Fit {
    int64_t size = 0, peak = 0;
    Overhead added;
  };
  /// The largest slices with which the run stays within `target` bytes and
  /// adds less than `most`.
  std::optional<Fit> fit(int64_t target, Overhead most);
  /// The loop for a size that `fit` has found for this run.
  Loop getLoop(int64_t size);

private:
  enum class Role : uint8_t { Ahead, Member, Behind };
  struct Step {
    Role role = Role::Behind;
    unsigned axis = 0;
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

  /// The windows of the run's members, for one size of the root's slices.
  struct Slicing {
    int64_t size = 0;
    /// By step. A size of zero marks a window that nothing has asked for.
    std::vector<Window> windows;
    /// The steps whose windows are final.
    size_t settled = 0;
    bool isValid = true;
  };

  const Axis &getAxis(OpId op) const {
    return graph.ops[op].axes[steps[root - op].axis];
  }
  void addStep(OpId op, Step step, double pace);
  void chooseSizes();
  void settle(Slicing &slicing);
  bool isMember(std::optional<OpId> op) const;
  int64_t arrange();
  std::optional<Overhead> applySlicing(Slicing &slicing);
  bool isReadInStep(ValueId input, ValueId output) const;
  int64_t overwriteInputs();
  int64_t measureSlices();

  const Graph &graph;
  const model::Loads &loads;
  model::LoadMeter meter;

  OpId root = 0;
  /// From the root backwards.
  std::vector<Step> steps;
  std::vector<Demand> demands;
  std::vector<ValueId> demanded;
  /// The earliest op that makes a value of which a member reads slices.
  OpId frontier = 0;
  /// What the members' multiples ask of the size of the root's slices.
  int64_t unit = 1;
  /// Largest first.
  std::vector<Slicing> slicings;

  Loop loop;
  /// By step: its place among the loop's members, or -1.
  std::vector<int> places;
  /// The inputs that nothing needs after the loop.
  llvm::SmallVector<ValueId> dyingInputs;
  int64_t bytesAtEntry = 0;
  model::LoadMeter::Borrowers borrowersAtEntry;
};

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_GROUP_H
