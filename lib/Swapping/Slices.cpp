//===- Slices.cpp - Stream large host buffers in slices -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/Slices.h"

#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "Swapping/SwapSurvey.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;

/// Each view that ops read, with those reads.
using Slices = llvm::MapVector<Value, SmallVector<OpOperand *>>;

/// Whether the op would do the same with a contiguous copy of the operand.
static bool onlyReads(OpOperand &operand) {
  Operation *op = operand.getOwner();
  return !isa<SwapOpInterface, CallOpInterface>(op) &&
         mayRead(op, operand.get()) && !mayWrite(op, operand.get()) &&
         llvm::none_of(op->getResultTypes(), mayHoldBuffer);
}

using Updates = DenseMap<Operation *, Value>;

static bool staysInSwappableOps(Block *block) {
  for (Operation *outer = block->getParentOp();
       !isa<FunctionOpInterface>(outer); outer = outer->getParentOp())
    if (!canSwapInside(outer))
      return false;
  return true;
}

static bool isSmallSlice(Value view, int64_t wholeSize,
                         const DataLayout &layout) {
  auto type = dyn_cast<MemRefType>(view.getType());
  if (!type ||
      getByteSize(MemRefType::get(type.getShape(), type.getElementType()),
                  layout)
              .value_or(wholeSize) > wholeSize / 2)
    return false;
  return staysInSwappableOps(view.getParentBlock());
}

/// Nothing if any op needs more of `root` than to read a small view.
static Slices findSlices(Value root, int64_t size, const DataLayout &layout) {
  Slices slices;
  for (SmallVector<Value> views = {root}; !views.empty();)
    for (OpOperand &use : views.pop_back_val().getUses()) {
      auto [source, view] = getViewedOperand(use.getOwner());
      if (source == &use && isMemoryEffectFree(use.getOwner()))
        views.push_back(view);
      else if (onlyReads(use) && isSmallSlice(use.get(), size, layout))
        slices[use.get()].push_back(&use);
      else if (!readsOnlyShape(use.getOwner()))
        return {};
    }
  return slices;
}

/// Each op that needs the bytes of `root`, with its view if it may work on a
/// copy of that. Nothing unless `root` is written, and only by such ops.
static Updates findUpdates(Value root, int64_t size, const DataLayout &layout) {
  Updates parts;
  DenseMap<Operation *, Value> viewOf;
  DenseSet<Operation *> writers;
  for (SmallVector<Value> views = {root}; !views.empty();)
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *op = use.getOwner();
      auto [source, view] = getViewedOperand(op);
      if (source == &use && isMemoryEffectFree(op)) {
        views.push_back(view);
        continue;
      }
      if (readsOnlyShape(op) || (op->hasTrait<OpTrait::ReturnLike>() &&
                                 isa<FunctionOpInterface>(op->getParentOp())))
        continue;
      bool isPart = !isa<SwapOpInterface, CallOpInterface>(op) &&
                    isa<MemoryEffectOpInterface>(op) &&
                    !op->hasTrait<OpTrait::IsTerminator>() &&
                    llvm::none_of(op->getResultTypes(), mayHoldBuffer) &&
                    isSmallSlice(use.get(), size, layout) &&
                    staysInSwappableOps(op->getBlock());
      if (!isPart && !onlyReads(use))
        return Updates();
      if (writers.contains(op) && viewOf[op] != use.get())
        return Updates();
      if (!onlyReads(use))
        writers.insert(op);
      if (auto [entry, isNew] = parts.try_emplace(op, use.get());
          !isPart || entry->second != use.get())
        entry->second = nullptr;
      // Two copies of overlapping views would not see each other's updates.
      if (viewOf.try_emplace(op, use.get()).first->second != use.get() &&
          !onlyReads(use))
        return Updates();
    }
  return writers.empty() ? Updates() : parts;
}

static Value allocateDense(ImplicitLocOpBuilder &b, Value view,
                           Attribute space) {
  auto type = cast<MemRefType>(view.getType());
  return memref::AllocOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType(),
                         MemRefLayoutAttrInterface(), space));
}

/// Lets ops of one block work on a copy of the view, and writes that back if it
/// changes. Tells whether it does.
static bool swapAround(ArrayRef<Operation *> ops, Value view, Attribute space) {
  ImplicitLocOpBuilder b(view.getLoc(), ops.front());
  Type token = b.getType<TokenType>();
  Value copy = allocateDense(b, view, space);
  if (!overwrites(ops.front(), view, view))
    WaitOp::create(b, SwapInOp::create(b, token, view, copy));
  bool changes = false;
  for (Operation *op : ops) {
    changes |= mayWrite(op, view);
    op->replaceUsesOfWith(view, copy);
  }
  b.setInsertionPointAfter(ops.back());
  if (changes)
    WaitOp::create(b, SwapOutOp::create(b, token, copy, view));
  return changes;
}

static void swapIn(Value view, ArrayRef<OpOperand *> reads, Attribute space) {
  Block *block = view.getParentBlock();
  Operation *first = &block->back();
  for (OpOperand *read : reads)
    if (Operation *op = block->findAncestorOpInBlock(*read->getOwner());
        op && op->isBeforeInBlock(first))
      first = op;

  ImplicitLocOpBuilder b(view.getLoc(), first);
  Value copy = allocateDense(b, view, space);
  WaitOp::create(b, SwapInOp::create(b, b.getType<TokenType>(), view, copy));
  for (OpOperand *read : reads)
    read->set(copy);
}

Slicing stow::swapInSlices(ModuleOp module, ArrayRef<Pool> pools,
                           bool mayStride) {
  Slicing slicing;
  SymbolTableCollection symbols;
  module.walk([&](FunctionOpInterface function) {
    if (function.isExternal())
      return;
    SmallVector<Value> roots(function.getArguments());
    function->walk([&](memref::GetGlobalOp use) { roots.push_back(use); });
    DataLayout layout = DataLayout::closest(function);
    DenseMap<Operation *, size_t> positions;
    function->walk(
        [&](Operation *op) { positions.try_emplace(op, positions.size()); });
    bool isOrdered = !function->hasAttr(annotation::anyOrder) &&
                     !function
                          ->walk([](Operation *op) {
                            return op->hasAttr(annotation::stream) ||
                                           isa<async::ExecuteOp>(op)
                                       ? WalkResult::interrupt()
                                       : WalkResult::advance();
                          })
                          .wasInterrupted();
    for (Value root : roots) {
      auto type = dyn_cast<MemRefType>(root.getType());
      if (!type || !isOnHost(root, symbols))
        continue;
      const Pool &pool = pools[findDevicePool(pools, type.getMemorySpace())];
      int64_t size = getByteSize(type, layout).value_or(INT64_MAX);
      Slices slices = findSlices(root, size, layout);
      if (!mayStride &&
          !llvm::all_of(llvm::make_first_range(slices), [](Value view) {
            return memref::isStaticShapeAndContiguousRowMajor(
                cast<MemRefType>(view.getType()));
          }))
        continue;
      for (auto &[view, reads] : slices)
        swapIn(view, reads, pool.space);
      slicing.isAny |= !slices.empty();
      if (!isa<BlockArgument>(root) || !isOrdered || !slices.empty())
        continue;
      // Ops share a copy if no other op needs the buffer in between.
      Updates updates = findUpdates(root, size, layout);
      auto ops = llvm::to_vector(llvm::make_first_range(updates));
      llvm::sort(ops, [&](Operation *a, Operation *b) {
        return positions.at(a) < positions.at(b);
      });
      for (ArrayRef<Operation *> rest = ops; !rest.empty();) {
        Value view = updates[rest.front()];
        ArrayRef<Operation *> run = rest.take_while([&](Operation *op) {
          return updates[op] == view && op->getBlock() == rest[0]->getBlock();
        });
        rest = rest.drop_front(run.size());
        if (!view)
          continue;
        slicing.writesBack |= swapAround(run, view, pool.space);
        slicing.isAny = true;
      }
    }
  });
  return slicing;
}
