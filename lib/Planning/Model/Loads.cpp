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

void LoadMeter::offer(Borrowers &list, ValueId buffer, int64_t bytes) const {
  // A few buffers fill the room, and more would make this slow.
  constexpr size_t maxBorrowers = 12;
  if (0 < bytes && bytes <= loan.bytes && list.size() < maxBorrowers &&
      graph.values[buffer].producer >= loan.from)
    list.push_back(bytes);
}

/// The bytes that fit into `room`, if the largest go first.
static int64_t fill(int64_t room, LoadMeter::Borrowers &sizes) {
  llvm::sort(sizes, std::greater<>());
  int64_t used = 0;
  for (int64_t size : sizes)
    used += used + size <= room ? size : 0;
  return used;
}

int64_t LoadMeter::run(OpId id) {
  Borrowers during = borrowers;
  const Op &op = graph.ops[id];
  int64_t freed = 0;
  llvm::SmallVector<int64_t, 4> vacant;
  for (const Use &use : op.uses) {
    ValueId buffer = graph.values[use.value].buffer;
    if (--pending[buffer] != 0)
      continue;
    freed += sizes[buffer];
    if (auto *entry = llvm::find(borrowers, sizes[buffer]);
        entry != borrowers.end() && graph.values[buffer].producer >= loan.from)
      borrowers.erase(entry);
    if (use.mayOverwrite)
      vacant.push_back(sizes[buffer]);
  }

  int64_t before = std::exchange(live, live - freed);
  growth = op.scratch;
  for (ValueId result : op.isView ? llvm::ArrayRef<ValueId>() : op.results) {
    if (auto *place = llvm::find(vacant, sizes[result]);
        place != vacant.end()) {
      vacant.erase(place);
    } else {
      growth += sizes[result];
      offer(during, result, sizes[result]);
    }
    if (pending[result] != 0) {
      live += sizes[result];
      offer(borrowers, result, sizes[result]);
    }
  }
  return before + growth - fill(loan.bytes, during);
}

/// The largest donated argument is free after the last use of its last update.
static LoadMeter::Loan findLoan(const Graph &graph) {
  // It may start anywhere, and slots are aligned.
  constexpr int64_t padding = 63;
  LoadMeter::Loan loan;
  std::optional<ValueId> donor;
  for (auto [id, value] : llvm::enumerate(graph.values))
    if (value.owner == Owner::Donated && !value.producer &&
        value.bytes - padding > loan.bytes) {
      donor = ValueId(id);
      loan = {value.bytes - padding,
              value.readers.empty() ? 0 : value.readers.back() + 1};
    }
  for (auto [id, value] : llvm::enumerate(graph.values))
    if (donor && value.overwrites == donor) {
      donor = ValueId(id);
      loan.from =
          (value.readers.empty() ? *value.producer : value.readers.back()) + 1;
    }
  loan.bytes = int64_t(double(loan.bytes) * graph.donatedShare);
  return loan;
}

Loads::Loads(const Graph &graph)
    : lastUser(graph.values.size()), numUses(graph.values.size()) {
  for (auto [id, value] : llvm::enumerate(graph.values))
    ownBytes.push_back(value.buffer == ValueId(id) ? value.getOwnBytes() : 0);
  auto ops = llvm::seq<OpId>(OpId(graph.ops.size()));
  LoadMeter meter(graph);
  meter.loan = loan = findLoan(graph);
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
    borrowers.push_back(meter.borrowers);
    during.push_back(meter.run(op));
    grows.push_back(meter.growth != 0);
  }
  before.push_back(meter.live);
}

int64_t Loads::getPeak() const {
  return during.empty() ? 0 : *llvm::max_element(during);
}
