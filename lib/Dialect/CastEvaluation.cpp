//===- CastEvaluation.cpp - What a cast computes --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/CastRules.h"

#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace stow;

static constexpr llvm::RoundingMode toNearest = APFloat::rmNearestTiesToEven;

static llvm::RoundingMode getMode(Rounding rounding) {
  switch (rounding) {
  case Rounding::NearestEven:
    return toNearest;
  case Rounding::NearestAway:
    return APFloat::rmNearestTiesToAway;
  case Rounding::TowardZero:
    return APFloat::rmTowardZero;
  case Rounding::Upward:
    return APFloat::rmTowardPositive;
  case Rounding::Downward:
    return APFloat::rmTowardNegative;
  }
  llvm_unreachable("unknown rounding");
}

APFloat stow::convertFloat(APFloat value, const llvm::fltSemantics &semantics,
                           llvm::RoundingMode mode) {
  bool losesInfo = false;
  value.convert(semantics, mode, &losesInfo);
  return value;
}

static APFloat fromInteger(const APInt &value, bool isSigned,
                           const llvm::fltSemantics &semantics) {
  APFloat result(semantics);
  result.convertFromAPInt(value, isSigned, toNearest);
  return result;
}

static APFloat getScale(quant::UniformQuantizedType type) {
  return convertFloat(APFloat(type.getScale()),
                      getSemantics(type.getExpressedType()));
}

static APFloat getOffset(quant::UniformQuantizedType type) {
  return fromInteger(APInt(64, type.getZeroPoint(), /*isSigned=*/true),
                     /*isSigned=*/true, getSemantics(type.getExpressedType()));
}

/// The value that `bits` stand for, in a format that holds it.
static APFloat decode(NumberType number, const APInt &bits,
                      const llvm::fltSemantics &wide) {
  if (number.isInteger())
    return fromInteger(bits, !number.isUnsigned, wide);
  if (number.isFloat())
    return convertFloat(APFloat(getSemantics(number.type), bits), wide);
  auto type = cast<quant::UniformQuantizedType>(number.type);
  APFloat stored =
      fromInteger(bits, type.isSigned(), getSemantics(type.getExpressedType()));
  return convertFloat((stored - getOffset(type)) * getScale(type), wide);
}

static APFloat roundToFloat(const APFloat &value,
                            const llvm::fltSemantics &semantics,
                            Rounding rounding, bool saturate) {
  bool hasNaN = APFloat::semanticsHasNaN(semantics);
  if (value.isNaN() || (value.isNegative() && !value.isZero() &&
                        !APFloat::semanticsHasSignedRepr(semantics)))
    return hasNaN ? APFloat::getNaN(semantics) : APFloat::getZero(semantics);
  if (!APFloat::semanticsHasZero(semantics) &&
      value <
          convertFloat(APFloat::getSmallest(semantics), value.getSemantics()))
    return APFloat::getSmallest(semantics);
  if ((saturate || !hasNaN) &&
      abs(value) >
          convertFloat(APFloat::getLargest(semantics), value.getSemantics()))
    return APFloat::getLargest(semantics, value.isNegative());
  return convertFloat(value, semantics, getMode(rounding));
}

static std::optional<APInt> roundToInteger(APFloat value, NumberType result,
                                           Rounding rounding,
                                           Overflow overflow) {
  unsigned width = result.getWidth();
  if (value.isNaN() || (value.isInfinity() && overflow != Overflow::Saturate))
    return overflow == Overflow::Poison ? std::nullopt
                                        : std::optional(APInt(width, 0));

  // APFloat saturates, so a value that is to wrap needs room for all its bits.
  // Beyond 2^191 it is a multiple of 2^64.
  bool wraps = overflow == Overflow::Standard;
  unsigned room = ilogb(value) < 62 ? 64 : 192;
  llvm::APSInt rounded(wraps ? room : width, !wraps && result.isUnsigned);
  bool isExact = false;
  bool fits = value.convertToInteger(rounded, getMode(rounding), &isExact) !=
              APFloat::opInvalidOp;
  if (wraps)
    return fits ? rounded.trunc(width) : APInt(width, 0);
  if (!fits && overflow == Overflow::Poison)
    return std::nullopt;
  return rounded;
}

std::optional<APInt> Cast::evaluate(const APInt &bits) const {
  // A double is much faster than a quad, which lives on the heap.
  auto isNarrow = [](NumberType number) {
    return number.getExpressed().getWidth() <= 64;
  };
  bool fitsDouble = source.isInteger()
                        ? (source.isUnsigned ? bits.getActiveBits()
                                             : bits.getSignificantBits()) <= 53
                        : isNarrow(source);
  const llvm::fltSemantics &wide = fitsDouble && isNarrow(result)
                                       ? APFloat::IEEEdouble()
                                       : APFloat::IEEEquad();
  APFloat value = decode(source, bits, wide);
  if (result.isInteger())
    return roundToInteger(value, result, rounding, overflow);
  if (result.isFloat())
    return roundToFloat(value, getSemantics(result.type), rounding,
                        overflow == Overflow::Saturate)
        .bitcastToAPInt();

  auto type = cast<quant::UniformQuantizedType>(result.type);
  value = convertFloat(value, getSemantics(type.getExpressedType()));
  value = value / getScale(type) + getOffset(type);
  if (value.isNaN())
    return cast<IntegerAttr>(getZeroPoint(type)).getValue();
  int64_t stored =
      roundToInteger(value, {IntegerType::get(type.getContext(), 64)}, rounding,
                     Overflow::Saturate)
          ->getSExtValue();
  return APInt(
      result.getWidth(),
      std::clamp(stored, type.getStorageTypeMin(), type.getStorageTypeMax()),
      type.isSigned());
}

TypedAttr Cast::evaluate(Attribute number) const {
  auto integer = dyn_cast<IntegerAttr>(number);
  std::optional<APInt> bits =
      evaluate(integer ? integer.getValue()
                       : cast<FloatAttr>(number).getValue().bitcastToAPInt());
  if (!bits)
    return {};
  if (result.isFloat())
    return FloatAttr::get(result.type,
                          APFloat(getSemantics(result.type), *bits));
  return IntegerAttr::get(getStoredType(result.type), *bits);
}
