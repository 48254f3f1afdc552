//===- LowerGpu.cpp - A planned program to the gpu dialect ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Transforms/GpuPasses.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_LOWERGPU
#include "stow/Transforms/GpuPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

static void lowerOnHost(linalg::LinalgOp op) {
  IRRewriter rewriter(op);
  gpu::WaitOp::create(rewriter, op.getLoc(), Type(), ValueRange());
  (void)linalg::linalgOpToLoops(rewriter, op);
  op.erase();
}

namespace {
struct LowerGpuPass : stow::impl::LowerGpuBase<LowerGpuPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<cf::ControlFlowDialect, gpu::GPUDialect, LLVM::LLVMDialect,
                math::MathDialect, scf::SCFDialect, vector::VectorDialect>();
    createLower()->getDependentDialects(registry);
  }

  void runOnOperation() override;
};
} // namespace

void LowerGpuPass::runOnOperation() {
  SmallVector<ModuleOp> modules;
  getOperation()->walk([&](ModuleOp module) { modules.push_back(module); });
  if (llvm::any_of(modules, [](ModuleOp module) {
        return failed(checkLegality(module));
      }))
    return signalPassFailure();

  HostOps hostOps = findHostOps(getOperation());
  Swaps swaps;
  for (ModuleOp module : modules)
    lowerSwaps(module, swaps);

  OpPassManager toViews(ModuleOp::getOperationName());
  toViews.addPass(createLower());
  if (failed(runPipeline(toViews, getOperation())))
    return signalPassFailure();

  for (ModuleOp module : modules) {
    outlineKernels(module, hostOps);
    lowerBuffers(module);
    lowerGlobals(module, hostOps);
  }
  for (Operation *fill : hostOps.fills)
    lowerOnHost(cast<linalg::LinalgOp>(fill));
  expandArithmetic(getOperation());
  for (ModuleOp module : modules)
    orderByTokens(module, swaps);
  finishStridedCopies(swaps);
}
