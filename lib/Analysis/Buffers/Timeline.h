//===- Timeline.h - A function's ops in one order ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_TIMELINE_H
#define STOW_ANALYSIS_BUFFERS_TIMELINE_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMap.h"

namespace stow {

/// The ticks `begin` to `end`, both included.
struct Span {
  int64_t begin = 0, end = 0;

  bool contains(int64_t tick) const { return begin <= tick && tick <= end; }
  bool contains(Span other) const {
    return begin <= other.begin && other.end <= end;
  }
};

/// Gives every op and block of a function a span of ticks, such that control
/// moves backwards only inside a loop's span.
class Timeline {
public:
  explicit Timeline(mlir::Operation *function);

  Span getSpan(mlir::Operation *op) const { return opSpans.at(op); }
  Span getSpan(mlir::Block *block) const { return blockSpans.at(block); }
  int64_t getDefinitionTick(mlir::Value value) const;
  int64_t getNumTicks() const { return opEndingAt.size(); }

  /// All ops of the function, by their first tick.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  /// The blocks of a region, by their first tick.
  llvm::SmallVector<mlir::Block *> getBlocks(mlir::Region &region) const;
  /// Null if no op ends at this tick.
  mlir::Operation *getOpEndingAt(int64_t tick) const {
    return opEndingAt[tick];
  }

  bool isInLoop(int64_t tick) const { return innermostLoop[tick] >= 0; }
  /// The outermost loop round `tick` that begins after `after`.
  std::optional<Span> getOutermostLoop(int64_t tick, int64_t after = -1) const;

  /// Whether a region of `op` may run twice when `op` runs once.
  static bool mayRepeatRegions(mlir::Operation *op);

private:
  struct Loop {
    Span span;
    int parent = -1;
  };

  int64_t takeTick(mlir::Operation *ending = nullptr);
  void number(mlir::Operation *op);
  void number(mlir::Region &region);
  void nestLoops();

  llvm::DenseMap<mlir::Operation *, Span> opSpans;
  llvm::DenseMap<mlir::Block *, Span> blockSpans;
  std::vector<mlir::Operation *> ops, opEndingAt;
  std::vector<Loop> loops;
  std::vector<int> innermostLoop;
};

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_TIMELINE_H
