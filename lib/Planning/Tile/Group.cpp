//===- Group.cpp - The bytes of a tiled run -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tile/Group.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow::model;
using namespace stow::tile;
using Role = Split::Role;

void Group::start(OpId root, unsigned axis, int maxLength,
                  Split::Joining joining) {
  split.start(root, axis, maxLength, joining);
  cascade.reset();
}

bool Group::isMember(std::optional<OpId> op) const {
  return op && *op >= split.getFirst() && places[split.getRoot() - *op] >= 0;
}

const Member &Group::getProducer(ValueId value) const {
  return loop.members[places[split.getRoot() - *graph.values[value].producer]];
}

/// Fills in what does not depend on the size of the slices.
void Group::arrange() {
  OpId first = split.getFirst(), root = split.getRoot();
  auto run = llvm::seq_inclusive(first, root);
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
  loop.stages.clear();
  places.assign(run.size(), -1);
  meter.live = loads.before[first];
  meter.loan = loads.loan;
  meter.borrowers = loads.borrowers[first];
  peakOutside = 0;
  for (OpId id : run) {
    const Op &op = graph.ops[id];
    // A view of what exists whole is best taken ahead of the loop.
    if (split.getRole(id) == Role::Member &&
        (!op.isView || isMember(graph.values[op.uses[0].value].producer))) {
      places[root - id] = int(loop.members.size());
      loop.members.push_back({id, split.getAxisIndex(id), {}});
    } else if (split.getRole(id) == Role::Behind) {
      loop.deferred.push_back(id);
    } else {
      peakOutside = std::max(peakOutside, meter.run(id));
    }
  }

  bytesAtEntry = meter.live;
  borrowersAtEntry = meter.borrowers;
  for (const Member &member : loop.members) {
    meter.run(member.op);
    for (ValueId result : graph.ops[member.op].results)
      if (loads.numUses[result] > split.countSlicedUses(result) ||
          split.getAxis(member.op).isSum)
        loop.outputs.push_back({result, std::nullopt});
  }

  dyingInputs.clear();
  for (const Member &member : loop.members) {
    for (const Use &use : graph.ops[member.op].uses) {
      const Value &value = graph.values[use.value];
      if (value.bytes != 0 && loads.ownBytes[value.buffer] == value.bytes &&
          !graph.values[value.buffer].isProtected &&
          !isMember(value.producer) && meter.isDead(use.value) &&
          !llvm::is_contained(dyingInputs, use.value))
        dyingInputs.push_back(use.value);
    }
  }

  for (OpId op : loop.deferred)
    peakOutside = std::max(peakOutside, meter.run(op));
}

/// Whether the run could stay within `target` if slices took no bytes.
bool Group::mayFit(int64_t target) {
  arrange();
  int64_t growth = 0;
  for (const Output &output : loop.outputs)
    growth += loads.ownBytes[output.value];
  for (ValueId input : dyingInputs)
    if (llvm::any_of(loop.outputs, [&](const Output &output) {
          return graph.values[output.value].type == graph.values[input].type;
        }))
      growth -= graph.values[input].bytes;
  return peakOutside <= target &&
         bytesAtEntry + std::max<int64_t>(growth, 0) - loads.loan.bytes <=
             target;
}

void Group::numberMembers() {
  for (auto [place, member] : llvm::enumerate(loop.members))
    places[split.getRoot() - member.op] = int(place);
}

bool Group::applySlicing(Split::Slicing &slicing) {
  if (!split.settle(slicing))
    return false;
  const Axis &main = split.getAxis(split.getRoot());
  loop.trips = llvm::divideCeilSigned(main.extent, slicing.size);
  loop.stages = {{loop.trips}};
  loop.rings.clear();
  wrappedBytes = 0;
  for (Member &member : loop.members)
    member.window = split.getWindow(slicing, member.op);
  return llvm::all_of(loop.outputs,
                      [&](const Output &output) {
                        const Member &writer = getProducer(output.value);
                        return main.isDynamic ||
                               writer.window.covers(
                                   split.getAxis(writer.op).extent, loop.trips);
                      }) &&
         placeOutputs();
}

/// This changes the order of the members, so it has to be tried last.
bool Group::applyCascade() {
  std::optional<int64_t> wrapped = cascade.schedule(loop);
  if (!wrapped)
    return false;
  wrappedBytes = *wrapped;
  numberMembers();
  if (!placeOutputs())
    return false;
  for (const Ring &ring : loop.rings) {
    const Axis &axis = split.getAxis(getProducer(ring.value).op);
    loop.wholeBytes +=
        getSliceBytes(graph.values[ring.value],
                      getResultDim(graph, axis, ring.value), ring.size);
  }
  return true;
}

/// Whether each trip reads of `input` just the slice that it writes of
/// `output`, and no other trip does.
bool Group::isReadInStep(ValueId input, ValueId output) const {
  const Member &writer = getProducer(output);
  const Axis &axis = split.getAxis(writer.op);
  unsigned dim = getResultDim(graph, axis, output);
  if (!graph.reusesInputs || loop.stages.size() > 1 ||
      graph.values[input].type != graph.values[output].type ||
      graph.values[input].bytes != graph.values[output].bytes ||
      (!axis.isDynamic && !writer.window.partitions(axis.extent, loop.trips)))
    return false;

  for (const Member &member : loop.members)
    for (auto [use, access] : llvm::zip(graph.ops[member.op].uses,
                                        split.getAxis(member.op).accesses))
      if (graph.values[use.value].buffer == graph.values[input].buffer &&
          !(use.value == input && access && access->dim == dim &&
            (axis.isDynamic ||
             member.window.read(*access, axis.extent) == writer.window)))
        return false;
  return true;
}

bool Group::isReadBehind(ValueId buffer) const {
  return loads.lastUser[buffer] > split.getRoot() ||
         llvm::any_of(loop.deferred, [&](OpId op) {
           return llvm::any_of(graph.ops[op].uses, [&](const Use &use) {
             return graph.values[use.value].buffer == buffer;
           });
         });
}

/// Lets outputs overwrite inputs, and counts the bytes of the others. Fails if
/// state could no longer be updated in place.
bool Group::placeOutputs() {
  llvm::SmallVector<ValueId> vacant = dyingInputs;
  loop.wholeBytes = bytesAtEntry;
  for (Output &output : loop.outputs) {
    const Value &value = graph.values[output.value];
    const Op &op = graph.ops[*value.producer];
    output.overwrites.reset();
    if (split.getAxis(*value.producer).isSum) {
      ValueId sum =
          op.uses[op.firstAccumulator + output.value - op.results[0]].value;
      if (!llvm::is_contained(dyingInputs, sum))
        loop.wholeBytes += loads.ownBytes[output.value];
      continue;
    }

    if (value.isBorrowed && value.owner != Owner::Donated) {
      std::optional<ValueId> state = value.overwrites;
      while (state && isMember(graph.values[*state].producer))
        state = graph.values[*state].overwrites;
      if (!state || isReadBehind(*state) || !isReadInStep(*state, output.value))
        return false;
      output.overwrites = state;
      continue;
    }

    auto *input = llvm::find_if(vacant, [&](ValueId input) {
      return isReadInStep(input, output.value);
    });
    if (input == vacant.end()) {
      loop.wholeBytes += value.bytes;
      continue;
    }
    output.overwrites = *input;
    vacant.erase(input);
  }
  return true;
}

/// The peak of one trip.
int64_t Group::measureSlices() {
  // A stage of a cascade computes its results where they are to stay.
  auto endsStage = [&](const Member &member) {
    return loop.stages.size() > 1 && (&member == &loop.members.back() ||
                                      member.stage != (&member)[1].stage);
  };
  auto getBytes = [&](ValueId buffer) -> int64_t {
    if (!isMember(graph.values[buffer].producer))
      return 0;
    const Member &member = getProducer(buffer);
    const Axis &axis = split.getAxis(member.op);
    return axis.isSum || endsStage(member)
               ? 0
               : getSliceBytes(graph.values[buffer],
                               getResultDim(graph, axis, buffer),
                               member.window.size);
  };
  for (const Member &member : loop.members)
    meter.reset(member.op, getBytes);
  for (const Member &member : loop.members)
    meter.announce(member.op);
  for (const Output &output : loop.outputs)
    meter.hold(output.value);

  meter.live = 0;
  // An argument that the loop still reads lends nothing to it.
  meter.loan =
      split.getFirst() >= loads.loan.from ? loads.loan : LoadMeter::Loan();
  meter.borrowers = borrowersAtEntry;
  for (const Output &output : loop.outputs)
    if (!output.overwrites)
      meter.offer(meter.borrowers, output.value,
                  graph.values[output.value].bytes);
  int64_t peak = -meter.loan.bytes;
  for (const Member &member : loop.members)
    peak = std::max(peak, meter.run(member.op));
  return peak + wrappedBytes;
}

Group::Fit Group::measure(int64_t size) {
  return {size, std::max(peakOutside, loop.wholeBytes + measureSlices()),
          getOverhead(graph, loop)};
}

std::optional<Group::Fit> Group::fit(int64_t target, Overhead most) {
  if (!mayFit(target))
    return std::nullopt;
  llvm::MutableArrayRef<Split::Slicing> slicings = split.getSlicings();
  // Most runs fail even with the thinnest slices.
  if (!slicings.empty() && applySlicing(slicings.back()) &&
      loop.wholeBytes + measureSlices() > target)
    slicings = {};

  std::optional<Fit> best;
  for (Split::Slicing &slicing : slicings) {
    if (!applySlicing(slicing))
      continue;
    Fit fit = measure(slicing.size);
    if (fit.peak <= target && fit.added.isBelow(most)) {
      best = fit;
      break;
    }
    // Halos only grow from here; the overlap of a last slice need not.
    if (!fit.added.isBelow({4 * most.work, 4 * most.seconds}) &&
        split.getAxis(split.getRoot()).extent % slicing.size == 0)
      break;
  }

  if (!split.hasHalo() || split.hasSideMember() || !applyCascade() ||
      loop.rings.empty() || loop.wholeBytes - loads.loan.bytes > target)
    return best;
  Fit rolling = measure(/*size=*/0);
  return rolling.peak <= target &&
                 rolling.added.isBelow(best ? best->added : most)
             ? rolling
             : best;
}

std::optional<Group::Fit> Group::fitAroundBody(int64_t target, double share) {
  if (!mayFit(target))
    return std::nullopt;
  double work = 0;
  for (const Member &member : loop.members)
    work += getWorkWithCopies(graph, graph.ops[member.op]);

  for (Split::Slicing &slicing : llvm::reverse(split.getSlicings())) {
    if (!applySlicing(slicing) || loop.wholeBytes >= target)
      continue;
    if (Overhead added = getOverhead(graph, loop); added.work < share * work)
      return Fit{slicing.size, std::max(peakOutside, loop.wholeBytes), added};
  }
  return std::nullopt;
}

const Loop *Group::getLoop(int64_t size) {
  arrange();
  Split::Slicing slicing(size);
  return (size == 0 ? applyCascade() : applySlicing(slicing)) ? &loop : nullptr;
}
