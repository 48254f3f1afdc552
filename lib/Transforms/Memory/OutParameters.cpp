//===- OutParameters.cpp - Turns results into arguments -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Memory/OutParameters.h"

#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stow;

static bool isConverted(func::FuncOp function) {
  return function.isPublic() && !function.isExternal();
}

/// Lets the producer of a result write straight into its out-parameter.
static void elideCopy(memref::CopyOp copy) {
  Value root = copy.getSource();
  while (isa_and_present<memref::ExpandShapeOp, memref::CollapseShapeOp>(
      root.getDefiningOp()))
    root = root.getDefiningOp()->getOperand(0);
  auto alloc = root.getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != copy->getBlock() ||
      !alloc->getDiscardableAttrs().empty() ||
      !alloc.getType().hasStaticShape() ||
      !alloc.getType().getLayout().isIdentity() || alloc.getAlignment() > 64u)
    return;

  OpBuilder builder(alloc);
  MemRefType type = alloc.getType();
  Value target = copy.getTarget();
  if (target.getType() != type)
    target = memref::ReinterpretCastOp::create(
        builder, alloc.getLoc(), type, target, /*offset=*/0, type.getShape(),
        type.getStridesAndOffset().first);
  alloc.replaceAllUsesWith(target);
  alloc.erase();
  copy.erase();
}

LogicalResult stow::convertResultsToOutParameters(ModuleOp module) {
  SmallVector<memref::CopyOp> copies;
  bufferization::BufferResultsToOutParamsOpts options;
  options.filterFn = [](func::FuncOp *function) {
    return isConverted(*function);
  };
  options.memCpyFn = [&](OpBuilder &builder, Location loc, Value from,
                         Value to) {
    copies.push_back(memref::CopyOp::create(builder, loc, from, to));
    return success();
  };
  options.addResultAttribute = true;
  options.modifyPublicFunctions = true;
  if (failed(bufferization::promoteBufferResultsToOutParams(module, options)))
    return failure();
  // With several returns, a buffer may be freed on another path.
  for (memref::CopyOp copy : copies)
    if (copy->getParentRegion()->hasOneBlock())
      elideCopy(copy);
  return success();
}
