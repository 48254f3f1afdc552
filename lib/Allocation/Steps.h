//===- Steps.h - The steps that plan one function ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_STEPS_H
#define STOW_ALLOCATION_STEPS_H

#include "Allocation/AddressConstraints.h"
#include "Allocation/ModulePlanner.h"

namespace stow {

/// How a function is called, and so what it may ask of its callers.
struct CallingContext {
  bool isRecursive = false;
  bool takesScratchFrames = false;
  bool takesResultFrames = false;
};

/// How arguments and results alias, as it is before any buffer is planned.
CalleeSummary summarizeFlow(const FunctionAnalysis &analysis);

/// Adds the planned frames and the sizes of fresh results.
void summarizePlan(const FunctionAnalysis &analysis, const FunctionPlan &plan,
                   const ModulePlan &module, CalleeSummary &summary);

/// Decides for each site whether it becomes a slot, and of which frame.
/// `plan.buffers` then matches the flow's sites, followed by the lanes.
mlir::LogicalResult placeSites(FunctionAnalysis &analysis,
                               const CalleeSummary &summary,
                               CallingContext context,
                               llvm::ArrayRef<Pool> pools, FunctionPlan &plan);

/// Decides where heap buffers are freed.
void planFrees(const FunctionAnalysis &analysis, FunctionPlan &plan);

/// What a callee takes from a pool while it runs, beside its frames.
using CalleeUsage =
    llvm::function_ref<HeapUsage(mlir::CallOpInterface, unsigned pool)>;

/// The peak of one pool's results, unplanned buffers and callees.
HeapUsage measureHeap(FunctionAnalysis &analysis, const FunctionPlan &plan,
                      unsigned pool, CalleeUsage calleeUsage);

/// Fills `plan.counted` with the `kinds` that the function and its callees use.
void countGivenBuffers(FunctionAnalysis &analysis, llvm::ArrayRef<Pool> pools,
                       llvm::ArrayRef<Counted> kinds,
                       mlir::SymbolTableCollection &symbols,
                       FunctionPlan &plan);

/// One offset of a slot.
using SlotCopy = std::pair<SiteId, unsigned>;

/// Slots that take one offset.
using SlotGroup = llvm::SmallVector<SlotCopy>;

/// Groups of slots that reach one value and never need their bytes at once,
/// such as the results of two branches.
std::vector<SlotGroup> coalesceSlots(const FunctionAnalysis &analysis,
                                     const FunctionPlan &plan);

/// Whether nothing ties the slot to an offset of its own.
bool mayShareOffset(const FunctionAnalysis &analysis, const BufferPlan &buffer);

/// In a chain of branches or loops, a value may hold the buffer of any earlier
/// link, so all those buffers count as alive, though only a few are. Where that
/// takes fewer bytes, this lets such slots take turns at a few offsets: each
/// avoids the values that are live when it is made. Updates `groups`.
void rotateSlots(const FunctionAnalysis &analysis, FunctionPlan &plan,
                 std::vector<SlotGroup> &groups);

/// When a slot's bytes are needed.
SpanSet getAliveSpans(const FunctionAnalysis &analysis,
                      const BufferPlan &buffer);

/// Finds the offsets in all frames.
mlir::LogicalResult solveFrames(FunctionAnalysis &analysis,
                                llvm::ArrayRef<Pool> pools,
                                const PlannerOptions &options,
                                const PlanObserver &observer,
                                FunctionPlan &plan);

} // namespace stow

#endif // STOW_ALLOCATION_STEPS_H
