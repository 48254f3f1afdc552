//===- Fuse.cpp - Fuse each partition into loop nests ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/PartitionRoles.h"
#include "Bufferization/Destinations.h"
#include "Dialect/CastRules.h"
#include "Dialect/Chain.h"
#include "Shuffles/Lowering.h"
#include "Transforms/Partition/Steps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Transforms/PartitionPasses.h"

namespace stow {
#define GEN_PASS_DEF_FUSEPASS
#include "stow/Transforms/PartitionPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct FusePass : stow::impl::FusePassBase<FusePass> {
  void runOnOperation() override;
};
} // namespace

/// Whether `op` has a neighbour that it might share loops with.
static bool hasFusibleNeighbour(Operation *op) {
  auto isFusible = [](Operation *other) {
    return other && getFusionRole(other) != FusionRole::Opaque;
  };
  return llvm::any_of(op->getUsers(), isFusible) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isFusible(operand.getDefiningOp());
         });
}

/// Turns what may fuse into linalg ops and reshapes.
static void convertToLinalg(Block &body) {
  SmallVector<Operation *> elementwise;
  // A shuffle that pads cannot take in the cast before it once both are linalg,
  // so such a run is lowered as one.
  llvm::MapVector<Operation *, SmallVector<Operation *, 1>> runsByEnd;
  for (Operation &op : body) {
    FusionRole role = getFusionRole(&op);
    if (isa<linalg::LinalgOp>(op) || role == FusionRole::Opaque ||
        !hasFusibleNeighbour(&op))
      continue;
    if (!isShuffleOrCast(&op)) {
      if (role == FusionRole::Elementwise)
        elementwise.push_back(&op);
      continue;
    }
    SmallVector<Operation *, 1> run;
    auto *before = runsByEnd.find(op.getOperand(0).getDefiningOp());
    if (before != runsByEnd.end() && before->first->hasOneUse() &&
        !canAbsorbProducer(op.getOpOperand(0)) && !isPerAxisCast(before->first))
      run.swap(before->second);
    run.push_back(&op);
    runsByEnd[&op] = std::move(run);
  }

  IRRewriter rewriter(body.getParentOp()->getContext());
  for (ArrayRef<Operation *> run : llvm::make_second_range(runsByEnd))
    if (!run.empty())
      lowerChain(rewriter, run);
  for (Operation *op : elementwise)
    lowerElementwiseOps(op);
}

/// Erases what fusion left unused, and puts each destination next to its op.
static void tidy(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op) && !isPinned(&op))
      op.erase();
  for (tensor::EmptyOp empty : to_vector(body.getOps<tensor::EmptyOp>()))
    if (empty->hasOneUse() && empty->user_begin()->getBlock() == &body)
      empty->moveBefore(*empty->user_begin());
}

void FusePass::runOnOperation() {
  SharedState shared(getOperation());
  getOperation()->walk([&](FunctionOpInterface function) {
    DenseSet<Operation *> fences = findFences(function, shared);
    function.walk([&](PartitionOp partition) {
      // Fusion moves ops down, past whatever stands between them.
      if (isPinned(partition) || fences.contains(partition))
        return;
      Block &body = *partition.getBody();
      convertToLinalg(body);
      forwardDims(body);
      tidy(body);
      fuseLoopNests(body);
      tidy(body);
    });
  });
}
