//===- Rotate.cpp - Lets copies overlap compute ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streaming/Rotate.h"

#include "Bufferization/Transfers.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

namespace {
/// The loop counts from 0 in steps of 1.
class Rotation {
public:
  Rotation(scf::ForOp loop, int64_t trips)
      : loop(loop), trips(trips), b(loop.getLoc(), loop) {}

  void run();

private:
  Block *getBody() { return loop.getBody(); }
  SmallVector<Operation *> getAccesses(Value buffer);
  bool followsFromTrip(Value value, Value buffer);
  void chooseFetches(memref::AllocOp alloc);
  void chooseStores(memref::AllocOp alloc);
  Operation *cloneForTrip(Operation *op, IRMapping &mapping);
  SmallVector<Operation *> start(ArrayRef<Operation *> ops, IRMapping &mapping,
                                 Value condition);
  IRMapping getTrip(Value number);
  void awaitInTrip(ArrayRef<Operation *> swaps);

  scf::ForOp loop;
  int64_t trips;
  ImplicitLocOpBuilder b;
  /// The allocations that are filled a trip ahead, and the ops that fill them.
  SmallVector<Operation *> fetched, fetches;
  /// Those that are stored a trip behind, and their swaps.
  SmallVector<Operation *> stored, stores;
};
} // namespace

/// The ops of the body that use the buffer or a view of it, in order.
SmallVector<Operation *> Rotation::getAccesses(Value buffer) {
  SmallVector<Operation *> ops;
  for (Operation &op : *getBody())
    if (!isMemoryEffectFree(&op) &&
        op.walk([&](Operation *inner) {
            return llvm::any_of(inner->getOperands(),
                                [&](Value operand) {
                                  return isa<BaseMemRefType>(
                                             operand.getType()) &&
                                         getViewRoot(operand) == buffer;
                                })
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          }).wasInterrupted())
      ops.push_back(&op);
  return ops;
}

/// Whether the value can be computed for another trip, given `buffer`.
bool Rotation::followsFromTrip(Value value, Value buffer) {
  if (value == buffer || value == loop.getInductionVar() ||
      loop.isDefinedOutsideOfLoop(value))
    return true;
  Operation *op = value.getDefiningOp();
  return op && op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return followsFromTrip(operand, buffer);
         });
}

static bool haveDisjointTargets(ArrayRef<Operation *> swaps) {
  SmallVector<memref::SubViewOp> parts;
  for (Operation *op : swaps) {
    auto part = isa<SwapInOp>(op)
                    ? op->getOperand(1).getDefiningOp<memref::SubViewOp>()
                    : nullptr;
    if (!part || !part.hasUnitStride() ||
        !llvm::all_of(parts, [&](memref::SubViewOp earlier) {
          return earlier.getSource() == part.getSource() &&
                 llvm::any_of(llvm::zip(earlier.getStaticOffsets(),
                                        earlier.getStaticSizes(),
                                        part.getStaticOffsets()),
                              [](auto dim) {
                                auto [offset, size, next] = dim;
                                return std::min(offset, size) >= 0 &&
                                       offset + size <= next;
                              });
        }))
      return false;
    parts.push_back(part);
  }
  return true;
}

void Rotation::chooseFetches(memref::AllocOp alloc) {
  auto canMove = [&](Operation *op) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return followsFromTrip(operand, alloc);
    });
  };
  SmallVector<Operation *> ops = getAccesses(alloc);
  // Padding is filled in before the rows are fetched.
  ArrayRef<Operation *> first = ArrayRef(ops).take_while([&](Operation *op) {
    return (isa<linalg::FillOp>(op) ||
            (isa<SwapInOp>(op) && op->hasAttr(overlapsTrips))) &&
           canMove(op);
  });
  // The verifier lets copies run together only if their targets are proved
  // apart.
  if (const auto *swap = llvm::find_if(first, llvm::IsaPred<SwapInOp>);
      swap != first.end() && !haveDisjointTargets(ArrayRef(swap, first.end())))
    first = ArrayRef(first.begin(), swap + 1);
  while (!first.empty() && !isa<SwapInOp>(first.back()))
    first = first.drop_back();
  if (first.empty() || !canMove(alloc) ||
      !llvm::is_sorted(first, [](Operation *a, Operation *b) {
        return isa<SwapInOp>(a) < isa<SwapInOp>(b);
      }))
    return;
  fetched.push_back(alloc);
  llvm::append_range(fetches, first);
}

void Rotation::chooseStores(memref::AllocOp alloc) {
  SmallVector<Operation *> ops = getAccesses(alloc);
  auto last =
      dyn_cast_if_present<SwapOutOp>(ops.empty() ? nullptr : ops.back());
  // Nothing proves two slices of one buffer apart across the ends of the loop.
  if (!last || !last->hasAttr(overlapsTrips) ||
      getAccesses(getViewRoot(last.getTarget())).size() > 1 ||
      !llvm::all_of(
          llvm::concat<Value>(last->getOperands(), alloc->getOperands()),
          [&](Value operand) { return followsFromTrip(operand, alloc); }))
    return;
  stored.push_back(alloc);
  stores.push_back(last);
}

Operation *Rotation::cloneForTrip(Operation *op, IRMapping &mapping) {
  for (Value operand : op->getOperands())
    if (!mapping.contains(operand) && !loop.isDefinedOutsideOfLoop(operand))
      cloneForTrip(operand.getDefiningOp(), mapping);
  return b.clone(*op, mapping);
}

/// Returns the swaps among the copies of `ops`.
SmallVector<Operation *> Rotation::start(ArrayRef<Operation *> ops,
                                         IRMapping &mapping, Value condition) {
  SmallVector<Operation *> swaps;
  for (Operation *op : ops) {
    Operation *copy = cloneForTrip(op, mapping);
    if (!isa<SwapOpInterface>(copy))
      continue;
    // An outer loop would move it too, into a buffer that nobody has planned.
    copy->removeAttr(overlapsTrips);
    if (condition)
      copy->insertOperands(copy->getNumOperands(), condition);
    swaps.push_back(copy);
  }
  return swaps;
}

IRMapping Rotation::getTrip(Value number) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), number);
  return mapping;
}

/// At the trip's end, or before a store to the buffer that is being fetched.
void Rotation::awaitInTrip(ArrayRef<Operation *> swaps) {
  for (Operation *swap : swaps) {
    b.setInsertionPoint(getBody()->getTerminator());
    if (auto fetch = dyn_cast<SwapInOp>(swap))
      for (Operation *op : getAccesses(getViewRoot(fetch.getSource())))
        if (!isa<SwapInOp>(op)) {
          b.setInsertionPoint(op);
          break;
        }
    WaitOp::create(b, swap->getResult(0));
  }
}

void Rotation::run() {
  for (memref::AllocOp alloc : getBody()->getOps<memref::AllocOp>()) {
    chooseFetches(alloc);
    chooseStores(alloc);
  }
  if (fetched.empty() && stored.empty())
    return;

  // The first trip finds its slices fetched, and nothing to store.
  SmallVector<Value> inits;
  IRMapping unused = getTrip(loop.getLowerBound()), first = unused;
  start(fetched, first, nullptr);
  for (Operation *swap : start(fetches, first, nullptr))
    WaitOp::create(b, swap->getResult(0));
  for (Operation *alloc : fetched)
    inits.push_back(first.lookup(alloc->getResult(0)));
  for (Operation *alloc : stored)
    inits.push_back(cloneForTrip(alloc, unused)->getResult(0));

  IRRewriter rewriter(loop);
  loop = cast<scf::ForOp>(
      *loop.replaceWithAdditionalIterOperands(rewriter, inits, false));
  auto carried = loop.getRegionIterArgs().take_back(inits.size());
  MutableArrayRef<OpOperand> yielded =
      loop.getYieldedValuesMutable()->take_back(inits.size());

  b.setInsertionPointAfter(loop);
  IRMapping last = getTrip(arith::ConstantIndexOp::create(b, trips - 1));
  for (auto [alloc, result] :
       llvm::zip_equal(stored, loop.getResults().take_back(stored.size())))
    last.map(alloc->getResult(0), result);
  for (Operation *swap : start(stores, last, nullptr))
    WaitOp::create(b, swap->getResult(0));

  // A copy that is left out still names a slice that exists.
  b.setInsertionPointToStart(getBody());
  Value trip = loop.getInductionVar();
  auto isNot = [&](int64_t number) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, trip,
                                 arith::ConstantIndexOp::create(b, number));
  };
  auto getMap = [&](int64_t step, int64_t limit) {
    return AffineMap::get(
        1, 0, {b.getAffineDimExpr(0) + step, b.getAffineConstantExpr(limit)},
        b.getContext());
  };
  IRMapping next =
      getTrip(affine::AffineMinOp::create(b, getMap(1, trips - 1), trip));
  IRMapping previous =
      getTrip(affine::AffineMaxOp::create(b, getMap(-1, 0), trip));
  for (auto [alloc, argument] :
       llvm::zip_equal(stored, carried.take_back(stored.size())))
    previous.map(alloc->getResult(0), argument);
  SmallVector<Operation *> swaps = start(stores, previous, isNot(0));
  start(fetched, next, nullptr);
  swaps.append(start(fetches, next, isNot(trips - 1)));

  for (Operation *op : llvm::concat<Operation *>(fetches, stores)) {
    if (auto swap = dyn_cast<SwapOpInterface>(op))
      swap.getWait()->erase();
    op->erase();
  }
  for (auto [alloc, use] :
       llvm::zip_equal(stored, yielded.take_back(stored.size())))
    use.set(alloc->getResult(0));
  for (auto [alloc, use, argument] : llvm::zip(fetched, yielded, carried)) {
    use.set(next.lookup(alloc->getResult(0)));
    alloc->getResult(0).replaceAllUsesWith(argument);
    alloc->erase();
  }
  awaitInTrip(swaps);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

void stow::rotateLoops(Operation *root) {
  SetVector<Operation *> loops;
  root->walk([&](SwapOpInterface swap) {
    if (swap->hasAttr(overlapsTrips))
      loops.insert(swap->getParentOp());
  });
  for (Operation *op : loops)
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && isZeroInteger(loop.getLowerBound()) &&
        isOneInteger(loop.getStep()))
      if (int64_t trips = getConstantIntValue(loop.getUpperBound()).value_or(0);
          trips > 1)
        Rotation(loop, trips).run();
  root->walk([](SwapOpInterface swap) { swap->removeAttr(overlapsTrips); });
}
