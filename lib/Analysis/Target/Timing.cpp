//===- Timing.cpp - Predicts the time of a function -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/Timing.h"

#include "Analysis/Target/CostModel.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;

/// How many trips between a loop's first and last stand for all of those.
static constexpr int64_t maxSamples = 4;

namespace {
class Predictor {
public:
  explicit Predictor(Operation *function) : costs(function) {}

  /// One run of an op's body, starting with an idle link.
  Timing runBody(Operation *op);

private:
  struct Counter {
    int64_t value = 0;
    /// Whether a copy's condition or size has depended on it.
    bool decides = false, sizes = false;
  };

  std::optional<int64_t> evaluate(Value value, bool Counter::*mark);
  Timing::Copy measure(SwapOpInterface swap);
  bool holdsSwaps(Operation *op);
  void run(Block *block, Timing &timing);
  Timing runTrips(scf::ForOp loop, int64_t trips);

  CostModel costs;
  DenseMap<Operation *, Timing> calls;
  DenseMap<Operation *, bool> hasSwaps;
  DenseMap<Value, Counter> counters;
};
} // namespace

/// Nothing unless it follows from constants and the current trips.
std::optional<int64_t> Predictor::evaluate(Value value, bool Counter::*mark) {
  if (auto counter = counters.find(value); counter != counters.end()) {
    counter->second.*mark = true;
    return counter->second.value;
  }
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return constant;
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<affine::AffineApplyOp, affine::AffineMinOp,
                       affine::AffineMaxOp, arith::CmpIOp>(op))
    return std::nullopt;

  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> number = evaluate(operand, mark);
    if (!number)
      return std::nullopt;
    operands.push_back(IntegerAttr::get(operand.getType(), *number));
  }
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return arith::applyCmpPredicate(compare.getPredicate(),
                                    cast<IntegerAttr>(operands[0]).getValue(),
                                    cast<IntegerAttr>(operands[1]).getValue());
  SmallVector<int64_t> results;
  SmallVector<Attribute> folded;
  if (failed(op->getAttrOfType<AffineMapAttr>("map").getValue().constantFold(
          operands, folded)))
    return std::nullopt;
  for (Attribute result : folded)
    results.push_back(cast<IntegerAttr>(result).getInt());
  return isa<affine::AffineMaxOp>(op) ? *llvm::max_element(results)
                                      : *llvm::min_element(results);
}

/// Gives the copy its bytes, and its time on the link as `end`.
Timing::Copy Predictor::measure(SwapOpInterface swap) {
  Timing::Copy copy{swap};
  if (Value condition = swap.getCondition();
      condition && evaluate(condition, &Counter::decides) == 0)
    return copy;

  bool isOut = isa<SwapOutOp>(swap);
  TypedValue<MemRefType> host = isOut ? swap.getTarget() : swap.getSource();
  SmallVector<int64_t> shape =
      costs.sizes.getLargestShape(isOut ? swap.getSource() : swap.getTarget());
  if (auto slice = host.getDefiningOp<memref::SubViewOp>();
      slice && !host.getType().hasStaticShape())
    for (auto [dim, extent] : llvm::enumerate(shape))
      if (host.getType().isDynamicDim(dim))
        extent =
            evaluate(slice.getSizes()[host.getType().getDynamicDimIndex(dim)],
                     &Counter::sizes)
                .value_or(extent);

  SmallVector<int64_t> strides(shape.size(), ShapedType::kDynamic);
  int64_t offset = 0;
  if (!host.getType().getLayout().isIdentity() && host.getType().isStrided())
    std::tie(strides, offset) = host.getType().getStridesAndOffset();
  uint64_t elements = 1, run = 1;
  for (auto [extent, stride] : llvm::reverse(llvm::zip_equal(shape, strides))) {
    if (run == elements &&
        (ShapedType::isDynamic(stride) || uint64_t(stride) == run))
      run = llvm::SaturatingMultiply<uint64_t>(run, extent);
    elements = llvm::SaturatingMultiply<uint64_t>(elements, extent);
  }
  auto toBytes = [&](uint64_t count) {
    return int64_t(
        std::min<uint64_t>(llvm::SaturatingMultiply<uint64_t>(
                               count, costs.sizes.getElementBytes(host)),
                           INT64_MAX));
  };
  copy.bytes = toBytes(elements);
  const swaps::Link &link = costs.getLink();
  int64_t charged = link.addBursts(copy.bytes, toBytes(run));
  copy.end = isOut ? link.getSecondsOut(charged) : link.getSecondsIn(charged);
  copy.count = 1;
  copy.totalBytes = double(copy.bytes);
  return copy;
}

bool Predictor::holdsSwaps(Operation *op) {
  if (op->getNumRegions() == 0)
    return isa<CallOpInterface>(op);
  auto [known, isNew] = hasSwaps.try_emplace(op);
  if (isNew)
    known->second = op->walk([](Operation *inner) {
                        return isa<SwapOpInterface, CallOpInterface>(inner)
                                   ? WalkResult::interrupt()
                                   : WalkResult::advance();
                      }).wasInterrupted();
  return known->second;
}

void Predictor::run(Block *block, Timing &timing) {
  double &now = timing.seconds;
  double outIsFree = now, inIsFree = now;
  DenseMap<Operation *, size_t> indices;
  for (Operation &op : *block) {
    if (auto swap = dyn_cast<SwapOpInterface>(op)) {
      bool isOut = isa<SwapOutOp>(op);
      double &isFree = isOut ? outIsFree : inIsFree;
      Timing::Copy copy = measure(swap);
      copy.start = copy.count > 0 ? std::max(now, isFree) : now;
      copy.end += copy.start;
      isFree = std::max(isFree, copy.end);
      (isOut ? timing.bytesToHost : timing.bytesFromHost) += copy.totalBytes;
      indices[&op] = timing.copies.size();
      timing.copies.push_back(copy);
      continue;
    }
    if (auto swap = SwapOpInterface::getAwaitedBy(&op)) {
      Timing::Copy &copy = timing.copies[indices.at(swap)];
      copy.totalStall = copy.stall = std::max(copy.end - now, 0.0);
      now += copy.stall;
      continue;
    }
    timing.secondsWithoutSwaps += costs.getSeconds(&op);
    if (!holdsSwaps(&op)) {
      now += costs.getSeconds(&op);
      continue;
    }

    // A recursive call finds the empty entry that is made for it first.
    bool isCall = isa<CallOpInterface>(op);
    if (isCall && calls.try_emplace(&op).second) {
      Timing callee = runBody(&op);
      callee.copies.clear();
      calls[&op] = callee;
    }
    Timing inner = isCall ? calls.at(&op) : runBody(&op);
    // An op that swaps needs that direction of the link to itself.
    now = std::max({now, inner.bytesToHost > 0 ? outIsFree : 0,
                    inner.bytesFromHost > 0 ? inIsFree : 0});
    for (Timing::Copy copy : inner.copies) {
      copy.start += now;
      copy.end += now;
      timing.copies.push_back(copy);
    }
    timing.bytesToHost += inner.bytesToHost;
    timing.bytesFromHost += inner.bytesFromHost;
    now += costs.getSeconds(&op) + (inner.seconds - inner.secondsWithoutSwaps);
  }
}

/// Adds `weight` runs like `trip` to `sum`, which has the same copies or none.
static void add(Timing &sum, const Timing &trip, double weight) {
  for (double Timing::*total : {&Timing::seconds, &Timing::secondsWithoutSwaps,
                                &Timing::bytesToHost, &Timing::bytesFromHost})
    sum.*total += weight * trip.*total;
  bool isFirst = sum.copies.empty();
  if (isFirst)
    sum.copies = trip.copies;
  for (auto [all, one] : llvm::zip_equal(sum.copies, trip.copies))
    for (double Timing::Copy::*total :
         {&Timing::Copy::count, &Timing::Copy::totalBytes,
          &Timing::Copy::totalStall})
      all.*total = (isFirst ? 0 : all.*total) + weight * one.*total;
}

/// Runs as few trips as tell how all of them go.
Timing Predictor::runTrips(scf::ForOp loop, int64_t trips) {
  Value counter = loop.getInductionVar();
  auto runTrip = [&](int64_t number) {
    counters[counter].value = number;
    Timing trip;
    run(loop.getBody(), trip);
    return trip;
  };
  Timing sum, middle = runTrip(trips / 2);
  Counter seen = counters[counter];
  int64_t between = trips - 2,
          samples = seen.sizes ? std::min(between, maxSamples) : 1;
  if (!seen.decides && !seen.sizes) {
    add(sum, middle, double(trips));
  } else {
    for (int64_t sample = 0; sample < samples && between > 0; ++sample)
      add(sum,
          samples == 1
              ? middle
              : runTrip(1 + (2 * sample + 1) * (between / samples) / 2),
          double(between) / double(samples));
    add(sum, runTrip(0), 1);
    add(sum, runTrip(trips - 1), 1);
  }
  counters.erase(counter);
  return sum;
}

Timing Predictor::runBody(Operation *op) {
  // Deeper nests would multiply the trips that are run.
  constexpr size_t maxDepth = 6;
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && counters.size() < maxDepth &&
      isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep()))
    if (int64_t trips = getConstantIntValue(loop.getUpperBound()).value_or(0);
        trips > 1)
      return runTrips(loop, trips);

  Timing once, sum;
  CostModel::Body body = costs.getBody(op);
  for (Block *block : body.blocks)
    run(block, once);
  add(sum, once, body.trips);
  return sum;
}

Timing stow::predictTiming(FunctionOpInterface function) {
  return Predictor(function).runBody(function);
}
