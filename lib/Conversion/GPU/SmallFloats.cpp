//===- SmallFloats.cpp - Floats of 8 bits or fewer, which LLVM lacks ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Without its sign, a small float has the fields of a large one. Shifted so
// that their fractions start at the same bit, the two differ by a power of two
// that makes up for the exponents' biases. This holds for denormals too.

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace stow;

using Compare = arith::CmpIPredicate;

namespace {
/// Converts between a small format and f32 or f64, the carrier. All integers
/// are as wide as the carrier.
class Converter {
public:
  Converter(ImplicitLocOpBuilder &b, FloatType small, FloatType carrier)
      : b(b), small(small), carrier(carrier), format(small.getFloatSemantics()),
        wide(carrier.getFloatSemantics()),
        word(b.getIntegerType(carrier.getWidth())),
        shift(APFloat::semanticsPrecision(wide) -
              APFloat::semanticsPrecision(format)),
        scale(APFloat::semanticsMinExponent(format) -
              APFloat::semanticsMinExponent(wide)),
        signBit(1U << (small.getWidth() - 1)) {}

  Value decode(Value value);
  Value encode(Value value);

private:
  template <typename Op, typename... Args>
  Value make(Args... args) {
    return Op::create(b, args...);
  }
  Value integer(uint64_t value) {
    return make<arith::ConstantOp>(
        b.getIntegerAttr(word, APInt(word.getWidth(), value)));
  }
  Value bitsOf(const APFloat &value) {
    return integer(value.bitcastToAPInt().getZExtValue());
  }
  APFloat powerOfTwo(int exponent) const {
    return scalbn(APFloat::getOne(wide), exponent,
                  APFloat::rmNearestTiesToEven);
  }
  Value times(Value value, int exponent) {
    return make<arith::MulFOp>(value, make<arith::ConstantOp>(b.getFloatAttr(
                                          carrier, powerOfTwo(exponent))));
  }
  Value toReal(Value bits) { return make<arith::BitcastOp>(carrier, bits); }
  Value toBits(Value real) { return make<arith::BitcastOp>(word, real); }
  /// The bits of `chosen` where `lhs` compares so with those of `rhs`.
  Value selectIf(Compare predicate, Value lhs, const APFloat &rhs,
                 const APFloat &chosen, Value otherwise) {
    Value holds = make<arith::CmpIOp>(predicate, lhs, bitsOf(rhs));
    return make<arith::SelectOp>(holds, bitsOf(chosen), otherwise);
  }
  /// f8E8M0FNU is the exponent of an f32 alone, with no sign and no zero.
  bool isExponent() const { return !APFloat::semanticsHasZero(format); }
  /// Some formats spell NaN as a negative zero.
  bool lacksNegativeZero() const {
    return !APFloat::getZero(format, /*Negative=*/true).isNegative();
  }
  Value decodeNumber(Value bits);
  Value encodeNumber(Value bits);

  ImplicitLocOpBuilder &b;
  FloatType small, carrier;
  const llvm::fltSemantics &format, &wide;
  IntegerType word;
  /// The bits of fraction, and of exponent bias, that the carrier has more.
  int shift, scale;
  unsigned signBit;
};
} // namespace

Value Converter::decodeNumber(Value bits) {
  Value magnitude = make<arith::AndIOp>(bits, integer(signBit - 1));
  Value result = toBits(
      times(toReal(make<arith::ShLIOp>(magnitude, integer(shift))), scale));
  result = selectIf(Compare::ugt, magnitude, APFloat::getLargest(format),
                    APFloat::getNaN(wide), result);
  if (APFloat::semanticsHasInf(format))
    result = selectIf(Compare::eq, magnitude, APFloat::getInf(format),
                      APFloat::getInf(wide), result);
  Value sign = make<arith::XOrIOp>(bits, magnitude);
  return make<arith::OrIOp>(
      result,
      make<arith::ShLIOp>(sign, integer(word.getWidth() - small.getWidth())));
}

Value Converter::decode(Value value) {
  Value bits = make<arith::ExtUIOp>(
      word, make<arith::BitcastOp>(b.getIntegerType(small.getWidth()), value));
  Value result =
      isExponent() ? selectIf(Compare::eq, bits, APFloat::getSmallest(format),
                              powerOfTwo(APFloat::semanticsMinExponent(format)),
                              make<arith::ShLIOp>(bits, integer(shift)))
                   : decodeNumber(bits);
  if (APFloat::semanticsHasNaN(format))
    result = selectIf(Compare::eq, bits, APFloat::getNaN(format),
                      APFloat::getNaN(wide), result);
  return toReal(result);
}

Value Converter::encodeNumber(Value bits) {
  APFloat infinity = APFloat::getInf(wide);
  Value magnitude =
      make<arith::AndIOp>(bits, integer(llvm::maxIntN(word.getWidth())));

  // Near `rounder`, the carrier's values lie as far apart as the small format's
  // do near the magnitude. Adding it and taking it away therefore rounds.
  Value binade = make<arith::AndIOp>(magnitude, bitsOf(infinity));
  binade = make<arith::MaxUIOp>(
      binade, bitsOf(powerOfTwo(APFloat::semanticsMinExponent(format))));
  binade = make<arith::MinUIOp>(
      binade, bitsOf(powerOfTwo(APFloat::semanticsMaxExponent(format))));
  Value rounder = times(toReal(binade), shift);
  Value rounded = make<arith::SubFOp>(
      make<arith::AddFOp>(toReal(magnitude), rounder), rounder);
  Value scaled = toBits(times(rounded, -scale));
  Value result = make<arith::ShRUIOp>(scaled, integer(shift));

  APFloat largest = APFloat::getLargest(format);
  bool hasNaN = APFloat::semanticsHasNaN(format);
  APFloat beyond = hasNaN ? APFloat::getNaN(format) : largest;
  if (APFloat::semanticsHasInf(format))
    beyond = APFloat::getInf(format);
  result = selectIf(Compare::ugt, result, largest, beyond, result);

  Value sign = make<arith::XOrIOp>(bits, magnitude);
  sign =
      make<arith::ShRUIOp>(sign, integer(word.getWidth() - small.getWidth()));
  APFloat zero = APFloat::getZero(format);
  if (lacksNegativeZero())
    sign = selectIf(Compare::eq, result, zero, zero, sign);
  return selectIf(Compare::ugt, magnitude, infinity,
                  hasNaN ? APFloat::getNaN(format) : zero,
                  make<arith::OrIOp>(result, sign));
}

Value Converter::encode(Value value) {
  // A bare exponent drops the fraction, as in upstream's `arith-expand`.
  Value bits = toBits(value);
  bits = isExponent() ? make<arith::ShRUIOp>(bits, integer(shift))
                      : encodeNumber(bits);
  return make<arith::BitcastOp>(
      small, make<arith::TruncIOp>(b.getIntegerType(small.getWidth()), bits));
}

Value gpu_lowering::decodeSmallFloat(ImplicitLocOpBuilder &b, Value value) {
  return Converter(b, cast<FloatType>(value.getType()), b.getF32Type())
      .decode(value);
}

Value gpu_lowering::encodeSmallFloat(ImplicitLocOpBuilder &b, Value value,
                                     FloatType type) {
  if (isa<Float8E8M0FNUType>(type) && value.getType().isF64())
    value = arith::TruncFOp::create(b, b.getF32Type(), value);
  return Converter(b, type, cast<FloatType>(value.getType())).encode(value);
}
