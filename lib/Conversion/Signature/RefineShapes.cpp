//===- RefineShapes.cpp - Static extents, through a body ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Signature/Entry.h"
#include "Conversion/Signature/SizeArithmetic.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Transforms/SignaturePasses.h"

#include <unordered_map>

namespace stow {
#define GEN_PASS_DEF_REFINESHAPES
#include "stow/Transforms/SignaturePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

/// Equal sizes that are merged may let more be simplified.
static constexpr int mostRounds = 64;

namespace {
/// Folds what computes sizes, where the driver's own folding would take all.
struct FoldSizes : RewritePattern {
  explicit FoldSizes(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    auto isSize = [](Type type) { return type.isIntOrIndex(); };
    bool isSafe = isa_and_present<tensor::TensorDialect>(op->getDialect()) ||
                  (llvm::all_of(op->getOperandTypes(), isSize) &&
                   llvm::all_of(op->getResultTypes(), isSize));
    SmallVector<Value> results;
    if (!isSafe || op->hasAttr(annotation::keep) || op->getNumResults() == 0 ||
        op->getNumRegions() != 0 || failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

static RewritePatternSet getPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add<FoldSizes>(context);
  populateSizeArithmeticPatterns(patterns);
  context->getLoadedDialect<linalg::LinalgDialect>()
      ->getCanonicalizationPatterns(patterns);
  auto *tensors = context->getLoadedDialect<tensor::TensorDialect>();
  tensors->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    if (&op.getDialect() == tensors)
      op.getCanonicalizationPatterns(patterns, context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  scf::ForOp::getCanonicalizationPatterns(patterns, context);
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  return patterns;
}

static void refineResults(func::FuncOp function) {
  SmallVector<Operation *> exits = getExits(function);
  if (exits.size() != 1 || isReferenced(function))
    return;
  SmallVector<AliasedResult> aliases = getAliases(function);
  for (OpOperand &result : exits.front()->getOpOperands()) {
    auto widened = result.get().getDefiningOp<tensor::CastOp>();
    if (!tensor::canFoldIntoConsumerOp(widened) ||
        llvm::any_of(aliases, [&](AliasedResult alias) {
          return alias.result == result.getOperandNumber();
        }))
      continue;
    result.set(widened.getSource());
    if (widened.use_empty())
      widened.erase();
  }
  function.setType(function.cloneTypeWith(function.getArgumentTypes(),
                                          exits.front()->getOperandTypes()));
}

static bool computesSize(Operation &op) {
  return op.getNumRegions() == 0 && op.getNumResults() > 0 && isPure(&op) &&
         llvm::all_of(op.getResultTypes(),
                      [](Type type) { return type.isIntOrIndex(); }) &&
         (isa<tensor::DimOp>(op) ||
          llvm::none_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>));
}

/// As `cse`, which would also merge `tensor.empty`s and so raise the peak.
/// Returns whether it changed anything.
static bool mergeEqualSizes(func::FuncOp function) {
  std::unordered_map<size_t, SmallVector<Operation *, 1>> seen;
  bool changed = false;
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    if (!computesSize(op))
      continue;
    SmallVector<Operation *, 1> &alike = seen[OperationEquivalence::computeHash(
        &op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations)];
    auto *earlier = llvm::find_if(alike, [&](Operation *other) {
      return OperationEquivalence::isEquivalentTo(
          &op, other, OperationEquivalence::IgnoreLocations);
    });
    if (earlier == alike.end()) {
      alike.push_back(&op);
      continue;
    }
    op.replaceAllUsesWith(*earlier);
    op.erase();
    changed = true;
  }
  return changed;
}

static bool hasEffectsBesideChecks(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return WalkResult(
            success(isa<cf::AssertOp>(op) || isMemoryEffectFree(op) ||
                    (op->getNumRegions() > 0 &&
                     op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
                     llvm::none_of(op->getOperandTypes(),
                                   llvm::IsaPred<BaseMemRefType>))));
      })
      .wasInterrupted();
}

/// Moves each check of the arguments' sizes, and what it computes, ahead of the
/// ops on tensors. No tiled loop could reach across it where it was.
static void hoistAssertions(func::FuncOp function) {
  Block &block = function.front();
  Operation *firstKept = nullptr;
  auto isEarly = [&](Value value) {
    Operation *source = value.getDefiningOp();
    return !source || !firstKept || source->isBeforeInBlock(firstKept);
  };
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    bool isCheck = isa<cf::AssertOp>(op);
    if ((isCheck || computesSize(op)) && !op.hasAttr(annotation::keep) &&
        llvm::all_of(op.getOperands(), isEarly)) {
      if (firstKept)
        op.moveBefore(firstKept);
      continue;
    }
    firstKept = firstKept ? firstKept : &op;
    // What a check follows must still happen before it fails.
    if (hasEffectsBesideChecks(&op))
      return;
  }
}

static LogicalResult checkAssertions(func::FuncOp function) {
  for (auto check : function.front().getOps<cf::AssertOp>())
    if (matchPattern(check.getArg(), m_Zero()))
      return emitError(check.getLoc(), "the shapes of the arguments fail the "
                                       "model's own check: ")
             << check.getMsg();
  return success();
}

namespace {
struct RefineShapesPass : stow::impl::RefineShapesBase<RefineShapesPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect, linalg::LinalgDialect,
                    scf::SCFDialect, tensor::TensorDialect>();
  }

  void runOnOperation() override {
    FrozenRewritePatternSet patterns = getPatterns(&getContext());
    auto config =
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .enableFolding(false)
            .enableConstantCSE(false)
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      // A shape that stays dynamic is still right.
      for (int round = 0; round < mostRounds; ++round) {
        (void)applyPatternsGreedily(function, patterns, config);
        if (!mergeEqualSizes(function))
          break;
      }
      if (failed(checkAssertions(function)))
        return signalPassFailure();
      hoistAssertions(function);
      refineResults(function);
    }
  }
};
} // namespace
