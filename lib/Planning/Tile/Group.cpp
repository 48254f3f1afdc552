//===- Group.cpp - Grows a loop backwards from its last op ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Group.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace stow::model;
using namespace stow::tile;

/// What starting an op on a slice costs, in scalar operations.
static constexpr double workPerStart = 16;
/// The elements that a back end is taken to work on at once.
static constexpr int64_t vectorLanes = 16;

double stow::tile::getWorkWithCopies(const Graph &graph, const Op &op) {
  if (op.isView || op.results.empty())
    return 0;
  const Value &result = graph.values[op.results.front()];
  double copied = result.isEmpty ? 0 : 0.5;
  for (int64_t extent : result.shape)
    copied *= double(extent);
  return std::max(op.work, copied);
}

Group::Group(const Graph &graph, const Loads &loads)
    : graph(graph), loads(loads), meter(graph), demands(graph.values.size()) {}

void Group::start(OpId newRoot, unsigned axis) {
  for (ValueId value : demanded)
    demands[value] = {};
  demanded.clear();
  steps.clear();
  slicings.clear();
  unit = 1;
  frontier = root = newRoot;
  addStep(root, {Role::Member, axis}, 1);
}

void Group::addStep(OpId op, Step step, double pace) {
  steps.push_back(step);
  if (step.role == Role::Behind)
    return;
  if (step.role == Role::Member) {
    // A merged axis, too, can be cut only between its rows.
    int64_t multiple = getAxis(op).multiple;
    for (const std::optional<Access> &access : getAxis(op).accesses)
      multiple = std::lcm(multiple, access ? access->divisor : 1);
    if (pace == 1 && unit % multiple != 0 && unit < getAxis(root).extent) {
      unit = std::lcm(unit, multiple);
      slicings.clear();
    }
  }
  for (auto [index, use] : llvm::enumerate(graph.ops[op].uses)) {
    Demand &demand = demands[use.value];
    demanded.push_back(use.value);
    if (step.role == Role::Ahead || !getAxis(op).accesses[index]) {
      demand.isWhole = true;
      continue;
    }
    const Access &access = *getAxis(op).accesses[index];
    double read = pace * double(access.stride) / double(access.divisor);
    if (demand.slicedUses++ != 0)
      demand.isWhole |= demand.dim != access.dim || demand.pace != read;
    demand.dim = access.dim;
    demand.pace = read;
    frontier =
        std::min(frontier, graph.values[use.value].producer.value_or(op));
  }
}

bool Group::grow() {
  OpId id = getFirst() - 1;
  if (id < frontier || steps.size() == maxLength || graph.ops[id].isBarrier)
    return false;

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
  Step step{isWhole || pace ? Role::Ahead : Role::Behind};
  if (pace && !isWhole) {
    const auto *axis = llvm::find_if(op.axes, [&](const Axis &axis) {
      return llvm::all_of(llvm::zip(op.results, axis.resultDims), [&](auto it) {
        const Demand &demand = demands[std::get<0>(it)];
        return demand.slicedUses == 0 || demand.dim == std::get<1>(it);
      });
    });
    if (axis != op.axes.end())
      step = {Role::Member, unsigned(axis - op.axes.begin())};
  }
  addStep(id, step, pace.value_or(0));
  return true;
}

/// Sizes that fall by about a third each, and that divide the extent wherever
/// it has a divisor nearby.
void Group::chooseSizes() {
  const Axis &axis = getAxis(root);
  int64_t units =
      axis.isDynamic ? 2 : llvm::divideCeilSigned(axis.extent, unit);
  auto add = [&](int64_t size) {
    if (size < axis.extent)
      slicings.push_back({size, {Window::cut(axis.extent, size)}});
  };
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
    add(size * unit);
    most = size * 3 / 4;
  }
}

/// Passes the windows on from consumers to producers, as far as the run goes.
void Group::settle(Slicing &slicing) {
  for (; slicing.isValid && slicing.settled < steps.size(); ++slicing.settled) {
    if (steps[slicing.settled].role != Role::Member)
      continue;
    OpId op = root - OpId(slicing.settled);
    const Axis &axis = getAxis(op);
    Window window = slicing.windows[slicing.settled];
    slicing.isValid = window.size % axis.multiple == 0;
    for (auto [use, access] : llvm::zip(graph.ops[op].uses, axis.accesses)) {
      if (!access)
        continue;
      const Value &value = graph.values[use.value];
      int64_t extent = value.shape[access->dim];
      std::optional<Window> read = window.read(*access, extent);
      slicing.isValid &= read.has_value();
      if (!read || !value.producer)
        continue;
      size_t step = root - *value.producer;
      if (step >= maxLength)
        continue;
      if (step >= slicing.windows.size())
        slicing.windows.resize(step + 1);
      Window &wanted = slicing.windows[step];
      wanted = wanted.size == 0 ? *read : wanted.join(*read, extent);
    }
  }
}

bool Group::isMember(std::optional<OpId> op) const {
  return op && *op >= getFirst() && places[root - *op] >= 0;
}

/// Fills in what does not depend on the size of the slices, and returns the
/// peak of the ops outside the loop.
int64_t Group::arrange() {
  auto run = llvm::seq_inclusive(getFirst(), root);
  for (OpId op : run)
    meter.reset(op, [&](ValueId buffer) { return loads.ownBytes[buffer]; });
  auto holdIfNeededLater = [&](ValueId value) {
    if (loads.lastUser[graph.values[value].buffer] > root)
      meter.hold(value);
  };
  for (OpId op : run) {
    meter.announce(op);
    for (const Use &use : graph.ops[op].uses)
      holdIfNeededLater(use.value);
    llvm::for_each(graph.ops[op].results, holdIfNeededLater);
  }

  loop.members.clear();
  loop.outputs.clear();
  loop.deferred.clear();
  places.assign(steps.size(), -1);
  meter.live = loads.before[getFirst()];
  meter.loan = loads.loan;
  meter.borrowers = loads.borrowers[getFirst()];
  int64_t peak = 0;
  for (OpId id : run) {
    const Op &op = graph.ops[id];
    Step step = steps[root - id];
    // A view of what exists whole is best taken ahead of the loop.
    if (step.role == Role::Member &&
        (!op.isView || isMember(graph.values[op.uses[0].value].producer))) {
      places[root - id] = int(loop.members.size());
      loop.members.push_back({id, step.axis, {}});
    } else if (step.role == Role::Behind) {
      loop.deferred.push_back(id);
    } else {
      peak = std::max(peak, meter.run(id));
    }
  }

  bytesAtEntry = meter.live;
  borrowersAtEntry = meter.borrowers;
  for (const Member &member : loop.members) {
    meter.run(member.op);
    for (ValueId result : graph.ops[member.op].results)
      if (loads.numUses[result] > demands[result].slicedUses)
        loop.outputs.push_back({result, std::nullopt});
  }
  dyingInputs.clear();
  for (const Member &member : loop.members) {
    for (const Use &use : graph.ops[member.op].uses) {
      const Value &value = graph.values[use.value];
      if (graph.reusesInputs && value.bytes != 0 &&
          loads.ownBytes[value.buffer] == value.bytes &&
          !graph.values[value.buffer].isProtected &&
          !isMember(value.producer) && meter.isDead(use.value) &&
          !llvm::is_contained(dyingInputs, use.value))
        dyingInputs.push_back(use.value);
    }
  }
  for (OpId op : loop.deferred)
    peak = std::max(peak, meter.run(op));
  return peak;
}

/// Gives the members their windows, and returns what this adds.
std::optional<Overhead> Group::applySlicing(Slicing &slicing) {
  settle(slicing);
  if (!slicing.isValid)
    return std::nullopt;
  loop.trips = llvm::divideCeilSigned(getAxis(root).extent, slicing.size);
  for (const Output &output : loop.outputs) {
    OpId op = *graph.values[output.value].producer;
    if (!slicing.windows[root - op].covers(getAxis(op).extent, loop.trips))
      return std::nullopt;
  }
  Overhead added;
  for (Member &member : loop.members) {
    member.window = slicing.windows[root - member.op];
    const Axis &axis = getAxis(member.op);
    auto size = double(member.window.size);
    double share = size * double(loop.trips) / double(axis.extent);
    if (axis.isInnermost)
      share += std::max(
          1 / size - 1 / double(std::min(axis.extent, vectorLanes)), 0.0);
    const Op &op = graph.ops[member.op];
    double repeated = std::max(share - 1, 0.0);
    double starts = workPerStart * double(loop.trips);
    added.work += getWorkWithCopies(graph, op) * repeated + starts;
    added.seconds += op.seconds * repeated + starts * graph.secondsPerOperation;
  }
  return added;
}

/// Whether each trip reads of `input` just the slice that it writes of
/// `output`, and no other trip does.
bool Group::isReadInStep(ValueId input, ValueId output) const {
  OpId writer = *graph.values[output].producer;
  const Axis &axis = getAxis(writer);
  const Window &written = loop.members[places[root - writer]].window;
  unsigned dim = axis.resultDims[output - graph.ops[writer].results.front()];
  if (!written.partitions(axis.extent, loop.trips))
    return false;
  for (const Member &member : loop.members)
    for (auto [use, access] :
         llvm::zip(graph.ops[member.op].uses, getAxis(member.op).accesses))
      if (graph.values[use.value].buffer == graph.values[input].buffer &&
          !(use.value == input && access && access->dim == dim &&
            member.window.read(*access, axis.extent) == written))
        return false;
  return true;
}

/// Returns the bytes of the outputs that still need a buffer of their own.
int64_t Group::overwriteInputs() {
  llvm::SmallVector<ValueId> vacant = dyingInputs;
  int64_t bytes = 0;
  for (Output &output : loop.outputs) {
    auto *input = llvm::find_if(vacant, [&](ValueId input) {
      return graph.values[input].type == graph.values[output.value].type &&
             isReadInStep(input, output.value);
    });
    output.overwrites.reset();
    if (input == vacant.end()) {
      bytes += graph.values[output.value].bytes;
      continue;
    }
    output.overwrites = *input;
    vacant.erase(input);
  }
  return bytes;
}

/// The peak of one trip.
int64_t Group::measureSlices() {
  auto getSliceBytes = [&](ValueId buffer) -> int64_t {
    const Value &value = graph.values[buffer];
    if (!isMember(value.producer))
      return 0;
    const Axis &axis = getAxis(*value.producer);
    return (axis.isDynamic ? value.bytesPerPosition
                           : value.bytes / axis.extent) *
           loop.members[places[root - *value.producer]].window.size;
  };
  for (const Member &member : loop.members)
    meter.reset(member.op, getSliceBytes);
  for (const Member &member : loop.members)
    meter.announce(member.op);
  for (const Output &output : loop.outputs)
    meter.hold(output.value);
  meter.live = 0;
  // An argument that the loop still reads lends nothing to it.
  meter.loan = getFirst() >= loads.loan.from ? loads.loan : LoadMeter::Loan();
  meter.borrowers = borrowersAtEntry;
  for (const Output &output : loop.outputs)
    if (!output.overwrites)
      meter.offer(meter.borrowers, output.value,
                  graph.values[output.value].bytes);
  int64_t peak = -meter.loan.bytes;
  for (const Member &member : loop.members)
    peak = std::max(peak, meter.run(member.op));
  return peak;
}

std::optional<Group::Fit> Group::fit(int64_t target, Overhead most) {
  int64_t outside = arrange();
  int64_t growth = 0;
  for (const Output &output : loop.outputs)
    growth += graph.values[output.value].bytes;
  for (ValueId input : dyingInputs)
    if (llvm::any_of(loop.outputs, [&](const Output &output) {
          return graph.values[output.value].type == graph.values[input].type;
        }))
      growth -= graph.values[input].bytes;
  if (outside > target ||
      bytesAtEntry + std::max<int64_t>(growth, 0) - loads.loan.bytes > target)
    return std::nullopt;

  auto measure = [&](Slicing &slicing) -> std::optional<Fit> {
    std::optional<Overhead> added = applySlicing(slicing);
    if (!added)
      return std::nullopt;
    loop.wholeBytes = bytesAtEntry + overwriteInputs();
    return Fit{slicing.size,
               std::max(outside, loop.wholeBytes + measureSlices()), *added};
  };
  if (slicings.empty())
    chooseSizes();
  if (slicings.empty())
    return std::nullopt;
  // Most runs fail even with the thinnest slices.
  if (auto thinnest = measure(slicings.back());
      thinnest && thinnest->peak > target)
    return std::nullopt;
  for (Slicing &slicing : slicings) {
    std::optional<Fit> fit = measure(slicing);
    if (fit && fit->peak <= target && fit->added.work < most.work &&
        fit->added.seconds < most.seconds)
      return fit;
    // Halos only grow from here; the overlap of a last slice need not.
    if (fit &&
        (fit->added.work > 4 * most.work ||
         fit->added.seconds > 4 * most.seconds) &&
        getAxis(root).extent % slicing.size == 0)
      break;
  }
  return std::nullopt;
}

Loop Group::getLoop(int64_t size) {
  arrange();
  Slicing slicing{size, {Window::cut(getAxis(root).extent, size)}};
  applySlicing(slicing);
  loop.wholeBytes = bytesAtEntry + overwriteInputs();
  return loop;
}
