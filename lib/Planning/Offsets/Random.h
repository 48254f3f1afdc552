//===- Random.h - Repeatable random numbers ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_RANDOM_H
#define STOW_PLANNING_OFFSETS_RANDOM_H

#include <cstdint>

namespace stow::offsets {

/// SplitMix64. The standard distributions differ from library to library.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next() {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  /// From 0 up to, but not including, `limit`.
  uint64_t below(uint64_t limit) { return next() % limit; }

private:
  uint64_t state;
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_RANDOM_H
