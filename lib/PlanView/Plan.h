//===- Plan.h - A plan as its readers see it --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANVIEW_PLAN_H
#define STOW_PLANVIEW_PLAN_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <string>
#include <vector>

/// The JSON report, field by field; docs/reports.md gives the meaning of each.
/// Strings hold any bytes, and empty ones are left out.
namespace stow::view {

/// Over [lower, upper) only the bytes [begin, end) are in use.
struct Gap {
  int64_t lower = 0, upper = 0, begin = 0, end = 0;
};

struct Buffer {
  std::string kind, name, op, type, location;
  std::vector<std::string> writtenBy;
  int64_t size = 0, lower = 0, upper = 0;
  std::vector<Gap> gaps;
  /// Empty for a buffer whose address is not planned.
  llvm::SmallVector<int64_t, 1> offsets;
  /// The buffer from whose start the offsets count, instead of the arena's.
  std::optional<size_t> inside;
  bool isRecomputed = false;
};

struct Arena {
  int64_t size = 0;
  std::optional<int64_t> alignment, lowerBound;
};

struct Stage {
  std::string name;
  std::optional<uint64_t> total;
};

struct Pool {
  std::string name;
  std::optional<int64_t> capacity;
  std::optional<uint64_t> total;
  std::optional<Arena> arena;
  std::vector<std::pair<int64_t, int64_t>> reserved;
  std::vector<Stage> stages;
  std::vector<Buffer> buffers;
};

struct Unplanned {
  std::string type, location, reason;
};

struct NotCounted {
  uint64_t arguments = 0, globals = 0, stack = 0;
};

struct Copy {
  bool isToHost = false;
  std::string type, location;
  int64_t size = 0, lower = 0, upper = 0;
  double start = 0, end = 0, stall = 0;
  /// Its end on the device, as indices of a pool and of a buffer there.
  std::optional<std::pair<size_t, size_t>> buffer;
};

/// What crosses the link for one buffer of the host.
struct Traffic {
  std::string name, type, location;
  double bytesToHost = 0, bytesFromHost = 0, stall = 0;
};

/// A loop of the function's own block that holds swaps.
struct Nest {
  std::string location;
  double seconds = 0, stall = 0;

  /// The first and the last copy always stall a little.
  bool waitsForLink() const { return stall > seconds / 10; }
};

struct Swaps {
  double bytesToHost = 0, bytesFromHost = 0;
  double seconds = 0, secondsWithoutSwaps = 0;
  std::optional<double> secondsLowerBound;
  std::vector<Copy> copies;
  /// Those with the most bytes first.
  std::vector<Traffic> tensors;
  std::vector<Nest> nests;
};

struct Reruns {
  int64_t ops = 0;
  double operations = 0, otherOperations = 0, seconds = 0;
};

struct Alias {
  int64_t argument = 0, result = 0, size = 0;
  bool isCopied = false;
  /// The op that forces the copy, if one does, and where it or the value is.
  std::string reader, location;
};

struct Unsplit {
  std::string op, location, reason;
};

struct Function {
  std::string name, location;
  bool isEntry = true;
  std::vector<Pool> pools;
  std::vector<Unplanned> unplanned;
  std::optional<NotCounted> notCounted;
  std::optional<Swaps> swaps;
  std::vector<Alias> aliases, suggestedAliases;
  std::vector<Unsplit> unsplit;
  std::optional<Reruns> reruns;
  std::optional<double> seconds;
};

struct Alternative {
  int64_t leastBudget = 0;
  double seconds = 0;
};

struct Refusal {
  std::string function, pool, cause;
  int64_t capacity = 0;
  std::optional<uint64_t> leastBudget;
  double seconds = 0;
  std::optional<Alternative> withoutSwaps;
};

struct Plan {
  std::vector<Function> functions;
  std::optional<Refusal> refusal;
};

void printJson(const Plan &plan, llvm::raw_ostream &os);

/// Prints one HTML page that needs no other file.
void printPage(const Plan &plan, llvm::raw_ostream &os);

} // namespace stow::view

#endif // STOW_PLANVIEW_PLAN_H
