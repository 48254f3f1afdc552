//===- LiveBytes.cpp - Live bytes as groups move and fuse -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Partition/LiveBytes.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow::partition;

LiveBytes::LiveBytes(const Problem &problem, OpSequence &sequence,
                     DisjointSets &groups)
    : ops(problem.ops), buffers(problem.buffers), sequence(sequence),
      groups(groups), uses(problem.ops.size()), nests(problem.ops.size()) {
  for (OpId op = 0; op < ops.size(); ++op)
    nestRuns.push_back({op, op});
  std::vector<int64_t> allocated(uses.size()), released(uses.size());
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    allocated[buffer.ops.front()] += buffer.bytes;
    OpId last = lastUses.emplace_back(buffer.ops.back());
    if (ops[last].overwrites == index)
      allocated[last] -= buffer.bytes;
    else
      released[last] += buffer.bytes;
    for (OpId op : buffer.ops)
      uses[op].list.push_back({static_cast<unsigned>(index), op});
  }
  for (auto [id, op] : llvm::enumerate(problem.ops))
    sequence.addBytes(id, allocated[id] + op.scratch,
                      released[id] + op.scratch);
}

void LiveBytes::addBytes(OpId op, int64_t allocated, int64_t released) {
  sequence.addBytes(op, allocated, released);
  byteChanges.push_back({op, allocated, released});
}

/// The bytes of a buffer that is written over go to the result that replaces
/// it.
void LiveBytes::addRelease(unsigned buffer, OpId op, int64_t bytes) {
  Run nest = nestRuns[nests.find(op)];
  if (ops[op].overwrites == buffer)
    addBytes(nest.first, -bytes, 0);
  else
    addBytes(nest.last, 0, bytes);
}

void LiveBytes::setLastUse(unsigned buffer, OpId op) {
  OpId old = std::exchange(lastUses[buffer], op);
  if (old == op)
    return;
  oldLastUses.push_back({buffer, old});
  addRelease(buffer, old, -buffers[buffer].bytes);
  addRelease(buffer, op, buffers[buffer].bytes);
}

void LiveBytes::moveAfter(Run run, OpId place) {
  oldPlaces.emplace_back(run, sequence.previous(run.first));
  sequence.moveAfter(run, place);
}

size_t LiveBytes::updateLastUses(unsigned group, bool movedLater) {
  auto runsBefore = [&](OpId a, OpId b) {
    return a != b && sequence.rank(a) < sequence.rank(b);
  };
  size_t steps = costToMove(group);
  for (auto [buffer, op] : uses[group].list) {
    const auto &users = buffers[buffer].ops;
    if (movedLater) {
      if (op != users.front() && runsBefore(lastUses[buffer], op))
        setLastUse(buffer, op);
    } else if (lastUses[buffer] == op) {
      setLastUse(buffer, *llvm::max_element(users, runsBefore));
      steps += users.size();
    }
  }
  return steps;
}

void LiveBytes::fuse(Run producer, Run reader) {
  unsigned from = groups.find(producer.first), to = groups.find(reader.first);
  // A buffer that passes from one to the other is in the lists of both. If it
  // is written over, its allocation and release already cancel.
  bool scanProducer = costToMove(from) < costToMove(to);
  int64_t vanished = 0;
  for (auto [buffer, op] : uses[scanProducer ? from : to].list) {
    OpId first = buffers[buffer].ops.front(), last = lastUses[buffer];
    if (op == (scanProducer ? first : last) && groups.find(first) == from &&
        groups.find(last) == to && ops[last].overwrites != buffer)
      vanished += buffers[buffer].bytes;
  }
  int64_t allocated = sequence.allocated(reader.first);
  int64_t released = sequence.released(producer.last);
  addBytes(producer.first, allocated - vanished, 0);
  addBytes(producer.last, 0, -released);
  addBytes(reader.first, -allocated, 0);
  addBytes(reader.last, 0, released - vanished);
}

void LiveBytes::forgetChanges() {
  oldPlaces.clear();
  oldLastUses.clear();
  byteChanges.clear();
}

void LiveBytes::undo() {
  for (auto [op, allocated, released] : byteChanges)
    sequence.addBytes(op, -allocated, -released);
  for (auto [buffer, op] : llvm::reverse(oldLastUses))
    lastUses[buffer] = op;
  for (auto [run, place] : llvm::reverse(oldPlaces))
    sequence.moveAfter(run, place);
  forgetChanges();
}

void LiveBytes::merge(unsigned kept, unsigned gone, bool fused) {
  forgetChanges();
  if (fused) {
    unsigned a = nests.find(kept), b = nests.find(gone);
    Run first = nestRuns[a], second = nestRuns[b];
    if (sequence.next(first.last) != second.first)
      std::swap(first, second);
    nestRuns[nests.unite(a, b).first] = {first.first, second.last};
  }

  Uses &merged = uses[kept];
  merged.list.append(std::exchange(uses[gone].list, {}));
  if (merged.list.size() < merged.pruneAt)
    return;
  llvm::erase_if(merged.list, [&](Use use) {
    return groups.find(buffers[use.buffer].ops.front()) == kept &&
           groups.find(lastUses[use.buffer]) == kept;
  });
  merged.pruneAt = 2 * merged.list.size() + 8;
}
