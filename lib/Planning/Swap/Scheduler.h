//===- Scheduler.h - When each copy starts and ends -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_SCHEDULER_H
#define STOW_PLANNING_SWAP_SCHEDULER_H

#include "Planning/Swap/Gaps.h"

namespace stow::swaps {

struct Policy {
  /// An idle link copies a buffer out while it is still being read.
  bool copiesEarly = true;
  /// Nothing is prefetched while a copy to the host holds on to bytes.
  bool isPatient = false;
  /// Each copy is awaited at once.
  bool isSerial = false;
  /// If not zero, swap-ins start at most this many steps before their readers.
  StepId prefetch = 0;
};

struct Schedule {
  Events events;
  double seconds = 0;
  /// The highest loads on the device and on the host.
  Bytes peak = 0, hostPeak = 0;
  /// The optional gaps that need a copy, and the bytes that they move.
  int64_t evictions = 0;
  Bytes evictedBytes = 0;
};

/// Times the copies that `cuts` call for. The load exceeds the capacity only at
/// steps where it would even if copies took no time.
Schedule scheduleCopies(const Gaps &gaps, const Cuts &cuts, Policy policy);

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_SCHEDULER_H
