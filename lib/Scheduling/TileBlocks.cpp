//===- TileBlocks.cpp - Tiles functions for a peak ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/TileBlocks.h"

#include "Planning/Model/Loads.h"
#include "Scheduling/LoopBuilder.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

/// A tensor whose shape is asked would have to exist whole.
static void resolveShapes(Operation *function) {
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
class Tiler {
public:
  Tiler(Operation *function, double extraWork, double donatedShare)
      : context(function), extraWork(extraWork), donatedShare(donatedShare),
        isOrdered(runsInProgramOrder(function)) {}

  /// Returns the peak that it reached.
  int64_t tileInside(Operation *op, int64_t target);

  std::vector<TiledLoop> loops;

private:
  int64_t getLowestPeakInside(Operation *op);
  BlockGraph readBlock(Block &block);
  int64_t tileBlock(Block &block, int64_t target);

  TensorContext context;
  double extraWork, donatedShare;
  bool isOrdered;
  DenseMap<Block *, int64_t> lowestPeaks;
};
} // namespace

BlockGraph Tiler::readBlock(Block &block) {
  BlockGraph source(block, context);
  source.addAxes();
  for (auto [op, node] : llvm::zip_equal(source.ops, source.graph.ops))
    node.scratch = getLowestPeakInside(op);
  source.graph.reusesInputs = isOrdered;
  if (isOrdered && block.getParent()->hasOneBlock())
    source.graph.donatedShare = donatedShare;
  return source;
}

int64_t Tiler::getLowestPeakInside(Operation *op) {
  int64_t peak = 0;
  for (Block *block : getInnerBlocks(op)) {
    if (!lowestPeaks.contains(block)) {
      int64_t lowest =
          tile::planLoops(readBlock(*block).graph, 0, extraWork).peak;
      lowestPeaks[block] = lowest;
    }
    peak = std::max(peak, lowestPeaks[block]);
  }
  return peak;
}

int64_t Tiler::tileBlock(Block &block, int64_t target) {
  BlockGraph source = readBlock(block);
  tile::Plan plan = tile::planLoops(source.graph, target, extraWork);
  // Bufferization may do as well by writing parts straight into their whole.
  if (source.load.peak <= plan.peak)
    plan = {{}, source.load.peak};

  // Loops and branches were counted at their lowest; they get what is left.
  model::Loads loads(source.graph);
  for (auto [op, node, load] :
       llvm::zip(source.ops, source.graph.ops, loads.during))
    if (node.scratch != 0)
      tileInside(op, std::max(target, plan.peak) - (load - node.scratch));

  for (const tile::Loop &loop : plan.loops) {
    scf::ForOp forOp = buildLoop(source, loop);
    loops.push_back(
        {forOp.getLoc(), loop.members.size(), loop.members.back().window.size});
    // One position of a dynamic axis may be the whole model for one sample.
    if (!forOp.getStaticTripCount())
      tileInside(forOp, target - loop.wholeBytes);
  }
  return plan.peak;
}

int64_t Tiler::tileInside(Operation *op, int64_t target) {
  int64_t peak = 0;
  for (Block *block : getInnerBlocks(op))
    peak = std::max(peak, tileBlock(*block, std::max<int64_t>(target, 0)));
  return peak;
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
    int64_t peak = INT64_MAX;
    for (int round = 0; round < goal.rounds && peak > goal.bytes; ++round) {
      Tiler tiler(function, round == 0 ? goal.extraWork : TileGoal().extraWork,
                  goal.donatedShare);
      peak = tiler.tileInside(function, goal.bytes);
      llvm::append_range(outcome.loops, tiler.loops);
      if (tiler.loops.empty())
        break;
    }
    outcome.peak = std::max(outcome.peak, peak);
    return WalkResult::skip();
  });
  return outcome;
}
