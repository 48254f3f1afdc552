//===- EmbeddingCandidates.cpp - Where a tensor could go ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/EmbeddingCandidates.h"

#include "Analysis/Tensors/StridedUses.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

/// How many ops are followed back from a copy.
static constexpr unsigned maxPathLength = 32;

static bool hasEmptyDestination(OpResult result) {
  OpOperand *destination = getDestination(result);
  return destination && destination->get().getDefiningOp<tensor::EmptyOp>() &&
         !result.getOwner()->hasAttr(annotation::keep);
}

Value CandidateFinder::getSuccessor(OpOperand &use) const {
  if (OpResult tied = getResultFor(use))
    return tied;
  for (Value result : use.getOwner()->getResults())
    if (unsigned node = graph.find(result); node != TensorGraph::none)
      if (OpOperand *overwritten = sharing.tensors[node].overwritten)
        if (overwritten->get() == use.get())
          return result;
  return {};
}

bool CandidateFinder::isOnlyRead(Value value) const {
  SmallVector<Value> worklist = {value};
  while (!worklist.empty())
    for (OpOperand &use : worklist.pop_back_val().getUses()) {
      if (isTensorView(use.getOwner()))
        worklist.push_back(use.getOwner()->getResult(0));
      else if (!acceptsStrides(use) || getSuccessor(use))
        return false;
    }
  return true;
}

/// Checks every use of everything that would lie in the place. After
/// `deadline`, only the copied value itself may be used, and only read.
bool CandidateFinder::followUses(EmbeddingCandidate &candidate, MemRefType type,
                                 unsigned deadline, bool isDense) {
  Embedding &embedding = candidate.embedding;
  SmallVector<std::pair<Value, bool>> worklist;
  SmallVector<OpOperand *> mustBeYielded;
  auto reach = [&](Value value, MemRefType type, bool isLate) {
    if (candidate.types.try_emplace(value, type).second)
      worklist.emplace_back(value, isLate);
  };
  auto reachResult = [&](OpResult result, MemRefType type) {
    reach(result, type, /*isLate=*/false);
    if (auto loop = dyn_cast<LoopLikeOpInterface>(result.getOwner())) {
      BlockArgument carried =
          loop.getTiedLoopRegionIterArg(getDestination(result));
      reach(carried, type, /*isLate=*/false);
      if (OpOperand *yielded = loop.getTiedLoopYieldedValue(carried))
        mustBeYielded.push_back(yielded);
    }
  };

  if (OpOperand *destination = getDestination(embedding.entry))
    if (!acceptsStrides(*destination))
      return false;
  reachResult(embedding.entry, type);
  while (!worklist.empty()) {
    auto [value, isLateValue] = worklist.pop_back_val();
    MemRefType type = candidate.types.lookup(value);
    for (OpOperand &use : value.getUses()) {
      if (&use == embedding.use || llvm::is_contained(mustBeYielded, &use))
        continue;
      Operation *user = use.getOwner();
      bool isLate = graph.getStep(user) > deadline;
      if (isLate && !isLateValue) {
        if (value != embedding.use->get())
          return false;
        embedding.laterUses.push_back(&use);
      }
      if (MemRefType view = getViewType(user, type)) {
        reach(user->getResult(0), view, isLate);
        continue;
      }
      if (!acceptsStrides(use) && (!isDense || getSuccessor(use)))
        return false;
      if (Value next = getSuccessor(use)) {
        auto result = cast<OpResult>(next);
        OpOperand *destination = getDestination(result);
        if (isLate || (destination != &use &&
                       compareStepping(use, *destination) != Stepping::Same))
          return false;
        reachResult(result, type);
      }
    }
  }
  return llvm::all_of(mustBeYielded, [&](OpOperand *yielded) {
    return candidate.types.contains(yielded->get());
  });
}

SmallVector<EmbeddingCandidate, 2>
CandidateFinder::findCandidates(OpOperand &use, MemRefType place,
                                bool mayEnterAtAssembly, bool isTie) {
  bool isDense = isTie && place.getLayout().isIdentity();
  SmallVector<EmbeddingCandidate, 2> candidates;
  EmbeddingCandidate way;
  way.embedding.use = &use;
  Value value = use.get();
  while (place && graph.isWhole(value) && way.path.size() < maxPathLength) {
    unsigned index = graph.find(value);
    const TensorGraph::Node &node = graph.nodes[index];
    const BufferSharing::Tensor &tensor = sharing.tensors[index];
    if (node.owner != TensorGraph::Owner::Block || (node.escapes && !isDense) ||
        tensor.isEmbedded)
      break;
    Operation *op = value.getDefiningOp();
    if (value != node.value) {
      place = getTypeBeforeReshape(op, place);
      way.embedding.reshapes.push_back(op);
      value = op->getOperand(0);
      continue;
    }

    auto result = cast<OpResult>(value);
    way.path.push_back(index);
    bool isAssembly = !isa<tensor::InsertSliceOp>(op) && matchAssembly(op);
    if (isAssembly ? mayEnterAtAssembly : hasEmptyDestination(result)) {
      EmbeddingCandidate &candidate = candidates.emplace_back(way);
      candidate.embedding.entry = result;
      candidate.step = node.producer;
      if (!followUses(candidate, place, graph.getStep(use.getOwner()), isDense))
        candidates.pop_back();
    }
    if (!tensor.overwritten)
      break;
    value = tensor.overwritten->get();
  }
  std::reverse(candidates.begin(), candidates.end());
  return candidates;
}
