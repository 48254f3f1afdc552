//===- NestModel.cpp - The bytes and seconds of a nest --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Stream/NestModel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace stow;
using namespace stow::model;
using namespace stow::stream;
using Role = tile::Split::Role;

/// What starting an op on a slice costs, in scalar operations.
static constexpr double workPerStart = 16;

NestModel::NestModel(const Problem &problem, llvm::ArrayRef<OpId> lastUsers,
                     OpId first, OpId root,
                     llvm::function_ref<bool(ValueId)> isSlow)
    : problem(problem), graph(problem.graph), root(root) {
  llvm::SmallDenseMap<ValueId, size_t, 32> made;
  for (OpId id : llvm::seq_inclusive(first, root)) {
    const Op &op = graph.ops[id];
    if (op.isView)
      continue;
    size_t step = steps.size();
    steps.push_back({id});

    llvm::SmallVector<size_t, 2> overwritable;
    for (auto [index, use] : llvm::enumerate(op.uses)) {
      ValueId buffer = graph.values[use.value].buffer;
      if (auto own = made.find(buffer); own != made.end()) {
        buffers[own->second].consumers.push_back(step);
        steps[buffers[own->second].producer].consumers.push_back(step);
        if (use.mayOverwrite && lastUsers[buffer] == id)
          overwritable.push_back(own->second);
      } else if (isSlow(buffer)) {
        fetches.push_back({step, unsigned(index), use.value,
                           problem.gathers.lookup({id, index})});
      }
    }

    for (ValueId result : op.results) {
      if (graph.values[result].bytes == 0 || graph.values[result].isEmpty)
        continue;
      made[result] = buffers.size();
      Home after = isSlow(result) ? Home::Slow : Home::Fast;
      buffers.push_back({result,
                         step,
                         {},
                         lastUsers[result] > root ? after : Home::Either,
                         overwritable});
    }
  }
}

std::optional<NestModel::Cut>
NestModel::cut(const tile::Split &split, tile::Split::Slicing &slicing) const {
  if (!split.settle(slicing))
    return std::nullopt;
  OpId last = split.getRoot();
  Cut cut{{root - last, split.getAxisIndex(last), slicing.size},
          llvm::divideCeilSigned(split.getAxis(last).extent, slicing.size)};
  cut.parts.resize(steps.size());
  for (auto [index, step, part] : llvm::enumerate(steps, cut.parts)) {
    if (step.op > last)
      break;
    cut.lastStep = index;
    part.role = split.getRole(step.op);
    if (part.role != Role::Member)
      continue;
    part.axis = &split.getAxis(step.op);
    part.share = std::min(double(split.getWindow(slicing, step.op).size) /
                              double(part.axis->extent),
                          1.0);
  }

  // What is needed after the loop has to be computed everywhere.
  for (const Buffer &buffer : buffers) {
    const Axis *axis = cut.parts[buffer.producer].axis;
    bool isOutput = buffer.homeAfter != Home::Either ||
                    llvm::any_of(buffer.consumers, [&](size_t step) {
                      return !cut.parts[step].axis;
                    });
    if (axis && isOutput && !axis->isDynamic &&
        !split.getWindow(slicing, steps[buffer.producer].op)
             .covers(axis->extent, cut.trips))
      return std::nullopt;
  }

  for (const Fetch &fetch : fetches) {
    Cut::Read &read = cut.reads.emplace_back();
    const Cut::Part &part = cut.parts[fetch.step];
    if (!part.axis || !part.axis->accesses[fetch.use])
      continue;
    const Access &access = *part.axis->accesses[fetch.use];
    OpId op = steps[fetch.step].op;
    int64_t extent = graph.values[fetch.value].shape[access.dim];
    // An assembly fetches only the rows that fall into its window.
    read = {
        int(access.dim),
        graph.ops[op].isAssembly || part.axis->isDynamic
            ? part.share * double(extent)
            : double(split.getWindow(slicing, op).read(access, extent)->size)};
  }
  return cut;
}

/// Finds in how many of the loops each op stands.
bool NestModel::findDepths() {
  for (size_t index : llvm::reverse(llvm::seq(steps.size()))) {
    Step &step = steps[index];
    step.isBehind = false;
    uint64_t splitDims = 0;
    for (step.depth = 0; step.depth < cuts.size(); ++step.depth) {
      const Cut::Part &part = cuts[step.depth]->parts[index];
      step.isBehind = part.role == Role::Behind;
      if (!part.axis)
        break;
      // The rows that an assembly copies vary, so it is not split there again.
      uint64_t dim = graph.ops[step.op].isAssembly
                         ? uint64_t(1) << part.axis->resultDims[0] % 64
                         : 0;
      if (std::exchange(splitDims, splitDims | dim) & dim)
        break;
    }
    for (size_t consumer : step.consumers)
      if (const Step &later = steps[consumer];
          !later.isBehind && later.depth < step.depth)
        std::tie(step.depth, step.isBehind) = std::pair(later.depth, false);
  }
  return llvm::all_of(llvm::enumerate(cuts), [&](auto cut) {
    return steps[cut.value()->lastStep].depth > cut.index();
  });
}

/// When a step starts, for a buffer at `level`: a loop is one op to that.
size_t NestModel::getBegin(size_t step, size_t level) const {
  size_t depth = steps[step].depth;
  if (depth > level)
    return (level + 1) * steps.size();
  return (steps[step].isBehind ? 2 * cuts.size() - depth : depth) *
             steps.size() +
         step;
}

size_t NestModel::getEnd(size_t step, size_t level) const {
  return steps[step].depth > level ? (2 * cuts.size() - level) * steps.size()
                                   : getBegin(step, level) + 1;
}

void NestModel::occupy(size_t begin, size_t end, int64_t bytes) {
  changes[begin] += bytes;
  changes[std::max(begin, end)] -= bytes;
  bulk += double(bytes);
}

namespace {
/// A slice of a dense tensor, which gets smaller level by level.
struct Slice {
  explicit Slice(const Value &value)
      : value(value), exactBytes(double(value.bytes)), run(exactBytes) {}

  void split(int dim, double size) {
    double share = size / double(value.shape[dim]);
    exactBytes *= share;
    double rowBytes = double(value.bytes) * share;
    for (int64_t extent : llvm::ArrayRef(value.shape).take_front(dim))
      rowBytes /= double(extent);
    run = std::min(run, rowBytes);
  }
  int64_t getBytes() const { return int64_t(std::ceil(exactBytes - 1e-6)); }
  int64_t getLinkBytes(const swaps::Link &link) const {
    return link.addBursts(getBytes(), int64_t(std::ceil(run)));
  }

  const Value &value;
  /// All its bytes, and those that lie side by side.
  double exactBytes, run;
};
} // namespace

void NestModel::addBuffers() {
  for (Buffer &buffer : buffers) {
    size_t deepest =
        buffer.homeAfter == Home::Fast ? 0 : steps[buffer.producer].depth;
    for (size_t consumer : buffer.consumers)
      deepest = std::min(deepest, steps[consumer].depth);
    Slice slice(graph.values[buffer.value]);
    for (buffer.level = 0; buffer.level < deepest; ++buffer.level) {
      const Cut::Part &part = cuts[buffer.level]->parts[buffer.producer];
      if (part.axis->isSum)
        break;
      unsigned dim = tile::getResultDim(graph, *part.axis, buffer.value);
      slice.split(int(dim), part.share * double(slice.value.shape[dim]));
    }
    buffer.bytes = int64_t(llvm::alignTo(slice.getBytes(), problem.alignment));
    buffer.isOverwritten = false;

    size_t begin = buffer.begin = getBegin(buffer.producer, buffer.level);
    buffer.end = buffer.homeAfter == Home::Fast
                     ? changes.size() - 1
                     : getEnd(buffer.producer, buffer.level);
    for (size_t consumer : buffer.consumers)
      buffer.end = std::max(buffer.end, getEnd(consumer, buffer.level));
    // A loop gets a new buffer for its results, unless it adds to them.
    bool mayOverwrite = steps[buffer.producer].depth == buffer.level ||
                        cuts[buffer.level]->parts[buffer.producer].axis->isSum;
    for (size_t index : buffer.overwritable)
      if (Buffer &old = buffers[index];
          mayOverwrite && old.level == buffer.level &&
          old.bytes == buffer.bytes &&
          !std::exchange(old.isOverwritten, true)) {
        begin = old.end;
        buffer.begin = old.begin;
        bulk -= double(buffer.bytes);
        break;
      }
    occupy(begin, buffer.end, buffer.bytes);

    if (buffer.homeAfter != Home::Slow)
      continue;
    trips[buffer.level].store +=
        problem.link.getSecondsOut(slice.getLinkBytes(problem.link));
    stored.push_back({buffer.level, buffer.begin, buffer.end, buffer.bytes});
  }
}

void NestModel::addFetch(Fetch &fetch, int64_t heldBytes) {
  size_t index = &fetch - fetches.data(), depth = steps[fetch.step].depth;
  const Op &op = graph.ops[steps[fetch.step].op];
  if (fetch.rows > 0) {
    double rows = fetch.rows, bytes = double(graph.values[op.results[0]].bytes);
    for (const Cut *cut : cuts.take_front(depth)) {
      bytes *= cut->parts[fetch.step].share;
      rows *= cut->reads[index].dim < 0 ? cut->parts[fetch.step].share : 1;
    }
    trips[depth].compute +=
        rows * problem.link.getSecondsIn(int64_t(bytes / rows));
    fetch.bytes = 0;
    return;
  }

  // An assembly fetches straight into its result.
  bool isDirect =
      op.isAssembly && (fetch.use == 0 || !op.uses[fetch.use].mayOverwrite);
  Slice slice(graph.values[fetch.value]);
  fetch.level = 0;
  for (size_t level = 0;
       level < depth && (isDirect || slice.getBytes() > heldBytes); ++level) {
    if (const Cut::Read &read = cuts[level]->reads[index]; read.dim >= 0) {
      slice.split(read.dim, read.size);
      fetch.level = level + 1;
    }
  }
  fetch.bytes = int64_t(llvm::alignTo(slice.getBytes(), problem.alignment));
  // An op behind a loop fetches again what the loop has had.
  auto sharesCopy = [&](const Fetch &other) {
    return other.value == fetch.value &&
           steps[other.step].isBehind == steps[fetch.step].isBehind;
  };
  if (!isDirect && llvm::any_of(llvm::ArrayRef(fetches).take_front(index),
                                [&](const Fetch &other) {
                                  return sharesCopy(other) &&
                                         other.level == fetch.level &&
                                         other.bytes == fetch.bytes;
                                }))
    return;

  Trip &trip = trips[fetch.level];
  trip.fetch += problem.link.getSecondsIn(slice.getLinkBytes(problem.link));
  if (isDirect) {
    const Buffer &result = *llvm::find_if(buffers, [&](const Buffer &buffer) {
      return buffer.producer == fetch.step;
    });
    if (result.level == fetch.level &&
        (fetched.empty() || fetched.back().begin != result.begin))
      fetched.push_back({result.level, result.begin, result.end, result.bytes});
    return;
  }
  size_t end = 0;
  for (const Fetch &other : fetches)
    if (sharesCopy(other) && steps[other.step].depth >= fetch.level)
      end = std::max(end, getEnd(other.step, fetch.level));
  fetched.push_back(
      {fetch.level, getBegin(fetch.step, fetch.level), end, fetch.bytes});
  occupy(fetched.back().begin, end, fetch.bytes);
}

/// A buffer that a loop carries has two places, and keeps both for all of a
/// trip.
void NestModel::doubleBuffers(llvm::ArrayRef<Stay> stays, size_t level,
                              int64_t sign) {
  size_t begin = level * steps.size(),
         end = (2 * cuts.size() + 1 - level) * steps.size();
  for (const Stay &stay : stays)
    if (stay.level == level && level > 0) {
      occupy(begin, end, 2 * sign * stay.bytes);
      occupy(stay.begin, stay.end, -sign * stay.bytes);
    }
}

/// A level of zero stands for copies that overlap nothing.
double NestModel::getSeconds(size_t fetchLevel, size_t storeLevel) const {
  double loop = 0;
  for (size_t level = cuts.size(); level > 0; --level) {
    const Trip &trip = trips[level];
    double ahead = level == fetchLevel ? trip.fetch : 0;
    double behind = level == storeLevel ? trip.store : 0;
    double busy =
        trip.compute + loop + (trip.fetch - ahead) + (trip.store - behind);
    loop =
        ahead + std::max(busy, ahead) +
        double(cuts[level - 1]->trips - 2) * std::max({busy, ahead, behind}) +
        std::max(busy, behind) + behind;
  }
  return trips[0].fetch + trips[0].compute + loop + trips[0].store;
}

std::optional<NestModel::Prices>
NestModel::price(llvm::ArrayRef<const Cut *> newCuts, int64_t heldBytes) {
  cuts = newCuts;
  if (!findDepths())
    return std::nullopt;
  size_t numPhases = 2 * cuts.size() + 1;
  trips.assign(cuts.size() + 1, {});
  changes.assign(numPhases * steps.size() + 1, 0);
  bulk = 0;
  fetched.clear();
  stored.clear();

  for (auto [index, step] : llvm::enumerate(steps)) {
    double seconds = graph.ops[step.op].seconds;
    for (const Cut *cut : cuts.take_front(step.depth))
      seconds *= cut->parts[index].share;
    trips[step.depth].compute +=
        seconds + workPerStart * graph.secondsPerOperation;
  }
  addBuffers();
  for (Fetch &fetch : fetches)
    addFetch(fetch, heldBytes);

  size_t fetchLevel = 0, storeLevel = 0;
  for (auto [level, trip] : llvm::enumerate(trips)) {
    fetchLevel = trip.fetch > 0 && problem.mayOverlap ? level : fetchLevel;
    storeLevel = trip.store > 0 && problem.mayOverlap ? level : storeLevel;
  }

  Prices prices;
  prices.bulk = bulk;
  auto note = [&](bool ahead, bool behind) {
    Price &price = prices.options[ahead][behind];
    price.seconds = getSeconds(ahead ? fetchLevel : 0, behind ? storeLevel : 0);
    int64_t load = 0;
    for (int64_t change : changes)
      price.peak = std::max(price.peak, load += change);
  };
  note(/*ahead=*/false, /*behind=*/false);
  doubleBuffers(fetched, fetchLevel, 1);
  note(/*ahead=*/true, /*behind=*/false);
  doubleBuffers(stored, storeLevel, 1);
  note(/*ahead=*/true, /*behind=*/true);
  doubleBuffers(fetched, fetchLevel, -1);
  note(/*ahead=*/false, /*behind=*/true);
  return prices;
}
