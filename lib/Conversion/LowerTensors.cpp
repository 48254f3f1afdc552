//===- LowerTensors.cpp - Lower the dialect's tensor ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/LowerTensors.h"

#include "Conversion/Packs.h"
#include "Dialect/CastRules.h"
#include "Dialect/Chain.h"
#include "Shuffles/Lowering.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Transforms/ShufflePasses.h"

namespace stow {
#define GEN_PASS_DEF_LOWERTENSORS
#include "stow/Transforms/ShufflePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static void inlinePartitions(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](PartitionOp partition) {
    Operation *yield = partition.getBody()->getTerminator();
    rewriter.inlineBlockBefore(partition.getBody(), partition,
                               partition.getInputs());
    rewriter.replaceOp(partition, yield->getOperands());
    rewriter.eraseOp(yield);
  });
}

static bool canShareAPass(Operation *op) {
  return isShuffleOrCast(op) && !isPinned(op) && !isPerAxisCast(op);
}

/// The op that continues the run of `op`, or null.
static Operation *getNextInRun(Operation *op) {
  if (!op || !canShareAPass(op) || !op->hasOneUse())
    return nullptr;
  Operation *user = *op->user_begin();
  return canShareAPass(user) && user->getBlock() == op->getBlock() ? user
                                                                   : nullptr;
}

static void lowerRuns(Operation *root) {
  SmallVector<SmallVector<Operation *>> runs;
  root->walk([&](Operation *op) {
    if (!isShuffleOrCast(op) || op == root ||
        getNextInRun(op->getOperand(0).getDefiningOp()))
      return;
    runs.emplace_back();
    for (; op; op = getNextInRun(op))
      runs.back().push_back(op);
  });
  IRRewriter rewriter(root->getContext());
  for (ArrayRef<Operation *> run : runs)
    lowerChain(rewriter, run);
}

static bool hasLayout(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa_and_present<LayoutAttr>(tensor.getEncoding());
}

static bool mentionsLayouts(Operation *root) {
  return root
      ->walk([](Operation *op) {
        bool found = llvm::any_of(op->getResultTypes(), hasLayout);
        if (auto function = dyn_cast<FunctionOpInterface>(op))
          found |= llvm::any_of(function.getArgumentTypes(), hasLayout) ||
                   llvm::any_of(function.getResultTypes(), hasLayout);
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static void removeLayouts(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> Type {
    return hasLayout(type) ? type.dropEncoding() : type;
  });
  replacer.addReplacement([&](ElementsAttr value) -> Attribute {
    if (!hasLayout(value.getType()))
      return value;
    auto type = cast<RankedTensorType>(value.getType()).dropEncoding();
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
      return DenseResourceElementsAttr::get(type, resource.getRawHandle());
    if (auto dense = dyn_cast<DenseElementsAttr>(value))
      return dense.reshape(type);
    return value;
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  root->walk([](tensor::CastOp op) {
    if (op.getType() == op.getSource().getType()) {
      op.replaceAllUsesWith(op.getSource());
      op.erase();
    }
  });
}

/// quant.scast cannot be bufferized, so none may stay between two runs.
static void cancelStorageCasts(Operation *root) {
  SmallVector<quant::StorageCastOp> casts;
  root->walk([&](quant::StorageCastOp op) {
    casts.push_back(op);
    auto previous = op.getInput().getDefiningOp<quant::StorageCastOp>();
    if (previous && previous.getInput().getType() == op.getType())
      op.replaceAllUsesWith(previous.getInput());
  });
  for (quant::StorageCastOp op : llvm::reverse(casts))
    if (op->use_empty())
      op.erase();
}

LogicalResult stow::lowerTensorOps(Operation *root) {
  inlinePartitions(root);
  lowerPacks(root);
  lowerRuns(root);
  if (mentionsLayouts(root))
    removeLayouts(root);
  cancelStorageCasts(root);
  return success();
}

namespace {
struct LowerTensorsPass : stow::impl::LowerTensorsBase<LowerTensorsPass> {
  void runOnOperation() override {
    if (failed(lowerTensorOps(getOperation())))
      signalPassFailure();
  }
};
} // namespace
