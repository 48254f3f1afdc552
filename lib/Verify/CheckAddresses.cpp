//===- CheckAddresses.cpp - Checks where each slot lies -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/Interfaces.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

static LogicalResult checkPrivate(SlotOp slot, Operation *loop) {
  if (!loop ||
      loop->isAncestor(slot.getArena().getParentBlock()->getParentOp()))
    return success();
  InFlightDiagnostic error =
      emitError(slot.getLoc(), "the iterations of a parallel loop share this "
                               "slot; carve it from a 'stow.lane'");
  error.attachNote(loop->getLoc()) << "the loop";
  return error;
}

static LogicalResult checkEnoughLanes(LaneOp lane) {
  auto loop = cast<LoopLikeOpInterface>(lane->getParentOp());
  uint64_t needed = lane.getType().getDimSize(0);
  for (auto [from, to, step] :
       llvm::zip(*loop.getLoopLowerBounds(), *loop.getLoopUpperBounds(),
                 *loop.getLoopSteps())) {
    auto start = getConstantIntValue(from), end = getConstantIntValue(to),
         stride = getConstantIntValue(step);
    if (!start || !end || stride.value_or(0) < 1)
      return success();
    needed = llvm::SaturatingMultiply<uint64_t>(
        needed,
        *end > *start ? llvm::divideCeil(uint64_t(*end) - *start, *stride) : 0);
  }
  int64_t available = lane.getLanes().getType().getDimSize(0);
  if (needed <= uint64_t(available))
    return success();
  return emitError(lane.getLoc())
         << "the lanes of all iterations take " << needed
         << " bytes, but there are " << available;
}

/// Offsets into a view or a choice could not be compared with other slots'.
static LogicalResult checkCarvable(Operation *op, const Holders &holders) {
  Value bytes = op->getOperand(0);
  const Holder &holder = holders[*holders.find(bytes)];
  if (holder.value == bytes && holder.kind == Holder::Kind::Origin)
    return success();
  return emitError(op->getLoc())
         << "'" << op->getName()
         << "' must be carved from an arena, a lane, a slot, an argument or an "
            "allocation itself, not from another name for it";
}

/// Whether the user, and not the pool's alignment, decides the slot's address.
static bool isPinned(SlotOp slot) {
  auto membership = slot->getAttrOfType<ArrayAttr>(annotation::unionOf);
  return slot->hasAttr(annotation::offset) ||
         slot->hasAttr(annotation::contiguous) ||
         (membership && membership.size() > 1);
}

namespace {
class AddressChecker {
public:
  AddressChecker(const Program &program, const Pools &pools)
      : program(program), pools(pools) {}

  LogicalResult run(const Function &next);

private:
  LogicalResult requireAlignment(Value buffer, int64_t alignment,
                                 Operation *user);
  LogicalResult checkReserved(SlotOp slot, int64_t size, const Pool &pool);
  LogicalResult checkSlot(SlotOp slot);
  LogicalResult checkOperands(Operation *op);

  const Program &program;
  const Pools &pools;
  /// What a callee's slots need of the argument that they are carved from.
  DenseMap<Value, int64_t> argumentAlignments;

  const Function *function = nullptr;
  std::optional<DataLayout> layout;
  /// Where pinned slots start. `poison` fills them through further slots.
  DenseSet<std::pair<Value, int64_t>> pinned;
};
} // namespace

LogicalResult AddressChecker::requireAlignment(Value buffer, int64_t alignment,
                                               Operation *user) {
  auto refuse = [&](StringRef what, int64_t number) {
    InFlightDiagnostic error = emitError(buffer.getLoc())
                               << what << " " << number
                               << " is not a multiple of the alignment "
                               << alignment;
    if (user != buffer.getDefiningOp())
      error.attachNote(user->getLoc())
          << "which this '" << user->getName() << "' needs";
    return error;
  };
  for (;; buffer = buffer.getDefiningOp()->getOperand(0)) {
    if (auto slot = buffer.getDefiningOp<SlotOp>()) {
      for (int64_t offset : slot.getOffsets())
        if (offset % alignment != 0)
          return refuse("the slot's offset", offset);
    } else if (auto lane = buffer.getDefiningOp<LaneOp>()) {
      if (int64_t size = lane.getType().getDimSize(0); size % alignment != 0)
        return refuse("the lane's size", size);
    } else {
      break;
    }
  }

  std::optional<int64_t> given;
  if (auto arena = buffer.getDefiningOp<ArenaOp>()) {
    given = arena.getAlignment();
  } else if (auto borrow = buffer.getDefiningOp<BorrowOp>()) {
    given = borrow.getAlignment();
  } else if (auto alloc = buffer.getDefiningOp<memref::AllocOp>()) {
    given = alloc.getAlignment();
  } else if (isa<BlockArgument>(buffer)) {
    int64_t &needed = argumentAlignments[buffer];
    needed = std::max(needed, alignment);
    if (auto promised = function->op->getAttrOfType<IntegerAttr>(
            annotation::arenaAlignment))
      given = promised.getInt();
  }
  if (given.value_or(alignment) % alignment != 0)
    return refuse("the arena's alignment", *given);
  return success();
}

LogicalResult AddressChecker::checkReserved(SlotOp slot, int64_t size,
                                            const Pool &pool) {
  // A callee's frame, a lane and a lent result lie wherever they are put.
  Value bytes = slot.getArena();
  if (!bytes.getDefiningOp<ArenaOp>() &&
      !(isa<BlockArgument>(bytes) && function->isEntry))
    return success();
  if (int64_t end = *llvm::max_element(slot.getOffsets()) + size;
      bytes.getDefiningOp() && end > slot.getArena().getType().getDimSize(0))
    return emitError(slot.getLoc())
           << "with its pool's padding the slot ends at " << end
           << ", outside its arena";
  for (int64_t offset : slot.getOffsets())
    for (size_t i = 0; i < pool.reserved.size(); i += 2)
      if (offset < pool.reserved[i + 1] && pool.reserved[i] < offset + size)
        return emitError(slot.getLoc())
               << "the slot's " << size << " bytes at offset " << offset
               << " reach into the reserved range [" << pool.reserved[i] << ", "
               << pool.reserved[i + 1] << ") of pool " << pool.key;
  return success();
}

LogicalResult AddressChecker::checkSlot(SlotOp slot) {
  int64_t offset = slot.getOffsets().front();
  if (auto wanted = slot->getAttrOfType<IntegerAttr>(annotation::offset);
      wanted && wanted.getInt() != offset)
    return emitError(slot.getLoc())
           << "the slot is at offset " << offset
           << ", but its 'stow.offset' is " << wanted.getInt();
  int64_t size = pools.getFootprint(slot);
  if (size == 0)
    return success();

  int64_t alignment =
      getElementAlignment(slot.getType().getElementType(), *layout);
  std::optional<Pool> pool = pools.find(slot);
  // A result that is not lent has its own alignment, so a lent one needs no
  // more at its start.
  bool isLentResult =
      offset == 0 && slot.getArena().getDefiningOp<memref::AllocOp>();
  if (pool && !isLentResult && !pinned.contains({slot.getArena(), offset}))
    alignment = std::max(alignment, pool->alignment);
  if (failed(requireAlignment(slot, alignment, slot)))
    return failure();
  return pool ? checkReserved(slot, size, *pool) : success();
}

/// What callees, and ops that say so, need of the slots that they are given.
LogicalResult AddressChecker::checkOperands(Operation *op) {
  auto needs = dyn_cast<MemoryNeedsOpInterface>(op);
  auto assumption = dyn_cast<memref::AssumeAlignmentOp>(op);
  if (!needs && !assumption && !isa<CallOpInterface>(op))
    return success();
  for (OpOperand &operand : op->getOpOperands()) {
    int64_t alignment =
        argumentAlignments.lookup(program.getParameter(operand));
    // The program's own buffers are aligned as it says.
    if (operand.get().getDefiningOp<SlotOp>() && (needs || assumption))
      alignment = needs ? needs.getOperandAlignment(operand)
                        : assumption.getAlignment();
    if (alignment > 1 && failed(requireAlignment(operand.get(), alignment, op)))
      return failure();
  }
  return success();
}

LogicalResult AddressChecker::run(const Function &next) {
  function = &next;
  layout.emplace(DataLayout::closest(function->op));
  function->op->walk([&](SlotOp slot) {
    if (isPinned(slot))
      pinned.insert({slot.getArena(), slot.getOffsets().front()});
  });

  // The innermost parallel loop round the regions of each op.
  DenseMap<Operation *, Operation *> parallelLoops;
  auto visit = [&](Operation *op) -> LogicalResult {
    Operation *loop = parallelLoops.lookup(op->getParentOp());
    if (op->getNumRegions() > 0)
      parallelLoops[op] =
          op->hasTrait<OpTrait::HasParallelRegion>() ? op : loop;
    if (isa<SlotOp, LaneOp>(op) &&
        failed(checkCarvable(op, *function->holders)))
      return failure();
    if (auto slot = dyn_cast<SlotOp>(op))
      return failure(failed(checkPrivate(slot, loop)) ||
                     failed(checkSlot(slot)));
    if (auto lane = dyn_cast<LaneOp>(op))
      return checkEnoughLanes(lane);
    if (auto arena = dyn_cast<ArenaOp>(op); arena && !pools.find(arena))
      return emitError(op->getLoc(), "the target has no pool named ")
             << arena.getPoolAttr();
    return checkOperands(op);
  };
  return failure(function->op
                     ->walk<WalkOrder::PreOrder>(
                         [&](Operation *op) { return WalkResult(visit(op)); })
                     .wasInterrupted());
}

LogicalResult verify::checkAddresses(const Program &program,
                                     const Pools &pools) {
  AddressChecker checker(program, pools);
  return success(
      llvm::all_of(program.getFunctions(), [&](const Function *function) {
        return succeeded(checker.run(*function));
      }));
}
