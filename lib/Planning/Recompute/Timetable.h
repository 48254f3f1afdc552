//===- Timetable.h - When each tensor is made and read ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RECOMPUTE_TIMETABLE_H
#define STOW_PLANNING_RECOMPUTE_TIMETABLE_H

#include "Planning/Recompute/Excess.h"
#include "Planning/Recompute/Problem.h"
#include "llvm/ADT/DenseMap.h"

namespace stow::recompute {

/// A program with reruns, which come and go one at a time. It follows the
/// load of each step, which is the highest at its op and the reruns before it.
class Timetable {
public:
  Timetable(const Problem &problem, int64_t target);

  void setTarget(int64_t bytes);
  int64_t getPeak();

  /// A rerun that nothing reads any more is removed as well.
  void add(Rerun rerun);
  void remove(Rerun rerun);
  bool contains(Rerun rerun) const;
  /// The tensor's first rerun after this one.
  std::optional<Rerun> getNext(Rerun rerun) const;

  struct Change {
    Rerun rerun;
    bool adds = false;
  };
  /// All changes so far. `undo` takes back all but the first `size`.
  llvm::ArrayRef<Change> getLog() const { return log; }
  void undo(size_t size);
  void redo(llvm::ArrayRef<Change> changes);

  /// A tensor is alive but not used between two steps.
  struct Gap {
    ValueId tensor = 0;
    OpId last = 0, next = 0;
  };
  llvm::SmallVector<Gap> getGaps(ValueId tensor) const;
  /// The last step at which the copy is alive that `step` would get.
  OpId getLastAlive(ValueId tensor, OpId step) const;
  /// The gaps that have come about as changes made tensors live longer. The
  /// caller empties it.
  std::vector<Gap> prolonged;

  /// The bytes above the target, summed over the steps.
  double getExcess();
  double getExcess(const Gap &gap);
  bool meetsDeadlines() const { return numLateReads == 0; }
  double getSeconds() const { return double(added.ticks) * secondsPerTick; }
  double getWork() const { return added.work; }
  /// A measure of the time that has been spent on it.
  int64_t getEffort() const { return effort; }

  std::vector<int64_t> getLoads();
  std::vector<Rerun> getReruns() const;
  Plan getPlan();

private:
  /// Orders ops and reruns.
  using Time = int64_t;
  static Time getTime(Rerun rerun) {
    return (Time(rerun.before) << 32) + rerun.tensor;
  }
  static Time getTime(OpId op) {
    return (Time(op) * (Time(1) << 32)) + INT_MAX;
  }
  static OpId getStep(Time time) { return OpId(time >> 32); }

  /// Both ascend. The first make is the producer's.
  struct Life {
    llvm::SmallVector<Time, 2> makes, reads;
  };
  /// A tensor from one of its makes to the last read before the next.
  struct Copy {
    Time begin = 0, end = 0;
    bool isRead() const { return begin != end; }
  };
  Copy getCopy(ValueId tensor, Time time) const;
  bool diesAt(ValueId tensor, Time time) const;
  bool isMade(ValueId tensor, Copy copy) const;

  void toggle(Change change);
  void change(Change change);
  void setRead(ValueId tensor, Time time, bool isRead);
  void setRunning(ValueId tensor, Time time, bool runs);
  void moveEnd(ValueId tensor, Copy before, Copy after);
  void followReads();
  void markStale(Time time);
  int64_t measure(OpId step) const;
  void refresh();

  const Problem &problem;
  int64_t target;
  std::vector<Life> lives;
  /// By step: the tensors of its reruns, ascending, and the most that it adds
  /// to the bytes with which it starts.
  std::vector<llvm::SmallVector<ValueId, 2>> reruns;
  std::vector<int64_t> growths;
  std::vector<bool> isStale;
  std::vector<OpId> stale;
  Excess excess;
  /// By producer and step, the joint results that are made again.
  llvm::DenseMap<std::pair<OpId, OpId>, int> numJoint;

  /// Reads that are yet to be entered or taken out, and reruns that may be
  /// idle.
  std::vector<std::tuple<ValueId, Time, bool>> pending;
  std::vector<Rerun> suspects;
  std::vector<Change> log;

  /// Seconds are counted in whole ticks, so that `undo` leaves no trace.
  double secondsPerTick = 0;
  struct {
    int64_t ticks = 0;
    double work = 0;
  } added;
  int64_t numLateReads = 0, effort = 0;
};

} // namespace stow::recompute

#endif // STOW_PLANNING_RECOMPUTE_TIMETABLE_H
