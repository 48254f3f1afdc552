//===- Quantization.cpp - What stored integers stand for ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Quantization.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace stow;

std::optional<Quantization> Quantization::read(Attribute attr) {
  auto fields = dyn_cast_or_null<DictionaryAttr>(attr);
  if (!fields || fields.size() != 2)
    return std::nullopt;
  auto scale = fields.getAs<FloatAttr>("scale");
  auto zeroPoint = fields.getAs<IntegerAttr>("zero_point");
  if (!scale || !scale.getValue().isFinite() || !zeroPoint ||
      !zeroPoint.getType().isSignlessInteger(64))
    return std::nullopt;
  return Quantization{scale.getValueAsDouble(), zeroPoint.getInt()};
}

DictionaryAttr Quantization::getAttr(MLIRContext *context) const {
  Builder b(context);
  return b.getDictionaryAttr(
      {b.getNamedAttr("scale", b.getF64FloatAttr(scale)),
       b.getNamedAttr("zero_point", b.getI64IntegerAttr(zeroPoint))});
}
