//===- Expressions.h - Ranges of integer expressions ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RANGES_EXPRESSIONS_H
#define STOW_PLANNING_RANGES_EXPRESSIONS_H

#include "Planning/Ranges/Range.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace stow::ranges {

using ExprId = unsigned;

/// Integer expressions, each built from earlier ones, and their ranges.
///
/// Ranges alone lose what two operands have in common. So each expression also
/// notes linear facts about its operands, by which `min(i + 4, n) - i` is found
/// to be at most 4.
class Expressions {
public:
  /// Any value in `range`, with no relation to other expressions.
  ExprId addUnknown(const Range &range);
  ExprId addConstant(unsigned width, int64_t value);
  /// Unless `mayOverflow`, the range holds only for runs in which a signed sum,
  /// difference or product fits the width.
  ExprId add(Operator op, ExprId a, ExprId b, bool mayOverflow = true);
  /// Truncates or extends.
  ExprId addCast(ExprId source, unsigned width, bool isSigned);
  /// Equals one of `choices`.
  ExprId addChoice(llvm::ArrayRef<ExprId> choices);
  /// Any value from `from` up to but not including `to`, with signs.
  ExprId addCounter(ExprId from, ExprId to);

  const Range &getRange(ExprId id) const { return exprs[id].range; }

private:
  /// A constant plus multiples of expressions, read with their signs.
  struct Sum {
    Number constant;
    /// By ascending expression; no factor is zero.
    llvm::SmallVector<std::pair<ExprId, Number>, 2> terms;
  };
  /// Compares `scale` times an expression with `sum`.
  struct Fact {
    Sum sum;
    Number scale = Number(1);
  };
  struct Expr {
    Range range;
    llvm::SmallVector<Fact, 0> atMost, atLeast;
    /// If there are any, the expression equals one of them.
    llvm::SmallVector<ExprId, 2> choices;
    /// A hashed set of itself and all that its facts and choices lead to.
    uint64_t related = 0;
  };

  ExprId append(Expr expr);
  void addTerm(Sum &sum, ExprId id, const Number &factor) const;
  Sum makeSum(ExprId id, const Number &factor = Number(1),
              const Number &constant = Number(0)) const;
  void noteLinear(Operator op, ExprId a, ExprId b, Expr &result) const;
  void noteQuotient(Operator op, ExprId a, ExprId b, Expr &result) const;
  void noteExtremum(Operator op, ExprId a, ExprId b, Expr &result) const;
  Number findMost(Sum sum, int depth, int &steps) const;

  std::vector<Expr> exprs;
};

} // namespace stow::ranges

#endif // STOW_PLANNING_RANGES_EXPRESSIONS_H
