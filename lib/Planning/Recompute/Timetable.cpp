//===- Timetable.cpp - When each tensor is made and read ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Recompute/Timetable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace stow::recompute;

template <typename T>
static void setMember(llvm::SmallVectorImpl<T> &sorted, T value, bool isIn) {
  if (isIn)
    sorted.insert(llvm::upper_bound(sorted, value), value);
  else
    sorted.erase(llvm::lower_bound(sorted, value));
}

Timetable::Timetable(const Problem &problem, int64_t target)
    : problem(problem), target(target), lives(problem.tensors.size()),
      reruns(problem.steps.size()), growths(problem.steps.size()),
      isStale(problem.steps.size()), excess(problem.steps.size(), -target) {
  for (auto [id, step] : llvm::enumerate(problem.steps)) {
    Time time = getTime(OpId(id));
    markStale(time);
    for (ValueId read : step.reads)
      lives[read].reads.push_back(time);
    if (step.isOptional)
      for (ValueId result : step.results)
        for (ValueId read : problem.tensors[result].reads)
          lives[read].reads.push_back(time);
  }
  double longest = 1e-30;
  for (auto [tensor, life] : llvm::zip_equal(problem.tensors, lives)) {
    life.makes = {getTime(tensor.producer)};
    if (!life.reads.empty())
      excess.add(tensor.producer + 1, getStep(life.reads.back()) + 1,
                 tensor.bytes);
    longest = std::max(longest, tensor.seconds);
  }
  secondsPerTick = longest / 1e10;
}

/// The latest copy that is made before `time`.
Timetable::Copy Timetable::getCopy(ValueId tensor, Time time) const {
  const Life &life = lives[tensor];
  const Time *next = llvm::lower_bound(life.makes, time);
  const Time *end = next == life.makes.end()
                        ? life.reads.end()
                        : llvm::lower_bound(life.reads, *next);
  return {next[-1],
          end == life.reads.begin() ? next[-1] : std::max(next[-1], end[-1])};
}

bool Timetable::diesAt(ValueId tensor, Time time) const {
  const Life &life = lives[tensor];
  if (life.makes.back() < time)
    return !life.reads.empty() && life.reads.back() == time;
  return getCopy(tensor, time).end == time;
}

bool Timetable::isMade(ValueId tensor, Copy copy) const {
  OpId producer = problem.tensors[tensor].producer;
  return copy.isRead() ||
         (copy.begin == getTime(producer) &&
          (producer < 0 || !problem.steps[producer].isOptional));
}

void Timetable::markStale(Time time) {
  if (OpId step = getStep(time); step >= 0 && !isStale[step]) {
    isStale[step] = true;
    stale.push_back(step);
  }
}

void Timetable::setRunning(ValueId id, Time time, bool runs) {
  const Tensor &tensor = problem.tensors[id];
  int sign = runs ? 1 : -1;
  if (!tensor.isJoint ||
      (numJoint[{tensor.producer, getStep(time)}] += sign) == int(runs)) {
    added.ticks += sign * std::llround(tensor.seconds / secondsPerTick);
    added.work += sign * tensor.work;
  }
  markStale(time);
  for (ValueId read : tensor.reads)
    pending.emplace_back(read, time, runs);
  if (!runs && time != getTime(tensor.producer))
    suspects.push_back({getStep(time), id});
}

void Timetable::moveEnd(ValueId tensor, Copy before, Copy after) {
  if (before.end == after.end)
    return;
  auto [low, high] = std::minmax(before.end, after.end);
  int64_t bytes = problem.tensors[tensor].bytes;
  excess.add(getStep(low) + 1, getStep(high) + 1,
             high == after.end ? bytes : -bytes);
  markStale(low);
  markStale(high);
  if (isMade(tensor, before) != isMade(tensor, after))
    setRunning(tensor, after.begin, after.isRead());
}

void Timetable::setRead(ValueId tensor, Time time, bool isRead) {
  ++effort;
  Copy before = getCopy(tensor, time);
  setMember(lives[tensor].reads, time, isRead);
  if (getStep(time) > problem.tensors[tensor].deadline)
    numLateReads += isRead ? 1 : -1;
  if (isRead && getStep(before.end) < getStep(time))
    prolonged.push_back({tensor, getStep(before.end), getStep(time)});
  markStale(time);
  moveEnd(tensor, before, getCopy(tensor, time));
}

/// First in, first out, so that no read is taken out before it is entered.
void Timetable::followReads() {
  for (size_t next = 0; next < pending.size(); ++next) {
    auto [tensor, time, isRead] = pending[next];
    setRead(tensor, time, isRead);
  }
  pending.clear();
}

void Timetable::toggle(Change change) {
  ++effort;
  ValueId tensor = change.rerun.tensor;
  Time time = getTime(change.rerun);
  auto getCopies = [&](bool isIn) {
    return std::pair(getCopy(tensor, time),
                     isIn ? getCopy(tensor, time + 1) : Copy{time, time});
  };
  auto [earlierBefore, ownBefore] = getCopies(!change.adds);
  setMember(lives[tensor].makes, time, change.adds);
  setMember(reruns[change.rerun.before], tensor, change.adds);
  auto [earlierAfter, ownAfter] = getCopies(change.adds);
  // New reads go first, so that what both copies need stays made.
  if (change.adds)
    moveEnd(tensor, ownBefore, ownAfter);
  moveEnd(tensor, earlierBefore, earlierAfter);
  if (!change.adds)
    moveEnd(tensor, ownBefore, ownAfter);
  followReads();
}

void Timetable::change(Change change) {
  suspects = {change.rerun};
  toggle(log.emplace_back(change));
  while (!suspects.empty()) {
    Rerun rerun = suspects.back();
    suspects.pop_back();
    if (contains(rerun) && !getCopy(rerun.tensor, getTime(rerun) + 1).isRead())
      toggle(log.emplace_back(Change{rerun, /*adds=*/false}));
  }
}

void Timetable::add(Rerun rerun) { change({rerun, /*adds=*/true}); }
void Timetable::remove(Rerun rerun) { change({rerun, /*adds=*/false}); }

void Timetable::undo(size_t size) {
  size_t numProlonged = prolonged.size();
  for (; log.size() > size; log.pop_back())
    toggle({log.back().rerun, !log.back().adds});
  prolonged.resize(numProlonged);
}

void Timetable::redo(llvm::ArrayRef<Change> changes) {
  for (Change change : changes)
    toggle(log.emplace_back(change));
}

bool Timetable::contains(Rerun rerun) const {
  return llvm::binary_search(reruns[rerun.before], rerun.tensor);
}

std::optional<Rerun> Timetable::getNext(Rerun rerun) const {
  const Life &life = lives[rerun.tensor];
  const Time *next = llvm::upper_bound(life.makes, getTime(rerun));
  if (next == life.makes.end())
    return std::nullopt;
  return Rerun{getStep(*next), rerun.tensor};
}

llvm::SmallVector<Timetable::Gap> Timetable::getGaps(ValueId tensor) const {
  const Life &life = lives[tensor];
  llvm::SmallVector<Gap> gaps;
  const Time *make = life.makes.begin();
  Time last = *make;
  for (Time read : life.reads) {
    for (; make != life.makes.end() && *make < read; ++make)
      last = *make;
    if (getStep(last) < getStep(read))
      gaps.push_back({tensor, getStep(last), getStep(read)});
    last = read;
  }
  return gaps;
}

OpId Timetable::getLastAlive(ValueId tensor, OpId step) const {
  return getStep(getCopy(tensor, getTime(step)).end);
}

int64_t Timetable::measure(OpId id) const {
  int64_t live = 0, peak = 0;
  llvm::SmallVector<ValueId> dying;
  auto run = [&](Time time, llvm::ArrayRef<ValueId> results,
                 llvm::ArrayRef<ValueId> reads, int64_t scratch) {
    int64_t during = live + scratch;
    dying.clear();
    auto release = [&](ValueId read) {
      if (!diesAt(read, time) || llvm::is_contained(dying, read))
        return;
      dying.push_back(read);
      live -= problem.tensors[read].bytes;
    };
    llvm::for_each(reads, release);
    for (ValueId result : results)
      llvm::for_each(problem.tensors[result].reads, release);

    for (ValueId result : results) {
      const Tensor &tensor = problem.tensors[result];
      Copy copy = getCopy(result, time + 1);
      if (!isMade(result, copy))
        continue;
      live += copy.isRead() ? tensor.bytes : 0;
      during += tensor.bytes;
      for (ValueId place : tensor.overwritable)
        if (auto *vacant = llvm::find(dying, place); vacant != dying.end()) {
          during -= std::min(tensor.bytes, problem.tensors[place].bytes);
          dying.erase(vacant);
          break;
        }
    }
    peak = std::max(peak, during);
  };
  for (ValueId tensor : reruns[id])
    run(getTime({id, tensor}), tensor, {}, problem.tensors[tensor].scratch);
  const Step &step = problem.steps[id];
  run(getTime(id), step.results, step.reads, step.scratch);
  return peak + step.rest;
}

void Timetable::refresh() {
  for (OpId step : stale) {
    effort += 1 + int64_t(reruns[step].size());
    int64_t growth = measure(step);
    excess.add(step, step + 1, growth - std::exchange(growths[step], growth));
    isStale[step] = false;
  }
  stale.clear();
}

void Timetable::setTarget(int64_t bytes) {
  excess.add(0, problem.steps.size(), std::exchange(target, bytes) - bytes);
}

int64_t Timetable::getPeak() {
  refresh();
  return target + excess.getHighest();
}

double Timetable::getExcess() {
  refresh();
  return excess.getArea();
}

double Timetable::getExcess(const Gap &gap) {
  refresh();
  return excess.getArea(std::max(gap.last, 0), gap.next + 1);
}

std::vector<int64_t> Timetable::getLoads() {
  refresh();
  std::vector<int64_t> loads;
  for (size_t step : llvm::seq(problem.steps.size()))
    loads.push_back(target + excess.getHeight(step));
  return loads;
}

std::vector<Rerun> Timetable::getReruns() const {
  std::vector<Rerun> all;
  for (auto [step, tensors] : llvm::enumerate(reruns))
    for (ValueId tensor : tensors)
      all.push_back({OpId(step), tensor});
  return all;
}

Plan Timetable::getPlan() {
  return {getReruns(), getPeak(), getSeconds(), getWork(), effort};
}
