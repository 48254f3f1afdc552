//===- Memory.h - Memory that notices every misuse --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TEST_GPU_STANDIN_MEMORY_H
#define STOW_TEST_GPU_STANDIN_MEMORY_H

#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace stand_in {

/// Reports a misuse of the driver, and ends the process with status 70.
[[noreturn]] void reject(const std::string &message);

inline constexpr size_t mostStreams = 4;

/// For each stream, the last op that is known to be over. Ops count from 1, in
/// the order in which they are issued.
using Clock = std::array<uint32_t, mostStreams>;

/// The op that is running.
struct Actor {
  uint32_t op;
  size_t stream;
  Clock clock;
  uint32_t thread = 0;
};

enum class Space : uint8_t { Pageable, Pinned, Device };
enum class Access : uint8_t { Read, Write };

/// Device addresses are not the host's, so a host access faults. None is used
/// twice, so an access after a free is noticed.
class Memory {
public:
  uint64_t allocate(size_t bytes);
  void free(uint64_t address);
  void pin(char *begin, size_t bytes);
  void unpin(char *begin);

  Space getSpace(uint64_t address);

  /// Numbers an op, and keeps its name for reports.
  uint32_t addOp(size_t stream, std::string name);

  /// Where the bytes really are. Rejects a range that is not inside one live
  /// region of `space`, and a race with an earlier access.
  char *access(Space space, uint64_t address, size_t bytes, Access kind,
               const Actor &actor);

  size_t liveBytes = 0, liveAllocations = 0;
  size_t getPinnedCount() const { return pinned.size(); }

private:
  /// The last accesses to one byte.
  struct History {
    uint32_t writer, writerThread, readerThread;
    Clock readers;
  };

  struct Region {
    Region(uint64_t address, size_t bytes);
    ~Region() { std::free(history); }

    uint64_t address;
    size_t bytes;
    std::vector<char> storage;
    History *history;
  };

  struct Op {
    size_t stream;
    std::string name;
  };

  Region *findOnDevice(uint64_t address);
  Region *findPinned(uint64_t address);
  void note(History &history, Access kind, const Actor &actor);

  std::vector<std::unique_ptr<Region>> device;
  std::map<uint64_t, Region> pinned;
  std::vector<Op> ops{1};
};

} // namespace stand_in

#endif // STOW_TEST_GPU_STANDIN_MEMORY_H
