//===- Link.h - The connection to the host ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_LINK_H
#define STOW_PLANNING_SWAP_LINK_H

#include <algorithm>
#include <cstdint>

namespace stow::swaps {

/// Carries one copy at a time each way.
struct Link {
  /// Bytes per second.
  double toHost = 25e9, fromHost = 25e9;
  /// Seconds for each copy.
  double latency = 10e-6;
  /// A contiguous run takes as long as this many bytes at least.
  int64_t burst = 32;

  /// The bytes that take as long as `bytes` do in runs of `run`.
  int64_t addBursts(int64_t bytes, int64_t run) const {
    return run <= 0 || run >= burst
               ? bytes
               : int64_t(std::min(double(bytes) * double(burst) / double(run),
                                  1e18));
  }

  double getSecondsOut(int64_t bytes) const {
    return latency + double(bytes) / toHost;
  }
  double getSecondsIn(int64_t bytes) const {
    return latency + double(bytes) / fromHost;
  }
};

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_LINK_H
