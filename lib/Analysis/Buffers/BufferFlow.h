//===- BufferFlow.h - Where buffers are made, go and are used ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_BUFFERFLOW_H
#define STOW_ANALYSIS_BUFFERS_BUFFERFLOW_H

#include "Analysis/Buffers/CalleeSummary.h"
#include "Analysis/Buffers/Timeline.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"

namespace stow {

using HolderId = unsigned;
using SiteId = unsigned;

/// A place where the program asks for memory.
struct Site {
  enum class Kind : uint8_t {
    /// A `memref.alloc`.
    Allocation,
    /// Scratch that an op declares through MemoryNeedsOpInterface.
    Workspace,
    /// A callee's frame.
    Frame,
    /// The scratch of all iterations of a parallel loop.
    Lanes,
    /// A buffer that a callee may allocate and hand over.
    CallResult,
    /// A buffer from an allocator that we cannot replace.
    OtherAllocation,
  };

  Kind kind = Kind::Allocation;
  mlir::Operation *op = nullptr;
  /// Which of the op's workspaces, frames or results.
  unsigned index = 0;
  mlir::BaseMemRefType type;
  HolderId holder = 0;
};

/// Why something cannot be done to a buffer, and the op that is to blame.
struct Cause {
  mlir::Operation *op = nullptr;
  llvm::StringRef reason;

  explicit operator bool() const { return op != nullptr; }
};

/// A value through which buffers can be reached, with all its views.
struct Holder {
  struct Use {
    mlir::Operation *op = nullptr;
    /// The view that the op names.
    mlir::Value value;
    bool reads = false, writes = false;
    /// As `writes`, but false for a call whose callee is known only to read,
    /// and true for an op that writes without saying where.
    bool changes = writes;

    /// Otherwise the op only hands the buffer on.
    bool isAccess() const { return reads || writes; }
  };

  /// Null for workspaces and frames, which have no value yet.
  mlir::Value value;
  int64_t definitionTick = 0;
  mlir::Block *block = nullptr;
  /// Set if the holder always holds the latest buffer of this site.
  std::optional<SiteId> site;

  /// In the timeline's order.
  llvm::SmallVector<Use, 2> uses;
  llvm::SmallVector<HolderId, 1> sources, targets;
  llvm::SmallVector<mlir::Operation *, 0> deallocations;
  Cause escape;
  int64_t alignment = 1;
  bool returned = false;
  /// It may also be given memory that comes from no site and no argument.
  bool foreign = false;
  /// The pointer of one of its views may differ from its own.
  bool isShifted = false;
  /// Its pointer may be poison, and so cannot be compared.
  bool mayBePoison = false;
};

/// The graph along which buffers travel through a function: through selects,
/// block arguments, regions, calls, addresses and ops that we do not know.
struct BufferFlow {
  BufferFlow(mlir::FunctionOpInterface function, const Timeline &timeline,
             SummaryLookup lookup);

  std::optional<HolderId> findHolder(mlir::Value value) const;

  /// Calls `merge(into, from)` until each holder has got, directly or through
  /// others, what every holder that it reaches has.
  void propagateBackward(llvm::function_ref<void(HolderId, HolderId)>) const;

  /// The holders that `start` reaches along `edges`, itself first. The search
  /// passes only holders that `accept` accepts.
  llvm::SmallVector<HolderId>
  reach(llvm::ArrayRef<HolderId> start,
        llvm::SmallVector<HolderId, 1> Holder::*edges,
        llvm::function_ref<bool(HolderId)> accept = nullptr) const;

  std::vector<Holder> holders;
  std::vector<Site> sites;
  llvm::DenseMap<mlir::Value, HolderId> holderOfValue;
  llvm::SmallVector<mlir::Operation *> returns;
  /// Holders that edges connect, in either direction, have the same class.
  llvm::IntEqClasses connected;
};

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_BUFFERFLOW_H
