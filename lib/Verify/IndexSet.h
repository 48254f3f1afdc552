//===- IndexSet.h - A sparse set of numbers -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_INDEXSET_H
#define STOW_VERIFY_INDEXSET_H

#include "llvm/ADT/SmallVector.h"

#include <limits>

namespace stow::verify {

/// A bit vector that stores only its words that are not zero. Unlike
/// `llvm::SparseBitVector`, it is copied in one piece and searched by range.
class IndexSet {
public:
  static constexpr unsigned noLimit = std::numeric_limits<unsigned>::max();

  bool empty() const { return words.empty(); }
  bool contains(unsigned index) const;
  bool intersects(const IndexSet &other) const;
  /// The first member from `begin` on, or `noLimit`.
  unsigned findFrom(unsigned begin) const;
  /// The members in [begin, end), in order.
  llvm::SmallVector<unsigned> list(unsigned begin = 0,
                                   unsigned end = noLimit) const;

  void insert(unsigned index);
  void erase(unsigned index);
  void set(unsigned index, bool isMember) {
    isMember ? insert(index) : erase(index);
  }

  // These tell whether the set has changed.
  bool unite(const IndexSet &other);
  bool intersect(const IndexSet &other);
  bool subtract(const IndexSet &other);

private:
  struct Word {
    unsigned position;
    uint64_t bits;
  };

  /// The place in `words` of the first word at or after `position`.
  size_t seek(unsigned position) const;
  uint64_t getBits(unsigned position) const;
  bool filter(const IndexSet &other, bool keepsCommon);

  llvm::SmallVector<Word, 1> words;
};

} // namespace stow::verify

#endif // STOW_VERIFY_INDEXSET_H
