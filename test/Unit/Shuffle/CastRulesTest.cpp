//===- CastRulesTest.cpp - Cast rules, proved by exhaustion ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/CastRules.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace stow;

namespace {
using Bits = std::optional<APInt>;

class CastRules : public testing::Test {
protected:
  CastRules() {
    context.loadDialect<quant::QuantDialect>();
    for (StringRef name : {"i1",
                           "u1",
                           "i4",
                           "u4",
                           "i8",
                           "u8",
                           "i16",
                           "u16",
                           "i32",
                           "u32",
                           "i64",
                           "u64",
                           "f4E2M1FN",
                           "f6E2M3FN",
                           "f6E3M2FN",
                           "f8E3M4",
                           "f8E4M3",
                           "f8E4M3FN",
                           "f8E4M3FNUZ",
                           "f8E4M3B11FNUZ",
                           "f8E5M2",
                           "f8E5M2FNUZ",
                           "f8E8M0FNU",
                           "f16",
                           "bf16",
                           "tf32",
                           "f32",
                           "f64",
                           "f80",
                           "f128",
                           "!quant.uniform<i4:f32, 0.5>",
                           "!quant.uniform<i8:f32, 0.1>",
                           "!quant.uniform<u8<1:250>:f16, 2.0:128>",
                           "!quant.uniform<i16:f32, 0.003:-7>"})
      types.push_back(number(name));
  }

  /// "u8" is a signless integer that is read as unsigned.
  NumberType number(StringRef name) {
    bool isUnsigned = name.consume_front("u");
    return {parseType(((isUnsigned ? "i" : "") + name).str(), &context),
            isUnsigned};
  }

  Cast convert(StringRef source, StringRef result,
               Rounding rounding = Rounding::NearestEven,
               Overflow overflow = Overflow::Standard) {
    return {number(source), number(result), rounding, overflow};
  }

  /// Returns how many of the chains from `source` merge, and checks each.
  unsigned checkChainsFrom(NumberType source, bool allModes);

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::vector<NumberType> types;
};
} // namespace

static const llvm::fltSemantics &getSemantics(NumberType number) {
  return cast<FloatType>(number.type).getFloatSemantics();
}

static std::string describe(const Cast &conversion) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (NumberType number : {conversion.source, conversion.result})
    os << (number.isUnsigned ? "unsigned " : "") << number.type << ' ';
  os << conversion.rounding << ' ' << conversion.overflow;
  return text;
}

static std::vector<APInt> getAllValues(NumberType number) {
  auto [value, last] = number.isFloat()
                           ? NumberType{number.type, true}.getRange()
                           : number.getRange();
  std::vector<APInt> values;
  for (; value.sle(last); ++value)
    values.push_back(value.trunc(number.getWidth()));
  return values;
}

/// Values at the limits of every format, and just off a tie at each precision,
/// which is where two roundings differ from one.
static std::vector<APInt> getEdgeValues(NumberType number) {
  std::vector<APInt> values;
  unsigned width = number.getWidth();
  constexpr int precisions[] = {1, 2, 3, 4, 5, 8, 11, 24, 53, 64};
  if (number.isInteger()) {
    for (int top : {0, 1, 3, 4, 7, 8, 15, 16, 24, 30, 31, 32, 53, 62, 63}) {
      for (int precision : precisions) {
        APInt tie = APInt::getOneBitSet(64, top);
        tie |= tie.lshr(precision);
        for (const APInt &value : {tie - 1, tie, tie + 1, -tie, ~tie})
          if (!llvm::is_contained(values, value.trunc(width)))
            values.push_back(value.trunc(width));
      }
    }
    return values;
  }

  const llvm::fltSemantics &format = getSemantics(number);
  auto power = [&](int exponent) {
    return scalbn(APFloat::getOne(format), exponent,
                  APFloat::rmNearestTiesToEven);
  };
  std::vector<APFloat> reals{APFloat::getZero(format), APFloat::getInf(format),
                             APFloat::getNaN(format),
                             APFloat::getLargest(format)};
  for (int top : {-150, -127, -25, -10, -1, 0, 7, 8, 15, 16, 31, 63, 64, 128})
    for (int precision : precisions)
      reals.push_back(power(top) + power(top - precision));
  for (const APFloat &real : reals) {
    APFloat above = real, below = real;
    above.next(/*nextDown=*/false);
    below.next(/*nextDown=*/true);
    for (const APFloat &value : {below, real, above, -real, -above})
      values.push_back(value.bitcastToAPInt());
  }
  return values;
}

static SmallVector<Cast> getCasts(NumberType source, NumberType result,
                                  bool allModes) {
  if (!allModes)
    return {{source, result}};
  SmallVector<Cast> casts;
  for (uint32_t mode : llvm::seq_inclusive(0U, getMaxEnumValForRounding())) {
    auto rounding = static_cast<Rounding>(mode);
    casts.push_back({source, result, rounding});
    if (!result.isQuantized())
      casts.push_back({source, result, rounding, Overflow::Saturate});
    if (result.isInteger())
      casts.push_back({source, result, rounding, Overflow::Poison});
    if (source.isInteger() && result.isInteger())
      break;
  }
  return casts;
}

/// Whether `actual` may stand for `expected`. Anything may stand for poison.
static bool refines(const Bits &actual, const Bits &expected, NumberType type) {
  if (!expected || actual == expected)
    return true;
  return actual && type.isFloat() &&
         APFloat(getSemantics(type), *actual).isNaN() &&
         APFloat(getSemantics(type), *expected).isNaN();
}

namespace {
/// The results of casts for fixed inputs, each computed once.
class Tables {
public:
  explicit Tables(std::vector<APInt> inputs) : inputs(std::move(inputs)) {}

  const std::vector<Bits> &get(const Cast &conversion) {
    std::vector<Bits> &results = tables[describe(conversion)];
    if (results.empty())
      for (const APInt &input : inputs)
        results.push_back(conversion.evaluate(input));
    return results;
  }

  const std::vector<APInt> inputs;

private:
  std::map<std::string, std::vector<Bits>> tables;
};
} // namespace

static void checkMerge(Tables &tables, const Cast &first, const Cast &second,
                       const Cast &merged) {
  const std::vector<Bits> &between = tables.get(first);
  const std::vector<Bits> &direct = tables.get(merged);
  bool isDropped = merged.isIdentity();
  for (auto [input, middle, result] :
       llvm::zip_equal(tables.inputs, between, direct)) {
    Bits expected = middle ? second.evaluate(*middle) : std::nullopt;
    if (!refines(isDropped ? input : result, expected, second.result))
      FAIL() << describe(first) << ", then " << describe(second) << ", is not "
             << describe(merged) << " for 0x" << toString(input, 16, false);
  }
}

unsigned CastRules::checkChainsFrom(NumberType source, bool allModes) {
  Tables tables(source.getWidth() <= 16 ? getAllValues(source)
                                        : getEdgeValues(source));
  unsigned count = 0;
  for (NumberType middle : types) {
    for (NumberType result : types) {
      for (const Cast &first : getCasts(source, middle, allModes)) {
        for (Cast second : getCasts(middle, result, allModes)) {
          // The second cast may read an integer with the other signedness.
          for (int flips = 0; flips <= (allModes && middle.isInteger());
               ++flips) {
            second.source.isUnsigned ^= flips;
            if (std::optional<Cast> merged = mergeCasts(first, second)) {
              checkMerge(tables, first, second, *merged);
              ++count;
            }
          }
        }
      }
    }
  }
  return count;
}

TEST_F(CastRules, HoldForEveryValueOfEverySourceUpTo16Bits) {
  for (NumberType source : types)
    if (source.getWidth() <= 16)
      EXPECT_GT(checkChainsFrom(source, /*allModes=*/false), 100U);
}

TEST_F(CastRules, HoldForEdgeValuesOfWiderSources) {
  for (NumberType source : types)
    if (source.getWidth() > 16)
      EXPECT_GT(checkChainsFrom(source, /*allModes=*/false), 100U);
}

TEST_F(CastRules, HoldInEveryRoundingAndOverflowMode) {
  types.clear();
  for (StringRef name : {"i4", "u4", "i9", "u9", "f6E3M2FN", "f8E5M2", "f32",
                         "!quant.uniform<i4:f32, 0.3:1>"})
    types.push_back(number(name));
  for (NumberType source : types)
    EXPECT_GT(checkChainsFrom(source, /*allModes=*/true), 100U);
}

TEST_F(CastRules, HoldsMeansThatEveryValueSurvives) {
  for (NumberType narrow : types) {
    if (narrow.getWidth() > 8 || narrow.isQuantized())
      continue;
    NumberType quad = number("f128");
    for (NumberType wide : types) {
      bool survives =
          llvm::all_of(getAllValues(narrow), [&](const APInt &bits) {
            return refines(
                Cast{wide, quad}.evaluate(*Cast{narrow, wide}.evaluate(bits)),
                Cast{narrow, quad}.evaluate(bits), quad);
          });
      if (!wide.isQuantized())
        EXPECT_EQ(wide.holds(narrow), survives) << describe({narrow, wide});
    }
  }
}

TEST_F(CastRules, KeepRoundingsThatMatter) {
  using Chain = std::array<StringRef, 3>;
  StringRef quantized = "!quant.uniform<i8:f32, 1.0>";
  for (auto [a, b, c] :
       {Chain{"f32", "bf16", "f16"}, Chain{"f32", "f16", "bf16"},
        Chain{"f32", "f16", "f32"}, Chain{"f64", "f32", "f16"},
        Chain{"i32", "f32", "i16"}, Chain{"i64", "f64", "f32"},
        Chain{"f32", "i32", "f32"}, Chain{"i32", "i8", "i32"},
        Chain{"i8", "u8", "i16"}, Chain{"i8", "u1", "i8"},
        Chain{"f8E5M2", "f8E5M2FNUZ", "f32"}, Chain{"f32", quantized, "f32"}})
    EXPECT_FALSE(mergeCasts(convert(a, b), convert(b, c)))
        << a.str() << ' ' << b.str() << ' ' << c.str();
}

TEST_F(CastRules, EvaluateKnownValues) {
  auto fromFloat = [](const Cast &conversion, float value) {
    return conversion.evaluate(APFloat(value).bitcastToAPInt())->getSExtValue();
  };
  EXPECT_EQ(fromFloat(convert("f32", "f16"), 1 + 0x1p-10F), 0x3C01);
  EXPECT_EQ(fromFloat(convert("f32", "bf16"), 1 + 0x1p-10F), 0x3F80);
  EXPECT_EQ(fromFloat(convert("f32", "f16"), 1e5F), 0x7C00);
  EXPECT_EQ(fromFloat(convert("f32", "f16", Rounding::TowardZero), 1e5F),
            0x7BFF);
  EXPECT_EQ(fromFloat(convert("f32", "f8E4M3FN"), INFINITY), 0x7F);
  EXPECT_EQ(fromFloat(convert("f32", "f4E2M1FN"), INFINITY), 7);
  EXPECT_EQ(fromFloat(convert("f32", "i8"), 2.5F), 2);
  EXPECT_EQ(fromFloat(convert("f32", "i8", Rounding::NearestAway), -2.5F), -3);
  EXPECT_EQ(fromFloat(convert("f32", "i8"), 300), 44);
  Cast saturating = convert("f32", "i8", Rounding::Upward, Overflow::Saturate);
  EXPECT_EQ(fromFloat(saturating, 300), 127);
  EXPECT_EQ(fromFloat(saturating, NAN), 0);
  Cast quantizing = convert("f32", "!quant.uniform<i8:f32, 0.5:3>");
  EXPECT_EQ(fromFloat(quantizing, 1), 5);
  EXPECT_EQ(fromFloat(quantizing, -INFINITY), -128);
  EXPECT_EQ(fromFloat(quantizing, NAN), 3);
  EXPECT_FALSE(convert("f32", "i8", Rounding::TowardZero, Overflow::Poison)
                   .evaluate(APFloat(128.0F).bitcastToAPInt()));
}
