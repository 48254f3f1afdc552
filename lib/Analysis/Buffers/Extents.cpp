//===- Extents.cpp - Reads integers and shapes as expressions -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Buffers/Extents.h"

#include "Planning/Ranges/Expressions.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;
using ranges::ExprId;
using ranges::Number;
using ranges::Operator;

/// A range this wide comes from an integer type's limits, not from a bound.
static constexpr int64_t smallestNonBound = std::numeric_limits<int32_t>::max();

/// A carried value that has grown in this many rounds may be anything. After
/// `maxRounds`, they all may.
static constexpr unsigned maxGrowths = 3, maxRounds = 8;

ArrayAttr stow::getDeclaredBound(Value buffer) {
  if (Operation *op = buffer.getDefiningOp())
    return op->getAttrOfType<ArrayAttr>(annotation::bound);
  auto argument = cast<BlockArgument>(buffer);
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (!function || !argument.getOwner()->isEntryBlock())
    return {};
  for (StringRef name : {annotation::bound, annotation::passedBound})
    if (auto bound =
            function.getArgAttrOfType<ArrayAttr>(argument.getArgNumber(), name))
      return bound;
  return {};
}

/// Null for what is not a ranked buffer or tensor.
static ShapedType getRankedType(Value value) {
  return isa<MemRefType, RankedTensorType>(value.getType())
             ? cast<ShapedType>(value.getType())
             : nullptr;
}

static std::optional<Operator> getOperator(Operation *op) {
  auto is = [](Operator kind) { return [kind](Operation *) { return kind; }; };
  return TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case<arith::AddIOp>(is(Operator::Add))
      .Case<arith::SubIOp>(is(Operator::Sub))
      .Case<arith::MulIOp>(is(Operator::Mul))
      .Case<arith::DivSIOp>(is(Operator::DivS))
      .Case<arith::DivUIOp>(is(Operator::DivU))
      .Case<arith::FloorDivSIOp>(is(Operator::FloorDivS))
      .Case<arith::CeilDivSIOp>(is(Operator::CeilDivS))
      .Case<arith::CeilDivUIOp>(is(Operator::CeilDivU))
      .Case<arith::RemSIOp>(is(Operator::RemS))
      .Case<arith::RemUIOp>(is(Operator::RemU))
      .Case<arith::MinSIOp>(is(Operator::MinS))
      .Case<arith::MinUIOp>(is(Operator::MinU))
      .Case<arith::MaxSIOp>(is(Operator::MaxS))
      .Case<arith::MaxUIOp>(is(Operator::MaxU))
      .Case<arith::AndIOp>(is(Operator::And))
      .Case<arith::OrIOp>(is(Operator::Or))
      .Case<arith::XOrIOp>(is(Operator::Xor))
      .Case<arith::ShLIOp>(is(Operator::Shl))
      .Case<arith::ShRSIOp>(is(Operator::ShrS))
      .Case<arith::ShRUIOp>(is(Operator::ShrU))
      .Default(std::nullopt);
}

static Operator getOperator(AffineExprKind kind) {
  switch (kind) {
  case AffineExprKind::Add:
    return Operator::Add;
  case AffineExprKind::Mul:
    return Operator::Mul;
  case AffineExprKind::Mod:
    return Operator::Mod;
  case AffineExprKind::FloorDiv:
    return Operator::FloorDivS;
  case AffineExprKind::CeilDiv:
    return Operator::CeilDivS;
  default:
    llvm_unreachable("not a binary expression");
  }
}

namespace {
/// Gives an expression to each integer, and to each extent of a buffer or
/// tensor.
///
/// A value that a loop carries is first taken to stay within what enters the
/// loop. Where a back edge brings more, the function is read again.
class ExtentReader {
public:
  ExtentReader(const Timeline &timeline, unsigned indexWidth, bool estimates)
      : timeline(timeline), indexWidth(indexWidth), estimates(estimates) {}

  Extents run();

private:
  /// One for an integer, one for each extent of a buffer, or else none.
  using Parts = SmallVector<ExprId, 2>;
  /// What back edges have brought to a carried value.
  struct Growth {
    SmallVector<ranges::Range, 0> ranges;
    unsigned count = 0;
  };

  unsigned getWidth(Type type) const;
  Parts makeUnknown(Value value);
  Parts get(Value value);
  ExprId getIndex(OpFoldResult index);
  Parts getIndices(ArrayRef<OpFoldResult> indices);
  ExprId add(Operator op, ExprId a, ExprId b, bool isIndex = true) {
    return exprs.add(op, a, b, /*mayOverflow=*/!(estimates && isIndex));
  }

  ExprId readAffine(AffineExpr expr, AffineMap map, ValueRange operands);
  ExprId readAffine(AffineMap map, ValueRange operands, Operator combiner);
  std::optional<ExprId> readInteger(OpResult result);
  std::optional<Parts> readShape(OpResult result);
  Parts askInterfaces(OpResult result);
  void setShape(Value buffer, Parts extents);
  void readCounters(LoopLikeOpInterface loop);
  void readMerge(Value value, bool staysRelated);
  void read(Region &region);
  void read(Operation *op);
  bool widenCarriedValues();
  void findSources();

  const Timeline &timeline;
  unsigned indexWidth;
  bool estimates;
  /// What control flow passes to a value. Null stands for something unknown.
  DenseMap<Value, SmallVector<OpOperand *, 2>> sources;
  DenseMap<Value, Growth> growths;
  unsigned round = 0;

  // The rest is for one round.
  ranges::Expressions exprs;
  DenseMap<Value, Parts> known;
  SmallVector<std::pair<Value, OpOperand *>> backEdges;
  /// For the size of a slice in a block, the extent of its source.
  DenseMap<std::pair<Value, Block *>, ExprId> slicedExtents;
  /// Expressions that stem from a `stow.bound`, and so may be of any size.
  DenseSet<ExprId> declared;
  /// The parts of the current affine map. Upstream writes `a mod b` as
  /// `a - a floordiv b * b`, which has a bound only if both `a` are one.
  DenseMap<AffineExpr, ExprId> affineParts;
  Extents result;
};
} // namespace

/// Zero for what is not followed as an integer.
unsigned ExtentReader::getWidth(Type type) const {
  if (type.isIndex())
    return indexWidth;
  return type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64
             ? type.getIntOrFloatBitWidth()
             : 0;
}

ExtentReader::Parts ExtentReader::makeUnknown(Value value) {
  if (unsigned width = getWidth(value.getType()))
    return {exprs.addUnknown(ranges::Range::getFull(width))};
  Parts parts;
  ShapedType type = getRankedType(value);
  for (int64_t extent : type ? type.getShape() : ArrayRef<int64_t>())
    parts.push_back(
        ShapedType::isStatic(extent)
            ? exprs.addConstant(indexWidth, extent)
            : exprs.addUnknown(ranges::Range::wrap(
                  indexWidth,
                  {Number(0),
                   ranges::Range::getFull(indexWidth).asSigned.most})));
  return parts;
}

ExtentReader::Parts ExtentReader::get(Value value) {
  auto [entry, isNew] = known.try_emplace(value);
  if (isNew)
    entry->second = makeUnknown(value);
  return entry->second;
}

ExprId ExtentReader::getIndex(OpFoldResult index) {
  if (auto value = dyn_cast<Value>(index))
    return get(value).front();
  return exprs.addConstant(indexWidth, *getConstantIntValue(index));
}

ExtentReader::Parts ExtentReader::getIndices(ArrayRef<OpFoldResult> indices) {
  return llvm::map_to_vector<2>(
      indices, [&](OpFoldResult index) { return getIndex(index); });
}

ExprId ExtentReader::readAffine(AffineExpr expr, AffineMap map,
                                ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return exprs.addConstant(indexWidth, constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return getIndex(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return getIndex(operands[map.getNumDims() + symbol.getPosition()]);
  if (auto seen = affineParts.find(expr); seen != affineParts.end())
    return seen->second;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  ExprId left = readAffine(binary.getLHS(), map, operands);
  ExprId right = readAffine(binary.getRHS(), map, operands);
  return affineParts[expr] = add(getOperator(expr.getKind()), left, right);
}

ExprId ExtentReader::readAffine(AffineMap map, ValueRange operands,
                                Operator combiner) {
  affineParts.clear();
  ExprId combined = readAffine(map.getResult(0), map, operands);
  for (AffineExpr expr : map.getResults().drop_front())
    combined = add(combiner, combined, readAffine(expr, map, operands));
  return combined;
}

std::optional<ExprId> ExtentReader::readInteger(OpResult result) {
  Operation *op = result.getOwner();
  unsigned width = getWidth(result.getType());
  if (APInt value; matchPattern(result, m_ConstantInt(&value)))
    return exprs.addConstant(width, value.getSExtValue());
  if (std::optional<Operator> kind = getOperator(op)) {
    ExprId left = get(op->getOperand(0)).front();
    return add(*kind, left, get(op->getOperand(1)).front(),
               result.getType().isIndex());
  }
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op)) {
    if (!getWidth(op->getOperand(0).getType()))
      return get(result).front();
    return exprs.addCast(get(op->getOperand(0)).front(), width,
                         isa<arith::IndexCastOp, arith::ExtSIOp>(op));
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return readAffine(apply.getMap(), apply.getOperands(), Operator::MinS);
  if (auto min = dyn_cast<affine::AffineMinOp>(op))
    return readAffine(min.getMap(), min.getOperands(), Operator::MinS);
  if (auto max = dyn_cast<affine::AffineMaxOp>(op))
    return readAffine(max.getMap(), max.getOperands(), Operator::MaxS);

  auto dim = dyn_cast<ShapedDimOpInterface>(op);
  Parts extents = dim ? get(dim.getShapedValue()) : Parts();
  if (extents.empty())
    return std::nullopt;
  std::optional<int64_t> index = getConstantIntValue(dim.getDimension());
  return index && uint64_t(*index) < extents.size() ? extents[*index]
                                                    : exprs.addChoice(extents);
}

std::optional<ExtentReader::Parts> ExtentReader::readShape(OpResult result) {
  auto type = getRankedType(result);
  auto withSizes = [&](ValueRange sizes) {
    return getIndices(
        getMixedValues(type.getShape(), sizes, type.getContext()));
  };
  return TypeSwitch<Operation *, std::optional<Parts>>(result.getOwner())
      .Case<memref::AllocOp, memref::AllocaOp>([&](auto alloc) {
        Parts extents = withSizes(alloc.getDynamicSizes());
        for (auto [extent, size] : llvm::zip(extents, alloc.getMixedSizes()))
          if (auto sliced = slicedExtents.find(
                  {dyn_cast<Value>(size), alloc->getBlock()});
              sliced != slicedExtents.end())
            extent = add(Operator::MinS, extent, sliced->second);
        return extents;
      })
      .Case<tensor::EmptyOp, tensor::GenerateOp>(
          [&](Operation *op) { return withSizes(op->getOperands()); })
      .Case([&](tensor::PadOp pad) {
        Parts extents = get(pad.getSource());
        for (auto [extent, low, high] :
             llvm::zip(extents, getIndices(pad.getMixedLowPad()),
                       getIndices(pad.getMixedHighPad())))
          extent = add(Operator::Add, add(Operator::Add, extent, low), high);
        return extents;
      })
      .Case([&](memref::ViewOp view) { return withSizes(view.getSizes()); })
      .Case([&](memref::ReinterpretCastOp cast) {
        return getIndices(cast.getMixedSizes());
      })
      .Case<memref::ExpandShapeOp, tensor::ExpandShapeOp>(
          [&](auto expand) { return getIndices(expand.getMixedOutputShape()); })
      .Case<memref::SubViewOp, tensor::ExtractSliceOp>([&](auto slice) {
        llvm::SmallBitVector dropped = slice.getDroppedDims();
        Parts extents;
        for (auto [dim, size, stride, whole] :
             llvm::enumerate(slice.getMixedSizes(), slice.getStaticStrides(),
                             get(slice.getSource()))) {
          if (estimates && isa<Value>(size) && stride > 0 &&
              exprs.getRange(whole).asSigned.most < smallestNonBound)
            slicedExtents[{cast<Value>(size), slice->getBlock()}] = whole;
          if (!dropped[dim])
            extents.push_back(getIndex(size));
        }
        return extents;
      })
      .Case<memref::CollapseShapeOp, tensor::CollapseShapeOp>(
          [&](auto collapse) {
            Parts source = get(collapse.getSrc()), extents;
            for (ArrayRef<int64_t> group : collapse.getReassociationIndices()) {
              ExprId &product = extents.emplace_back(source[group.front()]);
              for (int64_t dim : group.drop_front())
                product = add(Operator::Mul, product, source[dim]);
            }
            return extents;
          })
      .Case([&](memref::TransposeOp transpose) {
        return Parts(applyPermutationMap<ExprId>(transpose.getPermutation(),
                                                 get(transpose.getIn())));
      })
      .Case<memref::CastOp, memref::MemorySpaceCastOp,
            memref::AssumeAlignmentOp, tensor::CastOp>([&](Operation *cast) {
        Value source = cast->getOperand(0);
        return get(getRankedType(source) ? source : result);
      })
      .Case([&](DestinationStyleOpInterface op) {
        return get(op.getTiedOpOperand(result)->get());
      })
      .Default(std::nullopt);
}

/// What an op for which we have no rule says of its own result.
ExtentReader::Parts ExtentReader::askInterfaces(OpResult result) {
  Operation *op = result.getOwner();
  Parts parts = get(result);
  auto isInteger = [&](Type type) { return getWidth(type) > 0; };
  if (auto inferrable = dyn_cast<InferIntRangeInterface>(op);
      inferrable && isInteger(result.getType()) &&
      llvm::all_of(op->getOperandTypes(), isInteger)) {
    SmallVector<IntegerValueRange> operands;
    for (Value operand : op->getOperands()) {
      const ranges::Range &range = exprs.getRange(get(operand).front());
      auto toBits = [&](const Number &number) {
        return APInt(range.width, int64_t(number), /*isSigned=*/true);
      };
      operands.push_back(ConstantIntRanges::fromSigned(
          toBits(range.asSigned.least), toBits(range.asSigned.most)));
    }
    inferrable.inferResultRangesFromOptional(
        operands, [&](Value value, const IntegerValueRange &range) {
          if (value == result && !range.isUninitialized())
            parts = {exprs.addUnknown(ranges::Range::wrap(
                getWidth(value.getType()),
                {Number(range.getValue().smin().getSExtValue()),
                 Number(range.getValue().smax().getSExtValue())}))};
        });
    return parts;
  }

  // Upstream's models of linalg ops crash on scalar operands.
  if (isa<TensorType>(result.getType()) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
      !isa<ValueBoundsOpInterface>(op) || isa<linalg::IndexOp>(op) ||
      result.getType().isSignlessInteger())
    return parts;
  using Constraints = ValueBoundsConstraintSet;
  for (auto [dim, part] : llvm::enumerate(parts)) {
    FailureOr<int64_t> most = Constraints::computeConstantBound(
        presburger::BoundType::UB,
        result.getType().isIndex() ? Constraints::Variable(Value(result))
                                   : Constraints::Variable(result, dim),
        [&](Value value, std::optional<int64_t>, Constraints &) {
          return value.getDefiningOp() != op;
        },
        /*closedUB=*/true);
    if (succeeded(most))
      part = add(Operator::MinS, part, exprs.addConstant(indexWidth, *most));
  }
  return parts;
}

/// Adds what the buffer's type and its `stow.bound` say, and notes the bounds.
void ExtentReader::setShape(Value buffer, Parts extents) {
  SmallVector<int64_t> shape(getRankedType(buffer).getShape());
  ArrayAttr bound = getDeclaredBound(buffer);
  Number widest = ranges::Range::getFull(indexWidth).asSigned.most;
  for (auto [dim, extent, most] : llvm::enumerate(extents, shape)) {
    if (ShapedType::isStatic(most)) {
      extent = exprs.addConstant(indexWidth, most);
      continue;
    }
    bool isDeclared = bound || declared.contains(extent);
    // A negative extent is undefined.
    if (exprs.getRange(extent).asSigned.least < 0)
      extent = add(Operator::MaxS, extent, exprs.addConstant(indexWidth, 0));
    if (bound) {
      Number limit(cast<IntegerAttr>(bound[dim]).getInt());
      extent =
          add(Operator::MinS, extent,
              exprs.addConstant(indexWidth, int64_t(std::min(limit, widest))));
    }
    if (isDeclared)
      declared.insert(extent);
    const Number &largest = exprs.getRange(extent).asSigned.most;
    if (isDeclared || largest < smallestNonBound)
      most = int64_t(largest);
  }
  known[buffer] = std::move(extents);
  result.shapes[buffer] = std::move(shape);
}

void ExtentReader::readCounters(LoopLikeOpInterface loop) {
  auto variables = loop.getLoopInductionVars();
  if (!variables || variables->empty() ||
      !getWidth(variables->front().getType()))
    return;
  Parts lower, upper;
  if (auto affineLoop = dyn_cast<affine::AffineForOp>(*loop)) {
    lower = {readAffine(affineLoop.getLowerBoundMap(),
                        affineLoop.getLowerBoundOperands(), Operator::MaxS)};
    upper = {readAffine(affineLoop.getUpperBoundMap(),
                        affineLoop.getUpperBoundOperands(), Operator::MinS)};
  } else if (loop.getLoopLowerBounds() && loop.getLoopUpperBounds()) {
    lower = getIndices(*loop.getLoopLowerBounds());
    upper = getIndices(*loop.getLoopUpperBounds());
  }
  auto steps = loop.getLoopSteps();
  if (lower.empty() || !steps)
    return;

  auto forLoop = dyn_cast<scf::ForOp>(*loop);
  bool isBounded = true;
  Number count(1);
  for (auto [variable, from, to, step] :
       llvm::zip_equal(*variables, lower, upper, getIndices(*steps))) {
    // The interface does not tell that scf.for may compare without signs.
    if (forLoop && forLoop.getUnsignedCmp() &&
        std::min(exprs.getRange(from).asSigned.least,
                 exprs.getRange(to).asSigned.least) < 0)
      return;
    known[variable] = {exprs.addCounter(from, to)};
    // A difference that has wrapped round is still right without its sign.
    Number distance = std::min(
        exprs.getRange(to).asSigned.most - exprs.getRange(from).asSigned.least,
        exprs.getRange(exprs.add(Operator::Sub, to, from)).asUnsigned.most);
    isBounded &=
        distance < smallestNonBound ||
        (exprs.getRange(to).isConstant() && exprs.getRange(from).isConstant());
    count *= ceilDiv(std::max(distance, Number(0)),
                     std::max(exprs.getRange(step).asSigned.least, Number(1)));
  }
  if (isBounded && count <= INT64_MAX)
    result.tripCounts[loop] = int64_t(count);
}

/// Reads a value that control flow defines. Unless it `staysRelated`, it may
/// stem from an earlier trip, so that facts about other values do not apply.
void ExtentReader::readMerge(Value value, bool staysRelated) {
  Parts parts = get(value);
  SmallVector<Parts> incoming;
  SmallVector<OpOperand *> later;
  ArrayRef<OpOperand *> operands = sources[value];
  bool isKnown = !parts.empty() && !llvm::is_contained(operands, nullptr);
  for (OpOperand *source : isKnown ? operands : ArrayRef<OpOperand *>()) {
    isKnown &= source->get().getType() == value.getType();
    if (timeline.getSpan(source->getOwner()).begin <
        timeline.getDefinitionTick(value))
      incoming.push_back(get(source->get()));
    else
      later.push_back(source);
  }
  Growth growth = growths.lookup(value);
  if (!later.empty())
    isKnown &= growth.count < maxGrowths && round < maxRounds;

  if (isKnown && !incoming.empty()) {
    for (auto [index, part] : llvm::enumerate(parts)) {
      Parts choices;
      for (const Parts &source : incoming)
        choices.push_back(source[index]);
      part = exprs.addChoice(choices);
      if (staysRelated && later.empty())
        continue;
      ranges::Range range = exprs.getRange(part);
      part = exprs.addUnknown(
          growth.ranges.empty() ? range : range.unite(growth.ranges[index]));
    }
    for (OpOperand *source : later)
      backEdges.emplace_back(value, source);
  }
  if (getRankedType(value))
    setShape(value, std::move(parts));
  else
    known[value] = std::move(parts);
}

static bool isWorthReading(Value value) {
  ShapedType type = getRankedType(value);
  return type ? !type.hasStaticShape() : value.getType().isIntOrIndex();
}

void ExtentReader::read(Region &region) {
  for (Block *block : timeline.getBlocks(region)) {
    for (Value argument : block->getArguments())
      if (isWorthReading(argument) && !known.contains(argument))
        readMerge(argument, /*staysRelated=*/false);
    for (Operation &op : *block)
      read(&op);
  }
}

void ExtentReader::read(Operation *op) {
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    readCounters(loop);
  for (Region &region : op->getRegions())
    read(region);

  for (OpResult value : op->getResults()) {
    if (!isWorthReading(value))
      continue;
    auto askOrGiveUp = [&] {
      return estimates ? askInterfaces(value) : get(value);
    };
    if (isa<RegionBranchOpInterface, SelectLikeOpInterface>(op)) {
      readMerge(value,
                op->getNumRegions() == 0 || !Timeline::mayRepeatRegions(op));
    } else if (getRankedType(value)) {
      std::optional<Parts> extents = readShape(value);
      setShape(value, extents ? *extents : askOrGiveUp());
    } else if (getWidth(value.getType())) {
      std::optional<ExprId> expr = readInteger(value);
      Parts parts = expr ? Parts{*expr} : askOrGiveUp();
      known[value] = std::move(parts);
    }
  }
}

/// Tells whether a back edge brings a value that was not allowed for.
bool ExtentReader::widenCarriedValues() {
  DenseSet<Value> grown;
  for (auto [value, source] : backEdges) {
    Parts assumed = get(value);
    for (auto [index, brought] : llvm::enumerate(get(source->get()))) {
      if (exprs.getRange(assumed[index]).contains(exprs.getRange(brought)))
        continue;
      Growth &growth = growths[value];
      growth.count += grown.insert(value).second;
      if (growth.ranges.empty())
        for (ExprId part : assumed)
          growth.ranges.push_back(exprs.getRange(part));
      growth.ranges[index] =
          growth.ranges[index].unite(exprs.getRange(brought));
    }
  }
  return !grown.empty();
}

void ExtentReader::findSources() {
  for (Operation *op : timeline.getOps()) {
    if (auto select = dyn_cast<SelectLikeOpInterface>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (operand.get() == select.getTrueValue() ||
            operand.get() == select.getFalseValue())
          sources[op->getResult(0)].push_back(&operand);

    // The results of a parallel loop are reduced, not passed on.
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op);
        branch && !op->hasTrait<OpTrait::HasParallelRegion>() &&
        !isa<affine::AffineParallelOp>(op)) {
      RegionBranchSuccessorMapping flow;
      branch.getSuccessorOperandInputMapping(flow);
      for (auto &[operand, targets] : flow)
        for (Value target : targets)
          sources[target].push_back(operand);
    }

    auto branch = dyn_cast<BranchOpInterface>(op);
    for (auto [index, block] : llvm::enumerate(op->getSuccessors()))
      for (BlockArgument argument : block->getArguments()) {
        OpOperand *source = nullptr;
        if (branch) {
          SuccessorOperands passed = branch.getSuccessorOperands(index);
          if (!passed.isOperandProduced(argument.getArgNumber()))
            source = &op->getOpOperand(
                passed.getOperandIndex(argument.getArgNumber()));
        }
        sources[argument].push_back(source);
      }
  }

  // The search for a bound depends on this order, which the mapping lacks.
  auto getPlace = [&](OpOperand *operand) {
    return operand ? std::pair(timeline.getSpan(operand->getOwner()).begin,
                               operand->getOperandNumber())
                   : std::pair<int64_t, unsigned>();
  };
  for (auto &operands : llvm::make_second_range(sources))
    llvm::sort(operands, [&](OpOperand *a, OpOperand *b) {
      return getPlace(a) < getPlace(b);
    });
}

Extents ExtentReader::run() {
  if (timeline.getOps().empty())
    return result;
  findSources();
  do {
    ++round;
    exprs = {};
    known.clear();
    backEdges.clear();
    slicedExtents.clear();
    declared.clear();
    result = Extents();
    read(*timeline.getOps().front()->getParentRegion());
  } while (widenCarriedValues());
  return std::move(result);
}

Extents stow::proveExtents(const Timeline &timeline, unsigned indexWidth) {
  return ExtentReader(timeline, indexWidth, /*estimates=*/false).run();
}

Extents stow::estimateExtents(const Timeline &timeline) {
  return ExtentReader(timeline, /*indexWidth=*/64, /*estimates=*/true).run();
}
