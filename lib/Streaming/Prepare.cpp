//===- Prepare.cpp - Makes ops ready to be streamed -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streaming/Prepare.h"

#include "Analysis/Tensors/Assembly.h"
#include "Analysis/Tensors/TensorGraph.h"
#include "Streaming/Gathers.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;

static void replace(Operation *op, Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

static void rewriteAsGeneric(tensor::GenerateOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  int64_t rank = op.getType().getRank();
  Value empty =
      tensor::EmptyOp::create(b, op.getType(), op.getDynamicExtents());
  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange) {
    IRMapping mapping;
    for (BlockArgument index : op.getBody().getArguments())
      mapping.map(index,
                  linalg::IndexOp::create(body, loc, index.getArgNumber()));
    for (Operation &inner : op.getBody().front().without_terminator())
      body.clone(inner, mapping);
    linalg::YieldOp::create(
        body, loc,
        mapping.lookupOrDefault(op.getBody().front().back().getOperand(0)));
  };
  replace(op, linalg::GenericOp::create(
                  b, op.getType(), ValueRange(), empty,
                  b.getMultiDimIdentityMap(rank),
                  SmallVector(rank, utils::IteratorType::parallel), buildBody)
                  .getResult(0));
}

static void rewriteAsFill(tensor::SplatOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value empty = tensor::EmptyOp::create(b, op.getType(), op.getDynamicSizes());
  replace(op, linalg::FillOp::create(b, op.getInput(), empty).getResult(0));
}

static bool rewriteAsConcat(linalg::GenericOp op) {
  std::optional<Assembly> assembly = matchAssembly(op);
  if (!assembly || assembly->parts.size() < 2)
    return false;
  ArrayRef<int64_t> offsets = assembly->parts.back().offsets;
  auto parts =
      llvm::map_to_vector(assembly->parts, [](const Assembly::Part &part) {
        return part.use->get();
      });
  OpBuilder builder(op);
  replace(op, tensor::ConcatOp::create(
                  builder, op.getLoc(),
                  llvm::max_element(offsets) - offsets.begin(), parts));
  return true;
}

/// A constant of one element would otherwise be fetched.
static void unwrapScalars(linalg::GenericOp op) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    SplatElementsAttr splat;
    if (op.getRank(input) != 0 ||
        !matchPattern(input->get(), m_Constant(&splat)) ||
        !splat.getElementType().isSignlessIntOrFloat())
      continue;
    OpBuilder builder(op);
    Operation *constant = input->get().getDefiningOp();
    input->set(arith::ConstantOp::create(builder, op.getLoc(),
                                         splat.getSplatValue<TypedAttr>()));
    if (constant->use_empty())
      constant->erase();
  }
}

/// An op that reads no tensor joins the nest of its reader.
static void sinkToReader(linalg::LinalgOp op) {
  if (op->hasOneUse() && op->user_begin()->getBlock() == op->getBlock() &&
      llvm::none_of(getUses(op), [](OpOperand *use) {
        return isa<ShapedType>(use->get().getType()) &&
               !use->get().getDefiningOp<tensor::EmptyOp>();
      }))
    op->moveBefore(*op->user_begin());
}

void stow::prepareForStreaming(Operation *function, Homes &homes,
                               int64_t mostBytes) {
  auto forEachOp = [&](function_ref<void(Operation *)> visit) {
    SmallVector<Operation *> ops;
    function->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isOffLimits(op))
        return WalkResult::skip();
      if (isa<FunctionOpInterface, RegionBranchOpInterface>(op))
        return WalkResult::advance();
      if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
          !op->hasTrait<OpTrait::ConstantLike>() && isMemoryEffectFree(op))
        ops.push_back(op);
      return WalkResult::skip();
    });
    llvm::for_each(ops, visit);
  };
  // An op that nothing reads would still have its operands fetched.
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
        !isOffLimits(op) && isOpTriviallyDead(op))
      op->erase();
  });
  forEachOp([](Operation *op) {
    if (auto generate = dyn_cast<tensor::GenerateOp>(op))
      rewriteAsGeneric(generate);
    else if (auto splat = dyn_cast<tensor::SplatOp>(op))
      rewriteAsFill(splat);
  });
  forEachOp([&](Operation *op) {
    if (auto generic = dyn_cast<linalg::GenericOp>(op);
        generic && !rewriteAsConcat(generic)) {
      unwrapScalars(generic);
      splitOffGathers(generic, homes, mostBytes);
    }
  });
  forEachOp([](Operation *op) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      sinkToReader(structured);
  });
}
