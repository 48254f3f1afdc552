//===- Outline.cpp - Turn partitions into functions -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/OpGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Transforms/PartitionPasses.h"

#include <unordered_map>

namespace stow {
#define GEN_PASS_DEF_OUTLINEPASS
#include "stow/Transforms/PartitionPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
/// Outlines into one symbol table.
class Outliner {
public:
  explicit Outliner(Operation *symbolTableOp) : symbols(symbolTableOp) {}

  void outline(PartitionOp partition);

private:
  func::FuncOp findOrInsert(OwningOpRef<func::FuncOp> function,
                            Operation *caller);

  SymbolTable symbols;
  std::unordered_multimap<size_t, func::FuncOp> functionsByHash;
  unsigned nextSuffix = 0;
};

struct OutlinePass : stow::impl::OutlinePassBase<OutlinePass> {
  void runOnOperation() override;
};
} // namespace

/// Equal for functions that differ only in their locations.
static size_t hashFunction(func::FuncOp function) {
  DenseMap<Value, unsigned> numbers;
  auto hashValue = [&](Value value) {
    return llvm::hash_value(
        numbers.try_emplace(value, numbers.size()).first->second);
  };
  llvm::for_each(function.getArguments(), hashValue);
  llvm::hash_code hash = hash_value(function.getFunctionType());
  function.walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                        op, hashValue, hashValue,
                                        OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

func::FuncOp Outliner::findOrInsert(OwningOpRef<func::FuncOp> function,
                                    Operation *caller) {
  size_t hash = hashFunction(*function);
  for (auto [key, known] : llvm::make_range(functionsByHash.equal_range(hash)))
    if (known.getFunctionType() == function->getFunctionType() &&
        OperationEquivalence::isRegionEquivalentTo(
            &known.getBody(), &function->getBody(),
            OperationEquivalence::IgnoreLocations))
      return known;

  do
    function->setName(("partition_" + Twine(nextSuffix++)).str());
  while (symbols.lookup(function->getName()));
  symbols.insert(*function, caller->getIterator());
  return functionsByHash.emplace(hash, function.release())->second;
}

/// The views through which `body` yields one tensor more than once. Upstream's
/// bufferization takes the results of a call to be distinct buffers, so these
/// must be made by the caller.
static DenseSet<Operation *> findAliasingViews(Block &body) {
  DenseMap<Value, Value> roots;
  auto getRoot = [&](Value value) { return roots.lookup_or(value, value); };
  for (Operation &op : body)
    for (Value result : op.getResults())
      if (Value viewed = getViewedTensor(result))
        roots.insert({result, getRoot(viewed)});

  ValueRange yielded = body.getTerminator()->getOperands();
  DenseMap<Value, unsigned> counts;
  for (Value value : yielded)
    ++counts[getRoot(value)];
  DenseSet<Operation *> views;
  for (Value value : yielded)
    if (counts[getRoot(value)] > 1)
      while (roots.contains(value) &&
             views.insert(value.getDefiningOp()).second)
        value = getViewedTensor(value);
  return views;
}

void Outliner::outline(PartitionOp partition) {
  Block &body = *partition.getBody();
  Operation *yield = body.getTerminator();
  DenseSet<Operation *> isView = findAliasingViews(body);
  SmallVector<Operation *> views;
  for (Operation &op : body)
    if (isView.contains(&op))
      views.push_back(&op);

  llvm::SetVector<Value> returned;
  for (Operation *op :
       llvm::concat<Operation *const>(ArrayRef(yield), ArrayRef(views)))
    for (Value value : op->getOperands())
      if (isa<OpResult>(value) && !isView.contains(value.getDefiningOp()))
        returned.insert(value);

  // The callee is known once the body is in its final form.
  IRRewriter rewriter(partition);
  auto call = func::CallOp::create(
      rewriter, partition.getLoc(), "partition",
      ValueRange(returned.getArrayRef()).getTypes(), partition.getInputs());
  call->setDiscardableAttrs(partition->getDiscardableAttrDictionary());
  IRMapping outside;
  outside.map(body.getArguments(), partition.getInputs());
  outside.map(returned, call.getResults());
  for (Operation *view : views)
    rewriter.clone(*view, outside);
  for (auto [output, value] :
       llvm::zip_equal(partition.getOutputs(), yield->getOperands()))
    output.replaceAllUsesWith(outside.lookup(value));

  rewriter.setInsertionPoint(yield);
  func::ReturnOp::create(rewriter, yield->getLoc(), returned.getArrayRef());
  yield->erase();
  for (Operation *view : llvm::reverse(views))
    if (view->use_empty())
      view->erase();

  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      partition.getLoc(), call.getCallee(), call.getCalleeType());
  function->setPrivate();
  function->getBody().takeBody(partition.getBodyRegion());
  partition.erase();
  Operation *caller =
      symbols.getOp()->getRegion(0).findAncestorOpInRegion(*call);
  call.setCallee(findOrInsert(std::move(function), caller).getName());
}

void OutlinePass::runOnOperation() {
  // Inner partitions come first, so that equal outer ones make equal calls.
  SmallVector<PartitionOp> partitions;
  getOperation().walk([&](PartitionOp op) { partitions.push_back(op); });

  DenseMap<Operation *, Outliner> outliners;
  for (PartitionOp partition : partitions) {
    auto *table = partition->getParentWithTrait<OpTrait::SymbolTable>();
    outliners.try_emplace(table, table).first->second.outline(partition);
  }
}
