//===- Derivations.cpp - What a result is computed from -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/Derivations.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;

OpSlice stow::sliceOp(ArrayRef<OpResult> results) {
  OpSlice slice;
  Operation *op = results.front().getOwner();
  if (!isSeparable(op)) {
    forEachRead(op, [&](OpOperand &use) { slice.reads.push_back(use.get()); });
    return slice;
  }

  auto generic = cast<linalg::GenericOp>(op);
  SmallVector<Value> worklist;
  for (OpResult result : results) {
    OpOperand *destination = generic.getTiedOpOperand(result);
    slice.reads.push_back(destination->get());
    worklist.push_back(generic.getMatchingYieldValue(destination)->get());
  }
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    if (value.getParentBlock() != generic.getBody())
      slice.reads.push_back(value);
    else if (auto argument = dyn_cast<BlockArgument>(value))
      slice.reads.push_back(generic.getMatchingOpOperand(argument)->get());
    else if (slice.body.insert(value.getDefiningOp()).second)
      forEachRead(value.getDefiningOp(),
                  [&](OpOperand &use) { worklist.push_back(use.get()); });
  }
  return slice;
}

bool stow::isRepeatable(Operation *op) {
  auto forbids = [](Operation *inner) {
    return isOffLimits(inner) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
         !isTensorView(op) && isMemoryEffectFree(op) &&
         !op->walk(forbids).wasInterrupted();
}

bool stow::isSeparable(Operation *op) {
  return op->getNumResults() > 1 && isCheap(op);
}

bool stow::isCheap(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return isa<tensor::GenerateOp, tensor::PadOp, tensor::SplatOp>(op);
  auto canStandAlone = [&](OpOperand &destination) {
    return destination.get().getDefiningOp<tensor::EmptyOp>() &&
           (op->getNumResults() == 1 ||
            (isa<linalg::GenericOp>(op) &&
             structured.getMatchingIndexingMap(&destination).isPermutation() &&
             !structured.payloadUsesValueFromOperand(&destination)));
  };
  return structured.getNumReductionLoops() == 0 &&
         llvm::all_of(structured.getDpsInitsMutable(), canStandAlone);
}
