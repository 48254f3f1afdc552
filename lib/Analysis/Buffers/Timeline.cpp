//===- Timeline.cpp - A function's ops in one order -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Buffers/Timeline.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace stow;

/// Reverse post-order that keeps each loop's blocks together, then the
/// unreachable blocks.
static SmallVector<Block *> orderBlocks(Region &region) {
  if (region.empty() || region.hasOneBlock())
    return llvm::to_vector(llvm::make_pointer_range(region));

  DominanceInfo dominance;
  CFGLoopInfo loopInfo(dominance.getDomTree(&region));
  SmallVector<Block *> order;
  DenseSet<Block *> seen;
  SmallVector<std::pair<Block *, SmallVector<Block *, 2>>> stack;
  auto enter = [&](Block *block) {
    if (!seen.insert(block).second)
      return;
    // What the search visits first ends up last, so it takes loop exits first.
    SmallVector<Block *, 2> successors(block->getSuccessors());
    llvm::stable_sort(successors, [&](Block *a, Block *b) {
      return loopInfo.getLoopDepth(a) > loopInfo.getLoopDepth(b);
    });
    stack.emplace_back(block, std::move(successors));
  };
  enter(&region.front());
  while (!stack.empty()) {
    if (stack.back().second.empty())
      order.push_back(stack.pop_back_val().first);
    else
      enter(stack.back().second.pop_back_val());
  }
  std::reverse(order.begin(), order.end());
  for (Block &block : region)
    if (!seen.contains(&block))
      order.push_back(&block);
  return order;
}

bool Timeline::mayRepeatRegions(Operation *op) {
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  return !branch || isa<LoopLikeOpInterface>(op) || branch.hasLoop();
}

Timeline::Timeline(Operation *function) {
  number(function->getRegion(0));
  nestLoops();
}

int64_t Timeline::takeTick(Operation *ending) {
  opEndingAt.push_back(ending);
  return getNumTicks() - 1;
}

void Timeline::number(Operation *op) {
  ops.push_back(op);
  int64_t begin = takeTick();
  for (Region &region : op->getRegions())
    number(region);
  int64_t end = takeTick(op);
  opSpans[op] = {begin, end};
  if (end > begin + 1 && mayRepeatRegions(op))
    loops.push_back({{begin + 1, end}});
}

void Timeline::number(Region &region) {
  for (Block *block : orderBlocks(region)) {
    int64_t begin = takeTick();
    for (Operation &op : *block)
      number(&op);
    int64_t end = takeTick();
    blockSpans[block] = {begin, end};
    for (Block *successor : block->getSuccessors())
      if (blockSpans.contains(successor))
        loops.push_back({{getSpan(successor).begin, end}});
  }
}

void Timeline::nestLoops() {
  llvm::sort(loops, [](const Loop &a, const Loop &b) {
    return std::pair(a.span.begin, b.span.end) <
           std::pair(b.span.begin, a.span.end);
  });

  // A loop swallows those that begin inside it, so that irreducible ones nest.
  SmallVector<int> roots;
  for (int index = int(loops.size()) - 1; index >= 0; --index) {
    Span &span = loops[index].span;
    while (!roots.empty() && span.contains(loops[roots.back()].span.begin)) {
      Loop &inner = loops[roots.pop_back_val()];
      inner.parent = index;
      span.end = std::max(span.end, inner.span.end);
    }
    roots.push_back(index);
  }

  // A loop's last tick defines its results, so it counts as outside.
  innermostLoop.resize(getNumTicks());
  int current = -1, next = 0;
  for (int64_t tick = 0; tick < getNumTicks(); ++tick) {
    while (current >= 0 && loops[current].span.end <= tick)
      current = loops[current].parent;
    while (next < int(loops.size()) && loops[next].span.begin == tick)
      current = next++;
    innermostLoop[tick] = current;
  }
}

int64_t Timeline::getDefinitionTick(Value value) const {
  if (Operation *op = value.getDefiningOp())
    return getSpan(op).end;
  return getSpan(value.getParentBlock()).begin;
}

SmallVector<Block *> Timeline::getBlocks(Region &region) const {
  auto blocks = llvm::to_vector(llvm::make_pointer_range(region));
  llvm::sort(blocks, [&](Block *a, Block *b) {
    return getSpan(a).begin < getSpan(b).begin;
  });
  return blocks;
}

std::optional<Span> Timeline::getOutermostLoop(int64_t tick,
                                               int64_t after) const {
  std::optional<Span> outermost;
  for (int loop = innermostLoop[tick];
       loop >= 0 && loops[loop].span.begin > after; loop = loops[loop].parent)
    outermost = loops[loop].span;
  return outermost;
}
