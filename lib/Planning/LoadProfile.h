//===- LoadProfile.h - Bytes in use over time -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_LOADPROFILE_H
#define STOW_PLANNING_LOADPROFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MathExtras.h"

#include <vector>

namespace stow {

/// A load for each step, with logarithmic updates and queries over half-open
/// ranges of steps.
class LoadProfile {
public:
  explicit LoadProfile(llvm::ArrayRef<int64_t> loads)
      : numLeaves(llvm::PowerOf2Ceil(loads.size() + 1)), peaks(2 * numLeaves),
        added(numLeaves) {
    std::copy(loads.begin(), loads.end(), &peaks[numLeaves]);
    for (size_t node = numLeaves; --node > 0;)
      peaks[node] = std::max(peaks[2 * node], peaks[2 * node + 1]);
  }

  void add(size_t begin, size_t end, int64_t amount) {
    if (begin < end)
      add(1, 0, numLeaves, begin, end, amount);
  }

  /// The highest load in the range, or 0 if it is empty.
  int64_t peak(size_t begin, size_t end) const {
    return begin < end ? peak(1, 0, numLeaves, begin, end) : 0;
  }
  int64_t peak() const { return peaks[1]; }

  /// The latest step with the highest load, which must be positive.
  size_t findPeak() const {
    size_t node = 1;
    while (node < numLeaves)
      node = 2 * node + (peaks[2 * node + 1] >= peaks[2 * node]);
    return node - numLeaves;
  }

private:
  void add(size_t node, size_t low, size_t high, size_t begin, size_t end,
           int64_t amount) {
    if (begin <= low && high <= end) {
      peaks[node] += amount;
      if (node < numLeaves)
        added[node] += amount;
      return;
    }
    size_t middle = (low + high) / 2;
    if (begin < middle)
      add(2 * node, low, middle, begin, end, amount);
    if (middle < end)
      add(2 * node + 1, middle, high, begin, end, amount);
    peaks[node] = added[node] + std::max(peaks[2 * node], peaks[2 * node + 1]);
  }

  int64_t peak(size_t node, size_t low, size_t high, size_t begin,
               size_t end) const {
    if (begin <= low && high <= end)
      return peaks[node];
    size_t middle = (low + high) / 2;
    int64_t highest = INT64_MIN;
    if (begin < middle)
      highest = peak(2 * node, low, middle, begin, end);
    if (middle < end)
      highest = std::max(highest, peak(2 * node + 1, middle, high, begin, end));
    return added[node] + highest;
  }

  /// A complete binary tree. `added` applies to all steps under a node, and
  /// `peaks` includes it, but not that of the node's ancestors.
  size_t numLeaves;
  std::vector<int64_t> peaks, added;
};

} // namespace stow

#endif // STOW_PLANNING_LOADPROFILE_H
