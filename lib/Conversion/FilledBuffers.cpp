//===- FilledBuffers.cpp - Accept tensors that loops fill -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_ADOPTFILLEDBUFFERS
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

/// Whether `user` reads or writes `buffer`, and makes no alias of it.
static bool onlyAccesses(Operation *user, Value buffer) {
  return llvm::none_of(user->getResultTypes(),
                       llvm::IsaPred<BaseMemRefType, TensorType>) &&
         (hasEffect<MemoryEffects::Read>(user, buffer) ||
          hasEffect<MemoryEffects::Write>(user, buffer)) &&
         !hasEffect<MemoryEffects::Free>(user, buffer);
}

/// Whether `user` may still run when the ops after it in `block` do.
static bool mayRunLater(Operation *user, Block *block) {
  for (; user != block->getParentOp(); user = user->getParentOp()) {
    auto launch = dyn_cast<gpu::AsyncOpInterface>(user);
    if ((launch && launch.getAsyncToken()) ||
        isa<async::ExecuteOp, memref::DmaStartOp, SwapOpInterface>(user))
      return true;
  }
  return false;
}

static void adopt(bufferization::ToTensorOp op) {
  Value buffer = op.getBuffer();
  Block *block = op->getBlock();
  if (op.getRestrict() || !buffer.getDefiningOp<memref::AllocOp>() ||
      buffer.getParentBlock() != block)
    return;

  Operation *filled = op, *lastAccess = op;
  for (Operation *user : buffer.getUsers()) {
    if (user == op || isa<memref::DimOp>(user))
      continue;
    Operation *step = block->findAncestorOpInBlock(*user);
    if (!step || !onlyAccesses(user, buffer) || mayRunLater(user, block))
      return;
    if (lastAccess->isBeforeInBlock(step))
      lastAccess = step;
    if (hasEffect<MemoryEffects::Write>(user, buffer) &&
        filled->isBeforeInBlock(step))
      filled = step;
  }
  for (Operation *user : op->getUsers())
    if (Operation *step = block->findAncestorOpInBlock(*user);
        step && !filled->isBeforeInBlock(step))
      return;

  if (filled != op)
    op->moveAfter(filled);
  op.setRestrict(true);
  op.setWritable(lastAccess == filled);
}

namespace {
struct AdoptFilledBuffersPass
    : stow::impl::AdoptFilledBuffersBase<AdoptFilledBuffersPass> {
  void runOnOperation() override {
    SmallVector<bufferization::ToTensorOp> ops;
    getOperation()->walk(
        [&](bufferization::ToTensorOp op) { ops.push_back(op); });
    llvm::for_each(ops, adopt);
  }
};
} // namespace
