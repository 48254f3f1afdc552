//===- Problem.h - Buffers that need offsets --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_PROBLEM_H
#define STOW_PLANNING_OFFSETS_PROBLEM_H

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace stow::offsets {

using Bytes = int64_t;
using Time = int64_t;
/// An index into `Problem::buffers`.
using BufferId = uint32_t;
/// An index into `Problem::bins`, or `mainArena`.
using BinId = int32_t;
constexpr BinId mainArena = -1;

/// No size, address or height may exceed this.
constexpr Bytes maxBytes = Bytes(1) << 62;
constexpr Bytes maxAlignment = Bytes(1) << 32;
constexpr size_t maxBuffers = 10'000'000;
constexpr size_t maxStreams = 65'536;
constexpr size_t maxBins = 65'536;

/// Over [lower, upper) a buffer uses only its bytes [windowBegin, windowEnd).
struct Gap {
  Time lower = 0, upper = 0;
  Bytes windowBegin = 0, windowEnd = 0;
};

/// Which ends of a lifetime reach the ends of the program.
enum class Lifelong : uint8_t { None, Start, End, All };

struct Buffer {
  std::string name;
  /// The half-open lifetime.
  Time lower = 0, upper = 0;
  Bytes size = 0;
  /// The offset is a multiple of this. The size is not rounded to it.
  Bytes alignment = 1;
  std::optional<Bytes> fixedOffset;
  Lifelong lifelong = Lifelong::None;
  std::vector<Gap> gaps;
};

/// Lifetimes under a partial order, as vector clocks. Buffer `a` precedes `b`
/// when `done` of `a` is at most `ready` of `b` on every stream. Two buffers of
/// which neither precedes the other conflict, whatever their lifetimes.
struct StreamOrder {
  /// Zero for a sequential program.
  uint32_t numStreams = 0;
  /// At `buffer * numStreams + stream`: how many steps of the stream have
  /// surely finished before any use of the buffer starts.
  std::vector<uint32_t> ready;
  /// Likewise: how many steps of the stream finish its uses of the buffer. A
  /// value below `ready` counts as `ready`.
  std::vector<uint32_t> done;
};

/// Each member sits `delta` bytes above a common base, and members may overlap.
/// Unions that share a member are one union.
struct Union {
  struct Member {
    BufferId buffer = 0;
    Bytes delta = 0;
  };
  std::vector<Member> members;
};

/// Each member starts where the one before ends. `guard` bytes stay free below
/// the first while it lives, and above the last while it lives.
struct ContiguousList {
  std::vector<BufferId> members;
  Bytes guard = 0;
};

/// A buffer of `size > 0` bytes occupies `size + spare` rounded up to
/// `granule`.
struct SizeRule {
  Bytes granule = 1, spare = 0;
};

/// The addresses [begin, end).
struct AddressRange {
  Bytes begin = 0, end = 0;
};

/// Memory outside the main arena, lent while its owner is idle. Offsets in a
/// bin count from its start. A buffer with a fixed offset enters no bin.
struct Bin {
  Bytes size = 0;
  /// Takes buffers whose `upper` is at most this.
  Time freeUntil = 0;
  /// Of the bin's start. Takes buffers whose alignment divides this.
  Bytes alignment = 1;
  /// With a `StreamOrder`, the owner's clock, one entry for each stream. Takes
  /// buffers whose `done` is at most this.
  std::vector<uint32_t> ready;
  /// Takes buffers whose `lower` is at least this.
  Time freeFrom = INT64_MIN;
};

struct Problem {
  std::vector<Buffer> buffers;
  StreamOrder order;
  std::vector<Union> unions;
  /// The buffers of one group may overlap each other.
  std::vector<std::vector<BufferId>> allowedOverlaps;
  std::vector<ContiguousList> contiguousLists;
  /// Addresses of the main arena that no buffer may use.
  std::vector<AddressRange> reserved;
  SizeRule sizeRule;
  /// Pairs that share no byte, whatever their lifetimes and other constraints.
  std::vector<std::pair<BufferId, BufferId>> conflicts;
  std::vector<Bin> bins;
};

/// Where each buffer is.
struct Plan {
  std::vector<Bytes> offsets;
  /// For each buffer. Empty when the problem has no bins.
  std::vector<BinId> bins;

  BinId binOf(BufferId buffer) const {
    return bins.empty() ? mainArena : bins[buffer];
  }
};

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_PROBLEM_H
