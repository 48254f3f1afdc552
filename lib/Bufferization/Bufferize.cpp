//===- Bufferize.cpp - Turns all tensors into buffers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Bufferize.h"

#include "Allocation/HiddenAllocations.h"
#include "Bufferization/AnnotationCarrier.h"
#include "Bufferization/Destinations.h"
#include "Bufferization/Globals.h"
#include "Bufferization/InPlace.h"
#include "Bufferization/InsertCopies.h"
#include "Bufferization/PassedValues.h"
#include "Bufferization/RewriteOps.h"
#include "Bufferization/ZeroExtents.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

/// Folds and canonicalizes ops of the given kinds only, because upstream's
/// folds of some arithmetic change values.
template <typename... OpTs>
static void canonicalize(Operation *root, RewritePatternSet patterns) {
  (OpTs::getCanonicalizationPatterns(patterns, root->getContext()), ...);
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<OpTs...>(op) && !op->hasAttr(annotation::keep))
      ops.push_back(op);
  });
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

/// Frontends wrap scalars in tensors, even inside a reduction's body.
static void unwrapScalars(Operation *root) {
  root->walk([](tensor::ExtractOp extract) {
    auto elements = extract.getTensor().getDefiningOp<tensor::FromElementsOp>();
    if (!elements || elements.getElements().size() != 1)
      return;
    extract.replaceAllUsesWith(elements.getElements().front());
    extract.erase();
    if (elements->use_empty())
      elements.erase();
  });
}

/// An in-place `insert_slice` leaves a copy from a view to an equal view.
static void eraseSelfCopies(Operation *root) {
  root->walk([](memref::CopyOp copy) {
    Value from = getWholeBuffer(copy.getSource());
    Value to = getWholeBuffer(copy.getTarget());
    auto source = from.getDefiningOp<memref::SubViewOp>();
    auto target = to.getDefiningOp<memref::SubViewOp>();
    if (copy.getSource().getType() == copy.getTarget().getType() &&
        (from == to ||
         (source && target &&
          OperationEquivalence::isEquivalentTo(
              source, target, OperationEquivalence::IgnoreLocations))))
      copy.erase();
  });
}

/// Without `restrict`, other tensors may lie in the same memory unseen.
static LogicalResult checkRestrict(ModuleOp module) {
  WalkResult result =
      module.walk([](bufferization::ToTensorOp op) -> WalkResult {
        if (op.getRestrict() || op->use_empty())
          return success();
        return emitError(op.getLoc(),
                         "a 'bufferization.to_tensor' needs 'restrict'");
      });
  return failure(result.wasInterrupted());
}

static bool hasTensors(ModuleOp module) {
  auto anyTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  return module
      .walk([&](Operation *op) {
        auto function = dyn_cast<FunctionOpInterface>(op);
        return anyTensor(op->getResultTypes()) ||
                       (function && (anyTensor(function.getArgumentTypes()) ||
                                     anyTensor(function.getResultTypes())))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult bufferize(ModuleOp module) {
  MLIRContext *context = module.getContext();
  AnnotationCarrier carrier(module);
  if (failed(checkRestrict(module)) || failed(lowerTensorGlobals(module)))
    return failure();
  IRRewriter rewriter(context);
  (void)eraseUnreachableBlocks(rewriter, module->getRegions());
  lowerElementwiseOps(module);
  unwrapScalars(module);
  dropZeroExtents(module);
  dropPassedValues(module);
  // A shape that is asked of a tensor would keep its buffer, or force a copy.
  RewritePatternSet shapePatterns(context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(shapePatterns);
  canonicalize<tensor::DimOp>(module, std::move(shapePatterns));
  separateDestinations(module, SharedState(module));
  // This comes first, since the memrefs that chosen destinations use are not
  // state.
  SharedState shared(module, SharedState::Outside::IsDistinct);
  Signatures signatures(module);
  chooseDestinations(module);

  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  // Only globals without tensors are left, on which upstream's models crash.
  options.opFilter.denyDialect("ml_program");
  options.bufferAlignment = allocationAlignment;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  TensorAccesses accesses(signatures, options);
  for (FunctionOpInterface function : signatures.getFunctions())
    if (!function.isExternal() &&
        failed(insertCopies(function, signatures, accesses, shared)))
      return failure();

  bufferization::BufferizationState state;
  for (FunctionOpInterface function : signatures.getFunctions())
    if (failed(rewriteOps(function, options, state)))
      return failure();
  if (failed(bufferization::bufferizeModuleOp(module, options, state)))
    return failure();

  canonicalize<memref::DimOp, memref::CastOp>(module,
                                              RewritePatternSet(context));
  signatures.forwardAliasedResults();
  dropPassedValues(module);
  eraseSelfCopies(module);
  signatures.establishOwners();
  return success();
}

/// Ties the aliased results of a module that has no tensors.
static void tieBuffers(ModuleOp module) {
  if (llvm::all_of(module.getOps<FunctionOpInterface>(),
                   [](auto function) { return getAliases(function).empty(); }))
    return;
  Signatures signatures(module);
  signatures.forwardAliasedResults();
  dropPassedValues(module);
  signatures.establishOwners();
}

LogicalResult stow::bufferizeModule(ModuleOp root) {
  // Calls and globals are resolved in one module at a time.
  WalkResult result = root.walk([](ModuleOp module) -> WalkResult {
    if (!hasTensors(module))
      tieBuffers(module);
    else if (failed(bufferize(module)))
      return failure();
    return success();
  });
  if (result.wasInterrupted())
    return failure();
  root.walk(
      [](Operation *op) { op->removeDiscardableAttr(annotation::state); });
  exposeAllocations(root);
  return success();
}
