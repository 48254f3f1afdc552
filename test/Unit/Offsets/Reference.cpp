//===- Reference.cpp - A slow, plain reading of the model -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow::offsets;
using namespace stow::offsets::test;

unsigned test::numSeeds(unsigned usual) {
  const char *scale = std::getenv("STOW_TEST_SCALE");
  return scale ? usual * std::atoi(scale) : usual;
}

Buffer test::buffer(std::string name, Time lower, Time upper, Bytes size,
                    Bytes alignment) {
  return {std::move(name), lower, upper, size, alignment};
}

Problem test::randomRectangles(Dice &dice, unsigned count, Time numTimes,
                               Bytes maxSize) {
  Problem problem;
  for (unsigned i = 0; i < count; ++i) {
    Time lower = dice.roll(0, numTimes - 1);
    Time length = dice.roll(1, dice.oneIn(4) ? numTimes : numTimes / 4 + 2);
    problem.buffers.push_back(buffer("b" + std::to_string(i), lower,
                                     std::min(lower + length, numTimes),
                                     dice.roll(1, maxSize)));
  }
  return problem;
}

void test::addRandomStreams(Dice &dice, Problem &problem, uint32_t numStreams) {
  Time numTimes = 0;
  for (const Buffer &buffer : problem.buffers)
    numTimes = std::max(numTimes, buffer.upper + 1);
  std::vector clocks(numStreams, std::vector<uint32_t>(numStreams));
  std::vector<std::vector<uint32_t>> before;
  std::vector<uint32_t> streamOf;
  for (Time time = 0; time < numTimes; ++time) {
    uint32_t stream = dice.roll(0, numStreams - 1);
    if (dice.oneIn(2))
      for (auto [own, other] :
           llvm::zip(clocks[stream], clocks[dice.roll(0, numStreams - 1)]))
        own = std::max(own, other);
    before.push_back(clocks[stream]);
    streamOf.push_back(stream);
    ++clocks[stream][stream];
  }
  problem.order.numStreams = numStreams;
  for (const Buffer &buffer : problem.buffers) {
    Time first = buffer.lower, last = std::max(first, buffer.upper - 1);
    for (uint32_t stream = 0; stream < numStreams; ++stream) {
      problem.order.ready.push_back(
          std::min(before[first][stream], before[last][stream]));
      Time use = streamOf[last] == stream ? last : first;
      problem.order.done.push_back(
          streamOf[use] == stream ? before[use][stream] + 1 : 0);
    }
  }
  for (Bin &bin : problem.bins)
    bin.ready = before[std::min(bin.freeUntil, numTimes - 1)];
}

Problem test::randomProblem(Dice &dice, unsigned count) {
  Time numTimes = count + 2;
  Problem problem = randomRectangles(dice, count, numTimes, 4);
  for (Buffer &buffer : problem.buffers) {
    if (dice.oneIn(12))
      buffer.size = 0;
    if (dice.oneIn(12))
      buffer.upper = buffer.lower;
    if (dice.oneIn(5))
      buffer.alignment = dice.roll(2, 4);
    if (dice.oneIn(3 * count))
      buffer.fixedOffset = dice.roll(0, 4) * buffer.alignment;
    if (dice.oneIn(10))
      buffer.lifelong = Lifelong(dice.roll(1, 3));
    for (Time time = buffer.lower; dice.oneIn(4);) {
      Gap &gap = buffer.gaps.emplace_back();
      gap.lower = dice.roll(time, buffer.upper);
      time = gap.upper = dice.roll(gap.lower, buffer.upper);
      gap.windowBegin = dice.roll(0, buffer.size);
      gap.windowEnd = dice.roll(gap.windowBegin, buffer.size);
    }
  }
  auto pick = [&](unsigned wanted) {
    std::vector<BufferId> ids;
    while (ids.size() < std::min(wanted, count))
      if (BufferId id = dice.roll(0, count - 1); !llvm::is_contained(ids, id))
        ids.push_back(id);
    return ids;
  };
  for (unsigned round = 0; round < 2 + count / 20; ++round) {
    if (dice.oneIn(5)) {
      Union &group = problem.unions.emplace_back();
      for (BufferId id : pick(dice.roll(2, 3)))
        group.members.push_back({id, dice.oneIn(3) ? dice.roll(-1, 3) : 0});
    }
    if (dice.oneIn(6))
      problem.contiguousLists.push_back(
          {pick(dice.roll(1, 3)), dice.oneIn(3) ? dice.roll(1, 2) : 0});
    if (dice.oneIn(7))
      problem.allowedOverlaps.push_back(pick(dice.roll(2, 3)));
    if (std::vector<BufferId> ids = pick(2); ids.size() == 2 && dice.oneIn(7))
      problem.conflicts.emplace_back(ids[0], ids[1]);
    if (Bytes begin = dice.roll(0, 8); dice.oneIn(7))
      problem.reserved.push_back({begin, begin + dice.roll(0, 2)});
    if (dice.oneIn(5))
      problem.bins.push_back(
          {dice.roll(0, 6), dice.roll(1, numTimes), dice.roll(1, 4)});
  }
  if (dice.oneIn(8))
    problem.sizeRule = {dice.roll(1, 2), dice.roll(0, 1)};
  if (dice.oneIn(4))
    addRandomStreams(dice, problem, dice.roll(1, 3));
  return problem;
}

namespace {
class Reference {
public:
  Reference(const Problem &problem, Plan plan)
      : problem(problem), plan(std::move(plan)), count(problem.buffers.size()),
        below(count), above(count), unionOf(count) {
    for (const ContiguousList &list : problem.contiguousLists) {
      below[list.members[0]] = std::max(below[list.members[0]], list.guard);
      BufferId last = list.members.back();
      above[last] = std::max(above[last], list.guard);
    }
    std::iota(unionOf.begin(), unionOf.end(), 0);
    for (const Union &group : problem.unions)
      for (const Union::Member &member : group.members)
        std::replace(unionOf.begin(), unionOf.end(), +unionOf[member.buffer],
                     +unionOf[group.members[0].buffer]);
    for (const Buffer &buffer : problem.buffers)
      lastTime = std::max(lastTime, buffer.upper);
  }

  Bytes top(BufferId id) const {
    return plan.offsets[id] + size(id) + above[id];
  }

  /// Whether the buffer is well placed, alone and with those before it.
  bool isValid(BufferId id) const {
    if (!isValidAlone(id))
      return false;
    for (BufferId other = 0; other < id; ++other)
      if (!keepsDistance(id, other) || !keepsDistance(other, id) ||
          collide(id, other))
        return false;
    return true;
  }

  bool canComplete(BufferId id, Bytes capacity) {
    if (id == count)
      return true;
    for (BinId bin = mainArena; bin < BinId(problem.bins.size()); ++bin) {
      plan.bins[id] = bin;
      Bytes limit = bin == mainArena ? capacity : problem.bins[bin].size;
      for (plan.offsets[id] = 0; top(id) <= limit; ++plan.offsets[id])
        if (isValid(id) && canComplete(id + 1, capacity))
          return true;
    }
    return false;
  }

private:
  Bytes size(BufferId id) const {
    Bytes size = problem.buffers[id].size;
    if (size)
      for (size += problem.sizeRule.spare; size % problem.sizeRule.granule;)
        ++size;
    return size;
  }
  Bytes bottom(BufferId id) const { return plan.offsets[id] - below[id]; }

  bool isDoneBy(BufferId id, const uint32_t *clock) const {
    const StreamOrder &order = problem.order;
    for (size_t i = 0, at = size_t(id) * order.numStreams; i < order.numStreams;
         ++i)
      if (order.done[at + i] > clock[i] || order.ready[at + i] > clock[i])
        return false;
    return true;
  }
  bool precedes(BufferId a, BufferId b) const {
    return isDoneBy(a, problem.order.ready.data() +
                           size_t(b) * problem.order.numStreams);
  }

  bool isAlive(BufferId id, Time time) const {
    const Buffer &buffer = problem.buffers[id];
    return buffer.lifelong == Lifelong::All ||
           ((buffer.lower <= time || buffer.lifelong == Lifelong::Start) &&
            (time < buffer.upper || buffer.lifelong == Lifelong::End));
  }

  bool uses(BufferId id, Time time, Bytes address) const {
    Bytes byte = address - plan.offsets[id];
    for (const Gap &gap : problem.buffers[id].gaps)
      if (gap.lower <= time && time < gap.upper && 0 <= byte && byte < size(id))
        return gap.windowBegin <= byte && byte < gap.windowEnd;
    return isAlive(id, time);
  }

  bool isValidAlone(BufferId id) const {
    const Buffer &buffer = problem.buffers[id];
    Bytes offset = plan.offsets[id];
    if (bottom(id) < 0 || offset % buffer.alignment ||
        offset != buffer.fixedOffset.value_or(offset))
      return false;
    if (plan.binOf(id) == mainArena)
      return llvm::none_of(problem.reserved, [&](AddressRange range) {
        return std::max(range.begin, bottom(id)) < std::min(range.end, top(id));
      });
    const Bin &bin = problem.bins[plan.binOf(id)];
    return top(id) <= bin.size && buffer.upper <= bin.freeUntil &&
           !isAlive(id, lastTime) && !buffer.fixedOffset &&
           bin.alignment % buffer.alignment == 0 &&
           isDoneBy(id, bin.ready.data());
  }

  bool keepsDistance(BufferId a, BufferId b) const {
    auto isAt = [&](Bytes distance) {
      return plan.binOf(a) == plan.binOf(b) &&
             plan.offsets[a] + distance == plan.offsets[b];
    };
    for (const Union &group : problem.unions)
      for (const Union::Member &first : group.members)
        for (const Union::Member &second : group.members)
          if (first.buffer == a && second.buffer == b &&
              !isAt(second.delta - first.delta))
            return false;
    for (const ContiguousList &list : problem.contiguousLists)
      for (size_t i = 1; i < list.members.size(); ++i)
        if (list.members[i - 1] == a && list.members[i] == b && !isAt(size(a)))
          return false;
    return true;
  }

  bool collide(BufferId a, BufferId b) const {
    Bytes begin = std::max(bottom(a), bottom(b));
    Bytes end = std::min(top(a), top(b));
    if (plan.binOf(a) != plan.binOf(b) || begin >= end)
      return false;
    if (llvm::is_contained(problem.conflicts, std::pair(a, b)) ||
        llvm::is_contained(problem.conflicts, std::pair(b, a)))
      return true;
    if (unionOf[a] == unionOf[b])
      return false;
    for (const std::vector<BufferId> &group : problem.allowedOverlaps)
      if (llvm::is_contained(group, a) && llvm::is_contained(group, b))
        return false;
    if (!precedes(a, b) && !precedes(b, a))
      return true;
    for (Time time = -1; time <= lastTime; ++time)
      if (isAlive(a, time) && isAlive(b, time))
        for (Bytes address = begin; address < end; ++address)
          if (uses(a, time, address) && uses(b, time, address))
            return true;
    return false;
  }

  const Problem &problem;
  Plan plan;
  size_t count;
  std::vector<Bytes> below, above;
  std::vector<BufferId> unionOf;
  Time lastTime = 0;
};
} // namespace

std::optional<Bytes> test::referenceHeight(const Problem &problem,
                                           const Plan &plan) {
  Reference reference(problem, plan);
  Bytes height = 0;
  for (BufferId id = 0; id < problem.buffers.size(); ++id) {
    if (!reference.isValid(id))
      return std::nullopt;
    if (plan.binOf(id) == mainArena)
      height = std::max(height, reference.top(id));
  }
  return height;
}

bool test::fitsByBruteForce(const Problem &problem, Bytes capacity) {
  size_t count = problem.buffers.size();
  Plan plan = {std::vector<Bytes>(count), std::vector<BinId>(count)};
  return capacity >= 0 && Reference(problem, plan).canComplete(0, capacity);
}
