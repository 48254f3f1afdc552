//===- PlanOptions.h - Options of the memory planner ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANOPTIONS_H
#define STOW_PLANOPTIONS_H

#include "stow/Planning/Offsets/Solver.h"
#include "llvm/Support/CommandLine.h"

namespace stow {

/// Where a public function's arena comes from.
enum class ArenaSource : uint8_t {
  /// The heap, on entry.
  Alloc,
  /// A further argument.
  Argument,
  /// A global; results then become out-parameters.
  Global,
};

enum class SwapStrategy : uint8_t {
  /// A search for the least predicted time.
  Time,
  /// The rule of MegEngine's MemorySwap, as a baseline.
  Greedy,
};

enum class SwapLowering : uint8_t { Serial, Async };

/// Reads "4096", "256KiB" or "1.5 MB", and rounds down to whole bytes.
std::optional<int64_t> parseByteCount(llvm::StringRef text);

inline llvm::cl::ValuesClass getArenaSourceNames() {
  return {clEnumValN(ArenaSource::Alloc, "alloc", "From the heap"),
          clEnumValN(ArenaSource::Argument, "argument", "From the caller"),
          clEnumValN(ArenaSource::Global, "global", "In a global")};
}

inline llvm::cl::ValuesClass getEffortNames() {
  return {clEnumValN(offsets::Effort::Low, "low", "Greedy only"),
          clEnumValN(offsets::Effort::Default, "default", "A short search"),
          clEnumValN(offsets::Effort::High, "high", "A long search")};
}

inline llvm::cl::ValuesClass getSwapStrategyNames() {
  return {clEnumValN(SwapStrategy::Time, "time", "The least predicted time"),
          clEnumValN(SwapStrategy::Greedy, "greedy", "Long gaps at the peak")};
}

inline llvm::cl::ValuesClass getSwapLoweringNames() {
  return {clEnumValN(SwapLowering::Serial, "serial", "Where they start"),
          clEnumValN(SwapLowering::Async, "async", "As tasks")};
}

} // namespace stow

#endif // STOW_PLANOPTIONS_H
