//===- Validation.cpp - Rejects malformed problems ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Validation.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;
using llvm::Error;
using llvm::Twine;

char ProblemError::ID;

std::string offsets::describe(const Problem &problem,
                              llvm::ArrayRef<BufferId> buffers) {
  constexpr size_t maxNamed = 12;
  std::string text = buffers.size() == 1 ? "buffer " : "buffers ";
  for (auto [index, id] : llvm::enumerate(buffers.take_front(maxNamed))) {
    if (index)
      text += index + 1 == buffers.size() ? " and " : ", ";
    const std::string &name = problem.buffers[id].name;
    auto hasName = [&](const Buffer &other) { return other.name == name; };
    if (name.empty() || llvm::count_if(problem.buffers, hasName) > 1)
      text += "#" + std::to_string(id);
    else
      text += "'" + name + "'";
  }
  if (buffers.size() > maxNamed)
    text += " and " + std::to_string(buffers.size() - maxNamed) + " more";
  return text;
}

Error offsets::blame(const Problem &problem, std::vector<BufferId> buffers,
                     const Twine &predicate) {
  std::string cause = describe(problem, buffers) + " " + predicate.str();
  return llvm::make_error<ProblemError>(std::move(cause), std::move(buffers));
}

Error offsets::problemError(const Twine &cause) {
  return llvm::make_error<ProblemError>(cause.str(), std::vector<BufferId>());
}

static bool isByteCount(Bytes bytes) { return 0 <= bytes && bytes <= maxBytes; }
static bool isAlignment(Bytes bytes) {
  return 1 <= bytes && bytes <= maxAlignment;
}

static Error validateBuffer(const Problem &problem, BufferId id) {
  const Buffer &buffer = problem.buffers[id];
  auto fail = [&](const Twine &text) { return blame(problem, {id}, text); };
  if (buffer.size < 0)
    return fail("has a negative size, " + Twine(buffer.size));
  SizeRule rule = problem.sizeRule;
  if (buffer.size > maxBytes / rule.granule * rule.granule - rule.spare)
    return fail("overflows the limit of 2^62 bytes");
  if (buffer.upper < buffer.lower)
    return fail("ends at " + Twine(buffer.upper) + ", before it starts at " +
                Twine(buffer.lower));
  if (!isAlignment(buffer.alignment))
    return fail("has alignment " + Twine(buffer.alignment) +
                ", which is not between 1 and 2^32");
  if (buffer.fixedOffset && !isByteCount(*buffer.fixedOffset))
    return fail("is fixed at offset " + Twine(*buffer.fixedOffset) +
                ", which is not between 0 and 2^62");

  llvm::SmallVector<std::pair<Time, Time>> spans;
  for (const Gap &gap : buffer.gaps) {
    if (gap.lower < buffer.lower || gap.upper < gap.lower ||
        buffer.upper < gap.upper)
      return fail("has a gap, [" + Twine(gap.lower) + ", " + Twine(gap.upper) +
                  "), that is not a part of its lifetime");
    if (gap.windowBegin < 0 || gap.windowEnd < gap.windowBegin ||
        buffer.size < gap.windowEnd)
      return fail("has a window, [" + Twine(gap.windowBegin) + ", " +
                  Twine(gap.windowEnd) + "), that is not a part of its bytes");
    if (gap.lower < gap.upper)
      spans.emplace_back(gap.lower, gap.upper);
  }
  llvm::sort(spans);
  for (size_t i = 1; i < spans.size(); ++i)
    if (spans[i].first < spans[i - 1].second)
      return fail("has two gaps at time " + Twine(spans[i].first));
  return Error::success();
}

static Error validateGroups(const Problem &problem) {
  auto validateIds = [&](llvm::ArrayRef<BufferId> ids,
                         const char *group) -> Error {
    for (BufferId id : ids)
      if (id >= problem.buffers.size())
        return problemError(Twine(group) + " names buffer #" + Twine(id) +
                            ", which does not exist");
    return Error::success();
  };
  for (const Union &group : problem.unions) {
    for (auto [id, delta] : group.members) {
      if (Error error = validateIds(id, "a union"))
        return error;
      if (delta <= -maxBytes || delta >= maxBytes)
        return blame(problem, {id}, "has a delta that overflows 2^62 bytes");
    }
  }
  for (const std::vector<BufferId> &group : problem.allowedOverlaps)
    if (Error error = validateIds(group, "an allowed overlap"))
      return error;
  for (const ContiguousList &list : problem.contiguousLists) {
    if (Error error = validateIds(list.members, "a contiguous list"))
      return error;
    if (list.guard < 0 || list.guard > maxAlignment)
      return problemError("a contiguous list has a guard of " +
                          Twine(list.guard) +
                          " bytes, which is not between 0 and 2^32");
  }
  for (auto [a, b] : problem.conflicts) {
    if (Error error = validateIds({a, b}, "a conflict"))
      return error;
    if (a == b)
      return blame(problem, {a}, "conflicts with itself");
  }
  return Error::success();
}

static Error validateMemory(const Problem &problem) {
  SizeRule rule = problem.sizeRule;
  if (!isAlignment(rule.granule) || rule.spare < 0 || rule.spare > maxAlignment)
    return problemError("the size rule needs a granule between 1 and 2^32, and "
                        "between 0 and 2^32 spare bytes");
  for (auto [begin, end] : problem.reserved)
    if (!isByteCount(begin) || !isByteCount(end) || end < begin)
      return problemError("the reserved range [" + Twine(begin) + ", " +
                          Twine(end) + ") is not a part of [0, 2^62)");
  for (auto [index, bin] : llvm::enumerate(problem.bins)) {
    if (!isByteCount(bin.size) || !isAlignment(bin.alignment))
      return problemError("bin " + Twine(index) +
                          " needs a size between 0 and 2^62, and an alignment "
                          "between 1 and 2^32");
    if (bin.ready.size() != problem.order.numStreams)
      return problemError("bin " + Twine(index) +
                          " needs one 'ready' entry for each stream");
  }
  return Error::success();
}

Error offsets::validate(const Problem &problem) {
  for (auto [count, limit, things] :
       {std::tuple(problem.buffers.size(), maxBuffers, "buffers"),
        {problem.order.numStreams, maxStreams, "streams"},
        {problem.bins.size(), maxBins, "bins"}})
    if (count > limit)
      return problemError("the problem exceeds the limit of " + Twine(limit) +
                          " " + things);
  size_t entries = problem.buffers.size() * problem.order.numStreams;
  if (problem.order.ready.size() != entries ||
      problem.order.done.size() != entries)
    return problemError("the stream order needs one 'ready' and one 'done' "
                        "entry for each buffer and stream");
  if (Error error = validateMemory(problem))
    return error;
  for (BufferId id = 0; id < problem.buffers.size(); ++id)
    if (Error error = validateBuffer(problem, id))
      return error;
  return validateGroups(problem);
}
