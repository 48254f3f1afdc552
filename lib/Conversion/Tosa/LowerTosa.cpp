//===- LowerTosa.cpp - TOSA to linalg on tensors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/AnnotationCarrier.h"
#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "stow/Transforms/MemoryPasses.h"
#include "llvm/ADT/SetVector.h"

namespace stow {
#define GEN_PASS_DEF_LOWERTOSA
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;
using namespace stow::tosa_lowering;

bool tosa_lowering::isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

Value tosa_lowering::castTo(OpBuilder &builder, Type type, Value value) {
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(builder, value.getLoc(), type, value);
}

/// The outermost ops below a module that are, or hold, TOSA ops.
static SmallVector<Operation *> findUsersOfTosa(ModuleOp module) {
  SetVector<Operation *> users;
  module.walk([&](Operation *op) {
    if (!isTosa(op))
      return;
    while (!isa<ModuleOp>(op->getParentOp()))
      op = op->getParentOp();
    users.insert(op);
  });
  return SmallVector<Operation *>(users.getArrayRef());
}

static LogicalResult prepare(Operation *function) {
  if (isTosa(function))
    return emitError(function->getLoc(), "cannot lower '")
           << function->getName() << "' outside a function";
  if (failed(lowerControlFlow(function)) || failed(inferShapes(function)))
    return failure();
  WalkResult checked = function->walk([](Operation *op) {
    return isTosa(op) ? WalkResult(checkLowerable(op)) : WalkResult::advance();
  });
  if (checked.wasInterrupted())
    return failure();
  useStoredIntegers(function);
  function->walk(adaptParameters);
  return success();
}

namespace {
struct LowerTosaPass : stow::impl::LowerTosaBase<LowerTosaPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect,
                    index::IndexDialect, linalg::LinalgDialect,
                    math::MathDialect, ml_program::MLProgramDialect,
                    scf::SCFDialect, tensor::TensorDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (findUsersOfTosa(module).empty())
      return markAllAnalysesPreserved();

    AnnotationCarrier carrier(module);
    if (failed(lowerVariables(module)))
      return signalPassFailure();
    SmallVector<Operation *> functions = findUsersOfTosa(module);
    for (Operation *function : functions)
      if (failed(prepare(function)))
        return signalPassFailure();
    if (failed(lowerOps(functions)))
      return signalPassFailure();
    llvm::for_each(functions, dropIdleBroadcasts);
  }
};
} // namespace
