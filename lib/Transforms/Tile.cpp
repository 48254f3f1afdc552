//===- Tile.cpp - The stow-tile pass --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/Fit.h"
#include "Scheduling/Narrow.h"
#include "Scheduling/TileBlocks.h"
#include "Transforms/BudgetPass.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Transforms/TilePasses.h"

namespace stow {
#define GEN_PASS_DEF_TILE
#include "stow/Transforms/TilePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct TilePass : BudgetPass<stow::impl::TileBase<TilePass>> {
  using BudgetPass::BudgetPass;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createBufferize()->getDependentDialects(registry);
    createInsertSwaps()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    FailureOr<PlannerOptions> planner = getPlannerOptions(&getContext());
    auto onHost = parseHostOption(&getContext(), *host);
    if (failed(planner) || failed(onHost))
      return signalPassFailure();

    narrowProducers(getOperation());
    auto module = dyn_cast<ModuleOp>(getOperation());
    if (!module || !getPools(module, *planner).front().capacity)
      return emitTileRemarks(
          tileFunctions(getOperation(), {planner->budget.value_or(0)}));
    FitSettings options{*planner, *onHost};
    options.tiles = options.bufferizes = options.insertsSwaps = true;
    tileToFit(module, options);
  }
};
} // namespace
