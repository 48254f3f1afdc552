//===- Excess.h - The bytes above a target ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RECOMPUTE_EXCESS_H
#define STOW_PLANNING_RECOMPUTE_EXCESS_H

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace stow::recompute {

/// A height for each step, and the sum of those that are positive. Ranges are
/// half-open. An update is logarithmic for each place where the sign changes.
class Excess {
public:
  Excess(size_t size, int64_t height)
      : size(std::max<size_t>(size, 1)),
        nodes(2 * llvm::PowerOf2Ceil(this->size)) {
    add(0, this->size, height);
  }

  void add(size_t begin, size_t end, int64_t amount) {
    if (begin < end && amount != 0)
      add({1, 0, size}, begin, end, amount);
  }

  double getArea() const { return getArea({1, 0, size}); }
  double getArea(size_t begin, size_t end) {
    return begin < end ? getArea({1, 0, size}, begin, end) : 0;
  }
  int64_t getHighest() const { return nodes[1].highest; }

  int64_t getHeight(size_t step) const {
    int64_t pending = 0;
    Span span{1, 0, size};
    while (span.high - span.low > 1) {
      pending += nodes[span.node].pending;
      span = step < span.left().high ? span.left() : span.right();
    }
    return nodes[span.node].highest + pending;
  }

private:
  struct Node {
    int64_t lowest = 0, highest = 0;
    /// Is yet to be added to the children.
    int64_t pending = 0;
    /// The area counts only if the signs are mixed.
    double sum = 0, area = 0;
  };

  struct Span {
    size_t node, low, high;

    Span left() const { return {2 * node, low, (low + high) / 2}; }
    Span right() const { return {2 * node + 1, (low + high) / 2, high}; }
  };

  double getArea(Span span) const {
    const Node &node = nodes[span.node];
    return node.highest <= 0 ? 0 : node.lowest >= 0 ? node.sum : node.area;
  }

  void shift(Span span, int64_t amount) {
    Node &node = nodes[span.node];
    node.lowest += amount;
    node.highest += amount;
    node.pending += amount;
    node.sum += double(amount) * double(span.high - span.low);
  }

  void pushDown(Span span) {
    if (int64_t pending = std::exchange(nodes[span.node].pending, 0)) {
      shift(span.left(), pending);
      shift(span.right(), pending);
    }
  }

  void add(Span span, size_t begin, size_t end, int64_t amount) {
    if (end <= span.low || span.high <= begin)
      return;
    Node &node = nodes[span.node];
    if (begin <= span.low && span.high <= end &&
        (node.highest + amount <= 0 || node.lowest + amount >= 0))
      return shift(span, amount);
    pushDown(span);
    add(span.left(), begin, end, amount);
    add(span.right(), begin, end, amount);
    const Node &left = nodes[span.left().node],
               &right = nodes[span.right().node];
    node = {std::min(left.lowest, right.lowest),
            std::max(left.highest, right.highest), 0, left.sum + right.sum,
            getArea(span.left()) + getArea(span.right())};
  }

  double getArea(Span span, size_t begin, size_t end) {
    if (end <= span.low || span.high <= begin || nodes[span.node].highest <= 0)
      return 0;
    if (begin <= span.low && span.high <= end)
      return getArea(span);
    pushDown(span);
    return getArea(span.left(), begin, end) + getArea(span.right(), begin, end);
  }

  size_t size;
  std::vector<Node> nodes;
};

} // namespace stow::recompute

#endif // STOW_PLANNING_RECOMPUTE_EXCESS_H
