//===- SizeArithmetic.cpp - Simplifies computed sizes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Signature/SizeArithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;

/// Simplified sizes have short chains, and deeper ones may branch widely.
static constexpr int mostDepth = 8;

static std::optional<int64_t> getBound(tensor::DimOp dim) {
  auto argument = dyn_cast<BlockArgument>(dim.getSource());
  std::optional<int64_t> axis = dim.getConstantIndex();
  if (!argument || !axis || !argument.getOwner()->isEntryBlock())
    return std::nullopt;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  auto bound = function ? function.getArgAttrOfType<ArrayAttr>(
                              argument.getArgNumber(), stow::annotation::bound)
                        : nullptr;
  if (!bound || uint64_t(*axis) >= bound.size())
    return std::nullopt;
  return cast<IntegerAttr>(bound[*axis]).getInt();
}

/// `value` must be an integer or an index.
static ConstantIntRanges getRange(Value value, int depth = mostDepth) {
  unsigned width = ConstantIntRanges::getStorageBitwidth(value.getType());
  if (auto dim = value.getDefiningOp<tensor::DimOp>())
    return ConstantIntRanges::fromSigned(
        APInt::getZero(width), APInt(width, getBound(dim).value_or(INT64_MAX)));

  ConstantIntRanges range = ConstantIntRanges::maxRange(width);
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  if (depth == 0 || !op || !isa<arith::ArithDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperandTypes(),
                    [](Type type) { return type.isIntOrIndex(); }))
    return range;
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return IntegerValueRange(getRange(operand, depth - 1));
  });
  op.inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &found) {
        if (result == value && !found.isUninitialized())
          range = found.getValue();
      });
  return range;
}

/// Such a number is the same with an index of 32 bits and of 64.
static bool isSmall(Value value) {
  if (!value.getType().isIndex() && !value.getType().isSignlessInteger(64))
    return false;
  ConstantIntRanges range = getRange(value);
  return range.smin().isNonNegative() && range.smax().isIntN(31);
}

static LogicalResult decideComparison(arith::CmpIOp op,
                                      PatternRewriter &rewriter) {
  if (!op.getLhs().getType().isIntOrIndex())
    return failure();
  std::optional<APInt> known = getRange(op).getConstantValue();
  if (!known)
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, rewriter.getBoolAttr(known->isOne()));
  return success();
}

template <typename Op>
static LogicalResult decideExtremum(Op op, PatternRewriter &rewriter) {
  for (auto [low, high] : {std::pair(op.getLhs(), op.getRhs()),
                           std::pair(op.getRhs(), op.getLhs())})
    if (op.getType().isIntOrIndex() &&
        getRange(low).smax().sle(getRange(high).smin())) {
      rewriter.replaceOp(op, std::is_same_v<Op, arith::MinSIOp> ? low : high);
      return success();
    }
  return failure();
}

static LogicalResult cancelCasts(arith::IndexCastOp op,
                                 PatternRewriter &rewriter) {
  auto first = op.getIn().getDefiningOp<arith::IndexCastOp>();
  if (!first || first.getIn().getType() != op.getType() ||
      !isSmall(first.getIn()) || !isSmall(first))
    return failure();
  rewriter.replaceOp(op, first.getIn());
  return success();
}

namespace {
/// A constant times other values, each without its casts.
struct Product {
  void multiply(Value value) {
    APInt constant;
    if (matchPattern(value, m_ConstantInt(&constant))) {
      overflows |= llvm::MulOverflow(coefficient, constant.getSExtValue(),
                                     coefficient) != 0;
    } else if (isa_and_present<arith::MulIOp, arith::IndexCastOp>(
                   value.getDefiningOp()) &&
               llvm::all_of(value.getDefiningOp()->getOperands(), isSmall)) {
      for (Value operand : value.getDefiningOp()->getOperands())
        multiply(operand);
    } else {
      factors.push_back(value);
    }
  }

  int64_t coefficient = 1;
  SmallVector<Value> factors;
  bool overflows = false;
};
} // namespace

/// A reshape infers an extent as the number of elements over the other extents.
/// Those are not 0, or the division would be undefined.
template <typename Op>
static LogicalResult cancelFactors(Op op, PatternRewriter &rewriter) {
  if (!isSmall(op.getLhs()) || !isSmall(op.getRhs()))
    return failure();
  Product above, below;
  above.multiply(op.getLhs());
  below.multiply(op.getRhs());
  if (above.overflows || below.overflows || below.coefficient <= 0 ||
      above.coefficient % below.coefficient != 0)
    return failure();
  for (Value factor : below.factors) {
    auto *match = llvm::find(above.factors, factor);
    if (match == above.factors.end())
      return failure();
    above.factors.erase(match);
  }

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value quotient = arith::ConstantOp::create(
      b, b.getIntegerAttr(op.getType(), above.coefficient / below.coefficient));
  for (Value factor : above.factors) {
    if (factor.getType() != op.getType())
      factor = arith::IndexCastOp::create(b, op.getType(), factor);
    quotient = arith::MulIOp::create(b, factor, quotient);
  }
  rewriter.replaceOp(op, quotient);
  return success();
}

void stow::populateSizeArithmeticPatterns(RewritePatternSet &patterns) {
  patterns.add(decideComparison);
  patterns.add(decideExtremum<arith::MaxSIOp>);
  patterns.add(decideExtremum<arith::MinSIOp>);
  patterns.add(cancelCasts);
  patterns.add(cancelFactors<arith::DivSIOp>);
  patterns.add(cancelFactors<arith::DivUIOp>);
  patterns.add(cancelFactors<arith::FloorDivSIOp>);
}
