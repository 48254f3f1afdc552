//===- SizeBounds.cpp - Upper bounds on dynamic extents -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Buffers/SizeBounds.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace stow;

SizeBounds::SizeBounds(const Timeline &timeline)
    : proved(proveExtents(timeline, /*indexWidth=*/64)) {
  // The lowering chooses the width, and arithmetic may wrap round in either.
  Extents narrow = proveExtents(timeline, /*indexWidth=*/32);
  bool isComplete = true;
  for (auto &[buffer, shape] : proved.shapes)
    for (auto [most, other] : llvm::zip(shape, narrow.shapes[buffer])) {
      // What takes more than 32 bits cannot be lowered to them.
      if (ShapedType::isStatic(most) && most < INT32_MAX)
        most = ShapedType::isStatic(other) ? std::max(most, other) : other;
      isComplete &= ShapedType::isStatic(most);
    }
  DenseMap<Operation *, int64_t> tripCounts;
  for (auto [loop, count] : proved.tripCounts)
    if (count >= INT32_MAX || narrow.tripCounts.contains(loop))
      tripCounts[loop] = std::max(count, narrow.tripCounts.lookup(loop));
  proved.tripCounts = std::move(tripCounts);
  if (!isComplete)
    estimated = estimateExtents(timeline);
}

SmallVector<int64_t> SizeBounds::getProvedShape(Value buffer) const {
  if (auto known = proved.shapes.find(buffer); known != proved.shapes.end())
    return known->second;
  return llvm::to_vector(cast<ShapedType>(buffer.getType()).getShape());
}

SmallVector<int64_t> SizeBounds::getLargestShape(Value buffer) const {
  SmallVector<int64_t> shape = getProvedShape(buffer);
  for (auto [most, estimate] :
       llvm::zip(shape, estimated.shapes.lookup(buffer)))
    if (ShapedType::isDynamic(most))
      most = estimate;
  return shape;
}

std::optional<int64_t> SizeBounds::getLargestTripCount(Operation *loop) const {
  auto known = proved.tripCounts.find(loop);
  if (known == proved.tripCounts.end())
    return std::nullopt;
  return known->second;
}
