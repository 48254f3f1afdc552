//===- Checker.cpp - Runs a plan op by op ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Recompute/Problem.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace stow;
using namespace stow::recompute;

namespace {
/// An op or a rerun.
struct Event {
  Step step;
  OpId at = 0;
  bool isRerun = false;
  /// Its operands that are dead after it, and its results that nothing reads.
  llvm::SmallVector<ValueId> dying, unread;
};
} // namespace

static std::optional<std::string> checkReruns(const Problem &problem,
                                              llvm::ArrayRef<Rerun> reruns) {
  for (auto [index, rerun] : llvm::enumerate(reruns)) {
    if (size_t(rerun.tensor) >= problem.tensors.size() ||
        size_t(rerun.before) >= problem.steps.size())
      return "a rerun is out of range";
    if (index > 0 && !(reruns[index - 1] < rerun))
      return "the reruns are out of order";
    const Tensor &tensor = problem.tensors[rerun.tensor];
    if (!tensor.isRepeatable || rerun.before <= tensor.producer)
      return llvm::formatv("tensor {0} cannot be made before op {1}",
                           rerun.tensor, rerun.before);
  }
  return std::nullopt;
}

static std::vector<Event> listEvents(const Problem &problem,
                                     llvm::ArrayRef<Rerun> reruns) {
  std::vector<Event> events;
  for (auto [id, step] : llvm::enumerate(problem.steps)) {
    for (; !reruns.empty() && reruns.front().before == OpId(id);
         reruns = reruns.drop_front()) {
      ValueId tensor = reruns.front().tensor;
      Step again{
          {tensor}, {}, true, problem.tensors[tensor].scratch, step.rest};
      events.push_back({again, OpId(id), /*isRerun=*/true});
    }
    events.push_back({step, OpId(id)});
  }
  return events;
}

static int64_t findPeak(const Problem &problem, std::vector<Event> &events) {
  auto getBytes = [&](ValueId tensor) { return problem.tensors[tensor].bytes; };
  int64_t live = 0, peak = 0;
  for (Event &event : events) {
    int64_t during = live + event.step.scratch;
    peak = std::max(peak, live + event.step.rest);
    for (ValueId tensor : event.dying)
      live -= getBytes(tensor);
    for (ValueId result : event.step.results) {
      during += getBytes(result);
      live += llvm::is_contained(event.unread, result) ? 0 : getBytes(result);
      for (ValueId place : problem.tensors[result].overwritable)
        if (llvm::is_contained(event.dying, place)) {
          during -= std::min(getBytes(result), getBytes(place));
          llvm::erase(event.dying, place);
          break;
        }
    }
    peak = std::max(peak, during + event.step.rest);
  }
  return peak;
}

std::optional<std::string> recompute::check(const Problem &problem,
                                            const Plan &plan) {
  if (std::optional<std::string> mistake = checkReruns(problem, plan.reruns))
    return mistake;

  // Backwards, it is known of each tensor whether its latest copy is needed.
  std::vector<Event> events = listEvents(problem, plan.reruns);
  std::vector<bool> isNeeded(problem.tensors.size());
  llvm::DenseSet<std::pair<OpId, OpId>> paid;
  double seconds = 0, scale = 0;
  for (Event &event : llvm::reverse(events)) {
    Step &step = event.step;
    for (ValueId result : llvm::to_vector(step.results)) {
      const Tensor &tensor = problem.tensors[result];
      scale += tensor.seconds;
      if (isNeeded[result]) {
        if (event.isRerun && (!tensor.isJoint ||
                              paid.insert({tensor.producer, event.at}).second))
          seconds += tensor.seconds;
        step.reads.append(tensor.reads);
      } else if (event.isRerun) {
        return llvm::formatv("nothing reads tensor {0} before op {1}", result,
                             event.at);
      } else if (step.isOptional) {
        seconds -= tensor.seconds;
        llvm::erase(step.results, result);
      } else {
        event.unread.push_back(result);
      }
      isNeeded[result] = false;
    }
    for (ValueId read : step.reads) {
      if (event.at > problem.tensors[read].deadline)
        return llvm::formatv("tensor {0} is gone at op {1}", read, event.at);
      if (!isNeeded[read])
        event.dying.push_back(read);
      isNeeded[read] = true;
    }
  }

  if (int64_t peak = findPeak(problem, events); peak != plan.peak)
    return llvm::formatv("the peak is {0}, not {1}", peak, plan.peak);
  if (std::abs(seconds - plan.seconds) > 1e-6 * scale)
    return llvm::formatv("it adds {0:e} s, not {1:e}", seconds, plan.seconds);
  return std::nullopt;
}
