//===- MemoryPlan.h - Where every buffer of a module goes -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_MEMORYPLAN_H
#define STOW_ALLOCATION_MEMORYPLAN_H

#include "Analysis/Buffers/BufferFlow.h"
#include "Analysis/Target/Pools.h"

namespace stow {

/// The one reason for a heap buffer that `stow.bound` cures.
inline constexpr llvm::StringLiteral unboundedSize = "its size has no bound";

/// What callers must give the results that `arena=global` makes arguments.
inline constexpr unsigned outParameterAlignment = 64;

struct BufferPlan {
  enum class Placement : uint8_t {
    /// At constant offsets in a frame.
    Slot,
    /// An allocation that the function returns.
    Result,
    /// An allocation that could not be planned.
    Heap,
  };

  Site site;
  Placement placement = Placement::Slot;
  unsigned pool = 0;
  /// The most bytes that it takes, if there is a bound.
  std::optional<int64_t> size;
  /// The largest extents on which `size` relies without proof, and that are
  /// therefore checked at run time. The others are dynamic.
  llvm::SmallVector<int64_t, 0> unprovedShape;
  /// What its elements and users need, and that raised to the pool's.
  int64_t leastAlignment = 1, alignment = 1;
  /// From its first to its last tick.
  Span alive;
  /// The parts of `alive` in which a slot's bytes are not needed.
  llvm::SmallVector<Span, 0> idle;
  /// The values that may point to one of its offsets when it is made: to the
  /// buffer of an earlier trip, or of a slot with which it takes turns.
  llvm::SmallVector<mlir::Value, 0> avoided;

  /// A slot has one offset more than it avoids values.
  unsigned frame = 0;
  llvm::SmallVector<int64_t, 1> offsets;
  /// Set if the offset counts from the start of this result instead.
  std::optional<SiteId> lender;
  /// Or from the first aligned address of this one of the function's `donors`.
  std::optional<unsigned> donor;
  /// The op after which a slot's bytes belong to nothing, if there is one.
  mlir::Operation *diesAfter = nullptr;

  /// Whenever it is made, the caller gets it and knows that it is its own.
  bool isHandedOver = false;
  /// A result that holds slots until it is written, and so is made on entry.
  bool isLent = false;

  /// Why it is on the heap, and the op that causes this.
  Cause unplanned;
  /// Whether it is up to us to free it.
  bool needsFree = false;
  /// It is then freed at each return that does not return it.
  bool mayBeReturned = false;
  /// When it is returned, the caller cannot tell that it is its own.
  bool isLostToCaller = false;
  /// A view's pointer may lie inside it instead of at its start.
  bool isShifted = false;
  /// Set for a callee's result that is new only if it is none of these.
  std::optional<CalleeSummary::Result> alternatives;
  /// Null stands for every return.
  mlir::Operation *freeAfter = nullptr;
  /// Where its value does not reach `freeAfter`, its addresses are noted in
  /// memory from this op on.
  mlir::Operation *trackFrom = nullptr;
};

/// A block of bytes whose slots are placed by one run of the solver.
struct FramePlan {
  enum class Kind : uint8_t { Arena, Argument, Lane };

  Kind kind = Kind::Arena;
  unsigned pool = 0;
  /// The parallel loop of a lane.
  mlir::Operation *loop = nullptr;
  /// The results that may point into an argument; none for scratch.
  llvm::SmallVector<unsigned, 1> results;
  std::vector<SiteId> buffers;

  int64_t size = 0, alignment = 1;
  /// No offsets give a smaller size.
  int64_t lowerBound = 0;
  /// The most bytes of the frame that live slots and their padding cover.
  int64_t peakLoad = 0;
  /// When most bytes are alive, lent results and what they hold included.
  int64_t peakTick = 0;

  bool isScratch() const { return kind != Kind::Lane && results.empty(); }
};

/// What a function and its callees take from one pool beside its frames.
struct HeapUsage {
  struct Load {
    mlir::Operation *op = nullptr;
    Span span;
    int64_t bytes = 0;
    /// Unset for a callee's bytes, and for bookkeeping.
    std::optional<SiteId> site;
  };

  llvm::SmallVector<Load, 0> loads;
  int64_t peak = 0, peakTick = 0;
  /// What may stay allocated after the return, beside the results that the
  /// caller owns.
  int64_t leftOver = 0;
  /// Nothing is freed before the function returns.
  bool onlyGrows = false;
  /// Set if there is no bound.
  Cause unbounded;
  /// What is alive at the peak, as the op and its bytes.
  llvm::SmallVector<std::pair<mlir::Operation *, int64_t>, 0> atPeak;
};

/// A donated argument whose bytes slots take once it is dead.
struct Donor {
  mlir::BlockArgument argument;
  unsigned pool = 0;
  /// The bytes that are left wherever the argument starts.
  int64_t size = 0, alignment = 1;
  int64_t freeFrom = 0;
};

struct FunctionPlan {
  mlir::FunctionOpInterface function;
  /// It may be called from outside, so the budget applies to it.
  bool isEntry = false;
  std::vector<BufferPlan> buffers;
  std::vector<FramePlan> frames;
  std::vector<Donor> donors;
  /// Deallocations of buffers that are now slots.
  std::vector<mlir::Operation *> obsoleteFrees;
  /// By pool.
  llvm::SmallVector<HeapUsage, 0> heap;
  /// By pool: the arguments, constants and stack buffers that are to count.
  llvm::SmallVector<int64_t, 0> counted;

  /// Null if the function has no scratch in this pool.
  const FramePlan *getScratch(unsigned pool) const;
  /// Whether offsets in the frame are addresses in the pool.
  bool isAbsolute(const FramePlan &frame) const {
    return frame.isScratch() && isEntry;
  }
  /// The bytes that the budget counts.
  int64_t getTotal(unsigned pool) const;
};

struct ModulePlan {
  llvm::SmallVector<Pool, 0> pools;
  /// Callees come before their callers.
  std::vector<FunctionPlan> functions;
  llvm::SmallVector<Counted, 3> counted;

  mlir::MemRefType getType(const FramePlan &frame) const;
};

} // namespace stow

#endif // STOW_ALLOCATION_MEMORYPLAN_H
