//===- ScalarCast.cpp - A cast as arith and math ops ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Shuffles/ScalarCast.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace stow;

using Predicate = arith::CmpFPredicate;

static Value reinterpret(OpBuilder &builder, Location loc, Value value,
                         Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, loc, type, value)
      .getResult(0);
}

static Type getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}

namespace {
/// Builds the parts of a cast. Integers are signless throughout. A target may
/// lack any type over 32 bits, so no step is wider than the cast's own types.
class CastBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value convert(Value value, const Cast &conversion, Quantization source,
                Quantization result);

private:
  template <typename Op, typename... Args>
  Value make(Args... args) {
    return Op::create(*this, args...);
  }
  Value real(Type type, const APFloat &value);
  Value powerOfTwo(Type type, int exponent);
  Value integer(unsigned width, const APInt &value);
  Value integer(unsigned width, uint64_t value) {
    return integer(width, APInt(width, value));
  }
  /// `chosen` where the comparison holds, and `otherwise` elsewhere.
  Value selectIf(Predicate predicate, Value lhs, Value rhs, Value chosen,
                 Value otherwise);
  Type getCarrier(ArrayRef<NumberType> numbers);

  Value resizeFloat(Value value, Type type);
  Value roundToIntegral(Value value, Rounding rounding);
  Value roundToFormat(Value value, Type type, Rounding rounding);
  Value roundInteger(Value value, const Cast &conversion, Type carrier);
  Value limitToFormat(Value value, Value original, const Cast &conversion);
  Value wrapToInteger(Value value, const Cast &conversion);
  Quantization getParameters(NumberType number, Quantization given);

  Value toFloat(Value value, const Cast &conversion);
  Value integerToInteger(Value value, const Cast &conversion);
  Value floatToInteger(Value value, const Cast &conversion, Value forNaN = {});
};
} // namespace

Value CastBuilder::real(Type type, const APFloat &value) {
  return make<arith::ConstantOp>(
      getFloatAttr(type, convertFloat(value, getSemantics(type))));
}

Value CastBuilder::powerOfTwo(Type type, int exponent) {
  return real(type, scalbn(APFloat::getOne(getSemantics(type)), exponent,
                           APFloat::rmNearestTiesToEven));
}

Value CastBuilder::integer(unsigned width, const APInt &value) {
  return make<arith::ConstantOp>(
      getIntegerAttr(getIntegerType(width), value.sextOrTrunc(width)));
}

Value CastBuilder::selectIf(Predicate predicate, Value lhs, Value rhs,
                            Value chosen, Value otherwise) {
  return make<arith::SelectOp>(make<arith::CmpFOp>(predicate, lhs, rhs), chosen,
                               otherwise);
}

/// The float type to compute in: f32, or the widest float among `numbers`. It
/// holds each of the floats, but maybe not an integer.
Type CastBuilder::getCarrier(ArrayRef<NumberType> numbers) {
  NumberType carrier{getF32Type()};
  for (NumberType number : numbers)
    if (number.isFloat() && !carrier.holds(number))
      carrier = number;
  return carrier.type;
}

Value CastBuilder::resizeFloat(Value value, Type type) {
  if (value.getType() == type)
    return value;
  unsigned width = value.getType().getIntOrFloatBitWidth();
  if (width < type.getIntOrFloatBitWidth())
    return make<arith::ExtFOp>(type, value);
  if (width == type.getIntOrFloatBitWidth())
    value = make<arith::ExtFOp>(getF32Type(), value);
  return make<arith::TruncFOp>(type, value);
}

Value CastBuilder::roundToIntegral(Value value, Rounding rounding) {
  switch (rounding) {
  case Rounding::NearestEven:
    return make<math::RoundEvenOp>(value);
  case Rounding::NearestAway:
    return make<math::RoundOp>(value);
  case Rounding::TowardZero:
    return make<math::TruncOp>(value);
  case Rounding::Upward:
    return make<math::CeilOp>(value);
  case Rounding::Downward:
    return make<math::FloorOp>(value);
  }
  llvm_unreachable("unknown rounding");
}

/// Rounds to a multiple of the spacing that `type` has near `value`. LLVM only
/// assumes the rounding mode of an arith.truncf, and does not set it.
Value CastBuilder::roundToFormat(Value value, Type type, Rounding rounding) {
  Type carrier = value.getType();
  const llvm::fltSemantics &format = getSemantics(type);
  unsigned width = carrier.getIntOrFloatBitWidth();
  Value exponentMask =
      integer(width, APFloat::getInf(getSemantics(carrier)).bitcastToAPInt());
  Value bits = make<arith::BitcastOp>(getIntegerType(width), value);
  Value binade =
      make<arith::BitcastOp>(carrier, make<arith::AndIOp>(bits, exponentMask));
  binade = make<arith::MaximumFOp>(
      binade, powerOfTwo(carrier, APFloat::semanticsMinExponent(format)));
  binade = make<arith::MinimumFOp>(
      binade, powerOfTwo(carrier, APFloat::semanticsMaxExponent(format)));
  int precision = APFloat::semanticsPrecision(format);
  Value spacing =
      make<arith::MulFOp>(binade, powerOfTwo(carrier, 1 - precision));
  Value steps = roundToIntegral(make<arith::DivFOp>(value, spacing), rounding);
  return make<arith::MulFOp>(steps, spacing);
}

/// Rounds an integer to the precision of the result, and gives it as a
/// `carrier`. Converting it first would round twice.
Value CastBuilder::roundInteger(Value value, const Cast &conversion,
                                Type carrier) {
  using Compare = arith::CmpIPredicate;
  unsigned width = conversion.source.getWidth();
  unsigned precision =
      APFloat::semanticsPrecision(getSemantics(conversion.result.type));
  Value zero = integer(width, 0), never = integer(1, 0);
  Value isNegative = conversion.source.isUnsigned
                         ? never
                         : make<arith::CmpIOp>(Compare::slt, value, zero);
  Value magnitude = make<arith::SelectOp>(
      isNegative, make<arith::SubIOp>(zero, value), value);

  // `step` is the distance between the two results next to the magnitude.
  Value excess = make<arith::ShRUIOp>(magnitude, integer(width, precision));
  Value leadingZeros = make<math::CountLeadingZerosOp>(excess);
  Value shift = make<arith::SubIOp>(integer(width, width), leadingZeros);
  Value one = integer(width, 1);
  Value step = make<arith::ShLIOp>(one, shift);
  Value rest = make<arith::AndIOp>(magnitude, make<arith::SubIOp>(step, one));
  Value below = make<arith::SubIOp>(magnitude, rest);
  Value missing = make<arith::SubIOp>(step, rest);

  Value goesOut = never;
  switch (conversion.rounding) {
  case Rounding::NearestEven: {
    // A tie goes outwards from an odd multiple of the step.
    Value odd = make<arith::AndIOp>(make<arith::ShRUIOp>(below, shift), one);
    goesOut = make<arith::CmpIOp>(Compare::ugt, make<arith::AddIOp>(rest, odd),
                                  missing);
    break;
  }
  case Rounding::NearestAway:
    goesOut = make<arith::CmpIOp>(Compare::uge, rest, missing);
    break;
  case Rounding::TowardZero:
    break;
  case Rounding::Upward:
  case Rounding::Downward: {
    Value isInexact = make<arith::CmpIOp>(Compare::ne, rest, zero);
    goesOut = conversion.rounding == Rounding::Upward
                  ? make<arith::SelectOp>(isNegative, never, isInexact)
                  : make<arith::AndIOp>(isNegative, isInexact);
    break;
  }
  }
  // The sum may not fit the integer type.
  Value base = make<arith::UIToFPOp>(carrier, below);
  Value more = make<arith::UIToFPOp>(
      carrier, make<arith::SelectOp>(goesOut, step, zero));
  Value rounded = make<arith::AddFOp>(base, more);
  return make<arith::SelectOp>(isNegative, make<arith::NegFOp>(rounded),
                               rounded);
}

/// Replaces what the result type cannot hold, or must not overflow to.
Value CastBuilder::limitToFormat(Value value, Value original,
                                 const Cast &conversion) {
  Type carrier = value.getType();
  const llvm::fltSemantics &format = getSemantics(conversion.result.type);
  bool hasNaN = APFloat::semanticsHasNaN(format);
  bool hasSign = APFloat::semanticsHasSignedRepr(format);
  bool saturates = conversion.overflow == Overflow::Saturate || !hasNaN;
  for (bool negative : {false, true}) {
    bool roundsInwards = conversion.rounding == Rounding::TowardZero ||
                         conversion.rounding ==
                             (negative ? Rounding::Upward : Rounding::Downward);
    if ((!saturates && !roundsInwards) || (negative && !hasSign))
      continue;
    Value limit = real(carrier, APFloat::getLargest(format, negative));
    value = negative ? make<arith::MaximumFOp>(value, limit)
                     : make<arith::MinimumFOp>(value, limit);
    if (!saturates) {
      Value infinity =
          real(carrier, APFloat::getInf(APFloat::IEEEsingle(), negative));
      value = selectIf(Predicate::OEQ, original, infinity, original, value);
    }
  }
  if (!hasNaN)
    value = selectIf(Predicate::UNO, value, value, real(carrier, APFloat(0.0)),
                     value);
  if (!hasSign) {
    value = make<arith::MaximumFOp>(
        value, real(carrier, APFloat::getSmallest(format)));
    Value zero = real(carrier, APFloat(0.0));
    Value nan = real(carrier, APFloat::getNaN(APFloat::IEEEsingle()));
    value = selectIf(Predicate::OLT, original, zero, nan, value);
  }
  return value;
}

Value CastBuilder::toFloat(Value value, const Cast &conversion) {
  auto [source, result, rounding, overflow] = conversion;
  auto nearest = [&, source = source](Type type) {
    if (!source.isInteger())
      return resizeFloat(value, type);
    return convertScalarToDtype(*this, getLoc(), value, type,
                                source.isUnsigned);
  };
  const llvm::fltSemantics &format = getSemantics(result.type);
  bool hasSign = APFloat::semanticsHasSignedRepr(format);
  bool roundsItself = rounding == Rounding::NearestEven && hasSign;
  if (conversion.isExact() || (roundsItself && overflow == Overflow::Standard &&
                               APFloat::semanticsHasNaN(format)))
    return nearest(result.type);

  NumberType carrier{getCarrier({source, result})};
  bool isCarried = carrier.holds(source);
  Value original = isCarried ? nearest(carrier.type)
                             : roundInteger(value, conversion, carrier.type);
  Value rounded = !isCarried || roundsItself || result.holds(source)
                      ? original
                      : roundToFormat(original, result.type, rounding);
  return resizeFloat(limitToFormat(rounded, original, conversion), result.type);
}

Value CastBuilder::integerToInteger(Value value, const Cast &conversion) {
  bool isUnsigned = conversion.source.isUnsigned;
  unsigned from = conversion.source.getWidth();
  if (conversion.overflow == Overflow::Saturate) {
    auto [least, greatest] = conversion.source.getRange();
    auto [low, high] = conversion.result.getRange();
    if (least.slt(low))
      value = make<arith::MaxSIOp>(value, integer(from, low));
    if (greatest.sgt(high))
      value = isUnsigned ? make<arith::MinUIOp>(value, integer(from, high))
                         : make<arith::MinSIOp>(value, integer(from, high));
  }
  IntegerType type = getIntegerType(conversion.result.getWidth());
  return convertScalarToDtype(*this, getLoc(), value, type, isUnsigned);
}

/// Truncates a float, and keeps the low bits. NaN and infinity give 0.
Value CastBuilder::wrapToInteger(Value value, const Cast &conversion) {
  Type carrier = value.getType();
  const llvm::fltSemantics &format = getSemantics(conversion.source.type);
  int width = conversion.result.getWidth();
  // From 2^bits on, every finite value of the source is a multiple of 2^width.
  int bits = std::min<int>(APFloat::semanticsPrecision(format) + width - 1,
                           APFloat::semanticsMaxExponent(format) + 1);
  Value magnitude = make<math::AbsFOp>(value);
  Value zero = integer(width, 0);
  if (bits < 32) {
    Value wrapped = integerToInteger(make<arith::FPToSIOp>(getI32Type(), value),
                                     {{getI32Type()}, conversion.result});
    return selectIf(Predicate::OLT, magnitude, powerOfTwo(carrier, bits),
                    wrapped, zero);
  }

  // The floats above `limit` lie 2^width apart, so adding it and taking it away
  // gives the nearest multiple of 2^width, with no call to a math library.
  Value limit = powerOfTwo(
      carrier, APFloat::semanticsPrecision(getSemantics(carrier)) + width - 1);
  Value multiple =
      make<arith::SubFOp>(make<arith::AddFOp>(magnitude, limit), limit);
  Value rest = make<arith::SubFOp>(magnitude, multiple);
  Value raised = make<arith::AddFOp>(rest, powerOfTwo(carrier, width));
  Value origin = real(carrier, APFloat(0.0));
  Value low = make<arith::FPToUIOp>(
      zero.getType(), selectIf(Predicate::OLT, rest, origin, raised, rest));
  Value wrapped = selectIf(Predicate::OLT, value, origin,
                           make<arith::SubIOp>(zero, low), low);
  return selectIf(Predicate::OLT, magnitude, limit, wrapped, zero);
}

Value CastBuilder::floatToInteger(Value value, const Cast &conversion,
                                  Value forNaN) {
  auto [source, result, rounding, overflow] = conversion;
  unsigned width = result.getWidth();
  if (overflow != Overflow::Poison || rounding != Rounding::TowardZero)
    value = resizeFloat(value, getCarrier(source));
  Type carrier = value.getType();
  if (rounding != Rounding::TowardZero)
    value = roundToIntegral(value, rounding);

  if (overflow == Overflow::Standard)
    return wrapToInteger(value, conversion);

  auto [least, greatest] = result.getRange();
  Value converted = least.isNegative()
                        ? make<arith::FPToSIOp>(getIntegerType(width), value)
                        : make<arith::FPToUIOp>(getIntegerType(width), value);
  if (overflow == Overflow::Poison)
    return converted;
  for (auto [bound, outwards, predicate] :
       {std::tuple(least, APFloat::rmTowardNegative, Predicate::OLE),
        std::tuple(greatest, APFloat::rmTowardPositive, Predicate::OGE)}) {
    APFloat edge(getSemantics(carrier));
    edge.convertFromAPInt(bound, /*IsSigned=*/true, outwards);
    Value limit = real(carrier, edge);
    converted =
        selectIf(predicate, value, limit, integer(width, bound), converted);
  }
  return selectIf(Predicate::UNO, value, value,
                  forNaN ? forNaN : integer(width, 0), converted);
}

Quantization CastBuilder::getParameters(NumberType number, Quantization given) {
  auto type = dyn_cast<quant::UniformQuantizedType>(number.type);
  if (!type)
    return given;
  Type expressed = type.getExpressedType();
  given.scale = real(expressed, APFloat(type.getScale()));
  if (type.getZeroPoint() != 0) {
    given.offset =
        real(expressed, APFloat(static_cast<double>(type.getZeroPoint())));
    given.zeroPoint = make<arith::ConstantOp>(getZeroPoint(type));
  }
  return given;
}

Value CastBuilder::convert(Value value, const Cast &conversion,
                           Quantization source, Quantization result) {
  Cast rest = conversion;
  if (auto type = dyn_cast<quant::QuantizedType>(conversion.source.type)) {
    source = getParameters(conversion.source, source);
    value = convertScalarToDtype(*this, getLoc(), value,
                                 type.getExpressedType(), !type.isSigned());
    if (source.offset)
      value = make<arith::SubFOp>(value, source.offset);
    value = make<arith::MulFOp>(value, source.scale);
    rest.source = conversion.source.getExpressed();
  }
  if (rest.result.isFloat())
    return toFloat(value, rest);
  if (rest.result.isInteger())
    return rest.source.isInteger() ? integerToInteger(value, rest)
                                   : floatToInteger(value, rest);

  NumberType expressed = rest.result.getExpressed();
  result = getParameters(rest.result, result);
  value = make<arith::DivFOp>(toFloat(value, {rest.source, expressed}),
                              result.scale);
  if (result.offset)
    value = make<arith::AddFOp>(value, result.offset);
  return floatToInteger(
      value, {expressed, rest.result, rest.rounding, Overflow::Saturate},
      result.zeroPoint);
}

Value stow::buildScalarCast(OpBuilder &builder, Location loc, Value value,
                            const Cast &conversion, Quantization source,
                            Quantization result) {
  value = reinterpret(builder, loc, value, getSignless(value.getType()));
  value = CastBuilder(loc, builder).convert(value, conversion, source, result);
  return reinterpret(builder, loc, value,
                     getStoredType(conversion.result.type));
}

Value stow::buildScalarConstant(OpBuilder &builder, Location loc,
                                TypedAttr value) {
  Type type = value.getType();
  if (auto integer = dyn_cast<IntegerAttr>(value))
    value = builder.getIntegerAttr(getSignless(type), integer.getValue());
  return reinterpret(builder, loc,
                     arith::ConstantOp::create(builder, loc, value), type);
}
