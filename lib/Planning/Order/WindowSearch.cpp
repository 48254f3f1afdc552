//===- WindowSearch.cpp - The best order of a few ops ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/Searches.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

#include <unordered_set>

using namespace stow::order;

namespace {
/// A depth-first search for an order that stays under a ceiling, over the sets
/// of ops that have run. A set that leads nowhere never will under a lower one.
class Search {
public:
  Search(const Problem &problem, Progress &progress,
         llvm::ArrayRef<OpId> window, int64_t &steps);

  /// Whether the ops outside `done` can all run under `ceiling`. If so they are
  /// appended to `reversed`, last first.
  bool finish(uint64_t done, int64_t ceiling,
              llvm::SmallVectorImpl<OpId> &reversed);

private:
  Progress &progress;
  int64_t &steps;
  llvm::SmallVector<OpId, maxWindowSize> ops;
  llvm::SmallVector<uint64_t, maxWindowSize> predecessors;
  std::unordered_set<uint64_t> deadEnds;
};
} // namespace

static uint64_t getBit(unsigned index) { return uint64_t(1) << index; }

Search::Search(const Problem &problem, Progress &progress,
               llvm::ArrayRef<OpId> window, int64_t &steps)
    : progress(progress), steps(steps), ops(window) {
  llvm::SmallDenseMap<OpId, uint64_t, 2 * maxWindowSize> bits;
  for (auto [index, op] : llvm::enumerate(ops)) {
    bits[op] = getBit(index);
    uint64_t &mask = predecessors.emplace_back();
    for (OpId predecessor : problem.ops[op].predecessors)
      mask |= bits.lookup(predecessor);
  }
}

bool Search::finish(uint64_t done, int64_t ceiling,
                    llvm::SmallVectorImpl<OpId> &reversed) {
  if (static_cast<size_t>(llvm::popcount(done)) == ops.size())
    return true;
  if (deadEnds.count(done) || --steps < 0)
    return false;

  uint64_t choices = 0;
  int64_t before = progress.getLiveBytes();
  for (auto [index, op] : llvm::enumerate(ops)) {
    if ((done & getBit(index)) || (predecessors[index] & ~done))
      continue;
    bool fits = progress.run(op) < ceiling;
    bool grows = progress.getLiveBytes() > before;
    progress.undo(op);
    if (fits)
      choices |= getBit(index);
    // Running such an op first raises no other op's load.
    if (fits && !grows) {
      choices = getBit(index);
      break;
    }
  }

  for (; choices; choices &= choices - 1) {
    unsigned index = llvm::countr_zero(choices);
    progress.run(ops[index]);
    bool isFinished = finish(done | getBit(index), ceiling, reversed);
    progress.undo(ops[index]);
    if (isFinished) {
      reversed.push_back(ops[index]);
      return true;
    }
  }
  deadEnds.insert(done);
  return false;
}

WindowResult stow::order::searchWindow(const Problem &problem,
                                       Progress &progress,
                                       llvm::MutableArrayRef<OpId> window,
                                       int64_t &steps) {
  assert(!window.empty() && window.size() <= maxWindowSize);
  Search search(problem, progress, window, steps);
  while (true) {
    int64_t peak = 0;
    for (OpId op : window)
      peak = std::max(peak, progress.run(op));
    for (OpId op : llvm::reverse(window))
      progress.undo(op);

    llvm::SmallVector<OpId, maxWindowSize> reversed;
    if (!search.finish(0, peak, reversed))
      return {peak, steps >= 0};
    llvm::copy(llvm::reverse(reversed), window.begin());
  }
}
