//===- Loads.h - Live bytes of a run of ops ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_MODEL_LOADS_H
#define STOW_PLANNING_MODEL_LOADS_H

#include "Planning/Model/Graph.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace stow::model {

/// Follows the live bytes while ops run in an order of the caller's choice.
/// A buffer dies with the last of the uses that were announced.
class LoadMeter {
public:
  explicit LoadMeter(const Graph &graph)
      : graph(graph), pending(graph.values.size()), sizes(graph.values.size()) {
  }

  /// Forgets what was said of the buffers that `op` touches, and gives them
  /// the size that `getBytes` tells.
  void reset(OpId op, llvm::function_ref<int64_t(ValueId)> getBytes);
  void announce(OpId op);
  /// The buffer behind `value` outlives the run.
  void hold(ValueId value) { ++pending[graph.values[value].buffer]; }

  /// Returns the bytes that are taken while the op runs.
  int64_t run(OpId op);

  bool isDead(ValueId value) const {
    return pending[graph.values[value].buffer] == 0;
  }

  int64_t live = 0;
  /// What the last op added while it ran.
  int64_t growth = 0;

  /// A dead argument has room for buffers that ops from `from` on make. The
  /// bytes that it takes up are no part of what `run` returns.
  struct Loan {
    int64_t bytes = 0;
    OpId from = 0;
  } loan;
  /// The sizes of some live buffers that could lie there.
  using Borrowers = llvm::SmallVector<int64_t, 4>;
  Borrowers borrowers;
  void offer(Borrowers &list, ValueId buffer, int64_t bytes) const;

private:
  const Graph &graph;
  std::vector<int> pending;
  std::vector<int64_t> sizes;
};

/// The live bytes of a graph as it stands.
struct Loads {
  explicit Loads(const Graph &graph);

  int64_t getPeak() const;

  /// By op; `before` has one more entry, for the end.
  std::vector<int64_t> before, during;
  LoadMeter::Loan loan;
  /// By op: whether it adds bytes, and the meter's borrowers before it.
  std::vector<bool> grows;
  std::vector<LoadMeter::Borrowers> borrowers;
  /// By value: its bytes if it is a buffer that the block makes, or else zero.
  std::vector<int64_t> ownBytes;
  /// By buffer: the last op that uses it or a view of it.
  std::vector<OpId> lastUser;
  /// By value.
  std::vector<int> numUses;
};

} // namespace stow::model

#endif // STOW_PLANNING_MODEL_LOADS_H
