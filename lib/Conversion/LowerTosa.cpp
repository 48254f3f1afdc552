//===- LowerTosa.cpp - TOSA to linalg on tensors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Memory/AnnotationCarrier.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_LOWERTOSA
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static OpPassManager buildConversions() {
  OpPassManager pipeline(ModuleOp::getOperationName());
  OpPassManager &functions = pipeline.nest<func::FuncOp>();
  functions.addPass(createTosaToSCFPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  functions.addPass(createTosaToTensorPass());
  return pipeline;
}

static bool isTosa(Operation *op) {
  return op->getName().getDialectNamespace() == "tosa";
}

namespace {
struct LowerTosaPass : stow::impl::LowerTosaBase<LowerTosaPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    buildConversions().getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // The conversions fold what they meet, so other programs are spared them.
    WalkResult found = module.walk([](Operation *op) {
      return isTosa(op) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (!found.wasInterrupted())
      return markAllAnalysesPreserved();

    AnnotationCarrier carrier(module);
    OpPassManager conversions = buildConversions();
    if (failed(runPipeline(conversions, module)))
      return signalPassFailure();
    // The constants that held shapes are left behind.
    module.walk([](Operation *op) {
      if (isTosa(op) && isOpTriviallyDead(op))
        op->erase();
    });
  }
};
} // namespace
