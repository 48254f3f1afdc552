//===- Lifetimes.h - When each buffer's bytes are needed --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_BUFFERS_LIFETIMES_H
#define STOW_ANALYSIS_BUFFERS_LIFETIMES_H

#include "Analysis/Buffers/HappensBefore.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/IntervalTree.h"

namespace stow {

/// Sorted spans that do not touch.
class SpanSet {
public:
  /// The set may grow by more than `other`: past a limit, the last gaps are
  /// closed so that merging stays cheap.
  void merge(const SpanSet &other);
  void add(Span span);
  bool contains(int64_t tick) const;
  bool overlaps(const SpanSet &other) const;

  bool empty() const { return spans.empty(); }
  Span getHull() const { return {spans.front().begin, spans.back().end}; }
  llvm::ArrayRef<Span> getSpans() const { return spans; }

private:
  llvm::SmallVector<Span, 1> spans;
};

/// The same ticks as sorted spans that do not touch, however many that takes.
llvm::SmallVector<Span> joinSpans(llvm::SmallVector<Span> spans);

/// All that may happen to a buffer once a holder has it.
struct Fate {
  SpanSet alive;
  Ordering ordering;
  Cause escape;
  int64_t alignment = 1;
  bool returned = false;
  /// A `memref.dealloc` may free it.
  bool freed = false;
  bool changed = false;
  /// A view's pointer may differ from the buffer's.
  bool shifted = false;

  void merge(const Fate &other);
};

class Lifetimes {
public:
  Lifetimes(mlir::FunctionOpInterface function, const Timeline &timeline,
            const BufferFlow &flow);

  const Fate &getFate(HolderId holder) const { return fates[holder]; }
  /// Whether some ops of the function may run at the same time.
  bool isConcurrent() const { return concurrent; }

  /// The holders that may still need a buffer from `source` when `op` starts.
  /// If `op` is the source's own site, they hold buffers of earlier trips.
  llvm::SmallVector<HolderId> getLiveHolders(HolderId source,
                                             mlir::Operation *op) const;

  /// Whether the holder has its value whenever `op` runs.
  bool isDefinedBefore(HolderId holder, mlir::Operation *op) const;

  /// When the holder itself, or a view of it, is needed.
  const SpanSet &getOwnSpans(HolderId holder) const { return own[holder]; }

private:
  SpanSet computeOwnSpans(const Holder &holder) const;
  /// Those whose own spans contain `tick`.
  llvm::SmallVector<HolderId> getNeededHolders(int64_t tick) const;

  const Timeline &timeline;
  const BufferFlow &flow;
  mlir::DominanceInfo dominance;
  bool concurrent = false;
  std::vector<SpanSet> own;
  std::vector<Fate> fates;
  /// Over `own`. Few functions need it, so it is made on demand.
  mutable llvm::BumpPtrAllocator allocator;
  mutable std::optional<llvm::IntervalTree<int64_t, HolderId>> spanIndex;
};

} // namespace stow

#endif // STOW_ANALYSIS_BUFFERS_LIFETIMES_H
