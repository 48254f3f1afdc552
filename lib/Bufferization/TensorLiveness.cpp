//===- TensorLiveness.cpp - When a tensor is needed -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/TensorLiveness.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace stow;

TensorLiveness::TensorLiveness(Operation *function,
                               std::function<bool(OpOperand &)> reads)
    : reads(std::move(reads)) {
  number(function, /*scope=*/nullptr);
}

SmallVector<Block *> TensorLiveness::getBlocks(Region &region) {
  if (region.hasOneBlock())
    return {&region.front()};
  return llvm::to_vector(getBlocksSortedByDominance(region));
}

/// Whether no other region of its op can run after `region`.
static bool runsLast(RegionBranchOpInterface op, Region &region) {
  SmallVector<RegionSuccessor> successors;
  op.getSuccessorRegions(region, successors);
  return llvm::all_of(successors, std::mem_fn(&RegionSuccessor::isParent));
}

void TensorLiveness::number(Operation *op, const Scope *scope) {
  int begin = numPositions++;
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  // Nothing is known of how an op without the interface runs its regions.
  bool isParallel = scope &&
                    (!branch || op->hasTrait<OpTrait::HasParallelRegion>()) &&
                    !op->hasTrait<OpTrait::IsTerminator>();

  SmallVector<std::pair<Region *, Scope *>> inner;
  for (Region &region : op->getRegions()) {
    size_t first = inner.size();
    for (Block *block : getBlocks(region)) {
      Scope &added = scopes.emplace_back();
      added.parent = scope;
      added.own.begin = numPositions++;
      if (isParallel || !block->isEntryBlock())
        added.privateSince = added.own.begin;
      else if (scope)
        added.privateSince = scope->privateSince;
      blocks[block] = &added;
      for (Operation &nested : *block)
        number(&nested, &added);
      added.next = added.own.end = numPositions;
      inner.emplace_back(&region, &added);
    }
    for (size_t index : llvm::seq(first, inner.size())) {
      inner[index].second->regionEnd = numPositions;
      // Any block but the entry may lead to any other.
      if (index > first)
        inner[index].second->repeated = {inner[first].second->own.end,
                                         numPositions};
    }
  }
  ops[op] = {begin, numPositions};

  for (auto [region, added] : inner) {
    if (isParallel ||
        (branch && branch.isRepetitiveRegion(region->getRegionNumber())))
      added->repeated = {begin + 1, numPositions};
    else if (branch && region->hasOneBlock() && runsLast(branch, *region))
      added->next = numPositions;
  }
}

void TensorLiveness::add(Operation *op) {
  int position = getRange(op->getNextNode()).begin;
  ops[op] = {position, position};
}

int TensorLiveness::getPrivateSince(Operation *op) const {
  return blocks.at(op->getBlock())->privateSince;
}

int TensorLiveness::getDefinition(Value tensor) const {
  Operation *op = tensor.getDefiningOp();
  return op ? getRange(op).begin
            : blocks.at(tensor.getParentBlock())->own.begin;
}

const TensorLiveness::Uses &TensorLiveness::getUses(Value tensor) {
  auto [entry, isNew] = uses.try_emplace(tensor);
  Uses &found = entry->second;
  if (!isNew)
    return found;
  for (OpOperand &use : tensor.getUses())
    if (!readsOnlyShape(use.getOwner()))
      found.all.push_back({getRange(use.getOwner()).begin, &use});
  llvm::sort(found.all, [](Use a, Use b) { return a.position < b.position; });
  llvm::copy_if(found.all, std::back_inserter(found.reads),
                [&](Use use) { return reads(*use.operand); });
  return found;
}

template <typename UsesT>
static auto getUsesIn(const UsesT &uses, TensorLiveness::Range range) {
  auto find = [&](int position) {
    return llvm::partition_point(
        uses, [&](const auto &use) { return use.position < position; });
  };
  return llvm::make_range(find(range.begin), find(range.end));
}

bool TensorLiveness::isUsedBy(Value tensor, Operation *op, Excuse excuse) {
  // A copy that was made for `op` shares its position, but runs before it.
  return llvm::any_of(
      getUsesIn(getUses(tensor).all, getRange(op)), [&](Use use) {
        return use.operand->get() == tensor &&
               op->isAncestor(use.operand->getOwner()) && !excuse(*use.operand);
      });
}

bool TensorLiveness::isReadAfter(Value tensor, Operation *op, Excuse excuse) {
  const Uses &known = getUses(tensor);
  auto isReadIn = [&](Range range) {
    return llvm::any_of(getUsesIn(known.reads, range),
                        [&](Use use) { return !excuse(*use.operand); });
  };
  int definition = getDefinition(tensor), from = getRange(op).end;
  for (const Scope *scope = blocks.at(op->getBlock());
       scope && definition < scope->own.begin; scope = scope->parent) {
    if (!getUsesIn(known.reads, scope->repeated).empty() ||
        isReadIn({from, scope->own.end}))
      return true;
    from = scope->next;
  }
  return isReadIn({from, numPositions});
}

bool TensorLiveness::isPast(Value tensor, Operation *op) {
  int definition = getDefinition(tensor), earliest = getRange(op).begin;
  const Uses &known = getUses(tensor);
  if (known.all.empty() ||
      blocks.at(tensor.getParentBlock())->regionEnd <= earliest)
    return true;
  for (const Scope *scope = blocks.at(op->getBlock());
       scope && definition < scope->own.begin; scope = scope->parent)
    if (scope->repeated.end > 0)
      earliest = std::min(earliest, scope->repeated.begin);
  return known.all.back().position < earliest;
}
