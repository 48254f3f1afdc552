//===- RewriteOps.cpp - Turns tensor ops into buffer ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's driver rewrites the body of a loop before the loop. To learn the
// type of a carried buffer, each op in the body then searches the whole body,
// and twice over for each branch in it. Here a loop's types are settled first,
// so every op finds buffers for its operands.
//
//===----------------------------------------------------------------------===//

#include "Bufferization/RewriteOps.h"

#include "Analysis/Tensors/Forwarding.h"
#include "Analysis/Tensors/TensorGraph.h"
#include "Bufferization/TensorLiveness.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/Interfaces/MaskingOpInterface.h"

using namespace mlir;
using namespace stow;

/// Whether all that may flow to `carried` is `init`, updated in place.
static bool staysInBuffer(Value carried, OpOperand &init) {
  llvm::SetVector<Value> reached;
  reached.insert(carried);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    Operation *op = bufferization::getOwnerOfValue(value);
    if (!init.getOwner()->isAncestor(op))
      return false;
    if (isa<RegionBranchOpInterface>(op)) {
      if (!value.getParentBlock()->isEntryBlock())
        return false;
      for (auto [operand, input] : getForwardings(op))
        if (input == value && operand != &init)
          reached.insert(operand->get());
    } else if (OpOperand *destination =
                   isa<OpResult>(value) ? getDestination(cast<OpResult>(value))
                                        : nullptr) {
      reached.insert(destination->get());
    } else {
      return false;
    }
  }
  return true;
}

namespace {
class OpRewriter {
public:
  OpRewriter(MLIRContext *context,
             const bufferization::BufferizationOptions &options,
             bufferization::BufferizationState &state)
      : rewriter(context), options(options), state(state) {}

  LogicalResult rewrite(Operation *op);

private:
  LogicalResult rewrite(Region &region);
  LogicalResult rewriteControlFlow(Operation *op);
  LogicalResult passBuffers(Operation *from, ArrayRef<Forwarding> flows);
  void retype(Value input, Type type);

  IRRewriter rewriter;
  const bufferization::BufferizationOptions &options;
  bufferization::BufferizationState &state;
};
} // namespace

/// Makes a loop's argument or result a buffer, and gives its users a tensor.
void OpRewriter::retype(Value input, Type type) {
  Type tensorType = input.getType();
  input.setType(type);
  rewriter.setInsertionPointAfterValue(input);
  auto tensor = bufferization::ToTensorOp::create(rewriter, input.getLoc(),
                                                  tensorType, input);
  input.replaceAllUsesExcept(tensor, tensor);
}

/// Lets `from`, a branch, a loop or a terminator, hand on buffers. The first
/// buffer that reaches an argument or result decides its type.
LogicalResult OpRewriter::passBuffers(Operation *from,
                                      ArrayRef<Forwarding> flows) {
  for (auto [operand, input] : flows) {
    if (operand->getOwner() != from)
      continue;
    if (isa<TensorType>(operand->get().getType())) {
      rewriter.setInsertionPoint(from);
      FailureOr<Value> buffer =
          bufferization::getBuffer(rewriter, operand->get(), options, state);
      if (failed(buffer))
        return failure();
      Type type = input.getType();
      auto given = dyn_cast<MemRefType>(buffer->getType());
      if (isa<TensorType>(type)) {
        // A new buffer can be made dense, but not with a slice's layout.
        bool mayChange =
            given && !given.getLayout().isIdentity() &&
            (from->getNumRegions() == 0 || !staysInBuffer(input, *operand));
        type = mayChange ? bufferization::getMemRefTypeWithFullyDynamicLayout(
                               cast<TensorType>(type), given.getMemorySpace())
                         : buffer->getType();
      }
      if (type != buffer->getType()) {
        if (!given)
          return emitError(
              from->getLoc(),
              "control flow cannot pass a tensor that has no rank and "
              "changes its memory space");
        buffer = bufferization::castOrReallocMemRefValue(
            rewriter, *buffer, cast<MemRefType>(type), options);
        if (failed(buffer))
          return failure();
      }
      operand->set(*buffer);
    }
    if (isa<TensorType>(input.getType()))
      retype(input, operand->get().getType());
  }
  return success();
}

LogicalResult OpRewriter::rewriteControlFlow(Operation *op) {
  SmallVector<Forwarding> flows = getForwardings(op);
  if (failed(passBuffers(op, flows)))
    return failure();
  for (Region &region : op->getRegions()) {
    if (failed(rewrite(region)))
      return failure();
    for (Block &block : region)
      if (failed(passBuffers(block.getTerminator(), flows)))
        return failure();
  }
  return success();
}

LogicalResult OpRewriter::rewrite(Region &region) {
  for (Block *block : TensorLiveness::getBlocks(region))
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block)))
      if (failed(rewrite(op)))
        return failure();
  return success();
}

/// Upstream's models of these are slow, wrong on some programs, or missing.
static bool isOwnControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::ExecuteRegionOp,
             affine::AffineForOp, affine::AffineIfOp, memref::AllocaScopeOp,
             BranchOpInterface>(op);
}

LogicalResult OpRewriter::rewrite(Operation *op) {
  if (isOwnControlFlow(op))
    return rewriteControlFlow(op);
  // A mask's model needs the op inside it on tensors.
  if (!isa<vector::MaskingOpInterface>(op))
    for (Region &region : op->getRegions())
      if (failed(rewrite(region)))
        return failure();
  // A terminator is rewritten with its parent.
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<bufferization::ToTensorOp>(op) ||
      !bufferization::hasTensorSemantics(op))
    return success();
  return bufferization::bufferizeOp(op, options, state);
}

LogicalResult
stow::rewriteOps(Operation *function,
                 const bufferization::BufferizationOptions &options,
                 bufferization::BufferizationState &state) {
  return OpRewriter(function->getContext(), options, state).rewrite(function);
}
