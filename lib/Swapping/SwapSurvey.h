//===- SwapSurvey.h - Which buffers can move to the host --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SWAPPING_SWAPSURVEY_H
#define STOW_SWAPPING_SWAPSURVEY_H

#include "Allocation/ModulePlanner.h"

namespace stow {

/// A value whose bytes no other value needs while it is idle, so that they can
/// move; or a host buffer that ops need on the device.
struct Movable {
  struct Access {
    mlir::Operation *op = nullptr;
    /// The view that the op names. Null where other values use the bytes last.
    mlir::Value view;
    /// As in `swaps::Use`.
    bool reads = true, writes = false, onHost = false;
  };

  mlir::TypedValue<mlir::MemRefType> root;
  llvm::SmallVector<int64_t> largestShape;
  /// What it occupies in the pool, and what a copy moves.
  int64_t size = 0, contents = 0;
  int64_t alignment = 1;
  bool livesOnHost = false;
  /// Other blocks of its region use it too.
  bool isSpread = false;
  /// By their ops' first ticks.
  std::vector<Access> accesses;
  /// When other values may point into it, or a copy is under way.
  llvm::SmallVector<Span, 0> pinned;
  SpanSet alive;

  mlir::Block *getHome() const { return mlir::Value(root).getParentBlock(); }
};

/// What the swap planner needs to know of one function and one pool.
struct SwapSurvey {
  /// A callee's memory that is part of `fixedLoad`.
  struct Call {
    mlir::Operation *callee = nullptr;
    Span span;
    /// It allocates for itself, which adds to the whole of our arena.
    bool isOnHeap = false;
  };
  /// A slot that stays on the device.
  struct Obstacle {
    mlir::Operation *op = nullptr;
    Span alive;
    int64_t bytes = 0;
    llvm::StringRef reason;
  };

  mlir::FunctionOpInterface function;
  Timeline timeline;
  bool isEntry = false;
  std::vector<Movable> movables;
  /// By tick: all that counts against the capacity, but the movables.
  std::vector<int64_t> fixedLoad;
  /// By tick: the part of `fixedLoad` that is results not yet written.
  std::vector<int64_t> unwritten;
  std::vector<Call> calls;
  std::vector<Obstacle> obstacles;
  /// Set if a host buffer cannot be brought to the device.
  Cause failure;
};

/// Whether swaps may stand in the op's regions.
bool canSwapInside(mlir::Operation *op);

/// Whether the op writes every byte of `root` through `view`, and reads none.
bool overwrites(mlir::Operation *op, mlir::Value view, mlir::Value root);

/// Without `mayEvict`, only buffers that live on the host are movable.
SwapSurvey surveySwaps(FunctionAnalysis &analysis, const FunctionPlan &plan,
                       llvm::ArrayRef<Pool> pools, unsigned pool, bool mayEvict,
                       mlir::SymbolTableCollection &symbols);

} // namespace stow

#endif // STOW_SWAPPING_SWAPSURVEY_H
