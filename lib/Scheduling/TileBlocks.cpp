//===- TileBlocks.cpp - Tiles functions for a peak ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/TileBlocks.h"

#include "Analysis/Tensors/ExtentSources.h"
#include "Planning/Model/Loads.h"
#include "Scheduling/LoopBuilder.h"
#include "Scheduling/SliceBuilder.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace stow;

void stow::resolveShapes(Operation *function) {
  SmallVector<Operation *> queries;
  function->walk([&](tensor::DimOp op) {
    if (!op->hasAttr(annotation::keep))
      queries.push_back(op);
  });
  if (queries.empty())
    return;
  RewritePatternSet patterns(function->getContext());
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::DimOp::getCanonicalizationPatterns(patterns, function->getContext());
  (void)applyOpPatternsGreedily(
      queries, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
  askExtentSources(function);
}

/// The blocks in `op` that run one after another, and may be tiled.
static SmallVector<Block *> getInnerBlocks(Operation *op) {
  SmallVector<Block *> blocks;
  if (isa<RegionBranchOpInterface, FunctionOpInterface>(op) && !isOffLimits(op))
    for (Region &region : op->getRegions())
      llvm::append_range(blocks, llvm::make_pointer_range(region));
  return blocks;
}

namespace {
/// The peak of a block, and what keeps it from being lower.
struct Reached {
  int64_t peak = 0;
  std::vector<TileLimit> limits;
};

class Tiler {
public:
  Tiler(FunctionOpInterface function, double donatedShare)
      : context(function), name(function.getNameAttr()),
        donatedShare(donatedShare), isOrdered(runsInProgramOrder(function)) {}

  Reached tileInside(Operation *op, int64_t target, double extraWork);

  std::vector<TiledLoop> loops;

private:
  int64_t getLowestPeakInside(Operation *op, double extraWork);
  BlockGraph readBlock(Block &block, double extraWork);
  Reached tileBlock(Block &block, int64_t target, double extraWork);

  TensorContext context;
  StringAttr name;
  double donatedShare;
  bool isOrdered, isInTiledLoop = false;
  DenseMap<Block *, int64_t> lowestPeaks;
};
} // namespace

BlockGraph Tiler::readBlock(Block &block, double extraWork) {
  BlockGraph source(block, context);
  source.addAxes();
  for (auto [op, node] : llvm::zip_equal(source.ops, source.graph.ops))
    node.scratch = getLowestPeakInside(op, extraWork);
  source.graph.reusesInputs = isOrdered;
  if (isOrdered && block.getParent()->hasOneBlock())
    source.graph.donatedShare = donatedShare;
  return source;
}

int64_t Tiler::getLowestPeakInside(Operation *op, double extraWork) {
  int64_t peak = 0;
  for (Block *block : getInnerBlocks(op)) {
    if (!lowestPeaks.contains(block)) {
      int64_t lowest =
          tile::planLoops(readBlock(*block, extraWork).graph, 0, extraWork)
              .peak;
      lowestPeaks[block] = lowest;
    }
    peak = std::max(peak, lowestPeaks[block]);
  }
  return peak;
}

Reached Tiler::tileBlock(Block &block, int64_t target, double extraWork) {
  BlockGraph source = readBlock(block, extraWork);
  tile::Plan plan = tile::planLoops(source.graph, target, extraWork);
  // Bufferization may do as well by writing parts straight into their whole.
  if (source.load.peak <= plan.peak) {
    plan.loops.clear();
    plan.peak = source.load.peak;
  }

  Reached reached{plan.peak};
  for (const tile::Limit &limit : plan.limits) {
    Operation *op = source.ops[limit.op];
    if (source.graph.ops[limit.op].scratch == 0)
      reached.limits.push_back({name, op->getName(), op->getLoc(), limit});
  }

  // Loops and branches were counted at their lowest; they get what is left.
  model::Loads loads(source.graph);
  for (auto [op, node, load] :
       llvm::zip(source.ops, source.graph.ops, loads.during)) {
    if (node.scratch == 0)
      continue;
    int64_t outside = load - node.scratch;
    Reached inside =
        tileInside(op, std::max(target, plan.peak - 1) - outside, extraWork);
    // For the lowest peak, the plan has them counted rightly.
    if (target > plan.peak)
      reached.peak = std::max(reached.peak, outside + inside.peak);
    for (TileLimit &inner : inside.limits) {
      inner.limit.bytes += outside;
      inner.limit.wholeBytes += outside;
      reached.limits.push_back(inner);
    }
  }

  for (const tile::Loop &loop : plan.loops) {
    const tile::Member &last = loop.members.back();
    scf::ForOp forOp = buildLoop(source, loop);
    loops.push_back({forOp.getLoc(), loop.members.size(), last.window.size,
                     source.graph.ops[last.op].axes[last.axis].loop,
                     loop.rings.size()});
    if (!loop.bodyTarget)
      continue;
    llvm::SaveAndRestore inner(isInTiledLoop, true);
    Reached body =
        tileInside(forOp, *loop.bodyTarget,
                   inner.get() ? extraWork : extraWork * tile::bodyWorkFactor);
    reached.peak = std::max(reached.peak, loop.wholeBytes + body.peak);
  }
  return reached;
}

Reached Tiler::tileInside(Operation *op, int64_t target, double extraWork) {
  Reached highest;
  for (Block *block : getInnerBlocks(op))
    if (Reached reached =
            tileBlock(*block, std::max<int64_t>(target, 0), extraWork);
        reached.peak >= highest.peak)
      highest = std::move(reached);
  return highest;
}

void stow::emitTileRemarks(const TileOutcome &outcome) {
  for (const TiledLoop &loop : outcome.loops)
    remark::passed(loop.location,
                   remark::RemarkOpts::name("Tiled").category("stow"))
        << remark::metric("ops", loop.numOps)
        << remark::metric("slice", loop.sliceSize);
}

TileOutcome stow::tileFunctions(Operation *root, TileGoal goal) {
  TileOutcome outcome;
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (!holdsTensors(function))
      return WalkResult::skip();
    resolveShapes(function);
    Tiler tiler(function, goal.donatedShare);
    Reached reached = tiler.tileInside(function, goal.bytes, goal.extraWork);
    finishRowCopies(function);
    outcome.peak = std::max(outcome.peak, reached.peak);
    llvm::append_range(outcome.loops, tiler.loops);
    llvm::append_range(outcome.limits, reached.limits);
    return WalkResult::skip();
  });
  return outcome;
}
