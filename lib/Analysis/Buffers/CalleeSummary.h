//===- CalleeSummary.h - What callers know of a function --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_CALLEESUMMARY_H
#define STOW_ANALYSIS_BUFFERS_CALLEESUMMARY_H

#include "mlir/Interfaces/CallInterfaces.h"

namespace stow {

struct CalleeSummary {
  struct Argument {
    /// The callee may free the buffer, or use it after it has returned.
    bool escapes = false;
    int64_t alignment = 1;
    bool changes = true;

    bool operator==(const Argument &other) const {
      return escapes == other.escapes && alignment == other.alignment &&
             changes == other.changes;
    }
  };

  struct Global {
    mlir::FlatSymbolRefAttr name;
    mlir::MemRefType type;
  };

  struct Result {
    /// The arguments that it may be a view of.
    llvm::SmallVector<unsigned, 1> arguments;
    /// It is always a new buffer that nothing else points to.
    bool fresh = false;
    /// It may be memory that is neither an argument nor in a frame.
    bool foreign = false;
    /// The most bytes that it takes when it is new.
    std::optional<int64_t> size;
    unsigned pool = 0;

    /// It may be a buffer that the callee has allocated.
    bool mayBeNew = false;
    /// The globals, and the earlier results, whose buffer it may be.
    llvm::SmallVector<Global, 0> globals;
    llvm::SmallVector<unsigned, 0> earlierResults;
    /// It may be some other memory, such as one whose address was loaded.
    bool isOpaque = false;
    /// Its pointer may differ from that of the buffer which it views.
    bool isShifted = false;

    bool hasAlternatives() const {
      return !arguments.empty() || !globals.empty() || !earlierResults.empty();
    }
    /// Whether the caller frees it, unless it has an alternative's pointer.
    bool passesOwnership() const {
      return mayBeNew && !isOpaque && !(isShifted && hasAlternatives());
    }
    /// Allows for all that `other` may be. Tells whether that is more.
    bool merge(const Result &other);
  };

  /// A block of bytes that each call passes as a further argument.
  struct Frame {
    mlir::MemRefType type;
    int64_t alignment = 1;
    unsigned pool = 0;
    /// The results that may point into it; none for scratch.
    llvm::SmallVector<unsigned, 1> results;
    /// The frame is one fresh result, so freeing that result frees the frame.
    bool isWholeResult = false;
  };

  llvm::SmallVector<Argument, 0> arguments;
  llvm::SmallVector<Result, 0> results;
  llvm::SmallVector<Frame, 0> frames;
};

/// Gives null when the callee is not known.
using SummaryLookup =
    llvm::function_ref<const CalleeSummary *(mlir::CallOpInterface)>;

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_CALLEESUMMARY_H
