//===- Describe.cpp - From offsets to their JSON and page -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Describe.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;

view::Pool offsets::describeBuffers(llvm::StringRef name,
                                    const Document &document,
                                    const Plan &plan) {
  const Problem &problem = document.problem;
  Time first = problem.buffers.empty() ? 0 : problem.buffers.front().lower;
  Time last = first;
  for (const Buffer &buffer : problem.buffers) {
    first = std::min(first, buffer.lower);
    last = std::max(last, buffer.upper);
  }

  view::Pool pool{"device"};
  for (auto [begin, end] : problem.reserved)
    pool.reserved.emplace_back(begin, end);
  for (auto [id, buffer] : llvm::enumerate(problem.buffers)) {
    view::Buffer &shown = pool.buffers.emplace_back();
    shown.name = buffer.name;
    shown.location = name.str() + ":" + std::to_string(document.lines[id]);
    shown.size = buffer.size;
    bool isAll = buffer.lifelong == Lifelong::All;
    shown.lower =
        isAll || buffer.lifelong == Lifelong::Start ? first : buffer.lower;
    shown.upper =
        isAll || buffer.lifelong == Lifelong::End ? last : buffer.upper;
    for (const Gap &gap : buffer.gaps)
      shown.gaps.push_back(
          {gap.lower, gap.upper, gap.windowBegin, gap.windowEnd});
    shown.offsets = {plan.offsets[id]};
    if (plan.binOf(id) != mainArena)
      shown.inside = problem.buffers.size() + plan.binOf(id);
  }
  for (const Bin &bin : problem.bins) {
    view::Buffer &shown = pool.buffers.emplace_back();
    shown.kind = "bin";
    shown.size = bin.size;
    shown.lower = bin.freeUntil;
    shown.upper = std::max(last, bin.freeUntil);
  }
  return pool;
}
