//===- StridedUses.cpp - Can a tensor live in a slice? --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/StridedUses.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Interfaces.h"

using namespace mlir;
using namespace stow;

static MemRefType collapse(MemRefType type,
                           ArrayRef<ReassociationIndices> groups) {
  return memref::CollapseShapeOp::isGuaranteedCollapsible(type, groups)
             ? memref::CollapseShapeOp::computeCollapsedType(type, groups)
             : nullptr;
}

static MemRefType expand(MemRefType type, ArrayRef<int64_t> shape,
                         ArrayRef<ReassociationIndices> groups) {
  return memref::ExpandShapeOp::computeExpandedType(type, shape, groups)
      .value_or(nullptr);
}

MemRefType stow::getViewType(Operation *op, MemRefType source) {
  if (auto reshape = dyn_cast<tensor::CollapseShapeOp>(op))
    return collapse(source, reshape.getReassociationIndices());
  if (auto reshape = dyn_cast<tensor::ExpandShapeOp>(op))
    return expand(source, reshape.getType().getShape(),
                  reshape.getReassociationIndices());
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return memref::SubViewOp::inferRankReducedResultType(
        slice.getType().getShape(), source, slice.getStaticOffsets(),
        slice.getStaticSizes(), slice.getStaticStrides());
  return nullptr;
}

MemRefType stow::getTypeBeforeReshape(Operation *reshape, MemRefType result) {
  auto source = cast<RankedTensorType>(reshape->getOperand(0).getType());
  if (!source.hasStaticShape() || !result.hasStaticShape() ||
      source.getRank() == 0 || result.getRank() == 0)
    return nullptr;
  if (auto op = dyn_cast<tensor::CollapseShapeOp>(reshape))
    return expand(result, source.getShape(), op.getReassociationIndices());
  return collapse(
      result, cast<tensor::ExpandShapeOp>(reshape).getReassociationIndices());
}

bool stow::acceptsStrides(OpOperand &use) {
  Operation *op = use.getOwner();
  auto needs = dyn_cast<MemoryNeedsOpInterface>(op);
  return !op->hasAttr(annotation::keep) &&
         (!needs || needs.getOperandAlignment(use) == 1) &&
         isa<linalg::LinalgOp, scf::ForOp, scf::ForallOp, tensor::ConcatOp,
             tensor::DimOp, tensor::ExtractOp, tensor::InsertOp,
             tensor::InsertSliceOp, tensor::PadOp,
             tensor::ParallelInsertSliceOp>(op);
}

MemRefType stow::predictBufferType(Value tensor,
                                   const DenseMap<Value, MemRefType> &known) {
  // Looking further would make long chains of updates quadratic.
  constexpr unsigned maxDistance = 64;
  auto type = cast<RankedTensorType>(tensor.getType());
  for (unsigned distance = 0; distance < maxDistance; ++distance) {
    if (MemRefType settled = known.lookup(tensor))
      return settled;
    OpOperand *source = nullptr;
    if (auto argument = dyn_cast<BlockArgument>(tensor)) {
      Operation *parent = argument.getOwner()->getParentOp();
      if (auto loop = dyn_cast<LoopLikeOpInterface>(parent))
        source = loop.getTiedLoopInit(argument);
    } else if (auto wrap = tensor.getDefiningOp<bufferization::ToTensorOp>()) {
      if (auto buffer = dyn_cast<MemRefType>(wrap.getBuffer().getType()))
        return buffer;
    } else if (isa<tensor::ExtractSliceOp>(tensor.getDefiningOp())) {
      return cast<MemRefType>(
          bufferization::getMemRefTypeWithFullyDynamicLayout(type));
    } else {
      source = getDestination(cast<OpResult>(tensor));
    }
    if (!source)
      break;
    tensor = source->get();
  }
  return MemRefType::get(type.getShape(), type.getElementType());
}
