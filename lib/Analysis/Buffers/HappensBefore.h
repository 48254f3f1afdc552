//===- HappensBefore.h - Orders uses across streams and tasks ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_HAPPENSBEFORE_H
#define STOW_ANALYSIS_BUFFERS_HAPPENSBEFORE_H

#include "Analysis/Buffers/BufferFlow.h"

namespace stow {

/// For each chain of ops that run in order: how many have finished. Missing
/// entries are zero.
using Clock = llvm::SmallVector<uint32_t, 4>;

/// When a set of accesses happens, where ops do not simply run in order.
struct Ordering {
  /// What has finished before any access starts. Unset if there is no access.
  std::optional<Clock> ready;
  /// What must finish for all accesses to have finished.
  Clock done;
  /// An access is made by another stream or task than the function's own.
  bool concurrent = false;
  /// An access is made by a task that its block does not wait for.
  bool outlivesBlock = false;
  /// An access is made by a task that the holder's block launches.
  bool usedByTask = false;
  /// An access may still run when the function returns.
  bool outlivesFunction = false;
  /// An access may still run during a loop's next trip.
  bool outlivesTrip = false;
  /// ... and race with the accesses that the next trip makes in its place.
  bool racesWithNextTrip = false;

  /// Adds the accesses of `other`, and tells whether that changed anything.
  bool merge(const Ordering &other);
};

/// Vector clocks for the accesses of each holder; empty if the function's ops
/// all run in order. docs/concurrency.md lists the edges that count.
std::vector<Ordering> orderAccesses(mlir::FunctionOpInterface function,
                                    const Timeline &timeline,
                                    const BufferFlow &flow);

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_HAPPENSBEFORE_H
