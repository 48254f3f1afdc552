//===- OverlapNests.cpp - Overlaps copies between nests -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streaming/OverlapNests.h"

#include "Analysis/Target/Sizes.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "stow/Dialect/MemoryOps.h"

#include <numeric>

using namespace mlir;
using namespace stow;

/// How many ops a copy's start or wait may pass.
static constexpr size_t maxDistance = 256;

namespace {
/// Positions are those of the block as it was. An op that has moved takes the
/// position of the op that it now stands before.
class Overlapper {
public:
  Overlapper(Block &block, int64_t capacity, int64_t alignment);

  void startEarly(SwapInOp swap);
  void awaitLate(SwapOutOp swap);

private:
  /// What a loop gives back keeps both places of its double buffer.
  int64_t getBytes(Value buffer) {
    return int64_t(llvm::alignTo(sizes.getBytes(buffer), alignment)) *
           (buffer.getDefiningOp<scf::ForOp>() ? 2 : 1);
  }
  size_t findLastUse(Value buffer) const;
  bool findSetUp(Operation *op, SetVector<Operation *> &setUp) const;
  bool takeRoom(size_t position, int64_t bytes);

  Block &block;
  int64_t capacity, alignment;
  Sizes sizes;
  DenseMap<Operation *, size_t> positions;
  /// By position, the device's bytes outside of loops.
  std::vector<int64_t> loads;
};
} // namespace

size_t Overlapper::findLastUse(Value buffer) const {
  size_t last = 0;
  for (SmallVector<Value> views = {buffer}; !views.empty();)
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (auto [source, view] = getViewedOperand(user); source == &use)
        views.push_back(view);
      if (auto swap = dyn_cast<SwapOpInterface>(user))
        user = swap.getWait();
      last = std::max(last, positions.at(block.findAncestorOpInBlock(*user)));
    }
  return last;
}

Overlapper::Overlapper(Block &block, int64_t capacity, int64_t alignment)
    : block(block), capacity(capacity), alignment(alignment),
      sizes(block.getParentOp()) {
  for (Operation &op : block)
    positions.try_emplace(&op, positions.size());
  loads.resize(positions.size() + 1);
  SymbolTableCollection symbols;
  for (Operation &op : block)
    for (Value buffer : op.getResults())
      if (isa<MemRefType>(buffer.getType()) && !buffer.use_empty() &&
          getViewRoot(buffer) == buffer && !isa<memref::GetGlobalOp>(op) &&
          !isOnHost(buffer, symbols)) {
        loads[positions[&op]] += getBytes(buffer);
        loads[findLastUse(buffer) + 1] -= getBytes(buffer);
      }
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
}

bool Overlapper::takeRoom(size_t position, int64_t bytes) {
  if (bytes > 0 && loads[position] + bytes > capacity)
    return false;
  loads[position] += bytes;
  return true;
}

/// Whether a copy with these ends may run while `op` does. Buffers of the host
/// may be one under two names, unless the function allocates one of them.
static bool mayRunBeside(Operation *op, SwapOpInterface swap) {
  if (isMemoryEffectFree(op) || isa<memref::AllocOp>(op))
    return true;
  Operation *awaited = SwapOpInterface::getAwaitedBy(op);
  op = awaited ? awaited : op;
  if (!isa<SwapOpInterface, DestinationStyleOpInterface, memref::CopyOp>(op))
    return false;

  bool isFetch = isa<SwapInOp>(swap);
  Value host = getViewRoot(swap->getOperand(!isFetch)),
        device = getViewRoot(swap->getOperand(isFetch));
  if (isa<SwapOpInterface>(op) && !(isFetch && isa<SwapInOp>(op))) {
    Value other = getViewRoot(op->getOperand(isa<SwapOutOp>(op)));
    if (other == host ||
        (isa<BlockArgument>(other) && isa<BlockArgument>(host)))
      return false;
  }
  return !op->walk([&](Operation *inner) {
              return llvm::any_of(
                         inner->getOperands(),
                         [&](Value operand) {
                           return isa<BaseMemRefType>(operand.getType()) &&
                                  getViewRoot(operand) == device &&
                                  (isFetch || mayWrite(inner, operand));
                         })
                         ? WalkResult::interrupt()
                         : WalkResult::advance();
            }).wasInterrupted();
}

/// Adds the views, numbers and allocation that `op` needs, in order.
bool Overlapper::findSetUp(Operation *op, SetVector<Operation *> &setUp) const {
  constexpr size_t maxOps = 64;
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        source && !setUp.contains(source) &&
        (setUp.size() > maxOps || source->getNumRegions() > 0 ||
         !(isPure(source) || isa<memref::AllocOp>(source)) ||
         !findSetUp(source, setUp)))
      return false;
  setUp.insert(op);
  return true;
}

void Overlapper::startEarly(SwapInOp swap) {
  SetVector<Operation *> moved;
  Operation *alloc =
      getViewRoot(swap.getTarget()).getDefiningOp<memref::AllocOp>();
  if (!alloc || !findSetUp(swap, moved))
    return;

  // Fetches keep their order, since the link takes them in turn.
  Operation *place = swap;
  size_t covered = positions[alloc];
  for (size_t distance = 0; distance < maxDistance; ++distance) {
    Operation *op = place->getPrevNode();
    if (!op || isa<SwapInOp>(op) || !mayRunBeside(op, swap))
      break;
    while (covered > positions[op] &&
           takeRoom(covered - 1, getBytes(alloc->getResult(0))))
      --covered;
    if (covered > positions[op])
      break;
    place = op;
  }
  while (moved.contains(place))
    place = place->getNextNode();
  for (Operation *op : moved)
    if (place->isBeforeInBlock(op)) {
      op->moveBefore(place);
      positions[op] = positions[place];
    }
}

void Overlapper::awaitLate(SwapOutOp swap) {
  Value device = getViewRoot(swap.getSource());
  Operation *wait = cast<SwapOpInterface>(*swap).getWait(),
            *place = wait->getNextNode();
  // What else may name the buffer is not followed here.
  if (!isa_and_present<memref::AllocOp, scf::ForOp>(device.getDefiningOp()))
    return;
  size_t covered = findLastUse(device);
  for (size_t distance = 0; distance < maxDistance && place != &block.back() &&
                            mayRunBeside(place, swap);
       ++distance) {
    while (covered < positions[place] &&
           takeRoom(covered + 1, getBytes(device)))
      ++covered;
    if (covered < positions[place])
      break;
    place = place->getNextNode();
  }
  wait->moveBefore(place);
  positions[wait] = positions[place->getPrevNode()->getPrevNode()];
}

void stow::overlapNests(ModuleOp module, int64_t capacity, int64_t alignment) {
  module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (!function->removeAttr(overlapsNests))
      return WalkResult::skip();
    Overlapper overlapper(function.front(), capacity, alignment);
    for (SwapInOp swap : llvm::to_vector(function.front().getOps<SwapInOp>()))
      overlapper.startEarly(swap);
    for (SwapOutOp swap : llvm::to_vector(function.front().getOps<SwapOutOp>()))
      overlapper.awaitLate(swap);
    return WalkResult::skip();
  });
}
