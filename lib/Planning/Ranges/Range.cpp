//===- Range.cpp - What an integer may be ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Ranges/Range.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <algorithm>
#include <functional>
#include <optional>

using namespace stow::ranges;

static Number getPowerOfTwo(unsigned exponent) {
  if (exponent < 63)
    return Number(int64_t(1) << exponent);
  return getPowerOfTwo(exponent - 62) * getPowerOfTwo(62);
}

static Interval unite(const Interval &a, const Interval &b) {
  return {std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// Intervals that do not meet describe code that never runs, so any answer is
/// right.
static Interval intersect(const Interval &a, const Interval &b) {
  Interval common{std::max(a.least, b.least), std::min(a.most, b.most)};
  return common.least <= common.most ? common : a;
}

/// Moves `numbers` into `window` by a multiple of the window's length.
static Interval wrapInto(const Interval &window, const Interval &numbers) {
  if (window.contains(numbers))
    return numbers;
  Number least = window.least + mod(numbers.least - window.least,
                                    window.most - window.least + 1);
  Interval moved{least, least + (numbers.most - numbers.least)};
  return window.contains(moved) ? moved : window;
}

Range Range::getFull(unsigned width) {
  Number half = getPowerOfTwo(width - 1);
  return {width, {-half, half - 1}, {Number(0), half - 1 + half}};
}

Range Range::wrap(unsigned width, const Interval &numbers) {
  Range full = getFull(width);
  return {width, wrapInto(full.asSigned, numbers),
          wrapInto(full.asUnsigned, numbers)};
}

Range Range::unite(const Range &other) const {
  return {width, ::unite(asSigned, other.asSigned),
          ::unite(asUnsigned, other.asUnsigned)};
}

Range Range::intersect(const Range &other) const {
  return {width, ::intersect(asSigned, other.asSigned),
          ::intersect(asUnsigned, other.asUnsigned)};
}

using Function = llvm::function_ref<Number(const Number &, const Number &)>;

/// For a function that is monotonic in each operand while the other is fixed.
static Interval atCorners(Function function, const Interval &a,
                          const Interval &b) {
  auto [least, most] =
      std::minmax({function(a.least, b.least), function(a.least, b.most),
                   function(a.most, b.least), function(a.most, b.most)});
  return {least, most};
}

Interval stow::ranges::applyExactly(Operator op, const Interval &a,
                                    const Interval &b) {
  if (op == Operator::Add)
    return {a.least + b.least, a.most + b.most};
  if (op == Operator::Sub)
    return {a.least - b.most, a.most - b.least};
  assert(op == Operator::Mul && "no other operator is exact");
  return atCorners(std::multiplies<Number>(), a, b);
}

/// A quotient is monotonic on each side of a divisor of zero.
static Interval divide(Function quotient, const Interval &a,
                       const Interval &b) {
  std::optional<Interval> result;
  if (b.most > 0)
    result = atCorners(quotient, a, {std::max(b.least, Number(1)), b.most});
  if (b.least < 0) {
    Interval other =
        atCorners(quotient, a, {b.least, std::min(b.most, Number(-1))});
    result = unite(result.value_or(other), other);
  }
  return result.value_or(a);
}

static Number divideDown(const Number &a, const Number &b) {
  return floorDiv(a, b);
}
static Number divideUp(const Number &a, const Number &b) {
  return ceilDiv(a, b);
}

static Interval modulo(const Interval &a, const Interval &b) {
  if (b.most <= 0)
    return a;
  if (b.least == b.most &&
      floorDiv(a.least, b.most) == floorDiv(a.most, b.most))
    return {mod(a.least, b.most), mod(a.most, b.most)};
  return {Number(0), a.least >= 0 ? std::min(a.most, b.most - 1) : b.most - 1};
}

/// The remainder has the dividend's sign, and is no further from zero.
static Interval signedRemainder(const Interval &a, const Interval &b) {
  if (a.least >= 0 && b.least >= 0)
    return modulo(a, b);
  Number largest = std::max({abs(b.least), abs(b.most), Number(1)}) - 1;
  return {std::clamp(a.least, -largest, Number(0)),
          std::clamp(a.most, Number(0), largest)};
}

static Interval minimum(const Interval &a, const Interval &b) {
  return {std::min(a.least, b.least), std::min(a.most, b.most)};
}
static Interval maximum(const Interval &a, const Interval &b) {
  return {std::max(a.least, b.least), std::max(a.most, b.most)};
}

/// Sets all bits below the highest one.
static Number fillLowBits(const Number &number) {
  Number filled(0);
  while (filled < number)
    filled = filled * 2 + 1;
  return filled;
}

/// The factors for which a shift by `amount` stands.
static Interval getFactors(const Range &amount) {
  auto toFactor = [&](const Number &bits) {
    return getPowerOfTwo(int64_t(std::min(bits, Number(amount.width - 1))));
  };
  return {toFactor(amount.asUnsigned.least), toFactor(amount.asUnsigned.most)};
}

Range stow::ranges::apply(Operator op, const Range &a, const Range &b) {
  auto wrap = [&](const Interval &numbers) {
    return Range::wrap(a.width, numbers);
  };
  const Interval &sa = a.asSigned, &sb = b.asSigned;
  const Interval &ua = a.asUnsigned, &ub = b.asUnsigned;
  switch (op) {
  case Operator::Add:
  case Operator::Sub:
  case Operator::Mul:
    return wrap(applyExactly(op, sa, sb))
        .intersect(wrap(applyExactly(op, ua, ub)));
  case Operator::DivS:
    return wrap(divide(std::divides<Number>(), sa, sb));
  case Operator::DivU:
    return wrap(divide(divideDown, ua, ub));
  case Operator::FloorDivS:
    return wrap(divide(divideDown, sa, sb));
  case Operator::CeilDivS:
    return wrap(divide(divideUp, sa, sb));
  case Operator::CeilDivU:
    return wrap(divide(divideUp, ua, ub));
  case Operator::RemS:
    return wrap(signedRemainder(sa, sb));
  case Operator::RemU:
    return wrap(modulo(ua, ub));
  case Operator::Mod:
    return wrap(modulo(sa, sb));
  case Operator::MinS:
    return wrap(minimum(sa, sb));
  case Operator::MinU:
    return wrap(minimum(ua, ub));
  case Operator::MaxS:
    return wrap(maximum(sa, sb));
  case Operator::MaxU:
    return wrap(maximum(ua, ub));
  case Operator::And:
    return wrap({Number(0), std::min(ua.most, ub.most)});
  case Operator::Or:
    return wrap({std::max(ua.least, ub.least),
                 fillLowBits(std::max(ua.most, ub.most))});
  case Operator::Xor:
    return wrap({Number(0), fillLowBits(std::max(ua.most, ub.most))});
  case Operator::Shl:
    return wrap(applyExactly(Operator::Mul, sa, getFactors(b)))
        .intersect(wrap(applyExactly(Operator::Mul, ua, getFactors(b))));
  case Operator::ShrS:
    return wrap(divide(divideDown, sa, getFactors(b)));
  case Operator::ShrU:
    return wrap(divide(divideDown, ua, getFactors(b)));
  }
  llvm_unreachable("an unknown operator");
}
