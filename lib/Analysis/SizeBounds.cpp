//===- SizeBounds.cpp - Upper bounds on dynamic extents -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SizeBounds.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace stow;

/// A range this wide comes from an integer type's limits, not from a bound.
static constexpr int64_t smallestNonBound = std::numeric_limits<int32_t>::max();
static constexpr int64_t unbounded = ShapedType::kDynamic;

static ConstantIntRanges indexRange(int64_t least, int64_t most) {
  return ConstantIntRanges::fromSigned(APInt(64, least, /*isSigned=*/true),
                                       APInt(64, most, /*isSigned=*/true));
}

/// Upstream's model of linalg.index crashes on scalar operands, and its bounds
/// on what a loop carries do not hold when the loop has no trip.
static bool hasFaultyModel(Value value) {
  if (Operation *op = value.getDefiningOp())
    return isa<linalg::IndexOp, LoopLikeOpInterface>(op);
  auto loop =
      dyn_cast<LoopLikeOpInterface>(value.getParentBlock()->getParentOp());
  return loop && llvm::is_contained(loop.getRegionIterArgs(), value);
}

/// Asks upstream's constraint solver, for which `affine.min` is no obstacle.
static int64_t
solveUpperBound(const ValueBoundsConstraintSet::Variable &variable) {
  // Looking a few values back keeps the whole analysis linear.
  int budget = 32;
  return ValueBoundsConstraintSet::computeConstantBound(
             presburger::BoundType::UB, variable,
             [&](Value value, std::optional<int64_t>,
                 ValueBoundsConstraintSet &) {
               return --budget < 0 || hasFaultyModel(value);
             },
             /*closedUB=*/true)
      .value_or(unbounded);
}

ArrayAttr stow::getDeclaredBound(Value buffer) {
  if (Operation *op = buffer.getDefiningOp())
    return op->getAttrOfType<ArrayAttr>(annotation::bound);
  auto argument = cast<BlockArgument>(buffer);
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (!function || !argument.getOwner()->isEntryBlock())
    return {};
  return function.getArgAttrOfType<ArrayAttr>(argument.getArgNumber(),
                                              annotation::bound);
}

SizeBounds::SizeBounds(const Timeline &timeline) {
  for (Operation *op : timeline.getOps()) {
    inferRanges(op);
    for (OpResult result : op->getResults())
      if (auto type = dyn_cast<MemRefType>(result.getType()))
        if (!type.hasStaticShape())
          inferShape(result);
  }
}

ConstantIntRanges SizeBounds::getRange(OpFoldResult integer) const {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return indexRange(*constant, *constant);
  auto value = cast<Value>(integer);
  if (auto known = ranges.find(value); known != ranges.end())
    return known->second;
  return ConstantIntRanges::maxRange(64);
}

int64_t SizeBounds::getLargest(OpFoldResult extent) const {
  if (std::optional<int64_t> constant = getConstantIntValue(extent))
    return std::max<int64_t>(*constant, 0);
  int64_t most = getRange(extent).smax().getSExtValue();
  if (auto dim = cast<Value>(extent).getDefiningOp<memref::DimOp>();
      dim && ranges.contains(dim))
    return most;
  if (int64_t solved = solveUpperBound(extent); solved != unbounded)
    most = std::min(most, solved);
  return most >= smallestNonBound ? unbounded : std::max<int64_t>(most, 0);
}

void SizeBounds::inferRanges(Operation *op) {
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<int64_t> index = dim.getConstantIndex();
    if (!index || !isa<MemRefType>(dim.getSource().getType()))
      return;
    SmallVector<int64_t> shape = getLargestShape(dim.getSource());
    if (uint64_t(*index) < shape.size() && shape[*index] != unbounded)
      ranges.try_emplace(dim, indexRange(0, shape[*index]));
    return;
  }

  if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
    auto variables = loop.getLoopInductionVars();
    auto lower = loop.getLoopLowerBounds(), upper = loop.getLoopUpperBounds();
    if (!variables || !lower || !upper)
      return;
    for (auto [variable, from, to] : llvm::zip(*variables, *lower, *upper)) {
      if (!variable.getType().isIndex())
        continue;
      int64_t least = getRange(from).smin().getSExtValue();
      int64_t most = getRange(to).smax().getSExtValue();
      if (least >= 0 && least < most && getRange(to).smin().isNonNegative())
        ranges.try_emplace(variable, indexRange(least, most - 1));
    }
    return;
  }

  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (op->getNumResults() != 1 || op->getNumRegions() != 0 ||
      !isInteger(op->getResultTypes()[0]) ||
      !llvm::all_of(op->getOperandTypes(), isInteger))
    return;
  auto inferrable = dyn_cast<InferIntRangeInterface>(op);
  if (!inferrable) {
    Value result = op->getResult(0);
    if (isa<ValueBoundsOpInterface>(op) && result.getType().isIndex())
      if (int64_t most = solveUpperBound(result); most != unbounded)
        ranges.try_emplace(result, indexRange(INT64_MIN, most));
    return;
  }
  SmallVector<IntegerValueRange> operands;
  for (Value operand : op->getOperands()) {
    auto known = ranges.find(operand);
    operands.push_back(known == ranges.end()
                           ? IntegerValueRange::getMaxRange(operand)
                           : IntegerValueRange(known->second));
  }
  inferrable.inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &range) {
        if (!range.isUninitialized())
          ranges.try_emplace(result, range.getValue());
      });
}

/// A slice lies inside its source, which bounds its size from there on.
int64_t SizeBounds::getLargestSlice(Value size, Operation *before) const {
  for (Operation *user : size.getUsers()) {
    auto slice = dyn_cast<memref::SubViewOp>(user);
    if (!slice || user->getBlock() != before->getBlock() ||
        !user->isBeforeInBlock(before))
      continue;
    for (auto [extent, stride, most] :
         llvm::zip_equal(slice.getMixedSizes(), slice.getStaticStrides(),
                         getLargestShape(slice.getSource())))
      if (dyn_cast<Value>(extent) == size && stride > 0 && most != unbounded)
        return most;
  }
  return unbounded;
}

void SizeBounds::inferShape(OpResult buffer) {
  Operation *op = buffer.getOwner();
  SmallVector<int64_t> shape = getLargestShape(buffer);
  auto tighten = [&](size_t dim, int64_t most) {
    if (most != unbounded && (shape[dim] == unbounded || most < shape[dim]))
      shape[dim] = most;
  };
  auto tightenAll = [&](ArrayRef<OpFoldResult> extents) {
    for (auto [dim, extent] : llvm::enumerate(extents))
      tighten(dim, getLargest(extent));
  };

  if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
    tightenAll(alloc.getMixedSizes());
    for (auto [dim, extent] : llvm::enumerate(alloc.getMixedSizes()))
      if (shape[dim] == unbounded)
        tighten(dim, getLargestSlice(cast<Value>(extent), op));
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    tightenAll(expand.getMixedOutputShape());
  } else if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
             slice && slice.getMixedSizes().size() == shape.size()) {
    tightenAll(slice.getMixedSizes());
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    SmallVector<int64_t> source = getLargestShape(collapse.getSrc());
    for (auto [dim, group] :
         llvm::enumerate(collapse.getReassociationIndices())) {
      std::optional<int64_t> product = 1;
      for (int64_t part : group)
        product = product && source[part] != unbounded
                      ? llvm::checkedMul(*product, source[part])
                      : std::nullopt;
      tighten(dim, product.value_or(unbounded));
    }
  } else if (auto cast = dyn_cast<memref::CastOp>(op);
             cast && isa<MemRefType>(cast.getSource().getType())) {
    for (auto [dim, most] : llvm::enumerate(getLargestShape(cast.getSource())))
      tighten(dim, most);
  } else {
    for (size_t dim : llvm::seq(shape.size()))
      if (shape[dim] == unbounded)
        tighten(dim, solveUpperBound({buffer, int64_t(dim)}));
  }
  shapes[buffer] = std::move(shape);
}

SmallVector<int64_t> SizeBounds::getLargestShape(Value buffer) const {
  if (auto known = shapes.find(buffer); known != shapes.end())
    return known->second;
  SmallVector<int64_t> shape(cast<ShapedType>(buffer.getType()).getShape());
  if (ArrayAttr bound = getDeclaredBound(buffer))
    for (auto [extent, most] :
         llvm::zip(shape, bound.getAsRange<IntegerAttr>()))
      if (extent == unbounded)
        extent = most.getInt();
  return shape;
}

std::optional<int64_t> SizeBounds::getLargestTripCount(Operation *op) const {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop || !loop.getLoopInductionVars() || !loop.getLoopLowerBounds() ||
      !loop.getLoopUpperBounds() || !loop.getLoopSteps())
    return std::nullopt;
  std::optional<int64_t> count = 1;
  for (auto [from, to, step] :
       llvm::zip(*loop.getLoopLowerBounds(), *loop.getLoopUpperBounds(),
                 *loop.getLoopSteps())) {
    int64_t most = getLargest(to), least = getRange(from).smin().getSExtValue();
    if (!count || most == unbounded || least <= -smallestNonBound)
      return std::nullopt;
    int64_t stride = std::max<int64_t>(getRange(step).smin().getSExtValue(), 1);
    count = llvm::checkedMul(
        *count,
        llvm::divideCeilSigned(std::max<int64_t>(most - least, 0), stride));
  }
  return count;
}
