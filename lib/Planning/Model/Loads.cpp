//===- Loads.cpp - Live bytes of a run of ops -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Model/Loads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow::model;

void LoadMeter::reset(OpId op, llvm::function_ref<int64_t(ValueId)> getBytes) {
  auto resetBuffer = [&](ValueId value) {
    ValueId buffer = graph.values[value].buffer;
    pending[buffer] = 0;
    sizes[buffer] = getBytes(buffer);
  };
  for (const Use &use : graph.ops[op].uses)
    resetBuffer(use.value);
  llvm::for_each(graph.ops[op].results, resetBuffer);
}

void LoadMeter::announce(OpId op) {
  for (const Use &use : graph.ops[op].uses)
    hold(use.value);
}

int64_t LoadMeter::run(OpId id) {
  const Op &op = graph.ops[id];
  int64_t freed = 0;
  llvm::SmallVector<int64_t, 4> vacant;
  for (const Use &use : op.uses) {
    ValueId buffer = graph.values[use.value].buffer;
    if (--pending[buffer] != 0)
      continue;
    freed += sizes[buffer];
    if (use.mayOverwrite)
      vacant.push_back(sizes[buffer]);
  }

  int64_t load = live + op.scratch;
  live -= freed;
  if (op.isView)
    return load;
  for (ValueId result : op.results) {
    if (auto *place = llvm::find(vacant, sizes[result]); place != vacant.end())
      vacant.erase(place);
    else
      load += sizes[result];
    if (pending[result] != 0)
      live += sizes[result];
  }
  return load;
}

Loads::Loads(const Graph &graph)
    : lastUser(graph.values.size()), numUses(graph.values.size()) {
  for (auto [id, value] : llvm::enumerate(graph.values))
    ownBytes.push_back(value.buffer == ValueId(id) ? value.getOwnBytes() : 0);
  // The bytes of a donated argument are not alive at the start, so when its
  // last update dies the load drops below what the block has made.
  for (auto [id, value] : llvm::enumerate(graph.values))
    if (graph.lendsDonated && value.owner == Owner::Donated)
      ownBytes[id] = value.bytes;
  auto ops = llvm::seq<OpId>(OpId(graph.ops.size()));
  LoadMeter meter(graph);
  for (OpId op : ops)
    meter.reset(op, [&](ValueId buffer) { return ownBytes[buffer]; });
  for (OpId op : ops) {
    meter.announce(op);
    for (const Use &use : graph.ops[op].uses) {
      lastUser[graph.values[use.value].buffer] = op;
      ++numUses[use.value];
    }
  }
  for (OpId op : ops) {
    before.push_back(meter.live);
    during.push_back(meter.run(op));
  }
  before.push_back(meter.live);
}

int64_t Loads::getPeak() const {
  return during.empty() ? 0 : *llvm::max_element(during);
}
