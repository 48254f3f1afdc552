//===- Partition.cpp - Group ops into partitions --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/PartitionRoles.h"
#include "Analysis/Tensors/TensorLoad.h"
#include "Dialect/Chain.h"
#include "Planning/Partition/Checker.h"
#include "Planning/Partition/Solver.h"
#include "Transforms/Partition/Steps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Transforms/PartitionPasses.h"

#define DEBUG_TYPE "stow-partition"

namespace stow {
#define GEN_PASS_DEF_PARTITIONPASS
#include "stow/Transforms/PartitionPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
/// What holds for all the blocks of one function.
struct FunctionState {
  FunctionOpInterface function;
  Sizes &sizes;
  const SharedState &shared;
  DenseSet<Operation *> fences;
  /// The ops that feed the chosen values, if any were chosen.
  std::optional<DenseSet<Operation *>> chosen;
  int64_t nextLabel = 0;

  bool isChosen(Operation *op) const { return !chosen || chosen->contains(op); }
};

struct PartitionPass : stow::impl::PartitionPassBase<PartitionPass> {
  using Base::Base;
  PartitionPass(PartitionPassOptions options, PartitionPredicates predicates)
      : Base(std::move(options)), predicates(std::move(predicates)) {}

  void runOnOperation() override;

private:
  LogicalResult checkOptions(ArrayRef<FunctionOpInterface> functions);
  DenseSet<Operation *> findChosenOps(FunctionOpInterface function) const;
  bool groupsForFusion() const { return ops.empty() && !predicates.canJoin; }
  bool canJoin(Operation *op, const FunctionState &state) const;
  int64_t partitionRegions(Operation *parent, FunctionState &state);
  int64_t partitionBlock(Block &block, FunctionState &state);
  int64_t makeRegions(OpGraph &graph, const FunctionState &state);

  PartitionPredicates predicates;
};
} // namespace

LogicalResult
PartitionPass::checkOptions(ArrayRef<FunctionOpInterface> functions) {
  MLIRContext &context = getContext();
  auto error = [&] {
    return emitError(getOperation()->getLoc()) << DEBUG_TYPE << ": ";
  };
  if (mode == PartitionMode::Components && (maxOps || maxInputs || maxOutputs))
    return error() << "limits do not apply to mode=components";

  // The ops of a dialect are known only once the program has loaded it.
  for (StringRef name : ops) {
    StringRef dialect = name.split('.').first;
    bool isKnown =
        context.getLoadedDialect(dialect)
            ? dialect == name || context.isOperationRegistered(name) ||
                  context.getLoadedDialect(dialect)->allowsUnknownOperations()
            : context.allowsUnregisteredDialects() ||
                  llvm::is_contained(context.getAvailableDialects(), dialect);
    if (!isKnown)
      return error() << "'" << name << "' is neither an op nor a dialect";
  }

  // Nested on functions, the pass cannot know whether another has the result.
  for (unsigned index : results)
    if (!isa<FunctionOpInterface>(getOperation()) &&
        llvm::none_of(functions, [&](FunctionOpInterface function) {
          return index < function.getNumResults();
        }))
      return error() << "no function has a result " << index;
  return success();
}

DenseSet<Operation *>
PartitionPass::findChosenOps(FunctionOpInterface function) const {
  SmallVector<Value> pending;
  for (Block &block : function.getFunctionBody())
    for (unsigned index : results)
      if (!block.empty() && block.back().hasTrait<OpTrait::ReturnLike>() &&
          index < block.back().getNumOperands())
        pending.push_back(block.back().getOperand(index));
  if (predicates.isRoot)
    function.walk([&](Operation *op) {
      llvm::copy_if(op->getResults(), std::back_inserter(pending),
                    predicates.isRoot);
    });

  // All that is inside an op, or branches to a block, may feed what it defines.
  DenseSet<Operation *> chosen;
  auto choose = [&](Operation *root) {
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!chosen.insert(op).second)
        return WalkResult::skip();
      llvm::append_range(pending, op->getOperands());
      return WalkResult::advance();
    });
  };
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Block *block = value.getParentBlock();
    if (Operation *op = value.getDefiningOp())
      choose(op);
    else if (!block->isEntryBlock())
      for (Block *predecessor : block->getPredecessors())
        choose(predecessor->getTerminator());
    else if (block->getParentOp() != function)
      choose(block->getParentOp());
  }
  return chosen;
}

/// Whether `op` means the same in a region, or in a function, of its own.
static bool canBeWrapped(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>() || isPinned(op) ||
      (op == &op->getBlock()->back() &&
       op->getBlock()->mightHaveTerminator()) ||
      isa<PartitionOp, SymbolOpInterface>(op) ||
      op->hasTrait<OpTrait::ConstantLike>() || isRemadeInPartitions(op))
    return false;
  // A partition's result is not a valid affine dimension.
  for (Value result : op->getResults())
    if (result.getType().isIndex() &&
        llvm::any_of(result.getUsers(), [](Operation *user) {
          return isa_and_nonnull<affine::AffineDialect>(user->getDialect());
        }))
      return false;
  // A stack buffer would not outlive an outlined function.
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto effectOp = dyn_cast<MemoryEffectOpInterface>(op))
    effectOp.getEffectsOnResource(
        SideEffects::AutomaticAllocationScopeResource::get(), effects);
  return effects.empty();
}

bool PartitionPass::canJoin(Operation *op, const FunctionState &state) const {
  if (!state.isChosen(op) || state.fences.contains(op) || !canBeWrapped(op))
    return false;
  if (groupsForFusion())
    return getFusionRole(op) != FusionRole::Opaque;
  OperationName name = op->getName();
  return (ops.empty() || llvm::is_contained(ops, name.getStringRef()) ||
          llvm::is_contained(ops, name.getDialectNamespace())) &&
         (!predicates.canJoin || predicates.canJoin(op));
}

/// Returns the peak of the bytes that the regions of `parent` allocate.
int64_t PartitionPass::partitionRegions(Operation *parent,
                                        FunctionState &state) {
  int64_t peak = 0;
  for (Region &region : parent->getRegions())
    if (mayHaveSSADominance(region) && !mayBeGraphRegion(region))
      for (Block &block : region)
        peak = std::max(peak, partitionBlock(block, state));
  return peak;
}

int64_t PartitionPass::partitionBlock(Block &block, FunctionState &state) {
  bool fuses = groupsForFusion() && mode == PartitionMode::Regions;
  if (fuses) {
    forwardDims(block);
    copyPerReader(
        block, state.shared, [&](Operation *op) { return state.isChosen(op); },
        [&](Operation *copy) {
          if (state.chosen)
            state.chosen->insert(copy);
        });
  }

  // Loop and branch bodies go first, as their peaks count in this block.
  llvm::SmallMapVector<Operation *, int64_t, 4> innerPeaks;
  for (Operation &op : block)
    if (isa<RegionBranchOpInterface, LoopLikeOpInterface>(op) &&
        !isa<PartitionOp>(op) && !isPinned(&op) && !canJoin(&op, state))
      innerPeaks[&op] = 0;
  for (auto &[op, peak] : innerPeaks)
    peak = partitionRegions(op, state);

  OpGraph graph(block, state.fences,
                fuses ? findFusingUses(block) : DenseSet<OpOperand *>());
  for (auto [op, node] : llvm::zip_equal(graph.ops, graph.problem.ops))
    node = {!innerPeaks.contains(op) && canJoin(op, state),
            fuses && getFusionRole(op) == FusionRole::Anchor,
            innerPeaks.lookup(op)};
  if (mode == PartitionMode::Regions)
    return makeRegions(graph, state);

  int64_t firstLabel = state.nextLabel;
  for (auto [op, label] :
       llvm::zip_equal(graph.ops, partition::findComponents(graph.problem))) {
    if (label == partition::none)
      continue;
    op->setAttr(annotation::partition,
                Builder(op).getI64IntegerAttr(firstLabel + label));
    state.nextLabel = std::max(state.nextLabel, firstLabel + label + 1);
  }
  return 0;
}

static void explain(const OpGraph &graph, const partition::Solution &solution,
                    FunctionOpInterface function) {
  auto options = [&](StringRef name) {
    return remark::RemarkOpts::name(name)
        .category(DEBUG_TYPE)
        .function(function.getName());
  };
  for (auto [producer, reader, raisedPeak] : solution.declined)
    remark::missed(graph.ops[reader]->getLoc(), options("declined-merge"))
        << remark::reason("joining {0} to the {1} that it reads would raise "
                          "the live bytes to {2}, past the peak of {3}",
                          graph.ops[reader]->getName(),
                          graph.ops[producer]->getName(), raisedPeak,
                          solution.peak);
  if (solution.hitStepLimit)
    remark::missed(graph.ops.front()->getLoc(), options("step-limit"))
        << remark::reason("some merges were not tried, to bound compile time");
}

int64_t PartitionPass::makeRegions(OpGraph &graph, const FunctionState &state) {
  auto limit = [](unsigned most) { return most ? most : partition::none; };
  graph.problem.limits = {limit(maxOps), limit(maxInputs), limit(maxOutputs),
                          /*anchors=*/1};
  if (keepPeak)
    graph.addBuffers(state.sizes);
  partition::Solution solution = partition::solve(graph.problem);
  assert(!llvm::errorToBool(partition::check(graph.problem, solution)));

  explain(graph, solution, state.function);
  if (llvm::any_of(solution.partitionOf,
                   [](unsigned label) { return label != partition::none; }))
    wrapPartitions(graph, solution);
  return solution.peak;
}

void PartitionPass::runOnOperation() {
  SmallVector<FunctionOpInterface> functions;
  getOperation()->walk(
      [&](FunctionOpInterface function) { functions.push_back(function); });
  if (failed(checkOptions(functions)))
    return signalPassFailure();

  SharedState shared(getOperation());
  for (FunctionOpInterface function : functions) {
    function.walk([](Operation *op) { op->removeAttr(annotation::partition); });
    // Only ops on tensors fuse.
    if (groupsForFusion() && !holdsTensors(function))
      continue;
    Sizes sizes(function);
    FunctionState state = {function, sizes, shared,
                           findFences(function, shared)};
    if (!results.empty() || predicates.isRoot)
      state.chosen = findChosenOps(function);

    partitionRegions(function, state);
  }
}

std::unique_ptr<Pass>
stow::createPartitionPass(PartitionPassOptions options,
                          PartitionPredicates predicates) {
  return std::make_unique<PartitionPass>(std::move(options),
                                         std::move(predicates));
}
