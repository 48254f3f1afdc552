//===- Offsets.cpp - The offset solver, from C ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow-c/Offsets.h"

#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Wrap.h"
#include "stow/Planning/Offsets/Solver.h"

using namespace stow::offsets;
using llvm::ArrayRef;
using llvm::Expected;

namespace {
/// A problem, and the first wrong call that was made to build it.
struct Draft : Problem {
  void refuse(const llvm::Twine &cause) {
    if (mistake.empty())
      mistake = cause.str();
  }

  Buffer *find(BufferId id) {
    if (id < buffers.size())
      return &buffers[id];
    refuse("buffer " + llvm::Twine(id) + " is used before it is added");
    return nullptr;
  }

  template <typename T>
  std::vector<T> copy(intptr_t size, const T *items) {
    if (size == 0 || (size > 0 && items))
      return std::vector<T>(items, items + size);
    refuse("an array is null, or its length is negative");
    return {};
  }

  std::string mistake;
};
} // namespace

DEFINE_C_API_PTR_METHODS(StowProblem, Draft)
DEFINE_C_API_PTR_METHODS(StowSolution, const Solution)

static void report(const std::string &message, MlirStringCallback onError,
                   void *userData) {
  if (onError)
    onError(wrap(llvm::StringRef(message)), userData);
}

StowProblem stowProblemCreate() { return wrap(new Draft); }

void stowProblemDestroy(StowProblem problem) { delete unwrap(problem); }

uint32_t stowProblemAddBuffer(StowProblem problem, MlirStringRef name,
                              int64_t lower, int64_t upper, int64_t size,
                              int64_t alignment) {
  Buffer &buffer = unwrap(problem)->buffers.emplace_back();
  buffer.name = unwrap(name);
  buffer.lower = lower;
  buffer.upper = upper;
  buffer.size = size;
  buffer.alignment = alignment;
  return unwrap(problem)->buffers.size() - 1;
}

void stowProblemFixOffset(StowProblem problem, uint32_t buffer,
                          int64_t offset) {
  if (Buffer *found = unwrap(problem)->find(buffer))
    found->fixedOffset = offset;
}

void stowProblemAddGap(StowProblem problem, uint32_t buffer, int64_t lower,
                       int64_t upper, int64_t windowBegin, int64_t windowEnd) {
  if (Buffer *found = unwrap(problem)->find(buffer))
    found->gaps.push_back({lower, upper, windowBegin, windowEnd});
}

void stowProblemAddConflict(StowProblem problem, uint32_t first,
                            uint32_t second) {
  unwrap(problem)->conflicts.emplace_back(first, second);
}

void stowProblemAddUnion(StowProblem problem, intptr_t numMembers,
                         const uint32_t *members, const int64_t *deltas) {
  Draft &draft = *unwrap(problem);
  Union &added = draft.unions.emplace_back();
  for (auto [member, delta] : llvm::zip(draft.copy(numMembers, members),
                                        draft.copy(numMembers, deltas)))
    added.members.push_back({member, delta});
}

void stowProblemAllowOverlap(StowProblem problem, intptr_t numMembers,
                             const uint32_t *members) {
  Draft &draft = *unwrap(problem);
  draft.allowedOverlaps.push_back(draft.copy(numMembers, members));
}

void stowProblemAddContiguousList(StowProblem problem, intptr_t numMembers,
                                  const uint32_t *members, int64_t guard) {
  Draft &draft = *unwrap(problem);
  draft.contiguousLists.push_back({draft.copy(numMembers, members), guard});
}

void stowProblemReserve(StowProblem problem, int64_t begin, int64_t end) {
  unwrap(problem)->reserved.push_back({begin, end});
}

void stowProblemSetSizeRule(StowProblem problem, int64_t granule,
                            int64_t spare) {
  unwrap(problem)->sizeRule = {granule, spare};
}

void stowProblemSetStreamOrder(StowProblem problem, uint32_t numStreams,
                               intptr_t numEntries, const uint32_t *ready,
                               const uint32_t *done) {
  Draft &draft = *unwrap(problem);
  draft.order = {numStreams, draft.copy(numEntries, ready),
                 draft.copy(numEntries, done)};
}

static Expected<Solution> solveDraft(const Draft &draft, StowEffort effort,
                                     int64_t capacity) {
  static constexpr Effort efforts[] = {Effort::Low, Effort::Default,
                                       Effort::High};
  if (!draft.mistake.empty())
    return llvm::createStringError(draft.mistake);
  if (size_t(effort) >= std::size(efforts))
    return llvm::createStringError("the effort is no StowEffort");
  SolverOptions options;
  options.effort = efforts[effort];
  if (capacity >= 0)
    options.capacity = capacity;
  return solve(draft, options);
}

StowSolution stowSolve(StowProblem problem, StowEffort effort, int64_t capacity,
                       MlirStringCallback onError, void *userData) {
  Expected<Solution> solution = solveDraft(*unwrap(problem), effort, capacity);
  if (solution)
    return wrap(new Solution(std::move(*solution)));
  report(toString(solution.takeError()), onError, userData);
  return {nullptr};
}

static Expected<Bytes> checkDraft(const Draft &draft, intptr_t numOffsets,
                                  const int64_t *offsets) {
  if (!draft.mistake.empty())
    return llvm::createStringError(draft.mistake);
  if (size_t(numOffsets) != draft.buffers.size() || (numOffsets && !offsets))
    return llvm::createStringError("a plan needs one offset for each buffer");
  return check(draft, {ArrayRef(offsets, numOffsets).vec(), {}});
}

int64_t stowCheck(StowProblem problem, intptr_t numOffsets,
                  const int64_t *offsets, MlirStringCallback onError,
                  void *userData) {
  Expected<Bytes> height = checkDraft(*unwrap(problem), numOffsets, offsets);
  if (height)
    return *height;
  report(toString(height.takeError()), onError, userData);
  return -1;
}

void stowSolutionDestroy(StowSolution solution) { delete unwrap(solution); }

const int64_t *stowSolutionGetOffsets(StowSolution solution) {
  return unwrap(solution)->offsets.data();
}

int64_t stowSolutionGetHeight(StowSolution solution) {
  return unwrap(solution)->height;
}

int64_t stowSolutionGetLowerBound(StowSolution solution) {
  return unwrap(solution)->lowerBound;
}

intptr_t stowSolutionGetNumCannotFit(StowSolution solution) {
  return unwrap(solution)->cannotFit.size();
}

const uint32_t *stowSolutionGetCannotFit(StowSolution solution) {
  return unwrap(solution)->cannotFit.data();
}
