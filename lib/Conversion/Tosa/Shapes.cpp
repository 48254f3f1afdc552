//===- Shapes.cpp - Infer the shapes of TOSA ops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A value whose type is refined is cast back to the type that it had, so the IR
// stays valid. Ops that can take any shape then look through such casts.

#include "Conversion/Tosa/Steps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ShapeUtils.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace stow;
using namespace stow::tosa_lowering;

using tosa::ValueKnowledge;

static LogicalResult inferRegion(Region &region);

static LogicalResult inferRegions(Operation *op) {
  return success(llvm::all_of(op->getRegions(), [](Region &region) {
    return succeeded(inferRegion(region));
  }));
}

static bool isOpen(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

static bool hasEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getEncoding();
}

/// The type with all that either of the two says. Null if they disagree.
static Type join(Type a, Type b) {
  if (a == b)
    return a;
  ValueKnowledge both =
      ValueKnowledge::join(ValueKnowledge::getKnowledgeFromType(a),
                           ValueKnowledge::getKnowledgeFromType(b));
  return both ? both.getType() : Type();
}

/// The type with what both of the two say.
static Type meet(Type a, Type b) {
  if (a == b)
    return a;
  return ValueKnowledge::meet(ValueKnowledge::getKnowledgeFromType(a),
                              ValueKnowledge::getKnowledgeFromType(b))
      .getType();
}

/// Makes the operand a value whose type says all that its casts tell.
static void sharpen(OpOperand &operand) {
  Value best = operand.get(), value = best;
  Type known = best.getType();
  while (auto cast = value.getDefiningOp<tensor::CastOp>()) {
    value = cast.getSource();
    Type more = join(known, value.getType());
    if (!more || hasEncoding(known) || hasEncoding(value.getType()))
      break;
    known = more;
    if (isa<RankedTensorType>(value.getType()) || value.getType() == known)
      best = value;
  }
  OpBuilder builder(operand.getOwner());
  operand.set(castTo(builder, known, best));
}

static void setOperandType(OpOperand &operand, Type type) {
  OpBuilder builder(operand.getOwner());
  operand.set(castTo(builder, type, operand.get()));
}

static void retype(Value value, Type type) {
  Type old = value.getType();
  if (old == type)
    return;
  value.setType(type);
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Value cast = castTo(builder, old, value);
  value.replaceAllUsesExcept(cast, cast.getDefiningOp());
}

/// Upstream gives up on a broadcast of a dynamic extent with a static one.
static ShapedTypeComponents inferBroadcast(Operation *op) {
  SmallVector<int64_t> shape;
  for (Value operand : op->getOperands().drop_back(isa<tosa::MulOp>(op))) {
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    if (!type || !OpTrait::util::getBroadcastedShape(SmallVector(shape),
                                                     type.getShape(), shape))
      return {};
  }
  return ShapedTypeComponents(shape);
}

/// One for each result, or none.
static SmallVector<ShapedTypeComponents> inferResults(Operation *op) {
  if (isa<tosa::NegateOp, tosa::ScatterOp>(op))
    return {cast<ShapedType>(op->getOperand(0).getType())};
  if (op->hasTrait<OpTrait::ResultsBroadcastableShape>() ||
      isa<tosa::MulOp>(op))
    return {inferBroadcast(op)};
  SmallVector<ShapedTypeComponents> shapes;
  auto inferring = dyn_cast<InferShapedTypeOpInterface>(op);
  if (!inferring ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) ||
      failed(inferring.inferReturnTypeComponents(
          op->getContext(), std::nullopt, op->getOperands(),
          op->getDiscardableAttrDictionary(), op->getPropertiesStorage(),
          op->getRegions(), shapes)))
    return {};
  return shapes;
}

/// Upstream takes the batch from the values alone.
static void shareBatch(tosa::GatherOp op) {
  auto values = dyn_cast<RankedTensorType>(op.getValues().getType());
  auto indices = dyn_cast<RankedTensorType>(op.getIndices().getType());
  if (!values || !indices || !values.isDynamicDim(0))
    return;
  SmallVector<int64_t> shape(values.getShape());
  shape.front() = indices.getDimSize(0);
  setOperandType(op.getValuesMutable(), values.clone(shape));
}

/// Upstream takes the shape from the real part alone.
static void shareShape(tosa::FFT2dOp op) {
  if (Type both =
          join(op.getInputReal().getType(), op.getInputImag().getType()))
    for (OpOperand &part : op->getOpOperands())
      setOperandType(part, both);
}

/// Operands that have just got their shapes may show that the op is wrong. Its
/// results are not refined yet, so they are left out of this.
static LogicalResult verifyOperands(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
    return success();
  SmallVector<Type> types(op->getResultTypes());
  for (Value result : op->getResults())
    if (isa<TensorType>(result.getType()))
      result.setType(UnrankedTensorType::get(getElementTypeOrSelf(result)));
  LogicalResult verified = op->getName().verifyInvariants(op);
  for (auto [result, type] : llvm::zip_equal(op->getResults(), types))
    result.setType(type);
  return verified;
}

static LogicalResult inferOp(Operation *op) {
  if (llvm::none_of(op->getOperandTypes(), isOpen) &&
      llvm::none_of(op->getResultTypes(), isOpen))
    return success();
  llvm::for_each(op->getOpOperands(), sharpen);
  if (auto gather = dyn_cast<tosa::GatherOp>(op))
    shareBatch(gather);
  if (auto fft = dyn_cast<tosa::FFT2dOp>(op))
    shareShape(fft);
  if (failed(verifyOperands(op)))
    return failure();
  for (auto [result, shape] : llvm::zip(op->getResults(), inferResults(op))) {
    if (!shape.hasRank())
      continue;
    Type type =
        RankedTensorType::get(shape.getDims(), getElementTypeOrSelf(result));
    if (!join(type, result.getType()))
      return emitError(op->getLoc(), "the operands of '")
             << op->getName() << "' give a " << type << ", not a "
             << result.getType();
    retype(result, type);
  }
  return success();
}

static LogicalResult inferIf(scf::IfOp op) {
  if (failed(inferRegions(op)))
    return failure();
  for (OpResult result : op.getResults()) {
    if (!isOpen(result.getType()))
      continue;
    OpOperand &a = op.thenYield()->getOpOperand(result.getResultNumber());
    OpOperand &b = op.elseYield()->getOpOperand(result.getResultNumber());
    sharpen(a);
    sharpen(b);
    Type type = meet(a.get().getType(), b.get().getType());
    setOperandType(a, type);
    setOperandType(b, type);
    retype(result, type);
  }
  return success();
}

/// Infers one trip of the loop, which starts with values of these types.
static LogicalResult inferTrip(scf::WhileOp op, TypeRange types) {
  for (auto [argument, type] : llvm::zip(op.getBeforeArguments(), types))
    retype(argument, type);
  if (failed(inferRegion(op.getBefore())))
    return failure();
  for (auto [passed, argument, result] :
       llvm::zip(op.getConditionOp().getArgsMutable(), op.getAfterArguments(),
                 op.getResults())) {
    sharpen(passed);
    retype(argument, passed.get().getType());
    retype(result, passed.get().getType());
  }
  if (failed(inferRegion(op.getAfter())))
    return failure();
  llvm::for_each(op.getYieldOp()->getOpOperands(), sharpen);
  return success();
}

/// Assumes that each trip starts with the types of the first, and tries that on
/// a copy. Where a trip yields another extent, it tries again with less.
static LogicalResult inferWhile(scf::WhileOp op) {
  llvm::for_each(op->getOpOperands(), sharpen);
  SmallVector<Type> types(op->getOperandTypes());
  IRRewriter rewriter(op);
  while (true) {
    auto trial = cast<scf::WhileOp>(rewriter.clone(*op));
    if (failed(inferTrip(trial, types)))
      return failure();
    bool holds = true;
    for (auto [type, yielded] :
         llvm::zip(types, trial.getYieldOp()->getOperandTypes())) {
      Type wider = meet(type, yielded);
      holds &= wider == type;
      type = wider;
    }
    if (!holds) {
      for (Operation *cast : llvm::to_vector(trial->getUsers()))
        cast->erase();
      trial.erase();
      continue;
    }
    for (Operation *source :
         {trial.getOperation(), trial.getYieldOp().getOperation()})
      for (auto [operand, type] : llvm::zip(source->getOpOperands(), types))
        setOperandType(operand, type);
    SmallVector<Value> results;
    for (auto [type, result] :
         llvm::zip(op.getResultTypes(), trial.getResults()))
      results.push_back(castTo(rewriter, type, result));
    rewriter.replaceOp(op, results);
    return success();
  }
}

static LogicalResult inferRegion(Region &region) {
  // The ops that inference makes need none themselves.
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(region.getOps()))) {
    auto loop = dyn_cast<scf::WhileOp>(op);
    auto branch = dyn_cast<scf::IfOp>(op);
    if (failed(isTosa(op) ? inferOp(op)
               : loop     ? inferWhile(loop)
               : branch   ? inferIf(branch)
                          : inferRegions(op)))
      return failure();
  }
  return success();
}

LogicalResult tosa_lowering::inferShapes(Operation *function) {
  if (failed(inferRegions(function)))
    return failure();
  // No cast through an unranked type may stay where a ranked one will do.
  function->walk([](tensor::CastOp cast) {
    sharpen(cast.getSourceMutable());
    if (cast.getType() == cast.getSource().getType())
      cast.replaceAllUsesWith(cast.getSource());
  });
  function->walk<WalkOrder::PostOrder, ReverseIterator>(
      [](tensor::CastOp cast) {
        if (cast.use_empty())
          cast.erase();
      });
  return success();
}
