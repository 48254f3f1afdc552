//===- MemoryOps.cpp - Arenas, slots and events ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/MemoryOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;

#define GET_TYPEDEF_CLASSES
#include "stow/Dialect/MemoryTypes.cpp.inc"

#include "stow/Dialect/SwapOpInterface.cpp.inc"

#define GET_OP_CLASSES
#include "stow/Dialect/MemoryOps.cpp.inc"

void StowDialect::registerMemoryOps() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "stow/Dialect/MemoryTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "stow/Dialect/MemoryOps.cpp.inc"
      >();
}

void ArenaOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), "arena");
}

LogicalResult ArenaOp::verify() {
  int64_t alignment = getAlignmentAttr().getInt();
  if (alignment < 1 || !llvm::isPowerOf2_64(alignment))
    return emitOpError("alignment ") << alignment << " is not a power of two";
  if (!isa_and_present<FunctionOpInterface>((*this)->getParentOp()) ||
      !(*this)->getBlock()->isEntryBlock())
    return emitOpError("must stand in a function's entry block");
  return success();
}

int64_t SlotOp::getByteSize() {
  if (getBound())
    return *getBound();
  return *stow::getByteSize(getType(), DataLayout::closest(*this));
}

SmallVector<int64_t, 3> SlotOp::getTurns() {
  SmallVector<int64_t, 3> unused(getOffsets());
  // Takes out the offset of a buffer that is known where it lies, or any other.
  auto takeOffsetOf = [&](Value buffer) -> std::optional<int64_t> {
    auto other = buffer.getDefiningOp<SlotOp>();
    SmallVector<int64_t, 3> turns =
        other ? other.getTurns() : SmallVector<int64_t, 3>();
    if (turns.size() != 1)
      return std::nullopt;
    auto *same = llvm::find(unused, turns.front());
    if (same == unused.end() || other.getArena() != getArena())
      return -1;
    unused.erase(same);
    return turns.front();
  };
  if (llvm::all_of(getAvoided(),
                   [](Value value) { return value.getDefiningOp(); })) {
    // Chains of such slots may be long, and are not worth following far.
    if (llvm::all_of(getAvoided(), [&](Value value) {
          auto other = value.getDefiningOp<SlotOp>();
          return other && other.getAvoided().empty() && takeOffsetOf(value);
        }))
      return {unused.front()};
    return {};
  }

  // The loop must pass the buffer from one argument to the next, and drop it.
  auto loop = dyn_cast<scf::ForOp>((*this)->getParentOp());
  if (!loop || getOffsets().size() != getAvoided().size() + 1)
    return {};
  SmallVector<int64_t, 3> turns(getOffsets().size(), -1);
  Value passed = getResult();
  for (int64_t &turn : llvm::reverse(llvm::drop_begin(turns))) {
    const auto yielded = loop.getYieldedValues();
    if (llvm::count(yielded, passed) != 1)
      return {};
    size_t index = llvm::find(yielded, passed) - yielded.begin();
    passed = loop.getRegionIterArg(index);
    std::optional<int64_t> offset = takeOffsetOf(loop.getInitArgs()[index]);
    if (!offset || !llvm::is_contained(getAvoided(), passed))
      return {};
    turn = *offset;
  }
  for (int64_t &turn : turns)
    turn = turn < 0 ? unused.pop_back_val() : turn;
  return turns;
}

LogicalResult SlotOp::verify() {
  MemRefType type = getType(), arenaType = getArena().getType();
  if (type.getMemorySpace() != arenaType.getMemorySpace())
    return emitOpError("must have its arena's memory space");
  if (getDynamicSizes().size() != type.getNumDynamicDims())
    return emitOpError("needs ")
           << type.getNumDynamicDims() << " dynamic sizes, but has "
           << getDynamicSizes().size();
  if (type.hasStaticShape() == getBound().has_value())
    return emitOpError("must have a bound exactly when its shape is dynamic");
  if (!type.hasStaticShape() && !type.getLayout().isIdentity())
    return emitOpError("of dynamic shape must have the identity layout");
  if (getOffsets().size() <= getAvoided().size())
    return emitOpError("needs more offsets than avoided buffers");

  DataLayout layout = DataLayout::closest(*this);
  std::optional<int64_t> size =
      getBound() ? getBoundAttr().getInt() : stow::getByteSize(type, layout);
  if (!size || *size < 0 || !getElementStride(type.getElementType(), layout))
    return emitOpError("has no size in bytes: ") << type;

  int64_t alignment = getElementAlignment(type.getElementType(), layout);
  SmallVector<int64_t> offsets(getOffsets());
  llvm::sort(offsets);
  for (auto [index, offset] : llvm::enumerate(offsets)) {
    if (offset < 0 || offset > arenaType.getDimSize(0) - *size)
      return emitOpError("of ") << *size << " bytes at offset " << offset
                                << " does not lie inside its "
                                << arenaType.getDimSize(0) << "-byte arena";
    if (offset % alignment != 0)
      return emitOpError("offset ")
             << offset << " is not a multiple of its element's alignment, "
             << alignment;
    if (index > 0 && offset - offsets[index - 1] < *size)
      return emitOpError("overlaps itself at offsets ")
             << offsets[index - 1] << " and " << offset;
  }
  return success();
}

LogicalResult BorrowOp::verify() {
  MemRefType type = getBuffer().getType();
  if (!type.getLayout().isIdentity() ||
      type.getMemorySpace() != getType().getMemorySpace())
    return emitOpError("needs a dense buffer in its own memory space");
  int64_t size =
      stow::getByteSize(type, DataLayout::closest(*this)).value_or(0);
  if (getType().getDimSize(0) > size - int64_t(getAlignment() - 1))
    return emitOpError("may end outside its buffer of ") << size << " bytes";
  return success();
}

LogicalResult LaneOp::verify() {
  auto loop = dyn_cast_if_present<LoopLikeOpInterface>((*this)->getParentOp());
  if (!loop || !loop->hasTrait<OpTrait::HasParallelRegion>() ||
      !loop.getLoopInductionVars() || !loop.getLoopLowerBounds() ||
      !loop.getLoopUpperBounds() || !loop.getLoopSteps())
    return emitOpError("must stand directly in a parallel loop with bounds");
  if (getType().getMemorySpace() != getLanes().getType().getMemorySpace())
    return emitOpError("must have its operand's memory space");
  if (getType().getDimSize(0) > getLanes().getType().getDimSize(0))
    return emitOpError("is larger than its operand");
  return success();
}

SwapOpInterface SwapOpInterface::getAwaitedBy(Operation *op) {
  auto wait = dyn_cast<WaitOp>(op);
  return wait ? wait.getToken().getDefiningOp<SwapOpInterface>() : nullptr;
}

static LogicalResult verifySwap(SwapOpInterface swap) {
  if (swap.getSource() == swap.getTarget())
    return swap.emitOpError("copies a buffer to itself");
  if (!swap.getToken().hasOneUse() || !isa<WaitOp>(swap.getWait()) ||
      swap.getWait()->getBlock() != swap->getBlock())
    return swap.emitOpError(
        "needs one use of its token: a 'stow.wait' in the same block");
  if (swap.getWait()->getAttr(annotation::stream) !=
      swap->getAttr(annotation::stream))
    return swap.emitOpError("must have the same 'stow.stream' as its wait");
  return success();
}

LogicalResult SwapOutOp::verify() { return verifySwap(*this); }

LogicalResult SwapInOp::verify() { return verifySwap(*this); }
