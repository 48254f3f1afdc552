//===- Slices.cpp - Stream large host buffers in slices -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/Slices.h"

#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "Swapping/SwapSurvey.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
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

static bool isSmallSlice(Value view, int64_t wholeSize,
                         const DataLayout &layout) {
  auto type = dyn_cast<MemRefType>(view.getType());
  if (!type ||
      getByteSize(MemRefType::get(type.getShape(), type.getElementType()),
                  layout)
              .value_or(wholeSize) > wholeSize / 2)
    return false;
  for (Operation *outer = view.getParentBlock()->getParentOp();
       !isa<FunctionOpInterface>(outer); outer = outer->getParentOp())
    if (!canSwapInside(outer))
      return false;
  return true;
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

static void swapIn(Value view, ArrayRef<OpOperand *> reads, Attribute space) {
  Block *block = view.getParentBlock();
  Operation *first = &block->back();
  for (OpOperand *read : reads)
    if (Operation *op = block->findAncestorOpInBlock(*read->getOwner());
        op && op->isBeforeInBlock(first))
      first = op;

  ImplicitLocOpBuilder b(view.getLoc(), first);
  auto type = cast<MemRefType>(view.getType());
  Value copy = memref::AllocOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType(),
                         MemRefLayoutAttrInterface(), space));
  WaitOp::create(b, SwapInOp::create(b, b.getType<TokenType>(), view, copy));
  for (OpOperand *read : reads)
    read->set(copy);
}

Slicing stow::swapInSlices(ModuleOp module, ArrayRef<Pool> pools) {
  Slicing slicing = Slicing::None;
  SymbolTableCollection symbols;
  module.walk([&](FunctionOpInterface function) {
    if (function.isExternal())
      return;
    SmallVector<Value> roots(function.getArguments());
    function->walk([&](memref::GetGlobalOp use) { roots.push_back(use); });
    DataLayout layout = DataLayout::closest(function);
    for (Value root : roots) {
      auto type = dyn_cast<MemRefType>(root.getType());
      if (!type || !isOnHost(root, symbols))
        continue;
      const Pool &pool = pools[findDevicePool(pools, type.getMemorySpace())];
      int64_t size = getByteSize(type, layout).value_or(INT64_MAX);
      for (auto &[view, reads] : findSlices(root, size, layout)) {
        swapIn(view, reads, pool.space);
        slicing = std::max(slicing, memref::isStaticShapeAndContiguousRowMajor(
                                        cast<MemRefType>(view.getType()))
                                        ? Slicing::Contiguous
                                        : Slicing::Strided);
      }
    }
  });
  return slicing;
}
