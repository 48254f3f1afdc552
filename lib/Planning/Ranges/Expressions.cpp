//===- Expressions.cpp - Ranges of integer expressions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Ranges/Expressions.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow::ranges;

// These limit the search for one bound, and so keep the analysis linear.
static constexpr int maxDepth = 10, maxSteps = 128;

ExprId Expressions::append(Expr expr) {
  expr.related = uint64_t(1) << exprs.size() % 64;
  for (const Fact &fact : llvm::concat<Fact>(expr.atMost, expr.atLeast))
    for (ExprId id : llvm::make_first_range(fact.sum.terms))
      expr.related |= exprs[id].related;
  for (ExprId id : expr.choices)
    expr.related |= exprs[id].related;
  exprs.push_back(std::move(expr));
  return exprs.size() - 1;
}

void Expressions::addTerm(Sum &sum, ExprId id, const Number &factor) const {
  if (getRange(id).isConstant()) {
    sum.constant += factor * getRange(id).asSigned.least;
    return;
  }
  auto *term = llvm::partition_point(
      sum.terms, [&](const auto &term) { return term.first < id; });
  if (term == sum.terms.end() || term->first != id)
    term = sum.terms.insert(term, {id, Number(0)});
  if ((term->second += factor) == 0)
    sum.terms.erase(term);
}

Expressions::Sum Expressions::makeSum(ExprId id, const Number &factor,
                                      const Number &constant) const {
  Sum sum{constant, {}};
  addTerm(sum, id, factor);
  return sum;
}

/// An upper bound on `sum`. Replaces its latest expression in each way that is
/// known, in the hope that terms cancel.
Number Expressions::findMost(Sum sum, int depth, int &steps) const {
  auto getMost = [&](ExprId id, const Number &factor) {
    const Interval &numbers = getRange(id).asSigned;
    return factor * (factor > 0 ? numbers.most : numbers.least);
  };
  Number best = sum.constant;
  uint64_t seen = 0, shared = 0;
  for (const auto &[id, factor] : sum.terms) {
    best += getMost(id, factor);
    shared |= seen & exprs[id].related;
    seen |= exprs[id].related;
  }
  if (!shared || depth == maxDepth || --steps < 0)
    return best;

  auto [id, factor] = sum.terms.pop_back_val();
  auto findWith = [&](const Sum &replacement, const Number &times) {
    Sum next = sum;
    next.constant += replacement.constant * times;
    for (const auto &[other, weight] : replacement.terms)
      addTerm(next, other, weight * times);
    return findMost(std::move(next), depth + 1, steps);
  };
  const Expr &expr = exprs[id];
  llvm::ArrayRef<Fact> facts = factor > 0 ? expr.atMost : expr.atLeast;
  for (const Fact &fact : facts)
    if (factor % fact.scale == 0)
      best = std::min(best, findWith(fact.sum, factor / fact.scale));
  if (facts.empty() && !expr.choices.empty()) {
    Number worst = findWith(makeSum(expr.choices.front()), factor);
    for (ExprId choice : llvm::drop_begin(expr.choices))
      worst = std::max(worst, findWith(makeSum(choice), factor));
    best = std::min(best, worst);
  }
  return std::min(best, findWith({getMost(id, factor), {}}, Number(1)));
}

ExprId Expressions::addUnknown(const Range &range) { return append({range}); }

ExprId Expressions::addConstant(unsigned width, int64_t value) {
  return addUnknown(Range::wrap(width, {Number(value), Number(value)}));
}

/// Notes what a sum, difference or product equals, if that is linear.
void Expressions::noteLinear(Operator op, ExprId a, ExprId b,
                             Expr &result) const {
  Sum sum;
  if (op != Operator::Mul) {
    sum = makeSum(a);
    addTerm(sum, b, Number(op == Operator::Add ? 1 : -1));
  } else if (getRange(a).isConstant()) {
    sum = makeSum(b, getRange(a).asSigned.least);
  } else if (getRange(b).isConstant()) {
    sum = makeSum(a, getRange(b).asSigned.least);
  } else {
    return;
  }
  result.atMost = result.atLeast = {{sum}};
}

void Expressions::noteQuotient(Operator op, ExprId a, ExprId b,
                               Expr &result) const {
  const Number &divisor = getRange(b).asSigned.least;
  bool isSigned = op == Operator::FloorDivS || op == Operator::CeilDivS;
  if (!getRange(b).isConstant() || divisor <= 0 ||
      (!isSigned && getRange(a).asSigned.least < 0))
    return;
  bool roundsUp = op == Operator::CeilDivS || op == Operator::CeilDivU;
  Number excess = roundsUp ? divisor - 1 : Number(0);
  result.atMost = {{makeSum(a, Number(1), excess), divisor}};
  result.atLeast = {{makeSum(a, Number(1), excess - (divisor - 1)), divisor}};
}

void Expressions::noteExtremum(Operator op, ExprId a, ExprId b,
                               Expr &result) const {
  result.choices = {a, b};
  bool isSigned = op == Operator::MinS || op == Operator::MaxS;
  if (!isSigned &&
      (getRange(a).asSigned.least < 0 || getRange(b).asSigned.least < 0))
    return;
  bool isMin = op == Operator::MinS || op == Operator::MinU;
  (isMin ? result.atMost : result.atLeast) = {{makeSum(a)}, {makeSum(b)}};
}

ExprId Expressions::add(Operator op, ExprId a, ExprId b, bool mayOverflow) {
  Expr result{apply(op, getRange(a), getRange(b))};
  switch (op) {
  case Operator::Add:
  case Operator::Sub:
  case Operator::Mul: {
    Interval exact =
        applyExactly(op, getRange(a).asSigned, getRange(b).asSigned);
    noteLinear(op, a, b, result);
    if (!result.atMost.empty()) {
      Sum sum = result.atMost.front().sum;
      int steps = maxSteps;
      exact.most = findMost(sum, /*depth=*/0, steps);
      sum.constant = -sum.constant;
      for (Number &factor : llvm::make_second_range(sum.terms))
        factor = -factor;
      steps = maxSteps;
      exact.least = -findMost(sum, /*depth=*/0, steps);
    }
    unsigned width = result.range.width;
    Interval limits = Range::getFull(width).asSigned;
    if (!mayOverflow)
      exact = {std::max(exact.least, limits.least),
               std::min(exact.most, limits.most)};
    if (exact.least <= exact.most)
      result.range = result.range.intersect(Range::wrap(width, exact));
    if (!limits.contains(exact))
      result.atMost = result.atLeast = {};
    break;
  }
  case Operator::DivS:
  case Operator::DivU:
  case Operator::FloorDivS:
  case Operator::CeilDivS:
  case Operator::CeilDivU:
    noteQuotient(op, a, b, result);
    break;
  case Operator::MinS:
  case Operator::MinU:
  case Operator::MaxS:
  case Operator::MaxU:
    noteExtremum(op, a, b, result);
    break;
  default:
    break;
  }
  return append(std::move(result));
}

ExprId Expressions::addCast(ExprId source, unsigned width, bool isSigned) {
  const Range &from = getRange(source);
  Expr result{Range::wrap(width, isSigned ? from.asSigned : from.asUnsigned)};
  if (width <= from.width)
    result.range = Range::wrap(width, from.asSigned)
                       .intersect(Range::wrap(width, from.asUnsigned));
  if (Range::getFull(width).asSigned.contains(from.asSigned) &&
      (isSigned || from.asSigned.least >= 0))
    result.choices = {source};
  return append(std::move(result));
}

ExprId Expressions::addChoice(llvm::ArrayRef<ExprId> choices) {
  if (llvm::all_equal(choices))
    return choices.front();
  Expr result{getRange(choices.front())};
  for (ExprId choice : choices)
    result.range = result.range.unite(getRange(choice));
  if (choices.size() <= maxSteps)
    result.choices.assign(choices);
  return append(std::move(result));
}

ExprId Expressions::addCounter(ExprId from, ExprId to) {
  const Number &least = getRange(from).asSigned.least;
  // A loop without trips gives its counter no value, so any range holds.
  Number most = std::max(least, getRange(to).asSigned.most - 1);
  Expr result{Range::wrap(getRange(from).width, {least, most})};
  result.atLeast = {{makeSum(from)}};
  result.atMost = {{makeSum(to, Number(1), Number(-1))}};
  return append(std::move(result));
}
