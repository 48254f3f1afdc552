//===- TensorAccesses.cpp - What ops do to tensor operands ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/TensorAccesses.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Interfaces/SubsetOpInterface.h"

using namespace mlir;
using namespace stow;
using bufferization::BufferizableOpInterface;

BufferizableOpInterface TensorAccesses::getModel(Operation *op) {
  if (isa<CallOpInterface, RegionBranchOpInterface>(op) ||
      op->hasTrait<OpTrait::IsTerminator>())
    return nullptr;
  return dyn_cast<BufferizableOpInterface>(op);
}

static unsigned getArgumentNumber(OpOperand &use) {
  return use.getOperandNumber() - cast<CallOpInterface>(use.getOwner())
                                      .getArgOperands()
                                      .getBeginOperandIndex();
}

/// Upstream takes each destination that a body ignores to be overwritten, even
/// one of which the loops reach only the diagonal.
static bool isWrittenInPart(OpOperand &use) {
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (!op || !op.isDpsInit(&use))
    return false;
  AffineMap map = op.getMatchingIndexingMap(&use);
  if (map.isPermutation())
    return false;
  // A loop without trips writes nothing.
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      llvm::any_of(op.getStaticLoopRanges(),
                   [](int64_t extent) { return extent <= 0; }))
    return true;
  return llvm::any_of(llvm::zip_equal(map.getResults(), op.getShape(&use)),
                      [](auto axis) {
                        return std::get<0>(axis) == 0 && std::get<1>(axis) != 1;
                      });
}

bool TensorAccesses::reads(OpOperand &use) {
  Operation *op = use.getOwner();
  if (const Signature *callee = signatures.findCallee(op))
    return callee->reads[getArgumentNumber(use)];
  BufferizableOpInterface model = getModel(op);
  if (!model || model.bufferizesToMemoryRead(use, state))
    return true;
  if (!model.bufferizesToMemoryWrite(use, state))
    return model.getAliasingValues(use, state).getNumAliases() > 0;
  // What the iterations of a parallel loop leave out stays as it was.
  return isWrittenInPart(use) ||
         op->getParentOp()->hasTrait<OpTrait::IsTerminator>();
}

bool TensorAccesses::writes(OpOperand &use) {
  if (const Signature *callee = signatures.findCallee(use.getOwner()))
    return callee->writes[getArgumentNumber(use)];
  BufferizableOpInterface model = getModel(use.getOwner());
  return model && model.bufferizesToMemoryWrite(use, state);
}

bool TensorAccesses::exposes(OpOperand &use) {
  Operation *op = use.getOwner();
  if (const Signature *callee = signatures.findCallee(op))
    return callee->exposes[getArgumentNumber(use)];
  return getModel(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
}

bool TensorAccesses::needsOwnBuffer(OpOperand &use) {
  // Upstream says so of all unranked tensors, because it cannot copy them.
  BufferizableOpInterface model = getModel(use.getOwner());
  return model && isa<RankedTensorType>(use.get().getType()) &&
         (model.mustBufferizeInPlace(use, state) ||
          use.getOwner()->getParentOp()->hasTrait<OpTrait::IsTerminator>());
}

bool TensorAccesses::goesInStep(OpOperand &input, OpOperand &output) {
  BufferizableOpInterface model = getModel(output.getOwner());
  return model && input.getOwner() == output.getOwner() && !writes(input) &&
         model.bufferizesToElementwiseAccess(state, {&input, &output});
}
