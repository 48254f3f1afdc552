//===- RangesTest.cpp - Each rule against every value ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Ranges/Expressions.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/Sequence.h"
#include "gtest/gtest.h"

#include <random>

using namespace stow::ranges;
using llvm::APInt;

namespace {

constexpr int numOperators = int(Operator::ShrU) + 1;
/// Nothing stands for an undefined result.
using Bits = std::optional<APInt>;

Bits evaluate(Operator op, const APInt &a, const APInt &b) {
  using llvm::APIntOps::RoundingSDiv;
  using llvm::APIntOps::RoundingUDiv;
  bool divides = Operator::DivS <= op && op <= Operator::Mod;
  if ((divides && b.isZero()) || (op == Operator::Mod && b.isNegative()) ||
      (op >= Operator::Shl && b.uge(a.getBitWidth())))
    return std::nullopt;
  switch (op) {
  case Operator::Add:
    return a + b;
  case Operator::Sub:
    return a - b;
  case Operator::Mul:
    return a * b;
  case Operator::DivS:
    return a.sdiv(b);
  case Operator::DivU:
    return a.udiv(b);
  case Operator::FloorDivS:
    return RoundingSDiv(a, b, APInt::Rounding::DOWN);
  case Operator::CeilDivS:
    return RoundingSDiv(a, b, APInt::Rounding::UP);
  case Operator::CeilDivU:
    return RoundingUDiv(a, b, APInt::Rounding::UP);
  case Operator::RemS:
    return a.srem(b);
  case Operator::RemU:
    return a.urem(b);
  case Operator::Mod:
    return a - b * RoundingSDiv(a, b, APInt::Rounding::DOWN);
  case Operator::MinS:
    return llvm::APIntOps::smin(a, b);
  case Operator::MinU:
    return llvm::APIntOps::umin(a, b);
  case Operator::MaxS:
    return llvm::APIntOps::smax(a, b);
  case Operator::MaxU:
    return llvm::APIntOps::umax(a, b);
  case Operator::And:
    return a & b;
  case Operator::Or:
    return a | b;
  case Operator::Xor:
    return a ^ b;
  case Operator::Shl:
    return a.shl(b);
  case Operator::ShrS:
    return a.ashr(b);
  case Operator::ShrU:
    return a.lshr(b);
  }
  return std::nullopt;
}

APInt toBits(unsigned width, int64_t number) {
  return APInt(64, number, /*isSigned=*/true).trunc(width);
}

Range between(unsigned width, int64_t least, int64_t most) {
  return Range::wrap(width, {Number(least), Number(most)});
}

bool holds(const Range &range, const APInt &value) {
  Number withSign(value.getSExtValue()), without(value.getZExtValue());
  return range.asSigned.contains({withSign, withSign}) &&
         range.asUnsigned.contains({without, without});
}

TEST(Range, EachRuleHoldsForAllIntervalsOfFewBits) {
  for (unsigned width : {1, 2, 3}) {
    int64_t count = 1 << width;
    std::vector<std::pair<int64_t, int64_t>> intervals;
    for (int64_t least : llvm::seq(count))
      for (int64_t length : llvm::seq(count))
        intervals.emplace_back(least, least + length);
    for (int op : llvm::seq(numOperators))
      for (auto [a0, a1] : intervals)
        for (auto [b0, b1] : intervals) {
          Range range = apply(Operator(op), between(width, a0, a1),
                              between(width, b0, b1));
          for (int64_t a : llvm::seq_inclusive(a0, a1))
            for (int64_t b : llvm::seq_inclusive(b0, b1)) {
              Bits value =
                  evaluate(Operator(op), toBits(width, a), toBits(width, b));
              ASSERT_TRUE(!value || holds(range, *value))
                  << "operator " << op << " on " << a << " in " << a0 << ".."
                  << a1 << " and " << b << " in " << b0 << ".." << b1;
            }
        }
  }
}

/// Random expressions of 6 bits, each with its value in every run.
class Runs {
public:
  static constexpr unsigned width = 6;

  explicit Runs(unsigned seed) : random(seed) {
    // A loop from `from` to `to`, in each of its trips.
    int64_t from0 = pick(12) - 4, from1 = from0 + pick(4);
    int64_t to0 = pick(20) - 4, to1 = to0 + pick(12);
    ids = {exprs.addUnknown(between(width, from0, from1)),
           exprs.addUnknown(between(width, to0, to1))};
    ids.push_back(exprs.addCounter(ids[0], ids[1]));
    for (int64_t from : llvm::seq_inclusive(from0, from1))
      for (int64_t to : llvm::seq_inclusive(to0, to1))
        for (int64_t counter = from; counter < to; ++counter)
          runs.push_back(
              {toBits(width, from), toBits(width, to), toBits(width, counter)});
    for (int64_t constant : {pick(5) + 1, pick(64)})
      append(exprs.addConstant(width, constant),
             [&](Run &) { return toBits(width, constant); });
  }

  void addRandomExpression() {
    size_t a = pick(ids.size()), b = pick(ids.size());
    int64_t kind = pick(10);
    if (kind == 0)
      return append(exprs.addChoice({ids[a], ids[b]}),
                    [&](Run &run) { return run[pick(2) ? a : b]; });
    if (kind == 1)
      return addCasts(a);
    // Mostly those about which facts are kept.
    constexpr Operator linear[] = {Operator::Add,       Operator::Sub,
                                   Operator::Sub,       Operator::Mul,
                                   Operator::MinS,      Operator::MaxS,
                                   Operator::FloorDivS, Operator::CeilDivS};
    Operator op = kind < 5 ? Operator(pick(numOperators))
                           : linear[pick(std::size(linear))];
    append(exprs.add(op, ids[a], ids[b]), [&](Run &run) -> Bits {
      return run[a] && run[b] ? evaluate(op, *run[a], *run[b]) : std::nullopt;
    });
  }

  bool lastRangeHolds() const {
    return llvm::all_of(runs, [&](const Run &run) {
      return llvm::is_contained(run, std::nullopt) ||
             holds(exprs.getRange(ids.back()), *run.back());
    });
  }

private:
  using Run = std::vector<Bits>;

  int64_t pick(size_t count) { return random() % count; }

  void append(ExprId id, llvm::function_ref<Bits(Run &)> getValue) {
    ids.push_back(id);
    for (Run &run : runs)
      run.push_back(getValue(run));
  }

  /// To another width, and back.
  void addCasts(size_t source) {
    unsigned other = 1 + pick(8);
    bool there = pick(2), back = pick(2);
    auto cast = [](const APInt &value, unsigned to, bool isSigned) {
      return isSigned ? value.sextOrTrunc(to) : value.zextOrTrunc(to);
    };
    append(exprs.addCast(exprs.addCast(ids[source], other, there), width, back),
           [&](Run &run) -> Bits {
             if (!run[source])
               return std::nullopt;
             return cast(cast(*run[source], other, there), width, back);
           });
  }

  std::mt19937 random;
  Expressions exprs;
  std::vector<ExprId> ids;
  std::vector<Run> runs;
};

TEST(Expressions, RangesHoldInEveryRun) {
  for (unsigned seed : llvm::seq(4000U)) {
    Runs runs(seed);
    for (int step : llvm::seq(10)) {
      runs.addRandomExpression();
      ASSERT_TRUE(runs.lastRangeHolds()) << "seed " << seed << ", " << step;
    }
  }
}

TEST(Expressions, CommonTermsCancel) {
  Expressions exprs;
  auto getMost = [&](ExprId id) {
    return int64_t(exprs.getRange(id).asSigned.most);
  };
  ExprId four = exprs.addConstant(64, 4);
  ExprId n = exprs.addUnknown(between(64, 0, 1000));
  ExprId i = exprs.addCounter(exprs.addConstant(64, 0), n);
  ExprId end = exprs.add(Operator::MinS, exprs.add(Operator::Add, i, four), n);
  EXPECT_EQ(getMost(exprs.add(Operator::Sub, end, i)), 4);
  ExprId padded =
      exprs.add(Operator::Mul, exprs.add(Operator::CeilDivS, n, four), four);
  EXPECT_EQ(getMost(exprs.add(Operator::Sub, padded, n)), 3);
}

TEST(Expressions, OverflowIsRuledOutOnlyOnRequest) {
  Expressions exprs;
  ExprId eight = exprs.addConstant(64, 8);
  ExprId small =
      exprs.add(Operator::MinS, exprs.addUnknown(Range::getFull(64)), eight);
  auto getMost = [&](bool mayOverflow) {
    ExprId product = exprs.add(Operator::Mul, small, eight, mayOverflow);
    return int64_t(exprs.getRange(product).asSigned.most);
  };
  EXPECT_EQ(getMost(/*mayOverflow=*/true), INT64_MAX);
  EXPECT_EQ(getMost(/*mayOverflow=*/false), 64);
}

} // namespace
