//===- Split.cpp - Which ops can share a loop -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Split.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace stow::model;
using namespace stow::tile;

void stow::tile::findFamilies(Graph &graph) {
  // Each dimension of each value gets a number.
  std::vector<unsigned> firstDims;
  unsigned numDims = 0;
  for (const Value &value : graph.values)
    firstDims.push_back(std::exchange(numDims, numDims + value.shape.size()));

  llvm::IntEqClasses families(numDims);
  for (Op &op : graph.ops)
    for (Axis &axis : op.axes) {
      auto join = [&](ValueId value, unsigned dim) {
        dim += firstDims[value];
        axis.family =
            int(families.join(axis.family < 0 ? dim : axis.family, dim));
      };
      for (auto [result, dim] : llvm::zip(op.results, axis.resultDims))
        join(result, dim);
      for (auto [use, access] : llvm::zip(op.uses, axis.accesses))
        if (access)
          join(use.value, access->dim);
    }
  for (Op &op : graph.ops)
    for (Axis &axis : op.axes)
      axis.family = int(families.findLeader(axis.family));
}

bool stow::tile::isOutermost(const Op &op, unsigned axis) {
  return !op.axes[axis].isSum ||
         llvm::none_of(llvm::ArrayRef(op.axes).take_front(axis),
                       [](const Axis &outer) { return outer.isSum; });
}

int64_t stow::tile::getUnit(const Axis &axis) {
  // A merged axis, too, can be cut only between its rows.
  int64_t unit = axis.multiple;
  for (const std::optional<Access> &access : axis.accesses)
    unit = std::lcm(unit, access ? access->divisor : 1);
  return unit;
}

void Split::start(OpId newRoot, unsigned axis, int newMaxLength,
                  Joining newJoining) {
  for (ValueId value : demanded)
    demands[value] = {};
  demanded.clear();
  steps.clear();
  slicings.clear();
  unit = 1;
  isAnyHalo = isAnySide = isAnySum = false;
  maxLength = newMaxLength;
  joining = newJoining;
  frontier = root = newRoot;
  addStep(root, {Role::Member, axis, 1}, 1);
}

static double getReadPace(double pace, const Access &access) {
  return pace * double(access.stride) / double(access.divisor);
}

void Split::addStep(OpId op, Step step, double pace) {
  steps.push_back(step);
  if (step.role == Role::Behind)
    return;

  if (step.role == Role::Member) {
    int64_t multiple = getUnit(getAxis(op));
    if (pace == 1 && unit % multiple != 0 && unit < getAxis(root).extent) {
      unit = std::lcm(unit, multiple);
      slicings.clear();
    }
    if (getAxis(op).isSum && !std::exchange(isAnySum, true))
      slicings.clear();
    isAnySide |= op != root && step.ownPace != 0;
  }

  for (auto [index, use] : llvm::enumerate(graph.ops[op].uses)) {
    Demand &demand = demands[use.value];
    demanded.push_back(use.value);
    if (step.role == Role::Ahead || !getAxis(op).accesses[index]) {
      demand.isWhole = true;
      continue;
    }
    const Access &access = *getAxis(op).accesses[index];
    double read = getReadPace(pace, access);
    if (demand.slicedUses++ != 0)
      demand.isWhole |= demand.dim != access.dim || demand.pace != read;
    demand.dim = access.dim;
    demand.pace = read;
    std::optional<OpId> producer = graph.values[use.value].producer;
    frontier = std::min(frontier, producer.value_or(op));
    isAnyHalo |= producer && access.span > access.stride;
  }
}

bool Split::gainsByJoining(const Op &op, const Axis &axis, double pace) const {
  int64_t read = 0, written = 0;
  for (auto [use, access] : llvm::zip(op.uses, axis.accesses)) {
    const Demand &demand = demands[use.value];
    const Value &value = graph.values[use.value];
    if (demand.isWhole || value.isEmpty)
      continue;
    // It must not force a member out of the loop.
    if (demand.slicedUses != 0 && value.producer &&
        !(access && access->dim == demand.dim &&
          getReadPace(pace, *access) == demand.pace))
      return false;
    if (access && value.producer)
      read += value.bytes;
  }
  for (ValueId result : op.results)
    written += graph.values[result].bytes;
  return joining == Joining::Family || written < read ||
         (joining == Joining::Sums && axis.isSum && read > 0);
}

/// The step of an op whose results nothing in the run needs.
Split::Step Split::findSideStep(const Op &op) const {
  const Axis &main = getAxis(root);
  for (auto [index, axis] : llvm::enumerate(op.axes)) {
    int64_t pace = axis.isDynamic ? 1 : axis.extent / main.extent;
    if (!op.isView && main.family >= 0 && axis.family == main.family &&
        axis.isDynamic == main.isDynamic &&
        (axis.isDynamic || axis.extent == pace * main.extent) &&
        getUnit(axis) == 1 && isOutermost(op, index) &&
        gainsByJoining(op, axis, double(pace)))
      return {Role::Member, unsigned(index), pace};
  }
  return {Role::Behind};
}

bool Split::canGrow() const {
  return getFirst() > frontier && steps.size() < maxLength &&
         !graph.ops[getFirst() - 1].isBarrier;
}

void Split::grow() {
  OpId id = getFirst() - 1;
  const Op &op = graph.ops[id];
  std::optional<double> pace;
  bool isWhole = false;
  for (ValueId result : op.results) {
    const Demand &demand = demands[result];
    isWhole |= demand.isWhole;
    if (demand.slicedUses != 0) {
      isWhole |= pace && *pace != demand.pace;
      pace = demand.pace;
    }
  }
  if (!isWhole && !pace) {
    Step step = findSideStep(op);
    return addStep(id, step, double(step.ownPace));
  }

  // A view of what comes from outside the block costs nothing.
  isWhole |=
      op.isView && !graph.values[graph.values[op.results[0]].buffer].producer;
  const auto *axis = llvm::find_if(op.axes, [&](const Axis &axis) {
    return !isWhole && !axis.isSum &&
           llvm::all_of(llvm::zip(op.results, axis.resultDims), [&](auto it) {
             const Demand &demand = demands[std::get<0>(it)];
             return demand.slicedUses == 0 || demand.dim == std::get<1>(it);
           });
  });
  if (axis == op.axes.end())
    return addStep(id, {Role::Ahead}, 0);
  addStep(id, {Role::Member, unsigned(axis - op.axes.begin())}, *pace);
}

/// Sizes fall by about a third each, and divide the extent wherever it has a
/// divisor nearby. The slices of a sum must not overlap, so there all do.
llvm::MutableArrayRef<Split::Slicing> Split::getSlicings() {
  if (!slicings.empty())
    return slicings;
  const Axis &axis = getAxis(root);
  int64_t units = llvm::divideCeilSigned(axis.extent, unit);
  for (int64_t most = llvm::divideCeilSigned(units, 2); most >= 1;) {
    int64_t size = most;
    int64_t fewestTrips = llvm::divideCeilSigned(units, most);
    for (int64_t trips = fewestTrips;
         trips <= std::min(fewestTrips * 3 / 2, fewestTrips + 256); ++trips) {
      if (units % trips == 0) {
        size = units / trips;
        break;
      }
    }
    // Spread the overlap of the last slice over all of them.
    size = llvm::divideCeilSigned(units, llvm::divideCeilSigned(units, size));
    if (size * unit < axis.extent &&
        (!isAnySum || axis.isDynamic || units % size == 0))
      slicings.emplace_back(size * unit);
    most = size * 3 / 4;
  }
  return slicings;
}

bool Split::settle(Slicing &slicing) const {
  std::vector<Window> &windows = slicing.windows;
  windows.resize(std::max(windows.size(), steps.size()));
  for (; slicing.isValid && slicing.settled < steps.size(); ++slicing.settled) {
    const Step &step = steps[slicing.settled];
    if (step.role != Role::Member)
      continue;
    OpId op = root - OpId(slicing.settled);
    const Axis &axis = getAxis(op);
    // All members agree on a dynamic extent, whatever their bounds are.
    if (axis.isDynamic || step.ownPace != 0)
      windows[slicing.settled] = Window::cut(
          axis.extent, slicing.size * std::max<int64_t>(step.ownPace, 1));
    if (axis.isDynamic)
      continue;

    Window window = windows[slicing.settled];
    slicing.isValid = window.size % axis.multiple == 0 &&
                      (!axis.isSum || axis.extent % window.size == 0);
    for (auto [use, access] : llvm::zip(graph.ops[op].uses, axis.accesses)) {
      if (!access)
        continue;
      const Value &value = graph.values[use.value];
      int64_t extent = value.shape[access->dim];
      std::optional<Window> read = window.read(*access, extent);
      slicing.isValid &= read.has_value();
      if (!read || !value.producer ||
          size_t(root - *value.producer) >= maxLength)
        continue;

      size_t source = root - *value.producer;
      windows.resize(std::max(windows.size(), source + 1));
      Window &wanted = windows[source];
      wanted = wanted.size == 0 ? *read : wanted.join(*read, extent);
    }
  }
  return slicing.isValid;
}
