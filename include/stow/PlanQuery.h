//===- PlanQuery.h - Reads a plan from planned IR ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANQUERY_H
#define STOW_PLANQUERY_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/MemoryOps.h"

namespace stow {

/// A block of bytes in which slots lie.
struct PlannedArena {
  enum class Kind : uint8_t {
    /// A `stow.arena` that the function allocates on entry.
    Alloc,
    /// A `stow.arena` that stands for a `memref.global`.
    Global,
    /// An argument that the caller provides.
    Argument,
    /// A `stow.lane`: one parallel iteration's part of a slot.
    Lane,
    /// The allocation of a result, which holds slots until it is written.
    Result,
    /// A `stow.borrow`: the bytes of a donated argument, once that is dead.
    Donated,
  };

  Kind kind = Kind::Alloc;
  /// A `memref<Nxi8>`, where N is `size`.
  mlir::Value value;
  mlir::StringAttr pool;
  int64_t size = 0;
};

struct PlannedSlot {
  SlotOp op;
  const PlannedArena *arena = nullptr;
  /// From the start of the arena. There are several where a loop needs several
  /// buffers at once, and the op picks one at run time.
  llvm::ArrayRef<int64_t> offsets;
  /// The most bytes that the buffer takes.
  int64_t size = 0;

  /// Trip `t` of the loop round the op takes the offset `turns[t %
  /// turns.size()]`, as the halves of a double buffer do. Empty if only
  /// addresses tell.
  llvm::SmallVector<int64_t, 3> turns;
};

struct PlannedSwap {
  SwapOpInterface op;
  /// The `stow.wait` after which the copy has finished.
  mlir::Operation *wait = nullptr;
  bool isToHost = false;
  /// The slots of which the two ends are views. Null for other buffers, such
  /// as arguments, results and constants.
  const PlannedSlot *device = nullptr, *host = nullptr;
  /// The bytes that are copied, if the shape is static.
  std::optional<int64_t> size;

  /// In elements, outermost first; `ShapedType::kDynamic` where only the run
  /// tells. An end that is not strided has no strides.
  llvm::ArrayRef<int64_t> sizes;
  llvm::SmallVector<int64_t, 4> sourceStrides, targetStrides;

  /// Nothing is copied if this is false. Null for a copy that always runs.
  mlir::Value condition;
};

/// The plan of one function, read after `stow-plan-memory` and before
/// `stow-lower`, as a pipeline with `lower=none` leaves it. All lists are in
/// program order, and empty for a function that is not planned.
///
/// It can be used as an analysis of a function. Changing the function makes it
/// stale.
class PlanQuery {
public:
  /// `function` implements `FunctionOpInterface`.
  explicit PlanQuery(mlir::Operation *function);
  PlanQuery(PlanQuery &&) = default;
  PlanQuery &operator=(PlanQuery &&) = default;

  llvm::ArrayRef<PlannedArena> getArenas() const { return arenas; }
  llvm::ArrayRef<PlannedSlot> getSlots() const { return slots; }
  llvm::ArrayRef<PlannedSwap> getSwaps() const { return swaps; }

  /// The argument whose buffer a result is, by `stow.alias`.
  std::optional<unsigned> getAliasedArgument(unsigned result) const {
    return result < aliased.size() ? aliased[result] : std::nullopt;
  }

  /// The bytes of the pool's arenas, without lanes and lent bytes.
  int64_t getArenaSize(llvm::StringRef pool) const;
  /// An alignment that suits each arena of the function.
  int64_t getArenaAlignment() const { return alignment; }

  /// The slot of which `buffer` is a view, or null.
  const PlannedSlot *findSlot(mlir::Value buffer) const;

private:
  void findArenas(mlir::FunctionOpInterface function);

  std::vector<PlannedArena> arenas;
  std::vector<PlannedSlot> slots;
  std::vector<PlannedSwap> swaps;
  std::vector<std::optional<unsigned>> aliased;
  llvm::DenseMap<mlir::Value, size_t> slotOfValue;
  int64_t alignment = 1;
};

} // namespace stow

#endif // STOW_PLANQUERY_H
