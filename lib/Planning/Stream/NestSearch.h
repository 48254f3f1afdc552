//===- NestSearch.h - Chooses the loops of a run ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_STREAM_NESTSEARCH_H
#define STOW_PLANNING_STREAM_NESTSEARCH_H

#include "Planning/Stream/NestModel.h"

#include <deque>

namespace stow::stream {

/// The nests of a run of which no other is both smaller and quicker.
class Frontier {
public:
  bool isImprovedBy(NestModel::Price price) const;
  void add(Nest nest);

  /// Null if none fits.
  const Nest *getQuickest(int64_t room) const;
  const Nest &getSmallest() const { return nests.front(); }

  /// Whether a search for about this room has been made. Notes one if not.
  bool isSearched(int64_t room, int64_t tolerance);

private:
  /// Smallest first.
  std::vector<Nest> nests;
  llvm::SmallVector<int64_t, 4> rooms;
};

/// Searches the sizes and the order of a run's loops. They split the axes of
/// its last op, and inside those the sums of its last heavy op, so that a sum
/// is complete before the ops that follow it run.
class NestSearch {
public:
  NestSearch(const Problem &problem, llvm::ArrayRef<OpId> lastUsers)
      : problem(problem), lastUsers(lastUsers) {}

  /// Adds to `frontier` the nests that it meets on its way to the quickest one
  /// within `room`.
  void run(OpId first, OpId root, llvm::function_ref<bool(ValueId)> isSlow,
           int64_t room, bool isThorough, Frontier &frontier);

  /// The ops of a run along one axis of `last`. It stays valid until a run with
  /// another root is asked for.
  tile::Split &getSplit(OpId first, OpId root, OpId last, unsigned axis);

private:
  const Problem &problem;
  llvm::ArrayRef<OpId> lastUsers;

  /// Runs with one root grow, and so do these.
  std::deque<tile::Split> splits;
  size_t numSplits = 0;
  OpId currentRoot = -1, currentFirst = 0;
};

/// The most ops in a run, which keeps the search linear.
inline constexpr int maxRunLength = 48;

} // namespace stow::stream

#endif // STOW_PLANNING_STREAM_NESTSEARCH_H
