//===- Coverage.cpp - The bytes that placed buffers cover -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Coverage.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow::offsets;

namespace {
/// A segment tree over the ranges between the given addresses.
class CoveredBytes {
public:
  explicit CoveredBytes(llvm::ArrayRef<uint64_t> addresses)
      : addresses(addresses), nodes(4 * addresses.size()) {}

  /// Adds the rectangle's addresses, or with -1 takes them away again.
  void add(const Rectangle &rectangle, int change) {
    add(rectangle, change, /*index=*/1, addresses);
  }
  uint64_t get() const { return nodes[1].bytes; }

private:
  struct Node {
    /// The rectangles that cover all of this node, but not of its parent.
    int count = 0;
    uint64_t bytes = 0;
  };

  void add(const Rectangle &rectangle, int change, size_t index,
           llvm::ArrayRef<uint64_t> range) {
    if (rectangle.end <= range.front() || range.back() <= rectangle.begin)
      return;
    Node &node = nodes[index];
    if (rectangle.begin <= range.front() && range.back() <= rectangle.end) {
      node.count += change;
    } else {
      size_t middle = range.size() / 2;
      add(rectangle, change, 2 * index, range.take_front(middle + 1));
      add(rectangle, change, 2 * index + 1, range.drop_front(middle));
    }
    if (node.count > 0)
      node.bytes = range.back() - range.front();
    else if (range.size() > 2)
      node.bytes = nodes[2 * index].bytes + nodes[2 * index + 1].bytes;
    else
      node.bytes = 0;
  }

  llvm::ArrayRef<uint64_t> addresses;
  std::vector<Node> nodes;
};
} // namespace

Coverage stow::offsets::findPeakCoverage(llvm::ArrayRef<Rectangle> rectangles) {
  std::vector<uint64_t> addresses;
  // At one time, rectangles end before others begin.
  std::vector<std::tuple<int64_t, int, const Rectangle *>> changes;
  for (const Rectangle &rectangle : rectangles) {
    if (rectangle.lower >= rectangle.upper || rectangle.begin >= rectangle.end)
      continue;
    addresses.insert(addresses.end(), {rectangle.begin, rectangle.end});
    changes.emplace_back(rectangle.lower, 1, &rectangle);
    changes.emplace_back(rectangle.upper, -1, &rectangle);
  }
  llvm::sort(changes);
  llvm::sort(addresses);
  addresses.erase(llvm::unique(addresses), addresses.end());

  CoveredBytes covered(addresses);
  Coverage peak;
  for (auto [time, change, rectangle] : changes) {
    covered.add(*rectangle, change);
    if (covered.get() > peak.bytes)
      peak = {time, covered.get()};
  }
  return peak;
}
