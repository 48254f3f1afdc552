//===- CastRules.cpp - When two casts are one -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/CastRules.h"

using namespace mlir;
using namespace stow;

/// Up to this width, trying every value is cheaper than a rewrite.
static constexpr unsigned maxEnumeratedWidth = 8;

static bool hasNegativeZero(const llvm::fltSemantics &semantics) {
  return APFloat::semanticsHasZero(semantics) &&
         APFloat::getZero(semantics, /*Negative=*/true).isNegative();
}

bool stow::isCastable(Type element) {
  if (auto integer = dyn_cast<IntegerType>(element))
    return integer.getWidth() >= 1 && integer.getWidth() <= 64;
  if (isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType>(
          element)) {
    auto quantized = cast<quant::QuantizedType>(element);
    auto expressed = dyn_cast<FloatType>(quantized.getExpressedType());
    return quantized.getStorageType().isSignlessInteger() && expressed &&
           expressed.getWidth() >= 16;
  }
  return isa<FloatType>(element);
}

Type stow::getStoredType(Type element) {
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  return quantized ? quantized.getStorageType() : element;
}

TypedAttr stow::getZeroPoint(Type element) {
  std::optional<int64_t> zeroPoint;
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element))
    zeroPoint = uniform.getZeroPoint();
  if (auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
    if (llvm::all_equal(perAxis.getZeroPoints()))
      zeroPoint = perAxis.getZeroPoints().front();
  auto stored = dyn_cast<IntegerType>(getStoredType(element));
  if (!zeroPoint || !stored)
    return {};
  return IntegerAttr::get(stored,
                          APInt(64, *zeroPoint).sextOrTrunc(stored.getWidth()));
}

Rounding stow::getRounding(arith::TruncFOp op) {
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::to_nearest_even:
    return Rounding::NearestEven;
  case arith::RoundingMode::to_nearest_away:
    return Rounding::NearestAway;
  case arith::RoundingMode::toward_zero:
    return Rounding::TowardZero;
  case arith::RoundingMode::upward:
    return Rounding::Upward;
  case arith::RoundingMode::downward:
    return Rounding::Downward;
  }
  llvm_unreachable("unknown rounding mode");
}

unsigned NumberType::getWidth() const {
  return getStoredType(type).getIntOrFloatBitWidth();
}

std::pair<APInt, APInt> NumberType::getRange() const {
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    return {APInt(128, quantized.getStorageTypeMin(), /*isSigned=*/true),
            APInt(128, quantized.getStorageTypeMax(), /*isSigned=*/true)};
  if (isUnsigned)
    return {APInt(128, 0), APInt::getMaxValue(getWidth()).zext(128)};
  return {APInt::getSignedMinValue(getWidth()).sext(128),
          APInt::getSignedMaxValue(getWidth()).sext(128)};
}

NumberType NumberType::getExpressed() const {
  auto quantized = dyn_cast<quant::QuantizedType>(type);
  return quantized ? NumberType{quantized.getExpressedType()} : *this;
}

bool NumberType::holds(NumberType other) const {
  other = other.getExpressed();
  if (isQuantized() || (isInteger() && other.isFloat()))
    return false;
  if (isInteger())
    return isUnsigned == other.isUnsigned
               ? getWidth() >= other.getWidth()
               : other.isUnsigned && getWidth() > other.getWidth();

  const llvm::fltSemantics &wide = getSemantics(type);
  auto getLargest = [](const llvm::fltSemantics &semantics) {
    return convertFloat(APFloat::getLargest(semantics), APFloat::IEEEquad());
  };
  if (other.isInteger()) {
    auto [least, greatest] = other.getRange();
    APFloat magnitude(APFloat::IEEEquad());
    magnitude.convertFromAPInt(other.isUnsigned ? greatest : -least,
                               /*IsSigned=*/true, APFloat::rmNearestTiesToEven);
    return APFloat::semanticsHasZero(wide) && magnitude <= getLargest(wide) &&
           greatest.getActiveBits() <= APFloat::semanticsPrecision(wide);
  }

  const llvm::fltSemantics &narrow = getSemantics(other.type);
  for (auto *has :
       {APFloat::semanticsHasInf, APFloat::semanticsHasNaN, hasNegativeZero,
        APFloat::semanticsHasZero, APFloat::semanticsHasSignedRepr})
    if (has(narrow) && !has(wide))
      return false;
  int extraDigits = static_cast<int>(APFloat::semanticsPrecision(wide)) -
                    static_cast<int>(APFloat::semanticsPrecision(narrow));
  int extraRange = APFloat::semanticsMaxExponent(wide) -
                   APFloat::semanticsMaxExponent(narrow);
  // Some formats spend the top of their last binade on NaN.
  return extraDigits >= 0 &&
         APFloat::semanticsMinExponent(wide) - extraDigits <=
             APFloat::semanticsMinExponent(narrow) &&
         (extraRange > 0 ||
          (extraRange == 0 && getLargest(narrow) <= getLargest(wide)));
}

bool Cast::isExact() const {
  NumberType value = source.getExpressed();
  bool clampsInfinity = overflow == Overflow::Saturate && value.isFloat() &&
                        APFloat::semanticsHasInf(getSemantics(value.type));
  return !clampsInfinity && result.holds(value);
}

/// Whether `actual` gives what `expected` gives, for each value of a type
/// narrow enough to try them all.
static bool agreeEverywhere(ArrayRef<Cast> expected, ArrayRef<Cast> actual) {
  NumberType source = expected.front().source, result = expected.back().result;
  if (source.getWidth() > maxEnumeratedWidth ||
      llvm::any_of(expected, std::mem_fn(&Cast::isPerAxis)))
    return false;
  auto run = [](ArrayRef<Cast> casts, std::optional<APInt> bits) {
    for (const Cast &step : casts)
      if (bits)
        bits = step.evaluate(*bits);
    return bits;
  };
  auto isNaN = [&](const APInt &bits) {
    return result.isFloat() && APFloat(getSemantics(result.type), bits).isNaN();
  };
  auto [value, last] = source.isFloat()
                           ? NumberType{source.type, true}.getRange()
                           : source.getRange();
  for (; value.sle(last); ++value) {
    APInt bits = value.trunc(source.getWidth());
    std::optional<APInt> want = run(expected, bits), got = run(actual, bits);
    if (want && (!got || (*got != *want && !(isNaN(*got) && isNaN(*want)))))
      return false;
  }
  return true;
}

/// Whether dequantizing and quantizing again errs by less than half a step.
/// Each of the three roundings errs by 2^-precision of at most 2^(width + 1).
static bool roundTripsClosely(NumberType quantized) {
  const llvm::fltSemantics &semantics =
      getSemantics(quantized.getExpressed().type);
  int width = quantized.getWidth();
  auto [least, greatest] = quantized.getRange();
  auto isSafe = [&, least = least.getSExtValue(),
                 greatest = greatest.getSExtValue()](double scale,
                                                     int64_t zeroPoint) {
    return least <= zeroPoint && zeroPoint <= greatest &&
           std::ilogb(scale) >= APFloat::semanticsMinExponent(semantics) &&
           std::ilogb(scale) <
               APFloat::semanticsMaxExponent(semantics) - width - 1;
  };
  if (static_cast<int>(APFloat::semanticsPrecision(semantics)) < width + 5)
    return false;
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(quantized.type))
    return isSafe(uniform.getScale(), uniform.getZeroPoint());
  auto perAxis = cast<quant::UniformQuantizedPerAxisType>(quantized.type);
  return llvm::all_of_zip(perAxis.getScales(), perAxis.getZeroPoints(), isSafe);
}

bool Cast::isIdentity() const {
  if (source.type != result.type)
    return false;
  if (source.isInteger())
    return overflow != Overflow::Saturate || isExact();
  if (source.isFloat())
    return isExact();
  bool toNearest =
      rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;
  return (toNearest && roundTripsClosely(source)) || agreeEverywhere(*this, {});
}

/// Merges casts between integer results, where only the overflow matters.
static std::optional<Overflow> mergeOverflow(const Cast &first,
                                             const Cast &second) {
  if (!first.result.isInteger() || !second.result.isInteger())
    return std::nullopt;
  bool readsAsWritten = first.result == second.source;
  // Only values that were poison overflow, so none needs to wrap.
  if (first.overflow == Overflow::Poison && readsAsWritten && second.isExact())
    return Overflow::Poison;
  if (first.overflow == Overflow::Poison && readsAsWritten)
    return second.overflow != Overflow::Poison ||
                   second.source.holds(second.result)
               ? std::optional(second.overflow)
               : std::nullopt;
  if (first.overflow != Overflow::Saturate &&
      second.overflow != Overflow::Saturate &&
      second.result.getWidth() <= first.result.getWidth())
    return Overflow::Standard;
  if (first.overflow == Overflow::Saturate && readsAsWritten &&
      second.overflow == Overflow::Saturate &&
      second.source.holds(second.result))
    return Overflow::Saturate;
  return std::nullopt;
}

/// Resets the modes that cannot matter, so that equal casts compare equal.
static Cast dropIdleModes(Cast conversion) {
  if (conversion.isExact())
    return {conversion.source, conversion.result};
  if (conversion.source.isInteger() && conversion.result.isInteger())
    conversion.rounding = Rounding::NearestEven;
  return conversion;
}

std::optional<Cast> stow::mergeCasts(const Cast &first, const Cast &second) {
  Cast direct{first.source, second.result, second.rounding, second.overflow};

  // The second cast sees the very value that the first was given. An integer
  // that wraps has the same bits whichever way it was meant to be read.
  Cast asRead{first.source, second.source, first.rounding, first.overflow};
  if (asRead.isExact() &&
      (first.overflow == Overflow::Standard || first.isExact()))
    return dropIdleModes(direct);

  // Quantizing starts with this very conversion.
  if (second.result.isQuantized() &&
      first == Cast{first.source, second.result.getExpressed()})
    return direct;

  if (std::optional<Overflow> overflow = mergeOverflow(first, second))
    return dropIdleModes(
        {first.source, second.result, first.rounding, *overflow});

  if (first.source.getWidth() > maxEnumeratedWidth)
    return std::nullopt;
  for (Rounding rounding : {second.rounding, first.rounding}) {
    for (Overflow overflow : {Overflow::Standard, Overflow::Saturate}) {
      Cast candidate{first.source, second.result, rounding, overflow};
      if ((overflow == Overflow::Standard || !second.result.isQuantized()) &&
          agreeEverywhere({first, second}, candidate))
        return dropIdleModes(candidate);
    }
  }
  return std::nullopt;
}
