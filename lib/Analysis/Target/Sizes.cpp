//===- Sizes.cpp - How large a tensor or a buffer gets --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/Sizes.h"

#include "Analysis/Tensors/ExtentSources.h"
#include "Dialect/Chain.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

Sizes::Function::Function(Operation *function) : bounds(Timeline(function)) {
  auto note = [&](Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || type.hasStaticShape())
      return;
    // What is dynamic is negative, so any bound replaces it.
    auto &shape = tensorShapes.try_emplace(type, type.getShape()).first->second;
    for (auto [dim, most, extent] :
         llvm::enumerate(shape, bounds.getLargestShape(value))) {
      most = std::max(most, extent);
      if (!type.isDynamicDim(dim) || ShapedType::isDynamic(extent))
        continue;
      // Other tensors may be replaced, and their addresses used again.
      if (auto [source, sourceDim] = findSource({value, dim});
          !sourceDim || isa<BlockArgument>(source))
        sourceBounds.try_emplace({source, sourceDim.value_or(0)}, extent);
    }
  };
  function->walk([&](Block *block) {
    llvm::for_each(block->getArguments(), note);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), note);
  });
}

/// A tile may have the type of its whole, but its extent is a minimum.
static int64_t getTileLimit(Value extent) {
  int64_t most = INT64_MAX;
  if (auto min = extent.getDefiningOp<affine::AffineMinOp>())
    for (AffineExpr limit : min.getMap().getResults())
      if (auto constant = dyn_cast<AffineConstantExpr>(limit))
        most = std::clamp<int64_t>(constant.getValue(), 0, most);
  return most;
}

Sizes::Function &Sizes::getFunction(Region *region) {
  Operation *op = region->getParentOfType<FunctionOpInterface>();
  std::unique_ptr<Function> &function = functions[op];
  if (!function)
    function = std::make_unique<Function>(op);
  return *function;
}

std::optional<int64_t> Sizes::getLargestTripCount(Operation *loop) {
  // A count that only its integer type bounds says nothing of a real run.
  constexpr int64_t mostTrips = 1 << 24;
  if (llvm::any_of(loop->getResultTypes(), llvm::IsaPred<TensorType>) ||
      !loop->getParentOfType<FunctionOpInterface>())
    return std::nullopt;
  std::optional<int64_t> trips =
      getFunction(loop->getParentRegion()).bounds.getLargestTripCount(loop);
  return trips <= mostTrips ? trips : std::nullopt;
}

SmallVector<int64_t> Sizes::getLargestShape(Value value) {
  if (!isa<MemRefType, RankedTensorType>(value.getType()))
    return {};
  auto type = cast<ShapedType>(value.getType());
  SmallVector<int64_t> shape(type.getShape());
  if (type.hasStaticShape())
    return shape;
  Function &function = getFunction(value.getParentRegion());
  bool isBuffer = isa<MemRefType>(type);
  shape = isBuffer ? function.bounds.getLargestShape(value)
                   : function.tensorShapes.lookup_or(type, shape);
  llvm::replace(shape, ShapedType::kDynamic, isBuffer ? 1 : nominalExtent);
  for (auto [dim, most] : llvm::enumerate(shape)) {
    if (isBuffer || !type.isDynamicDim(dim))
      continue;
    auto [source, sourceDim] = findSource({value, dim});
    int64_t limit = getTileLimit(source);
    most = limit < INT64_MAX ? limit
                             : function.sourceBounds.lookup_or(
                                   {source, sourceDim.value_or(0)}, most);
  }
  return shape;
}

int64_t Sizes::getElementBytes(Value value) const {
  return getElementStride(getElementTypeOrSelf(value), layout).value_or(0);
}

int64_t Sizes::getBytes(Value value) {
  if (auto slot = value.getDefiningOp<SlotOp>(); slot && slot.getBound())
    return slot.getByteSize();
  bool isBuffer = isa<BaseMemRefType>(value.getType());
  if (!isBuffer && !isa<RankedTensorType>(value.getType()))
    return 0;
  uint64_t bytes = getElementBytes(value);
  for (int64_t extent : getLargestShape(value))
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return std::min<uint64_t>(bytes, isBuffer ? INT64_MAX : maxTensorBytes);
}
