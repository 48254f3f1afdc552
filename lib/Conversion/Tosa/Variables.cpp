//===- Variables.cpp - TOSA variables to globals --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::tosa_lowering;

static LogicalResult lowerVariable(tosa::VariableOp variable) {
  RankedTensorType type = tosa::getVariableType(variable);
  if (!type.hasStaticShape() || !type.getElementType().isIntOrFloat())
    return refuse(variable)
           << "it needs a static shape and integer or float elements, but is "
           << type;
  IRRewriter rewriter(variable);
  // A global without a value would be a declaration.
  Attribute value =
      variable.getInitialValue().value_or(rewriter.getZeroAttr(type));
  if (auto elements = dyn_cast<ElementsAttr>(value);
      !elements || elements.getType() != type)
    return refuse(variable) << "its initial value is no " << type;
  rewriter.replaceOpWithNewOp<ml_program::GlobalOp>(
      variable, variable.getSymName(), type, /*is_mutable=*/true, value,
      rewriter.getStringAttr("private"));
  return success();
}

/// Lowers a read or a write.
static LogicalResult lowerAccess(Operation *op, StringAttr name,
                                 SymbolTableCollection &symbols) {
  auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(op, name);
  if (!global)
    return refuse(op) << "its module has no variable " << name;
  IRRewriter rewriter(op);
  auto symbol = SymbolRefAttr::get(name);
  if (auto write = dyn_cast<tosa::VariableWriteOp>(op)) {
    rewriter.replaceOpWithNewOp<ml_program::GlobalStoreOp>(
        op, symbol, castTo(rewriter, global.getType(), write.getInput1()));
    return success();
  }
  Value value = ml_program::GlobalLoadOp::create(rewriter, op->getLoc(),
                                                 global.getType(), symbol);
  rewriter.replaceOp(op, castTo(rewriter, op->getResult(0).getType(), value));
  return success();
}

LogicalResult tosa_lowering::lowerVariables(ModuleOp module) {
  WalkResult declared = module.walk([](tosa::VariableOp variable) {
    return WalkResult(lowerVariable(variable));
  });
  if (declared.wasInterrupted())
    return failure();
  SymbolTableCollection symbols;
  WalkResult accessed = module.walk([&](Operation *op) -> WalkResult {
    if (auto read = dyn_cast<tosa::VariableReadOp>(op))
      return lowerAccess(op, read.getNameAttr(), symbols);
    if (auto write = dyn_cast<tosa::VariableWriteOp>(op))
      return lowerAccess(op, write.getNameAttr(), symbols);
    return success();
  });
  return failure(accessed.wasInterrupted());
}
