//===- ZeroExtents.cpp - Tensors without elements -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/ZeroExtents.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace stow;

static bool hasNoElements(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && llvm::is_contained(type.getShape(), 0);
}

/// The dynamic extents of the one result of a concatenation or pad.
static SmallVector<Value> buildExtents(OpBuilder &builder, Operation *op) {
  ReifiedRankedShapedTypeDims shapes;
  (void)reifyResultShapes(builder, op, shapes);
  SmallVector<Value> extents;
  auto type = cast<ShapedType>(op->getResult(0).getType());
  for (auto [dim, extent] : llvm::enumerate(shapes.front()))
    if (type.isDynamicDim(dim))
      extents.push_back(
          getValueOrCreateConstantIndexOp(builder, op->getLoc(), extent));
  return extents;
}

void stow::dropZeroExtents(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    if (!isa<tensor::ConcatOp, tensor::PadOp>(op) ||
        llvm::none_of(op->getOperands(), hasNoElements))
      return;
    rewriter.setInsertionPoint(op);
    Type type = op->getResult(0).getType();
    auto parts =
        llvm::filter_to_vector(op->getOperands(), std::not_fn(hasNoElements));
    if (auto pad = dyn_cast<tensor::PadOp>(op)) {
      auto border = tensor::GenerateOp::create(rewriter, op->getLoc(), type,
                                               buildExtents(rewriter, op));
      border.getBody().takeBody(pad.getRegion());
      rewriter.replaceOp(op, border);
    } else if (parts.empty() || hasNoElements(op->getResult(0))) {
      rewriter.replaceOpWithNewOp<tensor::EmptyOp>(op, type,
                                                   buildExtents(rewriter, op));
    } else {
      op->setOperands(parts);
    }
  });
}
