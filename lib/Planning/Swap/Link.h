//===- Link.h - The connection to the host ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_SWAP_LINK_H
#define STOW_PLANNING_SWAP_LINK_H

#include <cstdint>

namespace stow::swaps {

/// Carries one copy at a time each way.
struct Link {
  /// Bytes per second.
  double toHost = 25e9, fromHost = 25e9;
  /// Seconds for each copy.
  double latency = 10e-6;

  double getSecondsOut(int64_t bytes) const {
    return latency + double(bytes) / toHost;
  }
  double getSecondsIn(int64_t bytes) const {
    return latency + double(bytes) / fromHost;
  }
};

} // namespace stow::swaps

#endif // STOW_PLANNING_SWAP_LINK_H
