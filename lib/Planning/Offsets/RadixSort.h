//===- RadixSort.h - A stable sort in linear time ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_RADIXSORT_H
#define STOW_PLANNING_OFFSETS_RADIXSORT_H

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace stow::offsets {

/// Sorts by an ascending 64-bit key and keeps the order of ties. To sort by
/// several keys, start with the least significant.
template <typename T, typename GetKey>
void radixSort(std::vector<T> &elements, GetKey getKey) {
  auto bitsOf = [&](const T &element) {
    return uint64_t(getKey(element)) ^ (uint64_t(1) << 63);
  };
  uint64_t varying = 0, previous = 0;
  bool isSorted = true;
  for (const T &element : elements) {
    uint64_t bits = bitsOf(element);
    varying |= bits ^ bitsOf(elements.front());
    isSorted &= std::exchange(previous, bits) <= bits;
  }
  if (isSorted)
    return;

  std::vector<T> sorted(elements.size());
  for (unsigned shift = 0; shift < 64; ++shift) {
    if (!(varying >> shift & 1))
      continue;
    std::array<size_t, 256> next = {};
    for (const T &element : elements)
      ++next[bitsOf(element) >> shift & 255];
    size_t total = 0;
    for (size_t &count : next)
      total += std::exchange(count, total);
    for (const T &element : elements)
      sorted[next[bitsOf(element) >> shift & 255]++] = element;
    elements.swap(sorted);
    shift += 7;
  }
}

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_RADIXSORT_H
