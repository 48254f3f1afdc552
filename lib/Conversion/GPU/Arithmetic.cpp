//===- Arithmetic.cpp - What upstream lowers inexactly, or not at all -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPU/Steps.h"
#include "Shuffles/ScalarCast.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

/// LLVM's exact intrinsic for `op`, or nothing. In a kernel, upstream would
/// call libdevice, which needs a CUDA toolkit and whose root is `sqrt.approx`.
static StringRef getIntrinsic(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([](math::AbsFOp) { return "llvm.fabs"; })
      .Case([](math::CeilOp) { return "llvm.ceil"; })
      .Case([](math::FloorOp) { return "llvm.floor"; })
      .Case([](math::RoundEvenOp) { return "llvm.roundeven"; })
      .Case([](math::SqrtOp) { return "llvm.sqrt"; })
      .Case([](math::TruncOp) { return "llvm.trunc"; })
      .Default(StringRef());
}

/// Upstream forbids ops such as `llvm.intr.sqrt` in kernels.
static Value call(ImplicitLocOpBuilder &b, StringRef intrinsic, Value value) {
  return LLVM::CallIntrinsicOp::create(b, value.getType(),
                                       b.getStringAttr(intrinsic), value)
      .getResult(0);
}

static Value getConstant(ImplicitLocOpBuilder &b, TypedAttr value) {
  return arith::ConstantOp::create(b, value);
}

static Value buildReciprocal(ImplicitLocOpBuilder &b, Value value) {
  return arith::DivFOp::create(b, getConstant(b, b.getOneAttr(value.getType())),
                               value);
}

static Value compare(ImplicitLocOpBuilder &b, arith::CmpIPredicate predicate,
                     Value value, int64_t number) {
  return arith::CmpIOp::create(
      b, predicate, value,
      getConstant(b, b.getIntegerAttr(value.getType(), number)));
}

/// `math.absi` would need libdevice.
static Value buildMagnitude(ImplicitLocOpBuilder &b, Value value) {
  Value zero = getConstant(b, b.getZeroAttr(value.getType()));
  return arith::MaxSIOp::create(b, value,
                                arith::SubIOp::create(b, zero, value));
}

/// Raises `base` to the magnitude of `exponent`, by a squaring for each bit.
template <typename MulOp>
static Value buildPower(ImplicitLocOpBuilder &b, Value base, Value exponent) {
  Value unit = getConstant(b, b.getOneAttr(base.getType()));
  Value one = getConstant(b, b.getOneAttr(exponent.getType()));
  SmallVector<Value> start{unit, base, buildMagnitude(b, exponent)};
  auto loop = scf::WhileOp::create(
      b, TypeRange(ValueRange(start)), start,
      [&](OpBuilder &, Location, ValueRange state) {
        scf::ConditionOp::create(
            b, compare(b, arith::CmpIPredicate::ne, state[2], 0), state);
      },
      [&](OpBuilder &, Location, ValueRange state) {
        Value power = state[0], square = state[1], bits = state[2];
        Value isOdd = compare(b, arith::CmpIPredicate::ne,
                              arith::AndIOp::create(b, bits, one), 0);
        Value factor = arith::SelectOp::create(b, isOdd, square, unit);
        scf::YieldOp::create(b,
                             ValueRange{MulOp::create(b, power, factor),
                                        MulOp::create(b, square, square),
                                        arith::ShRUIOp::create(b, bits, one)});
      });
  return loop.getResult(0);
}

static Value buildIntegerPower(ImplicitLocOpBuilder &b, Value base,
                               Value exponent) {
  Value power = buildPower<arith::MulIOp>(b, base, exponent);
  // The reciprocal truncates to 0, unless the base is 1 or -1.
  Value isNegative = compare(b, arith::CmpIPredicate::slt, exponent, 0);
  Value isLarge =
      compare(b, arith::CmpIPredicate::ne, buildMagnitude(b, base), 1);
  Value zero = getConstant(b, b.getZeroAttr(base.getType()));
  return arith::SelectOp::create(
      b, arith::AndIOp::create(b, isNegative, isLarge), zero, power);
}

static Value buildFloatPower(ImplicitLocOpBuilder &b, Value base,
                             Value exponent) {
  Value power = buildPower<arith::MulFOp>(b, base, exponent);
  Value reciprocal = buildReciprocal(b, power);
  return arith::SelectOp::create(
      b, compare(b, arith::CmpIPredicate::slt, exponent, 0), reciprocal, power);
}

/// Whether the magnitude of `value` lies between `low` and `high`, or at one.
static Value buildIsWithin(ImplicitLocOpBuilder &b, Value value,
                           const APFloat &low, const APFloat &high) {
  Type type = value.getType();
  Value magnitude = call(b, "llvm.fabs", value);
  auto holds = [&](arith::CmpFPredicate predicate, const APFloat &limit) {
    auto bound = b.getFloatAttr(type, convertFloat(limit, getSemantics(type)));
    return arith::CmpFOp::create(b, predicate, magnitude,
                                 getConstant(b, bound));
  };
  Value isAbove = holds(arith::CmpFPredicate::OGE, low);
  return arith::AndIOp::create(b, isAbove,
                               holds(arith::CmpFPredicate::OLE, high));
}

static bool isSmallFloat(Type type) {
  auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return real && real.getWidth() <= 8;
}

/// Whether `op` needs the value of a small float, and not only its bits.
static bool computesSmallFloat(Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      op->getNumResults() != 1 ||
      isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp,
          arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
    return false;
  if (isa<arith::TruncFOp>(op) &&
      getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth() > 64)
    return false;
  return llvm::any_of(op->getOperandTypes(), isSmallFloat) ||
         isSmallFloat(op->getResultTypes().front());
}

/// LLVM would assume that the processor is in that mode, and not set it.
static bool hasRoundingMode(Operation *op) {
  auto cast = dyn_cast<arith::TruncFOp>(op);
  return cast && cast.getRoundingmode();
}

static bool needsExpansion(Operation *op) {
  if ((isa<math::RsqrtOp>(op) || !getIntrinsic(op).empty()) &&
      op->getParentOfType<gpu::GPUModuleOp>())
    return true;
  return isa<math::IPowIOp, math::FPowIOp, math::IsInfOp, math::IsNormalOp>(
             op) ||
         computesSmallFloat(op);
}

static Value resizeFloat(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isSmallFloat(type)) {
    if (!value.getType().isF64())
      value = resizeFloat(b, value, b.getF32Type());
    return encodeSmallFloat(b, value, cast<FloatType>(type));
  }
  if (isSmallFloat(value.getType()))
    return resizeFloat(b, decodeSmallFloat(b, value), type);
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, value);
  return arith::TruncFOp::create(b, type, value);
}

/// Builds what `op` computes for one element, of the given type.
static Value expand(ImplicitLocOpBuilder &b, Operation *op,
                    SmallVector<Value> operands, Type type) {
  if (hasRoundingMode(op))
    return buildScalarCast(b, b.getLoc(), operands[0],
                           {{operands[0].getType()},
                            {type},
                            getRounding(cast<arith::TruncFOp>(op))});
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return resizeFloat(b, operands[0], type);
  for (Value &operand : operands)
    if (isSmallFloat(operand.getType()))
      operand = decodeSmallFloat(b, operand);
  auto getFormat = [&]() -> const llvm::fltSemantics & {
    return getSemantics(getElementTypeOrSelf(op->getOperand(0)));
  };
  Value x = operands.front(), y = operands.back();
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](math::IPowIOp) { return buildIntegerPower(b, x, y); })
          .Case([&](math::FPowIOp) { return buildFloatPower(b, x, y); })
          .Case([&](math::RsqrtOp) {
            return buildReciprocal(b, call(b, "llvm.sqrt", x));
          })
          .Case([&](math::IsInfOp) {
            return buildIsWithin(b, x, APFloat(INFINITY), APFloat(INFINITY));
          })
          .Case([&](math::IsNormalOp) {
            return buildIsWithin(b, x,
                                 APFloat::getSmallestNormalized(getFormat()),
                                 APFloat::getLargest(getFormat()));
          })
          .Default([&](Operation *) -> Value {
            if (StringRef name = getIntrinsic(op); !name.empty())
              return call(b, name, x);
            Type wide = isSmallFloat(type) ? b.getF32Type() : type;
            return b
                .OpBuilder::create(b.getLoc(), op->getName().getIdentifier(),
                                   operands, wide, op->getAttrs())
                ->getResult(0);
          });
  return resizeFloat(b, result, type);
}

static Value expandEachElement(ImplicitLocOpBuilder &b, Operation *op) {
  Type type = op->getResultTypes().front();
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return expand(b, op, op->getOperands(), type);
  Value result = arith::ConstantOp::create(b, b.getZeroAttr(type));
  SmallVector<int64_t> strides = computeStrides(vector.getShape());
  for (int64_t index : llvm::seq(vector.getNumElements())) {
    SmallVector<int64_t> position = delinearize(index, strides);
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands)
      operand = vector::ExtractOp::create(b, operand, position);
    result = vector::InsertOp::create(
        b, expand(b, op, operands, vector.getElementType()), result, position);
  }
  return result;
}

static void expandAll(ModuleOp root, function_ref<bool(Operation *)> isChosen) {
  root.walk([&](Operation *op) {
    if (!isChosen(op))
      return;
    if (auto vector = dyn_cast<VectorType>(op->getResultTypes().front());
        vector && vector.isScalable())
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    op->getResult(0).replaceAllUsesWith(expandEachElement(b, op));
    op->erase();
  });
}

void gpu_lowering::expandArithmetic(ModuleOp root) {
  // A rounding expands to ops that may need expanding themselves.
  expandAll(root, hasRoundingMode);
  expandAll(root, needsExpansion);
}
