//===- Ops.cpp - Lower TOSA's tensor ops ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's patterns do the work, but not its passes: those fold every op that
// they meet, and some folders change values. Where a pattern departs from the
// specification, the ops that it made are corrected.

#include "Conversion/Tosa/Steps.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace stow;
using namespace stow::tosa_lowering;

/// Changes one of the ops that a pattern has made.
using Correction = void (*)(Operation *made);

/// The constant from which upstream starts the search for an extreme, or null.
static FloatAttr getLargestFinite(Operation *op) {
  auto constant = dyn_cast<arith::ConstantOp>(op);
  auto value = constant ? dyn_cast<FloatAttr>(constant.getValue()) : nullptr;
  return value && value.getValue().isLargest() ? value : nullptr;
}

/// The maximum of infinities is infinite.
static void startFromInfinity(Operation *made) {
  FloatAttr start = getLargestFinite(made);
  if (!start || !APFloat::semanticsHasInf(start.getValue().getSemantics()))
    return;
  APFloat value = start.getValue();
  cast<arith::ConstantOp>(made).setValueAttr(
      FloatAttr::get(start.getType(), APFloat::getInf(value.getSemantics(),
                                                      value.isNegative())));
}

/// Where NaNs are ignored, a window with nothing else gives NaN.
static void startFromNaN(Operation *made) {
  if (FloatAttr start = getLargestFinite(made))
    cast<arith::ConstantOp>(made).setValueAttr(FloatAttr::get(
        start.getType(), APFloat::getNaN(start.getValue().getSemantics())));
  else if (isa<arith::MaximumFOp>(made))
    IRRewriter(made).replaceOpWithNewOp<arith::MaxNumFOp>(made,
                                                          made->getOperands());
}

/// The bit that rounds lies at `shift - 1`. A shift by -1 is poison, even where
/// its result is masked.
static void keepShiftInRange(Operation *made) {
  auto previous = dyn_cast<arith::SubIOp>(made);
  if (!previous)
    return;
  OpBuilder builder(made);
  previous.getLhsMutable().set(arith::MaxSIOp::create(
      builder, made->getLoc(), previous.getLhs(), previous.getRhs()));
}

/// Upstream pads the weight with a value of the input's type.
static void narrowPadding(Operation *made) {
  auto yield = dyn_cast<tensor::YieldOp>(made);
  if (!yield)
    return;
  OpBuilder builder(made);
  yield.getValueMutable().set(convertScalarToDtype(
      builder, made->getLoc(), yield.getValue(),
      getElementTypeOrSelf(made->getParentOp()->getResult(0)),
      /*isUnsignedCast=*/false));
}

static Correction getCorrection(Operation *op) {
  if (isa<tosa::TransposeConv2DOp>(op))
    return narrowPadding;
  if (auto shift = dyn_cast<tosa::ArithmeticRightShiftOp>(op))
    return shift.getRound() ? keepShiftInRange : nullptr;
  if (!isa<tosa::ArgMaxOp, tosa::MaxPool2dOp, tosa::ReduceMaxOp,
           tosa::ReduceMinOp>(op) ||
      !isa<FloatType>(getElementTypeOrSelf(op->getOperand(0))))
    return nullptr;
  auto pool = dyn_cast<tosa::MaxPool2dOp>(op);
  return pool && pool.getNanMode() == tosa::NanPropagationMode::IGNORE
             ? startFromNaN
             : startFromInfinity;
}

namespace {
class Converter {
public:
  explicit Converter(MLIRContext *context);

  /// Leaves the ops that no pattern lowers.
  LogicalResult convert(ArrayRef<Operation *> ops);
  LogicalResult convert(Operation *op, Correction correct);

private:
  TypeConverter keepsTypes;
  ConversionTarget target;
  FrozenRewritePatternSet patterns;
};
} // namespace

Converter::Converter(MLIRContext *context) : target(*context) {
  keepsTypes.addConversion([](Type type) { return type; });
  // A TOSA op is neither legal nor illegal, so it is tried but need not go.
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return !isTosa(op) || isa<tosa::ConstShapeOp>(op) ? std::optional(true)
                                                      : std::nullopt;
  });

  RewritePatternSet all(context);
  populateOwnPatterns(all);
  tosa::populateTosaDecomposeTransposeConv(context, all);
  tosa::populateTosaToSCFConversionPatterns(&all);
  tosa::populateTosaToLinalgNamedConversionPatterns(keepsTypes, &all, {});
  tosa::populateTosaToLinalgConversionPatterns(keepsTypes, &all);
  tosa::populateTosaToTensorConversionPatterns(keepsTypes, &all);
  tosa::populateTosaToArithConversionPatterns(&all);
  tosa::populateTosaRescaleToArithConversionPatterns(&all);
  patterns = std::move(all);
}

LogicalResult Converter::convert(ArrayRef<Operation *> ops) {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(ops, target, patterns, config);
}

LogicalResult Converter::convert(Operation *op, Correction correct) {
  // The new ops stand between the old one's neighbours.
  Block *block = op->getBlock();
  Operation *previous = op->getPrevNode();
  Block::iterator end = std::next(op->getIterator());
  if (failed(convert(op)))
    return failure();
  Block::iterator begin =
      previous ? std::next(previous->getIterator()) : block->begin();
  for (Operation &made :
       llvm::make_early_inc_range(llvm::make_range(begin, end)))
    made.walk(correct);
  return success();
}

static SmallVector<Operation *> findTosaOps(ArrayRef<Operation *> functions) {
  SmallVector<Operation *> ops;
  for (Operation *function : functions)
    function->walk([&](Operation *op) {
      if (isTosa(op))
        ops.push_back(op);
    });
  return ops;
}

/// To other passes, an op that asks for a static extent would look like one
/// more reader of the tensor.
static void foldStaticExtent(tensor::DimOp op) {
  TensorType type = op.getSource().getType();
  std::optional<int64_t> dim = op.getConstantIndex();
  if (type.hasRank() && dim >= 0 && dim < type.getRank() &&
      !type.isDynamicDim(*dim))
    IRRewriter(op).replaceOpWithNewOp<arith::ConstantIndexOp>(
        op, type.getDimSize(*dim));
}

LogicalResult tosa_lowering::lowerOps(ArrayRef<Operation *> functions) {
  if (functions.empty())
    return success();
  Converter converter(functions.front()->getContext());
  for (Operation *op : findTosaOps(functions))
    if (Correction correction = getCorrection(op))
      if (failed(converter.convert(op, correction)))
        return failure();
  if (failed(converter.convert(functions)))
    return failure();

  for (Operation *function : functions)
    function->walk(foldStaticExtent);

  // Users go first, so that a shape is dead by the time that it is seen.
  SmallVector<Operation *> left = findTosaOps(functions);
  for (Operation *op : llvm::reverse(left)) {
    if (!isOpTriviallyDead(op))
      return refuse(op) << "there is no lowering for "
                        << FunctionType::get(op->getContext(),
                                             op->getOperandTypes(),
                                             op->getResultTypes());
    op->erase();
  }
  return success();
}
