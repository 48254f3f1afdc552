//===- ControlFlow.cpp - TOSA branches and loops to scf -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// TOSA lets a condition have any rank, and lets the types on the two ends of an
// edge differ in how much of the shape they give. `scf` allows neither.

#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::tosa_lowering;

static SmallVector<Value> castAll(OpBuilder &builder, TypeRange types,
                                  ValueRange values) {
  SmallVector<Value> casts;
  for (auto [type, value] : llvm::zip(types, values))
    casts.push_back(castTo(builder, type, value));
  return casts;
}

/// The one element of a condition. Its rank may not be known yet, so a
/// `tosa.reshape` drops the dimensions.
static Value getTruth(OpBuilder &builder, Value condition) {
  Location loc = condition.getLoc();
  auto scalar = RankedTensorType::get({}, builder.getI1Type());
  if (condition.getType() != scalar) {
    Value shape = tosa::ConstShapeOp::create(
        builder, loc, tosa::shapeType::get(builder.getContext(), 0),
        builder.getIndexTensorAttr({}));
    condition = tosa::ReshapeOp::create(builder, loc, scalar, condition, shape);
  }
  return tensor::ExtractOp::create(builder, loc, condition, ValueRange());
}

/// Moves the ops of `from` to a block in `to`, with `arguments` in place of the
/// old block's. Gives what they yield, and leaves the rewriter at their end.
static SmallVector<Value> moveBody(RewriterBase &rewriter, Region &from,
                                   Block *to, ValueRange arguments) {
  rewriter.setInsertionPointToEnd(to);
  rewriter.mergeBlocks(&from.front(), to,
                       castAll(rewriter, from.getArgumentTypes(), arguments));
  SmallVector<Value> yielded = to->back().getOperands();
  rewriter.eraseOp(&to->back());
  rewriter.setInsertionPointToEnd(to);
  return yielded;
}

static void lowerIf(tosa::IfOp op) {
  IRRewriter rewriter(op);
  TypeRange types = op.getResultTypes();
  auto branch = scf::IfOp::create(rewriter, op.getLoc(), types,
                                  getTruth(rewriter, op.getCondition()),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
    SmallVector<Value> yielded =
        moveBody(rewriter, from, &to.front(), op.getInputList());
    scf::YieldOp::create(rewriter, op.getLoc(),
                         castAll(rewriter, types, yielded));
  }
  rewriter.replaceOp(op, branch);
}

static void lowerWhile(tosa::WhileOp op) {
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  // A shape may change from trip to trip; `inferShapes` finds what stays.
  auto types = llvm::map_to_vector(op.getResultTypes(), [](Type type) -> Type {
    return UnrankedTensorType::get(getElementTypeOrSelf(type));
  });
  auto loop = scf::WhileOp::create(rewriter, loc, types,
                                   castAll(rewriter, types, op.getInputList()));
  SmallVector<Location> locations(types.size(), loc);

  Block *before = rewriter.createBlock(&loop.getBefore(), {}, types, locations);
  Value condition =
      moveBody(rewriter, op.getCondGraph(), before, before->getArguments())[0];
  scf::ConditionOp::create(rewriter, loc, getTruth(rewriter, condition),
                           before->getArguments());

  Block *after = rewriter.createBlock(&loop.getAfter(), {}, types, locations);
  SmallVector<Value> yielded =
      moveBody(rewriter, op.getBodyGraph(), after, after->getArguments());
  scf::YieldOp::create(rewriter, loc, castAll(rewriter, types, yielded));

  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op,
                     castAll(rewriter, op.getResultTypes(), loop.getResults()));
}

static bool isOneYieldingBlock(Region &region) {
  return region.hasOneBlock() && !region.front().empty() &&
         isa<tosa::YieldOp>(region.front().back());
}

LogicalResult tosa_lowering::lowerControlFlow(Operation *function) {
  WalkResult result = function->walk([](Operation *op) -> WalkResult {
    if (!isa<tosa::IfOp, tosa::WhileOp>(op))
      return success();
    if (!llvm::all_of(op->getRegions(), isOneYieldingBlock))
      return refuse(op) << "each region must be one block that ends in "
                           "'tosa.yield'";
    if (auto branch = dyn_cast<tosa::IfOp>(op))
      lowerIf(branch);
    else
      lowerWhile(cast<tosa::WhileOp>(op));
    return success();
  });
  return failure(result.wasInterrupted());
}
