//===- SplitChecks.cpp - Checks of indices, as ops of their own -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Transforms/SignaturePasses.h"

namespace stow {
#define GEN_PASS_DEF_SPLITCHECKS
#include "stow/Transforms/SignaturePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
/// The checks in a body, with all that they compute there.
struct Checks {
  /// Fails if `op` needs more than one element of one input.
  bool add(Operation *op);

  SmallPtrSet<Operation *, 8> ops;
  BlockArgument element;
};
} // namespace

bool Checks::add(Operation *op) {
  if (!ops.insert(op).second)
    return true;
  if (isa<linalg::IndexOp>(op) || op->getNumRegions() > 0)
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    if (operand.getParentBlock() != op->getBlock())
      return true;
    auto argument = dyn_cast<BlockArgument>(operand);
    if (!argument)
      return add(operand.getDefiningOp());
    element = element ? element : argument;
    return element == argument;
  });
}

/// Whether the op reads each element of the input at least once.
static bool readsAll(linalg::GenericOp op, OpOperand *input) {
  AffineMap map = op.getMatchingIndexingMap(input);
  if (!op.isDpsInput(input) || !isa<RankedTensorType>(input->get().getType()) ||
      !map.isProjectedPermutation())
    return false;
  for (auto [loop, range] : llvm::enumerate(op.getStaticLoopRanges()))
    if (!map.isFunctionOfDim(loop) && range <= 0)
      return false;
  return true;
}

static void splitChecks(linalg::GenericOp op) {
  Checks checks;
  for (Operation &step : *op.getBody())
    if (isa<cf::AssertOp>(step) ? !checks.add(&step)
                                : !isMemoryEffectFree(&step))
      return;
  if (!checks.element || !op.hasPureTensorSemantics() ||
      op->hasAttr(annotation::keep) || op->hasAttr(annotation::stream))
    return;
  OpOperand *input = op.getMatchingOpOperand(checks.element);
  if (!readsAll(op, input))
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, op.getLoc(), input->get()),
      checks.element.getType());
  int64_t rank = op.getRank(input);
  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange elements) {
    IRMapping mapping;
    mapping.map(checks.element, elements[0]);
    for (Operation &step : *op.getBody())
      if (checks.ops.contains(&step))
        body.clone(step, mapping);
    linalg::YieldOp::create(body, loc, elements[0]);
  };
  // The lookup reads what the checks yield, so it cannot run before them.
  input->set(linalg::GenericOp::create(
                 b, empty.getType(), input->get(), empty,
                 SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(rank)),
                 SmallVector(rank, utils::IteratorType::parallel), buildBody)
                 .getResult(0));
  for (Operation &step :
       llvm::make_early_inc_range(llvm::reverse(*op.getBody())))
    if (checks.ops.contains(&step) && step.use_empty())
      step.erase();
}

namespace {
struct SplitChecksPass : stow::impl::SplitChecksBase<SplitChecksPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tensor::TensorDialect>();
  }

  void runOnOperation() override { getOperation().walk(splitChecks); }
};
} // namespace
