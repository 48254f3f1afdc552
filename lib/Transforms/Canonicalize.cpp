//===- Canonicalize.cpp - Compose, share and move shuffles ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/SharedState.h"
#include "Dialect/CastRules.h"
#include "Dialect/Chain.h"
#include "Shuffles/Propagation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "stow/Transforms/ShufflePasses.h"

namespace stow {
#define GEN_PASS_DEF_CANONICALIZESHUFFLES
#include "stow/Transforms/ShufflePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

/// Each round lowers the bytes moved; real programs settle in two or three.
static constexpr unsigned maxRounds = 8;

static SmallVector<OpFoldResult> buildResultSizes(OpBuilder &builder,
                                                  Operation *op) {
  ReifiedRankedShapedTypeDims shapes;
  (void)reifyResultShapes(builder, op, shapes);
  return shapes.front();
}

/// Folds a shuffle or cast of a constant, or of a tensor without contents.
static LogicalResult foldSource(PatternRewriter &rewriter, Operation *op,
                                IsSharedResource isShared) {
  Operation *source = op->getOperand(0).getDefiningOp();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (!source || isPinned(source) || !isChainLink(op))
    return failure();
  if (isa<tensor::EmptyOp>(source)) {
    if (isa<ShuffleOp>(op) && getMap(cast<ShuffleOp>(op)).pads())
      return failure();
    rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
        op, buildResultSizes(rewriter, op), type.getElementType(),
        type.getEncoding());
    return success();
  }
  Attribute value;
  if (!matchPattern(source, m_Constant(&value)) ||
      !(value = foldConstant(op, value, isShared)))
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, cast<TypedAttr>(value));
  return success();
}

namespace {
struct SimplifyChain : RewritePattern {
  SimplifyChain(MLIRContext *context, StringRef name, bool lossy,
                IsSharedResource isShared)
      : RewritePattern(name, /*benefit=*/1, context), lossy(lossy),
        isShared(isShared) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return success(succeeded(foldSource(rewriter, op, isShared)) ||
                   succeeded(simplifyChain(rewriter, op, lossy)));
  }

  bool lossy;
  IsSharedResource isShared;
};

/// An op that only wants an extent must not keep a shuffle alive.
struct ResolveExtent : OpRewritePattern<tensor::DimOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(tensor::DimOp op,
                                PatternRewriter &rewriter) const override {
    Operation *source = op.getSource().getDefiningOp();
    std::optional<int64_t> axis = op.getConstantIndex();
    if (!axis || *axis < 0 || !source || isPinned(op))
      return failure();
    auto empty = dyn_cast<tensor::EmptyOp>(source);
    if ((!empty && !isChainLink(source)) ||
        *axis >= op.getSource().getType().getRank())
      return failure();
    rewriter.replaceOp(op, getValueOrCreateConstantIndexOp(
                               rewriter, op.getLoc(),
                               buildResultSizes(rewriter, source)[*axis]));
    return success();
  }
};

struct CanonicalizeShufflesPass
    : stow::impl::CanonicalizeShufflesBase<CanonicalizeShufflesPass> {
  using Base::Base;
  void runOnOperation() override;

private:
  void applyPatterns(IsSharedResource isShared, bool resolveExtents);
  void simplify(IsSharedResource isShared);
};
} // namespace

void CanonicalizeShufflesPass::applyPatterns(IsSharedResource isShared,
                                             bool resolveExtents) {
  MLIRContext *context = &getContext();
  RewritePatternSet patterns(context);
  for (StringRef name :
       {ShuffleOp::getOperationName(), TypecvtOp::getOperationName()})
    patterns.add<SimplifyChain>(context, name, lossy, isShared);
  if (resolveExtents)
    patterns.add<ResolveExtent>(context);

  // The driver touches only these ops, and erases them once they are dead.
  SetVector<Operation *> ops;
  getOperation()->walk([&](Operation *op) {
    if (op == getOperation() || isPinned(op))
      return;
    Operation *source =
        op->getNumOperands() ? op->getOperand(0).getDefiningOp() : nullptr;
    if (isShuffleOrCast(op) && source && !isPinned(source) &&
        (isa<tensor::EmptyOp>(source) || matchPattern(source, m_Constant())))
      ops.insert(source);
    if (isShuffleOrCast(op) ||
        (isa<tensor::DimOp>(op) && isShuffleOrCast(source)))
      ops.insert(op);
  });
  // It takes them from the back, and producers should come first.
  (void)applyOpPatternsGreedily(
      llvm::to_vector(llvm::reverse(ops)), std::move(patterns),
      GreedyRewriteConfig()
          .enableFolding(false)
          .enableConstantCSE(false)
          .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps));
}

/// Equal for ops that do the same, however they spell it.
static size_t hashEffect(Operation *op) {
  auto shuffle = dyn_cast<ShuffleOp>(op);
  if (!shuffle)
    return op->hashProperties();
  ShuffleMap map = getMap(shuffle).normalize();
  llvm::hash_code hash = hash_value(map.padValue);
  for (const ShuffleMap::Group &group : map.merge)
    for (unsigned piece : group)
      hash = llvm::hash_combine(hash, piece, map.pieces[piece].size);
  return hash;
}

static bool haveSameEffect(Operation *a, Operation *b) {
  if (a->getName() != b->getName() ||
      a->getRawDictionaryAttrs() != b->getRawDictionaryAttrs())
    return false;
  if (isa<TypecvtOp>(a))
    return getCast(cast<TypecvtOp>(a)) == getCast(cast<TypecvtOp>(b));
  return getMap(cast<ShuffleOp>(a)).normalize() ==
         getMap(cast<ShuffleOp>(b)).normalize();
}

/// Upstream's CSE would also merge tensor.empty ops, which raises the peak.
static bool shareEqualResults(Operation *root) {
  DominanceInfo dominance(root);
  DenseMap<std::tuple<Value, Type, size_t>, Operation *> latest;
  bool changed = false;
  root->walk([&](Operation *op) {
    if (!isChainLink(op) || op == root || op->getOperand(0).hasOneUse())
      return;
    Operation *&equal =
        latest[{op->getOperand(0), op->getResult(0).getType(), hashEffect(op)}];
    if (!equal || !haveSameEffect(equal, op) ||
        !dominance.properlyDominates(equal, op)) {
      equal = op;
      return;
    }
    op->replaceAllUsesWith(equal);
    op->erase();
    changed = true;
  });
  return changed;
}

void CanonicalizeShufflesPass::simplify(IsSharedResource isShared) {
  // A crop to a tensor's extent must cancel before that extent is rewritten.
  applyPatterns(isShared, /*resolveExtents=*/false);
  bool hasExtents =
      getOperation()
          ->walk([](tensor::DimOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  if (hasExtents)
    applyPatterns(isShared, /*resolveExtents=*/true);
  for (unsigned round = 0;
       round < maxRounds && shareEqualResults(getOperation()); ++round)
    applyPatterns(isShared, hasExtents);
}

/// Gives the readers that allow lossy folding their own end of each chain, so
/// that the others keep their rounding.
static void separateLossyReaders(Operation *root) {
  root->walk([](Operation *op) {
    if (!isChainLink(op) || llvm::all_of(op->getUsers(), isLossyBoundary) ||
        llvm::none_of(op->getUsers(), isLossyBoundary))
      return;
    op->replaceUsesWithIf(
        OpBuilder(op).clone(*op)->getResults(),
        [](OpOperand &use) { return isLossyBoundary(use.getOwner()); });
  });
}

/// The resources that more than one attribute under `root` refers to.
static DenseSet<void *> findSharedResources(Operation *root) {
  DenseSet<void *> seen, shared;
  root->walk([&](Operation *op) {
    for (NamedAttribute attr : op->getAttrs())
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr.getValue()))
        if (!seen.insert(resource.getRawHandle().getResource()).second)
          shared.insert(resource.getRawHandle().getResource());
  });
  return shared;
}

void CanonicalizeShufflesPass::runOnOperation() {
  Operation *root = getOperation();
  DenseSet<void *> shared = findSharedResources(root);
  auto isInSet = [&](DenseResourceElementsAttr resource) {
    return shared.contains(resource.getRawHandle().getResource());
  };
  // A nested run cannot see who else holds a resource.
  IsSharedResource isShared;
  if (!root->getParentOp())
    isShared = isInSet;

  KeepStateReaders kept(root);
  separateLossyReaders(root);
  simplify(isShared);
  for (unsigned round = 0;
       round < maxRounds && propagateShuffles(root, isShared); ++round)
    simplify(isShared);
}
