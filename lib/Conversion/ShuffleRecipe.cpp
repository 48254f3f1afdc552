//===- ShuffleRecipe.cpp - An op as a shuffle and casts -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ShuffleRecipe.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stow;

TypedAttr stow::getConstantNumber(Value value) {
  TypedAttr number;
  return value && matchPattern(value, m_Constant(&number)) &&
                 isa<IntegerAttr, FloatAttr>(number)
             ? number
             : nullptr;
}

Value ShuffleRecipe::buildFor(OpBuilder &builder, Operation *op) const {
  Location loc = op->getLoc();
  Value value = source;
  SmallVector<Operation *> built;
  if (map)
    value = createShuffle(builder, loc, value, *map);
  if (map && casts.empty())
    built.push_back(value.getDefiningOp());
  for (const Cast &conversion : casts) {
    value = createTypecvt(builder, loc, value, conversion);
    built.push_back(value.getDefiningOp());
  }
  for (NamedAttribute attr : op->getDiscardableAttrs())
    if (attr.getName() != linalg::LinalgDialect::kMemoizedIndexingMapsAttrName)
      for (Operation *heir : built)
        heir->setDiscardableAttr(attr.getName(), attr.getValue());

  Type type = op->getResult(0).getType();
  if (value.getType() != type)
    value = tensor::CastOp::create(builder, loc, type, value);
  return value;
}
