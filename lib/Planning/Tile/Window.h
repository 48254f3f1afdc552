//===- Window.h - The part of an axis that each trip holds ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_WINDOW_H
#define STOW_PLANNING_TILE_WINDOW_H

#include "Planning/Model/Graph.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <tuple>

namespace stow::tile {

using model::Access;
using model::Axis;
using model::Graph;
using model::OpId;
using model::ValueId;

/// `size` positions that slide along an axis as a loop runs. A window stops at
/// the axis's ends and never shrinks, so every slice has one static shape.
struct Window {
  int64_t step = 0, base = 0;
  /// The least and the greatest start.
  int64_t first = 0, last = 0;
  int64_t size = 0;

  /// Consecutive slices. The last overlaps the one before it, if need be.
  static Window cut(int64_t extent, int64_t size) {
    return {size, 0, 0, extent - size, size};
  }

  int64_t getStart(int64_t trip) const {
    return std::clamp(step * trip + base, first, last);
  }

  /// The nearest window within [0, extent). It holds every position of this
  /// one that is in that range.
  Window confine(int64_t extent) const {
    int64_t kept = std::min(size, extent);
    return {step, base, std::clamp<int64_t>(first, 0, extent - kept),
            std::clamp<int64_t>(last, 0, extent - kept), kept};
  }

  /// Whether it moves by a whole step on every trip.
  bool slides(int64_t trips) const {
    return first <= base && base + step * (trips - 1) <= last;
  }

  /// What is read of an operand, or nothing if the divisor leaves a remainder.
  std::optional<Window> read(const Access &access, int64_t extent) const {
    std::optional<Window> padded = reach(access);
    return padded ? std::optional(padded->confine(extent)) : std::nullopt;
  }

  /// The same, with the padding that lies outside the operand.
  std::optional<Window> reach(const Access &access) const {
    Window read{step * access.stride, base * access.stride + access.offset,
                first * access.stride + access.offset,
                last * access.stride + access.offset,
                (size - 1) * access.stride + access.span};
    if (access.divisor != 1) {
      for (int64_t *field :
           {&read.step, &read.base, &read.first, &read.last, &read.size}) {
        if (*field % access.divisor != 0 &&
            (!access.isSpread || field == &read.step))
          return std::nullopt;
        *field = llvm::divideCeilSigned(*field, access.divisor);
      }
    }
    return read;
  }

  /// A window that holds both on every trip. Their steps must be equal.
  Window join(const Window &other, int64_t extent) const {
    Window hull{step, std::min(base, other.base), std::min(first, other.first),
                std::min(last, other.last), 0};
    for (const Window *part : {this, &other})
      hull.size =
          std::max(hull.size, part->size + std::max({part->base - hull.base,
                                                     part->first - hull.first,
                                                     part->last - hull.last}));
    return hull.confine(extent);
  }

  /// Whether every position is in some trip's window.
  bool covers(int64_t extent, int64_t trips) const {
    return getStart(0) == 0 && step <= size &&
           getStart(trips - 1) + size == extent;
  }

  /// Whether every position is in exactly one trip's window.
  bool partitions(int64_t extent, int64_t trips) const {
    return covers(extent, trips) && size * trips == extent;
  }

  bool operator==(const Window &other) const {
    return std::tie(step, base, first, last, size) ==
           std::tie(other.step, other.base, other.first, other.last,
                    other.size);
  }
};

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_WINDOW_H
