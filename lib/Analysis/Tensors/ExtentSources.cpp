//===- ExtentSources.cpp - Where an extent comes from ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/ExtentSources.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;

using MaybeSource = std::optional<ExtentSource>;

static MaybeSource fromSize(OpFoldResult size) {
  auto value = dyn_cast<Value>(size);
  return value ? MaybeSource({value, std::nullopt}) : std::nullopt;
}

/// The only dimension of `tensor` in `group` whose extent is not 1.
static MaybeSource fromGroup(TypedValue<TensorType> tensor,
                             ArrayRef<int64_t> group) {
  auto dims = llvm::filter_to_vector(group, [&](int64_t dim) {
    return tensor.getType().getDimSize(dim) != 1;
  });
  return dims.size() == 1 ? MaybeSource({tensor, dims[0]}) : std::nullopt;
}

static MaybeSource stepBack(OpResult result, unsigned dim) {
  return TypeSwitch<Operation *, MaybeSource>(result.getOwner())
      .Case(
          [&](tensor::EmptyOp op) { return fromSize(op.getMixedSizes()[dim]); })
      .Case([&](tensor::ExpandShapeOp op) {
        for (auto [merged, group] :
             llvm::enumerate(op.getReassociationIndices()))
          if (MaybeSource only = fromGroup(op.getResult(), group);
              only && only->dim == dim)
            return MaybeSource({op.getSrc(), merged});
        return fromSize(op.getMixedOutputShape()[dim]);
      })
      .Case([&](tensor::CollapseShapeOp op) {
        return fromGroup(op.getSrc(), op.getReassociationIndices()[dim]);
      })
      .Case([&](tensor::ExtractSliceOp op) {
        llvm::SmallBitVector kept = ~op.getDroppedDims();
        return fromSize(
            op.getMixedSizes()[*std::next(kept.set_bits_begin(), dim)]);
      })
      .Case([&](tensor::PadOp op) {
        return op.getPaddedDims()[dim] ? std::nullopt
                                       : MaybeSource({op.getSource(), dim});
      })
      .Case([&](tensor::ConcatOp op) {
        return op.getDim() == dim ? std::nullopt
                                  : MaybeSource({op.getInputs()[0], dim});
      })
      .Case([&](DestinationStyleOpInterface op) {
        return ExtentSource{op.getTiedOpOperand(result)->get(), dim};
      })
      .Default(std::nullopt);
}

static MaybeSource stepBack(ExtentSource extent) {
  if (extent.dim) {
    auto result = dyn_cast<OpResult>(extent.value);
    return result ? stepBack(result, *extent.dim) : std::nullopt;
  }
  if (auto query = extent.value.getDefiningOp<tensor::DimOp>()) {
    auto type = dyn_cast<RankedTensorType>(query.getSource().getType());
    std::optional<int64_t> dim = query.getConstantIndex();
    if (type && dim && uint64_t(*dim) < uint64_t(type.getRank()))
      return ExtentSource{query.getSource(), *dim};
  }
  return std::nullopt;
}

ExtentSource stow::findSource(ExtentSource extent) {
  while (MaybeSource earlier = stepBack(extent)) {
    // A static extent needs no source, and ends the search.
    if (earlier->dim &&
        !cast<ShapedType>(earlier->value.getType()).isDynamicDim(*earlier->dim))
      return *earlier;
    extent = *earlier;
  }
  return extent;
}

Value stow::buildExtent(OpBuilder &builder, ExtentSource extent,
                        function_ref<bool(Operation *)> isGone) {
  auto [value, dim] = findSource(extent);
  if (!dim)
    return value;
  Operation *op = value.getDefiningOp();
  if (!op || !isGone(op) ||
      !cast<ShapedType>(value.getType()).isDynamicDim(*dim))
    return builder.createOrFold<tensor::DimOp>(value.getLoc(), value, *dim);

  // The op computes the extent from those of its operands.
  Block scratch;
  OpBuilder detached(op->getContext());
  detached.setInsertionPointToEnd(&scratch);
  FailureOr<OpFoldResult> size = reifyDimOfResult(
      detached, op, cast<OpResult>(value).getResultNumber(), *dim);
  assert(succeeded(size) && "an op that can be split tells its shape");
  Value computed =
      getValueOrCreateConstantIndexOp(detached, op->getLoc(), *size);
  IRMapping mapping;
  for (Operation &step : scratch)
    if (isa<tensor::DimOp>(step))
      mapping.map(
          step.getResult(0),
          buildExtent(builder, {step.getResult(0), std::nullopt}, isGone));
    else
      builder.clone(step, mapping);
  return mapping.lookupOrDefault(computed);
}

void stow::askExtentSources(Operation *function) {
  DenseMap<std::pair<Value, unsigned>, Value> queries;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Value same;
    // TOSA's broadcasts take the larger of two extents.
    if (isa<arith::MaxUIOp>(op) && op->getOperand(0) == op->getOperand(1))
      same = op->getOperand(0);
    if (isa<tensor::DimOp>(op) && !op->hasAttr(annotation::keep)) {
      auto [value, dim] = findSource({op->getResult(0), std::nullopt});
      same = dim ? queries.lookup({value, *dim}) : value;
      if (!same) {
        OpBuilder builder(op);
        builder.setInsertionPointAfterValue(value);
        same = queries[{value, *dim}] =
            builder.createOrFold<tensor::DimOp>(op->getLoc(), value, *dim);
      }
    }
    if (!same || same == op->getResult(0))
      return WalkResult::advance();
    op->replaceAllUsesWith(ValueRange(same));
    op->erase();
    return WalkResult::skip();
  });
}
