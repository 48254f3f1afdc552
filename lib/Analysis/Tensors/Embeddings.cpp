//===- Embeddings.cpp - Finds the copies that producers can save ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/EmbeddingCandidates.h"
#include "Analysis/Tensors/StridedUses.h"
#include "Dialect/ValueKinds.h"
#include "Planning/LoadProfile.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/SubsetOpInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using Owner = TensorGraph::Owner;
using LiveRange = BufferSharing::LiveRange;

static constexpr unsigned none = TensorGraph::none;

static constexpr unsigned maxHoisted = 32;

namespace {
/// Visits the copies of a block from last to first, so that a place is settled
/// before anything is embedded in it.
class EmbeddingFinder {
public:
  EmbeddingFinder(BufferSharing &sharing, const TensorGraph &graph,
                  ArrayRef<int64_t> scratch)
      : sharing(sharing), graph(graph), ways(graph, sharing),
        profile(sumLoads(sharing, scratch)) {}

  void run();

private:
  bool isFreeFrom(EmbeddingCandidate &candidate, Value tensor,
                  function_ref<bool(Value)> isPlace) const;
  bool hoist(Value value, EmbeddingCandidate &candidate) const;

  void embedInTie(Tie tie);
  void embedInSlice(SubsetInsertionOpInterface insert);
  void embedInAssembly(const Assembly &assembly);

  void setRange(unsigned node, LiveRange range);
  void moveBytes(const EmbeddingCandidate &candidate, unsigned host);
  void undoMoves(size_t numKept);
  void commit(const EmbeddingCandidate &candidate, unsigned host);

  BufferSharing &sharing;
  const TensorGraph &graph;
  CandidateFinder ways;
  LoadProfile profile;
  std::vector<std::pair<unsigned, LiveRange>> undoLog;
  DenseMap<Value, MemRefType> types;
  /// For an embedded node, the node whose range stands for the whole buffer.
  DenseMap<unsigned, unsigned> hosts;
};
} // namespace

void EmbeddingFinder::setRange(unsigned node, LiveRange range) {
  LiveRange &current = sharing.tensors[node].range;
  profile.add(current.begin, current.end, -current.bytes);
  profile.add(range.begin, range.end, range.bytes);
  undoLog.emplace_back(node, std::exchange(current, range));
}

/// Takes the candidate's bytes off the profile, and lets `host` live as long.
void EmbeddingFinder::moveBytes(const EmbeddingCandidate &candidate,
                                unsigned host) {
  if (host != none) {
    LiveRange range = sharing.tensors[host].range;
    range.begin = std::min(range.begin, candidate.step);
    if (!candidate.embedding.laterUses.empty())
      range.end =
          std::max(range.end, sharing.tensors[candidate.path[0]].range.end);
    setRange(host, range);
  }
  for (unsigned node : candidate.path)
    setRange(node, {});
}

void EmbeddingFinder::undoMoves(size_t numKept) {
  while (undoLog.size() > numKept) {
    auto [node, range] = undoLog.back();
    setRange(node, range);
    undoLog.resize(undoLog.size() - 2);
  }
}

void EmbeddingFinder::commit(const EmbeddingCandidate &candidate,
                             unsigned host) {
  sharing.tensors[candidate.path.back()].overwritten = nullptr;
  for (unsigned node : candidate.path)
    hosts[node] = host;
  for (auto [value, type] : candidate.types) {
    types[value] = type;
    if (unsigned node = graph.find(value); node != none) {
      sharing.tensors[node].isEmbedded = true;
      sharing.tensors[node].isDense = false;
    }
  }
}

/// Whether the entry may write to `tensor`: nothing reads it from there up to
/// the copy, except the entry itself, in step, through a value that `isPlace`.
bool EmbeddingFinder::isFreeFrom(EmbeddingCandidate &candidate, Value tensor,
                                 function_ref<bool(Value)> isPlace) const {
  Embedding &embedding = candidate.embedding;
  Operation *entry = embedding.entry.getOwner();
  SmallVector<Value> worklist = {graph.nodes[graph.find(tensor)].value};
  while (!worklist.empty())
    for (OpOperand &use : worklist.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isTensorView(user)) {
        worklist.push_back(user->getResult(0));
      } else if (readsOnlyShape(user) ||
                 (tensor.getParentBlock() != &graph.block &&
                  !graph.block.findAncestorOpInBlock(*user))) {
        continue;
      } else if (graph.getStep(user) < candidate.step) {
        if (Value next = ways.getSuccessor(use); next && !graph.isWhole(next))
          return false;
      } else if (user == entry && isPlace(use.get()) && !getResultFor(use) &&
                 compareStepping(use, *getDestination(embedding.entry)) ==
                     Stepping::Same) {
        embedding.destination = use.get();
      } else if (user != embedding.use->getOwner() ||
                 !isa<SubsetInsertionOpInterface>(user)) {
        return false;
      }
    }
  return true;
}

/// Whether `value` exists before the entry, or can be moved there for free.
bool EmbeddingFinder::hoist(Value value, EmbeddingCandidate &candidate) const {
  Operation *op = value.getDefiningOp();
  auto &hoisted = candidate.embedding.hoisted;
  if (!op || op->getBlock() != &graph.block ||
      graph.getStep(op) < candidate.step || llvm::is_contained(hoisted, op))
    return true;
  bool isFree = isa<TensorType>(value.getType())
                    ? isa<tensor::EmptyOp, linalg::FillOp>(op)
                    : op->getNumRegions() == 0;
  // Such a tensor may be a view of memory that is written in between.
  auto mayChange = [&](Value operand) {
    unsigned node = graph.find(operand);
    return isa<TensorType>(operand.getType()) &&
           !operand.getDefiningOp<tensor::EmptyOp>() &&
           (node == none || graph.nodes[node].owner == Owner::Other);
  };
  if (!isFree || llvm::any_of(op->getOperands(), mayChange) || !isPure(op) ||
      op->hasAttr(annotation::keep) || types.contains(value) ||
      op == candidate.embedding.entry.getOwner() ||
      hoisted.size() == maxHoisted)
    return false;
  hoisted.push_back(op);
  return llvm::all_of(op->getOperands(),
                      [&](Value operand) { return hoist(operand, candidate); });
}

void EmbeddingFinder::embedInTie(Tie tie) {
  Value target = tie.target;
  auto type = cast<RankedTensorType>(target.getType());
  auto isDestination = [&](OpOperand &use) {
    return getResultFor(use) &&
           graph.block.findAncestorOpInBlock(*use.getOwner());
  };
  if (type.getEncoding() ||
      !BaseMemRefType::isValidElementType(type.getElementType()) ||
      llvm::any_of(target.getUses(), isDestination))
    return;
  unsigned loaded = graph.nodes[graph.find(target)].producer;
  for (EmbeddingCandidate &candidate :
       ways.findCandidates(*tie.use, predictBufferType(target, types),
                           /*mayEnterAtAssembly=*/false, /*isTie=*/true)) {
    // Only an op that reads the old value in step surely has its dynamic size.
    if ((loaded != none && loaded > candidate.step) ||
        !isFreeFrom(candidate, target,
                    [&](Value value) { return graph.isWhole(value); }) ||
        (!type.hasStaticShape() && !candidate.embedding.destination))
      continue;
    if (candidate.embedding.destination)
      candidate.embedding.reshapes.clear();
    else
      candidate.embedding.destination = target;
    moveBytes(candidate, none);
    commit(candidate, none);
    for (unsigned node : candidate.path)
      sharing.tensors[node].tiedTo = target;
    sharing.embeddings.push_back(candidate.embedding);
    return;
  }
}

void EmbeddingFinder::embedInSlice(SubsetInsertionOpInterface insert) {
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(*insert);
  OpOperand &source = insert.getSourceOperand();
  Value whole = insert.getDestinationOperand().get();
  auto type = dyn_cast<RankedTensorType>(whole.getType());
  if (!slice || !type || insert->hasAttr(annotation::keep) ||
      type.getEncoding() ||
      !BaseMemRefType::isValidElementType(type.getElementType()))
    return;

  unsigned host = graph.find(whole);
  bool isEmpty = whole.getDefiningOp<tensor::EmptyOp>();
  if (isEmpty && insert->getNumResults() == 1)
    host = graph.find(insert->getResult(0));
  else if (!graph.isWhole(whole) || graph.nodes[host].escapes ||
           graph.nodes[host].owner == Owner::ReadOnly ||
           graph.nodes[host].owner == Owner::Other)
    return;
  if (isEmpty && sharing.tensors[host].isEmbedded)
    return;
  host = hosts.lookup_or(host, host);

  MemRefType place = memref::SubViewOp::inferRankReducedResultType(
      cast<ShapedType>(source.get().getType()).getShape(),
      predictBufferType(whole, types), slice.getStaticOffsets(),
      slice.getStaticSizes(), slice.getStaticStrides());
  auto isPlace = [&](Value value) {
    return insert.isEquivalentSubset(value, std::equal_to<Value>());
  };
  unsigned end = graph.getStep(insert) + 1;
  for (EmbeddingCandidate &candidate :
       ways.findCandidates(source, place, /*mayEnterAtAssembly=*/false)) {
    if (!candidate.embedding.laterUses.empty() ||
        (!isEmpty &&
         !isFreeFrom(candidate, whole,
                     [&](Value value) {
                       return candidate.embedding.reshapes.empty() &&
                              isPlace(value);
                     })) ||
        !llvm::all_of(insert.getValuesNeededToBuildSubsetExtraction(),
                      [&](Value value) { return hoist(value, candidate); }))
      continue;
    int64_t peak = profile.peak(candidate.step, end);
    undoLog.clear();
    moveBytes(candidate, candidate.embedding.hoisted.empty() ||
                                 (host != none &&
                                  graph.nodes[host].producer < candidate.step)
                             ? none
                             : host);
    if (profile.peak(candidate.step, end) > peak) {
      undoMoves(0);
      continue;
    }
    commit(candidate, host);
    llvm::sort(candidate.embedding.hoisted, [&](Operation *a, Operation *b) {
      return graph.getStep(a) < graph.getStep(b);
    });
    sharing.embeddings.push_back(candidate.embedding);
    return;
  }
}

void EmbeddingFinder::embedInAssembly(const Assembly &assembly) {
  Value result = assembly.getResult();
  unsigned own = graph.find(assembly.ops.front()->getResult(0));
  bool isEmbedded = sharing.tensors[own].isEmbedded;
  unsigned host = hosts.lookup_or(own, own);
  MemRefType type = predictBufferType(result, types);
  bool mayShare =
      !isEmbedded && assembly.ops.size() == 1 && ways.isOnlyRead(result);

  std::vector<SmallVector<EmbeddingCandidate, 2>> parts;
  DenseSet<unsigned> claimed;
  unsigned first = graph.getStep(assembly.ops.front());
  unsigned end = graph.getStep(assembly.ops.back()) + 1;
  for (const Assembly::Part &part : assembly.parts) {
    Value value = part.use->get();
    if (!graph.isWhole(value) || !claimed.insert(graph.find(value)).second)
      continue;
    SmallVector<EmbeddingCandidate, 2> candidates =
        ways.findCandidates(*part.use,
                            memref::SubViewOp::inferRankReducedResultType(
                                cast<ShapedType>(value.getType()).getShape(),
                                type, part.offsets, part.sizes, part.strides),
                            /*mayEnterAtAssembly=*/true);
    llvm::erase_if(candidates, [&](const EmbeddingCandidate &candidate) {
      return !mayShare && !candidate.embedding.laterUses.empty();
    });
    if (candidates.empty())
      continue;
    first = std::min(first, candidates.front().step);
    end = std::max(end, sharing.tensors[graph.find(value)].range.end);
    parts.push_back(std::move(candidates));
  }

  // One part may pay only together with another, so each set of the parts that
  // begin last is tried, with all entries late and then with all early.
  SmallVector<const EmbeddingCandidate *> best;
  int64_t lowest = profile.peak(first, end);
  undoLog.clear();
  for (bool entersEarly : {false, true}) {
    auto chosen = llvm::map_to_vector(parts, [&](const auto &candidates) {
      return entersEarly ? &candidates.front() : &candidates.back();
    });
    llvm::stable_sort(
        chosen, [](const EmbeddingCandidate *a, const EmbeddingCandidate *b) {
          return a->step > b->step;
        });
    size_t numBest = 0;
    for (auto [index, candidate] : llvm::enumerate(chosen)) {
      moveBytes(*candidate, host);
      if (int64_t peak = profile.peak(first, end); peak <= lowest) {
        lowest = peak;
        numBest = index + 1;
      }
    }
    if (numBest > 0)
      best.assign(chosen.begin(), chosen.begin() + numBest);
    undoMoves(0);
  }
  if (best.empty() && !isEmbedded)
    return;

  auto &done = sharing.assemblies.emplace_back();
  done.assembly = assembly;
  done.host = host;
  for (const EmbeddingCandidate *candidate : best) {
    moveBytes(*candidate, host);
    commit(*candidate, host);
    done.embeddings.push_back(candidate->embedding);
  }
}

void EmbeddingFinder::run() {
  Operation *last = graph.ops.back();
  for (Tie tie : graph.ties)
    embedInTie(tie);
  for (Region &region : last->getRegions())
    for (auto insert : region.getOps<SubsetInsertionOpInterface>())
      embedInSlice(insert);

  for (unsigned step = graph.ops.size(); step-- > 0;) {
    Operation *op = graph.ops[step];
    auto insert = dyn_cast<SubsetInsertionOpInterface>(op);
    std::optional<Assembly> assembly = matchAssembly(op);
    // Embedded insertions no longer start from an empty tensor.
    if (assembly && !(insert && types.contains(op->getResult(0)))) {
      embedInAssembly(*assembly);
      step = graph.getStep(assembly->ops.front());
    } else if (insert) {
      embedInSlice(insert);
    }
  }
}

void stow::addEmbeddings(BufferSharing &sharing, const TensorGraph &graph,
                         ArrayRef<int64_t> scratch) {
  if (!graph.ops.empty())
    EmbeddingFinder(sharing, graph, scratch).run();
}
