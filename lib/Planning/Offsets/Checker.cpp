//===- Checker.cpp - Checks a plan against its problem --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The checker uses none of the solvers' data structures.

#include "Planning/Offsets/Checker.h"

#include "Planning/Offsets/RadixSort.h"
#include "Planning/Offsets/Validation.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Twine;

namespace {
/// A buffer holds the bytes [begin, end) of a bin from `lower` to `upper`.
struct Claim {
  BufferId buffer;
  BinId bin;
  Bytes begin, end;
  Time lower, upper;
};

/// Where a claim begins or ends.
struct Edge {
  Bytes address;
  BinId bin;
  uint32_t claim;
};

/// A set of numbered spans, each from one vector to another that is no lower. A
/// span is before another when it ends, in every coordinate, no later than the
/// other starts. If one is before another, it must have the smaller number.
template <typename T>
class SpanSet {
public:
  SpanSet(size_t numSpans, size_t width)
      : numLeaves(llvm::PowerOf2Ceil(numSpans)), width(width),
        nodes(4 * numLeaves * width) {
    for (size_t node = 0; node < 2 * numLeaves; ++node)
      clear(node);
  }

  void insert(size_t number, ArrayRef<T> start, ArrayRef<T> end) {
    llvm::copy(start, firstStart(numLeaves + number));
    llvm::copy(end, lastEnd(numLeaves + number));
    updateAncestors(numLeaves + number);
  }

  void erase(size_t number) {
    clear(numLeaves + number);
    updateAncestors(numLeaves + number);
  }

  /// Whether `test` holds for a member that is neither before nor after the
  /// member `number`. Any other member is under a sibling of an ancestor.
  bool anyConcurrent(size_t number, llvm::function_ref<bool(size_t)> test) {
    size_t leaf = numLeaves + number;
    for (size_t node = leaf; node > 1; node /= 2)
      if (anyUnder(node ^ 1, leaf, /*isEarlier=*/node & 1, test))
        return true;
    return false;
  }

private:
  bool anyUnder(size_t node, size_t leaf, bool isEarlier,
                llvm::function_ref<bool(size_t)> test) {
    if (isEarlier ? isBefore(node, leaf) : isBefore(leaf, node))
      return false;
    if (node >= numLeaves)
      return test(node - numLeaves);
    return anyUnder(2 * node, leaf, isEarlier, test) ||
           anyUnder(2 * node + 1, leaf, isEarlier, test);
  }

  bool isBefore(size_t a, size_t b) {
    return std::equal(lastEnd(a), lastEnd(a) + width, firstStart(b),
                      std::less_equal<>());
  }

  void updateAncestors(size_t node) {
    for (bool changed = true; changed && (node /= 2);) {
      changed = false;
      for (size_t i = 0; i < width; ++i) {
        T start =
            std::min(firstStart(2 * node)[i], firstStart(2 * node + 1)[i]);
        T end = std::max(lastEnd(2 * node)[i], lastEnd(2 * node + 1)[i]);
        changed |= std::exchange(firstStart(node)[i], start) != start;
        changed |= std::exchange(lastEnd(node)[i], end) != end;
      }
    }
  }

  void clear(size_t node) {
    std::fill_n(firstStart(node), width, std::numeric_limits<T>::max());
    std::fill_n(lastEnd(node), width, std::numeric_limits<T>::min());
  }

  /// A complete binary tree. Each node bounds the members under it.
  T *firstStart(size_t node) { return &nodes[2 * node * width]; }
  T *lastEnd(size_t node) { return firstStart(node) + width; }

  size_t numLeaves, width;
  std::vector<T> nodes;
};
} // namespace

/// Walks up the addresses with the set of claims on the current byte, and tests
/// each claim that joins the set against those it is concurrent with.
template <typename T, typename GetSpan>
static std::optional<BufferPair>
findConcurrentClaims(const Footprints &footprints, std::vector<Claim> claims,
                     size_t width, GetSpan getSpan) {
  radixSort(claims, [](const Claim &claim) { return claim.upper; });
  radixSort(claims, [](const Claim &claim) { return claim.lower; });
  std::vector<Edge> begins(claims.size()), ends(claims.size());
  for (auto [number, claim] : llvm::enumerate(claims)) {
    begins[number] = {claim.begin, claim.bin, uint32_t(number)};
    ends[number] = {claim.end, claim.bin, uint32_t(number)};
  }
  for (std::vector<Edge> *edges : {&begins, &ends}) {
    radixSort(*edges, [](const Edge &edge) { return edge.address; });
    radixSort(*edges, [](const Edge &edge) { return edge.bin; });
  }

  SpanSet<T> current(claims.size(), width);
  auto nextEnd = ends.begin();
  for (const Edge &begin : begins) {
    for (; std::tie(nextEnd->bin, nextEnd->address) <=
           std::tie(begin.bin, begin.address);
         ++nextEnd)
      current.erase(nextEnd->claim);
    uint32_t number = begin.claim;
    auto [start, end] = getSpan(claims[number]);
    current.insert(number, start, end);
    BufferId buffer = claims[number].buffer, other = 0;
    if (current.anyConcurrent(number, [&](size_t otherNumber) {
          other = claims[otherNumber].buffer;
          return !footprints.mayOverlap(buffer, other);
        }))
      return BufferPair(std::minmax(buffer, other));
  }
  return std::nullopt;
}

static Claim claimExtent(const Footprints &footprints, const Plan &plan,
                         BufferId id) {
  auto [begin, end] = footprints.extent(id);
  auto sum = [](Clock clock) { return llvm::sum_of(clock, Time(0)); };
  // Sums of clocks put a buffer ahead of all that it precedes.
  return {id,
          plan.binOf(id),
          plan.offsets[id] + begin,
          plan.offsets[id] + end,
          sum(footprints.ready(id)),
          sum(footprints.done(id))};
}

std::optional<BufferPair> offsets::findCollision(const Footprints &footprints,
                                                 const Plan &plan,
                                                 ArrayRef<BufferId> buffers) {
  std::vector<Claim> uses, extents;
  std::vector<bool> isChecked(plan.offsets.size());
  uses.reserve(buffers.size());
  for (BufferId id : buffers) {
    isChecked[id] = true;
    footprints.forEachUse(id, [&](Use use) {
      uses.push_back({id, plan.binOf(id), plan.offsets[id] + use.begin,
                      plan.offsets[id] + use.end, use.lower, use.upper});
    });
    if (!footprints.numStreams())
      continue;
    if (Claim claim = claimExtent(footprints, plan, id);
        claim.begin < claim.end)
      extents.push_back(claim);
  }

  if (auto pair = findConcurrentClaims<Time>(
          footprints, std::move(uses), 1, [](const Claim &claim) {
            return std::pair(claim.lower, claim.upper);
          }))
    return pair;
  if (auto pair = findConcurrentClaims<uint32_t>(
          footprints, std::move(extents), footprints.numStreams(),
          [&](const Claim &claim) {
            return std::pair(footprints.ready(claim.buffer),
                             footprints.done(claim.buffer));
          }))
    return pair;
  for (auto [first, second] : footprints.problem.conflicts) {
    if (!isChecked[first] || !isChecked[second])
      continue;
    Claim a = claimExtent(footprints, plan, first);
    Claim b = claimExtent(footprints, plan, second);
    if (a.bin == b.bin && std::max(a.begin, b.begin) < std::min(a.end, b.end))
      return BufferPair(first, second);
  }
  return std::nullopt;
}

/// Checks the rules that concern one buffer alone.
static Error checkBuffer(const Footprints &footprints, const Plan &plan,
                         BufferId id) {
  const Problem &problem = footprints.problem;
  const Buffer &buffer = problem.buffers[id];
  Bytes offset = plan.offsets[id];
  auto fail = [&](const Twine &text) {
    return blame(problem, {id}, "at offset " + Twine(offset) + " " + text);
  };
  auto [begin, end] = footprints.extent(id);
  if (offset < -begin)
    return fail("reaches below address 0");
  if (offset > maxBytes - end)
    return fail("overflows the limit of 2^62 bytes");
  if (offset % buffer.alignment)
    return fail("is not aligned to " + Twine(buffer.alignment));
  if (buffer.fixedOffset && offset != *buffer.fixedOffset)
    return fail("is fixed at " + Twine(*buffer.fixedOffset));

  BinId bin = plan.binOf(id);
  if (bin == mainArena)
    return Error::success();
  if (size_t(bin) >= problem.bins.size())
    return fail("is in bin " + Twine(bin) + ", which does not exist");
  if (!footprints.mayEnter(id, problem.bins[bin]))
    return fail("may not use bin " + Twine(bin));
  if (offset + end > problem.bins[bin].size)
    return fail("reaches past the end of bin " + Twine(bin));
  return Error::success();
}

static Error checkReserved(const Footprints &footprints, const Plan &plan) {
  // Sorted by their ends, each range takes the lowest begin of those after it.
  std::vector<AddressRange> ranges = footprints.problem.reserved;
  llvm::erase_if(ranges, [](auto range) { return range.begin == range.end; });
  llvm::sort(ranges, [](auto a, auto b) { return a.end < b.end; });
  for (size_t i = ranges.size(); i-- > 1;)
    ranges[i - 1].begin = std::min(ranges[i - 1].begin, ranges[i].begin);

  for (BufferId id = 0; !ranges.empty() && id < plan.offsets.size(); ++id) {
    Claim claim = claimExtent(footprints, plan, id);
    auto next = llvm::partition_point(
        ranges, [&](AddressRange range) { return range.end <= claim.begin; });
    if (claim.bin == mainArena && claim.begin < claim.end &&
        next != ranges.end() && next->begin < claim.end)
      return blame(footprints.problem, {id},
                   "at offset " + Twine(plan.offsets[id]) +
                       " uses a reserved address");
  }
  return Error::success();
}

static Error checkDistances(const Footprints &footprints, const Plan &plan) {
  const Problem &problem = footprints.problem;
  auto isAbove = [&](BufferId a, BufferId b, Bytes distance) {
    return plan.binOf(a) == plan.binOf(b) &&
           plan.offsets[b] - plan.offsets[a] == distance;
  };
  for (const Union &group : problem.unions)
    for (size_t i = 1; i < group.members.size(); ++i)
      if (Union::Member a = group.members[i - 1], b = group.members[i];
          !isAbove(a.buffer, b.buffer, b.delta - a.delta))
        return blame(problem, {a.buffer, b.buffer},
                     "are not where their union puts them");
  for (const ContiguousList &list : problem.contiguousLists)
    for (size_t i = 1; i < list.members.size(); ++i)
      if (BufferId a = list.members[i - 1], b = list.members[i];
          !isAbove(a, b, footprints.size(a)))
        return blame(problem, {a, b}, "are not contiguous");
  return Error::success();
}

llvm::Expected<Bytes> offsets::checkPlan(const Footprints &footprints,
                                         const Plan &plan) {
  size_t count = footprints.problem.buffers.size();
  if (plan.offsets.size() != count ||
      (!plan.bins.empty() && plan.bins.size() != count))
    return problemError("the plan does not have one entry for each buffer");

  auto buffers = llvm::to_vector(llvm::seq<BufferId>(count));
  Bytes height = 0;
  for (BufferId id : buffers) {
    if (Error error = checkBuffer(footprints, plan, id))
      return error;
    if (plan.binOf(id) == mainArena)
      height = std::max(height, plan.offsets[id] + footprints.extent(id).end);
  }
  if (Error error = checkReserved(footprints, plan))
    return error;
  if (Error error = checkDistances(footprints, plan))
    return error;
  if (auto pair = findCollision(footprints, plan, buffers))
    return blame(footprints.problem, {pair->first, pair->second},
                 "conflict and share bytes");
  return height;
}

llvm::Expected<Bytes> offsets::check(const Problem &problem, const Plan &plan) {
  if (Error error = validate(problem))
    return error;
  return checkPlan(Footprints(problem), plan);
}
