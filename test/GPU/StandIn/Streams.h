//===- Streams.h - Streams that run as late as they may ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TEST_GPU_STANDIN_STREAMS_H
#define STOW_TEST_GPU_STANDIN_STREAMS_H

#include "Memory.h"

#include <deque>
#include <functional>

namespace stand_in {

/// A place in a stream's work, as an event holds it.
struct Point {
  size_t stream = 0;
  Clock clock = {};
};

/// An op runs only when the host waits for something that comes after it. Time
/// is made up: it shows what could overlap, and says nothing about a GPU.
class Streams {
public:
  /// Runs an op, and returns its seconds.
  using Work = std::function<double(const Actor &)>;
  enum Kind : uint8_t { Kernel, Swap, Other };

  explicit Streams(Memory &memory) : memory(memory) {}

  /// The default stream and each blocking one wait for each other's earlier
  /// ops.
  enum Role : uint8_t { Default, Blocking, NonBlocking };

  size_t add(Role role);
  size_t size() const { return streams.size(); }

  void issue(size_t stream, Kind kind, std::string name, Work work);
  Point record(size_t stream);
  void waitFor(size_t stream, const Point &point);
  void synchronize(const Point &point);

  /// When `point` was reached. The host must have waited for it.
  double getSeconds(const Point &point) const;

  size_t countUnfinished() const;
  size_t countSwaps() const { return swaps.size(); }
  size_t countSwapsBesideKernels() const;

private:
  struct Pending {
    uint32_t op;
    Kind kind;
    Clock clock;
    double issued;
    Work work;
  };

  struct Stream {
    Role role;
    std::deque<Pending> pending;
    Clock clock = {};
  };

  struct Span {
    double start, end;
  };

  void runUpTo(size_t stream, uint32_t op);

  Memory &memory;
  std::vector<Stream> streams;
  Clock hostClock = {};
  double hostSeconds = 0;
  /// By op.
  std::vector<double> ends{0};
  std::vector<Span> kernels, swaps;
};

} // namespace stand_in

#endif // STOW_TEST_GPU_STANDIN_STREAMS_H
