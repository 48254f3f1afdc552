//===- OpGraph.cpp - A block as a partitioning problem --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/OpGraph.h"

#include "Analysis/Tensors/PartitionRoles.h"
#include "Dialect/Chain.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;
using partition::none;
using partition::OpId;

bool stow::isRemadeInPartitions(Operation *op) {
  if (!op || op->getNumResults() != 1)
    return false;
  if (op->hasTrait<OpTrait::ConstantLike>())
    return !isa<TensorType>(op->getResult(0).getType()) && !isPinned(op);
  if (!isa<tensor::EmptyOp>(op) || isPinned(op))
    return false;
  // With dynamic sizes it must follow them, so it moves with its one user.
  return op->getNumOperands() == 0 ||
         (op->hasOneUse() && op->user_begin()->getBlock() == op->getBlock());
}

Boundary stow::getBoundary(ArrayRef<Operation *> ops) {
  Boundary boundary;
  llvm::SmallDenseMap<Value, unsigned, 16> readsInside;
  for (Operation *op : ops) {
    forEachRead(op, [&](OpOperand &use) {
      auto [reads, isNew] = readsInside.try_emplace(use.get());
      ++reads->second;
      if (isNew)
        boundary.inputs.push_back(use.get());
    });
    for (Value result : op->getResults())
      readsInside.try_emplace(result);
  }
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (result.use_empty() || !result.hasNUses(readsInside[result]))
        boundary.outputs.push_back(result);
  return boundary;
}

/// Whether running `op` can change what another op reads or does.
static bool mayWrite(Operation *op) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [](const auto &effect) {
    return !isa<MemoryEffects::Read>(effect.getEffect());
  });
}

DenseSet<Operation *> stow::findFences(Operation *function,
                                       const SharedState &shared) {
  DenseSet<Operation *> fences;
  function->walk([&](Operation *op) {
    if (shared.isFence(op) || op->hasAttr(annotation::stream) ||
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TokenType>) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TokenType>))
      while (op != function && fences.insert(op).second)
        op = op->getParentOp();
  });
  return fences;
}

OpGraph::OpGraph(Block &block, const DenseSet<Operation *> &fences,
                 const DenseSet<OpOperand *> &fusingUses) {
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::ConstantLike>() || isRemadeInPartitions(&op))
      continue;
    OpId id = ops.size();
    ops.push_back(&op);
    forEachRead(&op, [&](OpOperand &use) {
      addRead(use.get(), {id, fusingUses.contains(&use)});
    });
    for (Value result : op.getResults()) {
      unsigned index = getIndex(result);
      problem.values[index].producer = id;
    }
  }
  problem.ops.resize(ops.size());
  if (!block.getParent()->hasOneBlock())
    addEscapes(block);
  addOrderings(fences);
}

unsigned OpGraph::getIndex(Value value) {
  auto [entry, isNew] = indices.try_emplace(value, values.size());
  if (isNew) {
    values.push_back(value);
    problem.values.emplace_back();
  }
  return entry->second;
}

void OpGraph::addRead(Value value, partition::Read read) {
  if (isRemadeInPartitions(value.getDefiningOp())) {
    for (Value size : value.getDefiningOp()->getOperands())
      addRead(size, {read.op});
    return;
  }
  unsigned index = getIndex(value);
  problem.values[index].reads.push_back(read);
}

/// The terminator stands in for the readers in other blocks.
void OpGraph::addEscapes(Block &block) {
  for (auto [value, node] : llvm::zip_equal(values, problem.values))
    if (node.producer != none &&
        llvm::any_of(value.getUsers(), [&](Operation *user) {
          return !block.findAncestorOpInBlock(*user);
        }))
      node.reads.push_back({static_cast<OpId>(ops.size() - 1)});
}

namespace {
/// Orders exclusive accesses with all others, in a linear number of edges.
class AccessChain {
public:
  explicit AccessChain(partition::Problem &problem) : problem(problem) {}

  void add(OpId op, bool isExclusive) {
    if (lastExclusive != none)
      problem.orderings.emplace_back(lastExclusive, op);
    if (!isExclusive) {
      shared.push_back(op);
      return;
    }
    for (OpId earlier : shared)
      problem.orderings.emplace_back(earlier, op);
    shared.clear();
    lastExclusive = op;
  }

private:
  partition::Problem &problem;
  OpId lastExclusive = none;
  std::vector<OpId> shared;
};
} // namespace

void OpGraph::addOrderings(const DenseSet<Operation *> &fences) {
  AccessChain everything(problem), memory(problem);
  for (auto [id, op] : llvm::enumerate(ops)) {
    everything.add(id, fences.contains(op));
    // An op that may trap stays behind the check that guards it. State may be
    // updated in place as soon as it is loaded.
    if (!isPure(op))
      memory.add(id, mayWrite(op) || op->hasAttr(annotation::state));
  }
}

Value stow::getViewedTensor(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      op->getNumRegions() != 0 || !isa<TensorType>(value.getType()) ||
      !isa<TensorType>(op->getOperand(0).getType()) || !isMemoryEffectFree(op))
    return {};
  static const bufferization::BufferizationOptions options;
  bool isView = getFusionRole(op) == FusionRole::Reshape ||
                bufferization::AnalysisState(options).bufferizesToAliasOnly(
                    op->getOpOperand(0));
  return isView ? op->getOperand(0) : Value();
}

/// Whether the op of `use` could put its result where the operand is, by
/// walking the two in step.
static bool canOverwrite(OpOperand &use) {
  Operation *op = use.getOwner();
  if (op->getNumResults() != 1)
    return false;
  if (OpOperand *destination = getDestination(op->getResult(0));
      destination && isa<DestinationStyleOpInterface>(op))
    return destination == &use ||
           compareStepping(use, *destination) != Stepping::Apart;
  // These become such ops when they are lowered.
  return op->hasTrait<OpTrait::Elementwise>() || isa<TypecvtOp>(op);
}

void OpGraph::addBuffers(Sizes &sizes) {
  std::vector<unsigned> bufferOf(values.size(), none);
  auto findBuffer = [&](Value value) {
    auto index = indices.find(value);
    return index == indices.end() ? none : bufferOf[index->second];
  };

  for (auto [value, node, buffer] :
       llvm::zip_equal(values, problem.values, bufferOf)) {
    if (node.producer == none || !isa<TensorType>(value.getType()))
      continue;
    auto result = cast<OpResult>(value);
    if (Value viewed = getViewedTensor(result)) {
      buffer = findBuffer(viewed);
    } else {
      // An op writes over a destination that nothing else needs.
      if (auto op = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
        if (Value init = op.getTiedOpOperand(result)->get(); init.hasOneUse())
          buffer = findBuffer(init);
      if (buffer == none) {
        buffer = problem.buffers.size();
        problem.buffers.push_back({sizes.getBytes(value), {node.producer}});
      }
    }
    if (buffer != none)
      for (partition::Read read : node.reads)
        problem.buffers[buffer].ops.push_back(read.op);
  }
  for (partition::Buffer &buffer : problem.buffers) {
    llvm::sort(buffer.ops);
    buffer.ops.erase(llvm::unique(buffer.ops), buffer.ops.end());
  }

  // Of an op's candidates, the one that dies soonest is the likeliest to serve.
  auto getEnd = [&](unsigned buffer) {
    return buffer == none ? none : problem.buffers[buffer].ops.back();
  };
  for (auto [id, op, node] : llvm::enumerate(ops, problem.ops)) {
    unsigned made = op->getNumResults() ? findBuffer(op->getResult(0)) : none;
    if (made == none || problem.buffers[made].ops.front() != id)
      continue;
    for (OpOperand &use : op->getOpOperands()) {
      unsigned buffer = findBuffer(use.get());
      if (getEnd(buffer) < getEnd(node.overwrites) &&
          problem.buffers[buffer].bytes == problem.buffers[made].bytes &&
          canOverwrite(use))
        node.overwrites = buffer;
    }
  }
}
