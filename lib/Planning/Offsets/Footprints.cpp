//===- Footprints.cpp - What each buffer occupies -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Footprints.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace stow::offsets;

Footprints::Footprints(const Problem &problem)
    : problem(problem), doneClocks(problem.order.done) {
  for (auto [done, ready] : llvm::zip_equal(doneClocks, problem.order.ready))
    done = std::max(done, ready);
  for (const ContiguousList &list : problem.contiguousLists) {
    if (list.members.empty() || !list.guard)
      continue;
    Bytes &below = guards[list.members.front()].below;
    below = std::max(below, list.guard);
    Bytes &above = guards[list.members.back()].above;
    above = std::max(above, list.guard);
  }
  for (auto [index, group] : llvm::enumerate(problem.allowedOverlaps))
    for (BufferId id : group)
      groups[id].push_back(index);
  if (!problem.unions.empty())
    unions.grow(problem.buffers.size());
  for (const Union &group : problem.unions)
    for (const Union::Member &member : group.members)
      unions.join(group.members.front().buffer, member.buffer);
  unions.compress();
}

Bytes Footprints::size(BufferId id) const {
  Bytes size = problem.buffers[id].size;
  auto [granule, spare] = problem.sizeRule;
  if (size == 0)
    return 0;
  return granule == 1 ? size + spare : llvm::alignTo(size + spare, granule);
}

AddressRange Footprints::extent(BufferId id) const {
  Guards guard = guards.lookup(id);
  return {-guard.below, size(id) + guard.above};
}

std::pair<Time, Time> Footprints::lifetime(BufferId id) const {
  const Buffer &buffer = problem.buffers[id];
  bool all = buffer.lifelong == Lifelong::All;
  return {all || buffer.lifelong == Lifelong::Start ? INT64_MIN : buffer.lower,
          all || buffer.lifelong == Lifelong::End ? INT64_MAX : buffer.upper};
}

void Footprints::forEachUse(BufferId id,
                            llvm::function_ref<void(Use)> visit) const {
  auto visitIfAny = [&](Use use) {
    if (use.lower < use.upper && use.begin < use.end)
      visit(use);
  };
  auto [lower, upper] = lifetime(id);
  auto [begin, end] = extent(id);
  if (problem.buffers[id].gaps.empty())
    return visitIfAny({lower, upper, begin, end});

  visitIfAny({lower, upper, begin, 0});
  visitIfAny({lower, upper, size(id), end});
  std::vector<Gap> gaps = problem.buffers[id].gaps;
  llvm::erase_if(gaps, [](const Gap &gap) { return gap.lower == gap.upper; });
  llvm::sort(gaps, [](auto &a, auto &b) { return a.lower < b.lower; });
  for (const Gap &gap : gaps) {
    visitIfAny({lower, gap.lower, 0, size(id)});
    visitIfAny({gap.lower, gap.upper, gap.windowBegin, gap.windowEnd});
    lower = gap.upper;
  }
  visitIfAny({lower, upper, 0, size(id)});
}

bool Footprints::mayOverlap(BufferId a, BufferId b) const {
  if (unionOf(a) == unionOf(b))
    return true;
  auto ofA = groups.find(a), ofB = groups.find(b);
  if (ofA == groups.end() || ofB == groups.end())
    return false;
  if (ofA->second.size() > ofB->second.size())
    std::swap(ofA, ofB);
  return llvm::any_of(ofA->second, [&](uint32_t group) {
    return llvm::binary_search(ofB->second, group);
  });
}

bool Footprints::mayEnter(BufferId id, const Bin &bin) const {
  const Buffer &buffer = problem.buffers[id];
  return lifetime(id).first >= bin.freeFrom &&
         lifetime(id).second <= bin.freeUntil && !buffer.fixedOffset &&
         bin.alignment % buffer.alignment == 0 && isAtMost(done(id), bin.ready);
}
