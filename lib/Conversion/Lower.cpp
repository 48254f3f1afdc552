//===- Lower.cpp - Arenas and slots to memref -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/PickUnused.h"
#include "Conversion/LowerTensors.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Transforms/MemoryPasses.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stow {
#define GEN_PASS_DEF_LOWER
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static Value lower(ArenaOp arena, ImplicitLocOpBuilder &b) {
  if (arena.getGlobal())
    return memref::GetGlobalOp::create(b, arena.getType(), *arena.getGlobal());

  auto alloc =
      memref::AllocOp::create(b, arena.getType(), arena.getAlignmentAttr());
  alloc->setDiscardableAttr(annotation::pool, arena.getPoolAttr());
  for (Block &block : *arena->getParentRegion())
    if (block.getNumSuccessors() == 0) {
      b.setInsertionPoint(&block.back());
      memref::DeallocOp::create(b, alloc);
    }
  return alloc;
}

static Value lower(BorrowOp borrow, ImplicitLocOpBuilder &b) {
  Value buffer = borrow.getBuffer();
  auto type = cast<MemRefType>(buffer.getType());
  auto flatten = [&](MemRefType flat, Value source) -> Value {
    return memref::ReinterpretCastOp::create(
        b, flat, source, /*offset=*/0, flat.getShape(), ArrayRef<int64_t>{1});
  };
  MemRefType all =
      borrow.getType().clone({*getByteSize(type, DataLayout::closest(borrow))});
  // No op of upstream's changes a buffer's element type. LLVM's descriptors do
  // not hold it, so this cast cancels out when they are made.
  Value bytes = buffer;
  if (type.getElementType() != all.getElementType())
    bytes = UnrealizedConversionCastOp::create(
                b, all, flatten(type.clone({type.getNumElements()}), buffer))
                .getResult(0);
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
  Value negated =
      arith::SubIOp::create(b, arith::ConstantIndexOp::create(b, 0), address);
  Value padding = arith::AndIOp::create(
      b, negated,
      arith::ConstantIndexOp::create(b, int64_t(borrow.getAlignment() - 1)));
  return memref::ViewOp::create(b, borrow.getType(), flatten(all, bytes),
                                padding, ValueRange());
}

static Value takeTurn(SlotOp slot, ArrayRef<int64_t> turns,
                      ImplicitLocOpBuilder &b) {
  auto getConstant = [&](int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value picked = getConstant(turns.front());
  if (turns.size() == 1)
    return picked;

  auto loop = cast<scf::ForOp>(slot->getParentOp());
  Value trip = b.createOrFold<arith::DivUIOp>(
      b.createOrFold<arith::SubIOp>(loop.getInductionVar(),
                                    loop.getLowerBound()),
      loop.getStep());
  if (!trip.getType().isIndex())
    trip = arith::IndexCastUIOp::create(b, b.getIndexType(), trip);
  Value turn =
      arith::RemUIOp::create(b, trip, getConstant(int64_t(turns.size())));
  for (auto [index, offset] : llvm::drop_begin(llvm::enumerate(turns))) {
    Value isDue = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, turn,
                                        getConstant(int64_t(index)));
    picked = arith::SelectOp::create(b, isDue, getConstant(offset), picked);
  }
  return picked;
}

static Value pickOffset(SlotOp slot, ImplicitLocOpBuilder &b) {
  if (SmallVector<int64_t, 3> turns = slot.getTurns(); !turns.empty())
    return takeTurn(slot, turns, b);

  SmallVector<Value> offsets =
      llvm::map_to_vector(slot.getOffsets(), [&](int64_t offset) -> Value {
        return arith::ConstantIndexOp::create(b, offset);
      });
  Value base =
      memref::ExtractAlignedPointerAsIndexOp::create(b, slot.getArena());
  SmallVector<Value> addresses =
      llvm::map_to_vector(offsets, [&](Value offset) -> Value {
        return arith::AddIOp::create(b, base, offset);
      });
  Value unused = pickUnused(b, b.getLoc(), addresses, slot.getAvoided());
  Value picked = offsets.front();
  for (auto [index, offset] : llvm::drop_begin(llvm::enumerate(offsets))) {
    Value isUnused =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, unused,
                              arith::ConstantIndexOp::create(b, index));
    picked = arith::SelectOp::create(b, isUnused, offset, picked);
  }
  return picked;
}

static Value lower(SlotOp slot, ImplicitLocOpBuilder &b) {
  MemRefType type = slot.getType();
  Value offset = pickOffset(slot, b);
  if (type.getLayout().isIdentity())
    return memref::ViewOp::create(b, type, slot.getArena(), offset,
                                  slot.getDynamicSizes());

  // A view has the identity layout, so it covers the whole span first.
  int64_t stride =
      *getElementStride(type.getElementType(), DataLayout::closest(slot));
  auto spanType =
      MemRefType::get({slot.getByteSize() / std::max<int64_t>(stride, 1)},
                      type.getElementType(), MemRefLayoutAttrInterface(),
                      type.getMemorySpace());
  Value span = memref::ViewOp::create(b, spanType, slot.getArena(), offset,
                                      ValueRange());
  auto [strides, start] = type.getStridesAndOffset();
  return memref::ReinterpretCastOp::create(b, type, span, start,
                                           type.getShape(), strides);
}

static Value lower(LaneOp lane, ImplicitLocOpBuilder &b) {
  auto loop = cast<LoopLikeOpInterface>(lane->getParentOp());
  auto toValue = [&](OpFoldResult bound) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), bound);
  };
  Value iteration = arith::ConstantIndexOp::create(b, 0);
  for (auto [variable, from, to, step] :
       llvm::zip_equal(*loop.getLoopInductionVars(), *loop.getLoopLowerBounds(),
                       *loop.getLoopUpperBounds(), *loop.getLoopSteps())) {
    Value start = toValue(from), stride = toValue(step);
    Value trips = b.createOrFold<arith::CeilDivSIOp>(
        b.createOrFold<arith::SubIOp>(toValue(to), start), stride);
    Value trip = b.createOrFold<arith::DivUIOp>(
        b.createOrFold<arith::SubIOp>(variable, start), stride);
    iteration = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(iteration, trips), trip);
  }
  Value offset = arith::MulIOp::create(
      b, iteration,
      arith::ConstantIndexOp::create(b, lane.getType().getDimSize(0)));
  return memref::ViewOp::create(b, lane.getType(), lane.getLanes(), offset,
                                ValueRange());
}

/// Ops now run in program order, so every event has happened: a token is true.
static Value lower(RecordOp, ImplicitLocOpBuilder &b) {
  return arith::ConstantOp::create(b, b.getBoolAttr(true));
}

static void lowerSwap(SwapOpInterface swap, SwapLowering kind) {
  OpBuilder builder(swap);
  auto copy = [&](OpBuilder &b, Location loc) {
    OpBuilder inner = b;
    if (Value condition = swap.getCondition())
      inner = scf::IfOp::create(b, loc, condition).getThenBodyBuilder();
    memref::CopyOp::create(inner, loc, swap.getSource(), swap.getTarget());
  };
  Operation *wait = swap.getWait();
  if (kind == SwapLowering::Serial) {
    copy(builder, swap.getLoc());
  } else {
    auto task = async::ExecuteOp::create(
        builder, swap.getLoc(), TypeRange(), ValueRange(), ValueRange(),
        [&](OpBuilder &b, Location loc, ValueRange) {
          copy(b, loc);
          async::YieldOp::create(b, loc, ValueRange());
        });
    builder.setInsertionPoint(wait);
    async::AwaitOp::create(builder, wait->getLoc(), task.getToken());
  }
  wait->erase();
  swap.erase();
}

namespace {
struct LowerPass : stow::impl::LowerBase<LowerPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void LowerPass::runOnOperation() {
  Operation *root = getOperation();
  if (failed(lowerTensorOps(root)))
    return signalPassFailure();

  SmallVector<SwapOpInterface> copies;
  root->walk([&](SwapOpInterface swap) { copies.push_back(swap); });
  for (SwapOpInterface swap : copies)
    lowerSwap(swap, swaps);

  // Users go first, while their operands still have the types they expect.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<ArenaOp, BorrowOp, SlotOp, LaneOp, RecordOp, WaitOp>(op))
      ops.push_back(op);
    else if (isa<ModuleOp>(op))
      op->removeDiscardableAttr(annotation::target);
  });
  for (Operation *op : llvm::reverse(ops)) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    TypeSwitch<Operation *>(op)
        .Case<ArenaOp, BorrowOp, SlotOp, LaneOp, RecordOp>([&](auto typed) {
          if (!op->use_empty())
            op->replaceAllUsesWith(ValueRange(lower(typed, builder)));
        });
    op->erase();
  }

  AttrTypeReplacer tokens;
  tokens.addReplacement(
      [](TokenType type) { return IntegerType::get(type.getContext(), 1); });
  root->walk([&](Operation *op) {
    tokens.replaceElementsIn(op, /*replaceAttrs=*/isa<FunctionOpInterface>(op),
                             /*replaceLocs=*/false, /*replaceTypes=*/true);
  });
}
