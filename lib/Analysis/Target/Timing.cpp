//===- Timing.cpp - The predicted time of a run ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/Timing.h"

#include "Analysis/Target/CostModel.h"

using namespace mlir;
using namespace stow;

namespace {
class Predictor {
public:
  explicit Predictor(Operation *function) : costs(function) {}

  /// One run of an op's body, starting with an idle link.
  Timing runBody(Operation *op);

private:
  void run(Block *block, Timing &timing);

  CostModel costs;
  DenseMap<Operation *, Timing> calls;
};
} // namespace

void Predictor::run(Block *block, Timing &timing) {
  double &now = timing.seconds;
  double outIsFree = now, inIsFree = now;
  DenseMap<Operation *, size_t> indices;
  for (Operation &op : *block) {
    if (auto swap = dyn_cast<SwapOpInterface>(op)) {
      bool isOut = isa<SwapOutOp>(op);
      double &isFree = isOut ? outIsFree : inIsFree;
      int64_t bytes =
          costs.sizes.getBytes(isOut ? swap.getSource() : swap.getTarget());
      double start = std::max(now, isFree);
      isFree = start + (isOut ? costs.getLink().getSecondsOut(bytes)
                              : costs.getLink().getSecondsIn(bytes));
      (isOut ? timing.bytesToHost : timing.bytesFromHost) += double(bytes);
      indices[&op] = timing.copies.size();
      timing.copies.push_back({swap, bytes, start, isFree});
      continue;
    }
    if (auto swap = SwapOpInterface::getAwaitedBy(&op)) {
      Timing::Copy &copy = timing.copies[indices.at(swap)];
      copy.stall = std::max(copy.end - now, 0.0);
      now += copy.stall;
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
    // An op that swaps needs the link to itself.
    if (inner.bytesToHost + inner.bytesFromHost > 0)
      now = std::max({now, outIsFree, inIsFree});
    for (Timing::Copy copy : inner.copies) {
      copy.start += now;
      copy.end += now;
      timing.copies.push_back(copy);
    }
    timing.bytesToHost += inner.bytesToHost;
    timing.bytesFromHost += inner.bytesFromHost;
    timing.secondsWithoutSwaps += costs.getSeconds(&op);
    now += costs.getSeconds(&op) + (inner.seconds - inner.secondsWithoutSwaps);
  }
}

Timing Predictor::runBody(Operation *op) {
  Timing timing;
  CostModel::Body body = costs.getBody(op);
  for (Block *block : body.blocks)
    run(block, timing);
  for (double *total : {&timing.seconds, &timing.secondsWithoutSwaps,
                        &timing.bytesToHost, &timing.bytesFromHost})
    *total *= body.trips;
  return timing;
}

Timing stow::predictTiming(FunctionOpInterface function) {
  return Predictor(function).runBody(function);
}
