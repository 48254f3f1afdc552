//===- PlaceTransfers.cpp - Puts slow buffers on the host -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streaming/PlaceTransfers.h"

#include "Analysis/Target/Sizes.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "stow-streams"

using namespace mlir;
using namespace stow;

/// Whether no op computes on the buffer, and it is meant for the host or is a
/// copy of something there.
static bool belongsOnHost(memref::AllocOp alloc,
                          SymbolTableCollection &symbols) {
  bool isMeant = false;
  for (SmallVector<Value> views = {alloc}; !views.empty();)
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *op = use.getOwner();
      if (auto [source, view] = getViewedOperand(op); source == &use)
        views.push_back(view);
      else if (expectsHost(use, symbols))
        isMeant = true;
      else if (auto copy = dyn_cast<memref::CopyOp>(op))
        isMeant |= isOnHost(copy.getSource(), symbols);
      else if (!readsOnlyShape(op))
        return false;
    }
  return isMeant && alloc->getDiscardableAttrs().empty();
}

template <typename SwapOp>
static void swapAndWait(ImplicitLocOpBuilder &b, Value source, Value target) {
  WaitOp::create(b, SwapOp::create(b, b.getType<TokenType>(), source, target));
}

static void copyInPieces(ImplicitLocOpBuilder &b, Value source, Value target,
                         int64_t mostElements) {
  auto type = cast<MemRefType>(source.getType());
  SmallVector<int64_t> piece(type.getRank(), 1);
  for (auto [size, extent] :
       llvm::reverse(llvm::zip_equal(piece, type.getShape()))) {
    if (extent < 1)
      break;
    for (size = std::min(extent, mostElements); extent % size != 0;)
      --size;
    mostElements = size == extent ? mostElements / size : 1;
  }

  Value zero = arith::ConstantIndexOp::create(b, 0);
  SmallVector<OpFoldResult> offsets(type.getRank(), b.getIndexAttr(0));
  for (auto [dim, size] : llvm::enumerate(piece)) {
    if (size == type.getDimSize(dim))
      continue;
    Value end = b.createOrFold<memref::DimOp>(source, dim);
    auto loop = scf::ForOp::create(b, zero, end,
                                   arith::ConstantIndexOp::create(b, size));
    offsets[dim] = loop.getInductionVar();
    b.setInsertionPointToStart(loop.getBody());
  }
  auto getPiece = [&](Value whole) -> Value {
    return memref::SubViewOp::create(
        b, whole, offsets, getAsIndexOpFoldResult(b.getContext(), piece),
        SmallVector<OpFoldResult>(piece.size(), b.getIndexAttr(1)));
  };
  Value staging =
      memref::AllocOp::create(b, MemRefType::get(piece, type.getElementType()));
  swapAndWait<SwapInOp>(b, getPiece(source), staging);
  swapAndWait<SwapOutOp>(b, staging, getPiece(target));
}

/// Replaces `op`, a copy of any kind, with the kind that its ends call for.
static void rewriteCopy(Operation *op, int64_t stagingBytes,
                        SymbolTableCollection &symbols) {
  Value source = op->getOperand(0), target = op->getOperand(1);
  bool isFromHost = isOnHost(source, symbols),
       isToHost = isOnHost(target, symbols);
  if ((isFromHost == isa<SwapInOp>(op) && isToHost == isa<SwapOutOp>(op)) ||
      !isa<MemRefType>(source.getType()) ||
      cast<ShapedType>(source.getType()).getShape() !=
          cast<ShapedType>(target.getType()).getShape())
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (isFromHost && isToHost)
    copyInPieces(b, source, target,
                 std::max<int64_t>(
                     stagingBytes / std::max<int64_t>(
                                        Sizes(op).getElementBytes(source), 1),
                     1));
  else if (isFromHost)
    swapAndWait<SwapInOp>(b, source, target);
  else if (isToHost)
    swapAndWait<SwapOutOp>(b, source, target);
  else
    memref::CopyOp::create(b, source, target);
  if (auto swap = dyn_cast<SwapOpInterface>(op))
    swap.getWait()->erase();
  op->erase();
}

/// Whether control flow chooses the buffer.
static bool isChosen(Value buffer) {
  Value root = getViewRoot(buffer);
  Operation *op = root.getDefiningOp();
  return op ? isa<RegionBranchOpInterface, SelectLikeOpInterface>(op)
            : !isa<FunctionOpInterface>(root.getParentBlock()->getParentOp());
}

LogicalResult stow::placeTransfers(ModuleOp module, int64_t stagingBytes) {
  SymbolTableCollection symbols;
  StringAttr host = StringAttr::get(module.getContext(), annotation::hostPool);
  module.walk([&](memref::AllocOp alloc) {
    if (belongsOnHost(alloc, symbols))
      alloc->setDiscardableAttr(annotation::pool, host);
  });

  SmallVector<Operation *> copies;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasAttr(annotation::stream) || op->hasAttr(annotation::anyOrder) ||
        op->hasTrait<OpTrait::HasParallelRegion>())
      return WalkResult::skip();
    if (isa<SwapOpInterface, memref::CopyOp>(op))
      copies.push_back(op);
    return isa<ModuleOp, FunctionOpInterface, RegionBranchOpInterface>(op)
               ? WalkResult::advance()
               : WalkResult::skip();
  });
  for (Operation *op : copies) {
    if (isa<SwapOpInterface>(op) &&
        isChosen(op->getOperand(isa<SwapOutOp>(op)))) {
      LDBG() << "dropped, since control flow chooses the buffer of " << *op
             << " in\n"
             << module;
      return failure();
    }
    rewriteCopy(op, stagingBytes, symbols);
  }
  // A slice that was stored in place leaves the view that it would be copied
  // to.
  module.walk<WalkOrder::PostOrder, ReverseIterator>(
      [](memref::SubViewOp view) {
        if (view->use_empty())
          view.erase();
      });
  return success();
}
