//===- Ownership.h - Who holds which bytes at one point ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_VERIFY_OWNERSHIP_H
#define STOW_TRANSFORMS_VERIFY_OWNERSHIP_H

#include "stow/Dialect/MemoryOps.h"

#include <map>
#include <set>

namespace stow {

/// Bytes of an arena that a slot covers, or the memory behind an argument.
struct Extent {
  /// Numbers the arena.
  unsigned space = 0;
  int64_t begin = 0, end = 0;
  /// The first slot with these bytes; null for an argument.
  SlotOp slot;
  mlir::Value arena;
};

/// That a value may point into an extent. Values are numbered by the caller.
struct Claim {
  unsigned value = 0;
  unsigned extent = 0;
  /// The slot that made the buffer. It is `current` until it runs again.
  SlotOp slot;
  /// The number of the slot's own value, while the buffer is its latest.
  std::optional<unsigned> current;

  bool operator<(const Claim &other) const {
    return std::tie(value, extent, current) <
           std::tie(other.value, other.extent, other.current);
  }
};

/// How a value lost its bytes.
struct Eviction {
  SlotOp victim, intruder;
  mlir::Operation *writer = nullptr;
};

/// What may hold on some path to a point of the program.
class Ownership {
public:
  explicit Ownership(const std::vector<Extent> &extents) : extents(&extents) {}

  /// Adds another path, and tells whether that added anything.
  bool join(const Ownership &other);

  bool add(const Claim &claim);
  void remove(const Claim &claim);
  void forget(unsigned value);
  void evict(unsigned value, const Eviction &eviction);

  llvm::SmallVector<Claim> getClaims(unsigned value) const;
  llvm::SmallVector<Claim> getOverlapping(unsigned extent) const;
  const Eviction *getEviction(unsigned value) const;

private:
  /// The space, the width of the size in bits, and the first byte. Within one
  /// width, what overlaps a range starts near it.
  using Address = std::tuple<unsigned, unsigned, int64_t>;
  Address getAddress(unsigned extent) const;

  const std::vector<Extent> *extents;
  std::set<Claim> byValue;
  std::set<std::pair<Address, Claim>> byAddress;
  std::map<unsigned, Eviction> evictions;
};

} // namespace stow

#endif // STOW_TRANSFORMS_VERIFY_OWNERSHIP_H
