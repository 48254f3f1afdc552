//===- Broadcasts.cpp - Broadcasts that do nothing ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's lowering asks at run time whether each dynamic extent of an
// operand is 1, and broadcasts it if so. Those branches keep ops from being
// fused or tiled, and mostly lead from an extent to itself.

#include "Analysis/Tensors/ExtentSources.h"
#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;

/// The tensor that both branches give, or null.
static Value findUnchanged(scf::IfOp branch) {
  auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  if (branch.getNumResults() != 1 || !test ||
      test.getPredicate() != arith::CmpIPredicate::eq ||
      !matchPattern(test.getRhs(), m_One()) || !isMemoryEffectFree(branch))
    return {};

  Value kept = branch.elseYield().getOperand(0);
  Value made = branch.thenYield().getOperand(0);
  if (auto cast = made.getDefiningOp<tensor::CastOp>())
    made = cast.getSource();
  auto copy = made.getDefiningOp<linalg::GenericOp>();
  if (!copy || !copy.isSingleInputOutput() || copy.getInputs()[0] != kept ||
      made.getType() != kept.getType() || !copy.isSingleYieldOp() ||
      !copy.getIndexingMapsArray()[1].isIdentity())
    return {};

  auto type = cast<RankedTensorType>(kept.getType());
  for (auto [dim, index] :
       llvm::enumerate(copy.getIndexingMapsArray()[0].getResults())) {
    ExtentSource extent = findSource({kept, dim});
    if ((type.isDynamicDim(dim) && !(extent == findSource({made, dim}))) ||
        (index != getAffineDimExpr(dim, type.getContext()) &&
         !(index == 0 && extent == findSource({test.getLhs(), std::nullopt}))))
      return {};
  }
  return kept;
}

void tosa_lowering::dropIdleBroadcasts(Operation *function) {
  for (bool changed = true; std::exchange(changed, false);) {
    askExtentSources(function);
    function->walk([&](scf::IfOp branch) {
      Value kept = findUnchanged(branch);
      if (!kept)
        return;
      Operation *test = branch.getCondition().getDefiningOp();
      branch->replaceAllUsesWith(ValueRange(kept));
      branch.erase();
      if (test->use_empty())
        test->erase();
      changed = true;
    });
  }
}
