//===- Axes.cpp - The directions in which an op can be split --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/Axes.h"

#include "Analysis/Tensors/ExtentSources.h"
#include "Analysis/Tensors/TensorGraph.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "stow/Dialect/Interfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;
using model::Access;
using model::Axis;

using Axes = SmallVector<Axis, 0>;

static ArrayRef<int64_t> getShape(Value value) {
  return cast<RankedTensorType>(value.getType()).getShape();
}

/// An axis along a dimension of the only result, with no access yet.
static Axis &addAxis(Axes &axes, Operation *op, unsigned dim) {
  Axis &axis = axes.emplace_back();
  axis.loop = dim;
  axis.resultDims = {dim};
  axis.accesses.resize(op->getNumOperands());
  return axis;
}

/// Adds `factor * expr` to `terms`, which holds a coefficient for each loop and
/// then a constant. Fails unless that is a sum without negative terms.
static bool addTerms(AffineExpr expr, int64_t factor,
                     MutableArrayRef<int64_t> terms) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return (terms[dim.getPosition()] += factor) > 0;
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return (terms.back() += factor * constant.getValue()) >= 0;
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return addTerms(binary.getLHS(), factor, terms) &&
           addTerms(binary.getRHS(), factor, terms);
  if (expr.getKind() != AffineExprKind::Mul)
    return false;
  auto scale = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return scale && addTerms(binary.getLHS(), factor * scale.getValue(), terms);
}

/// Sets `access` if `map` depends on the loop. Fails if no window describes
/// that.
static bool readAccess(AffineMap map, unsigned loop, ArrayRef<int64_t> ranges,
                       std::optional<Access> &access) {
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    if (!expr.isFunctionOfDim(loop))
      continue;
    SmallVector<int64_t, 8> terms(ranges.size() + 1);
    if (access || !addTerms(expr, 1, terms) ||
        (ShapedType::isDynamic(ranges[loop]) && !isa<AffineDimExpr>(expr)))
      return false;
    access = Access{unsigned(dim), terms[loop], 0, terms.back() + 1};
    for (auto [other, range] : llvm::enumerate(ranges)) {
      if (other == loop || terms[other] == 0)
        continue;
      if (ShapedType::isDynamic(range))
        return false;
      access->span += terms[other] * (range - 1);
    }
  }
  return true;
}

/// Frontends write a concatenation or a gather as a body that extracts from
/// outer tensors. Such a read follows a loop whose index it uses unchanged.
static std::optional<Access> readExtract(linalg::LinalgOp op, OpOperand &use,
                                         unsigned loop, int64_t range) {
  auto extract = dyn_cast<tensor::ExtractOp>(use.getOwner());
  if (!extract || &use != &extract.getTensorMutable() ||
      extract.getTensor().getType().getEncoding())
    return std::nullopt;
  for (auto [dim, position] : llvm::enumerate(extract.getIndices())) {
    auto index = position.getDefiningOp<linalg::IndexOp>();
    if (index && index->getParentOp() == op && index.getDim() == loop &&
        extract.getTensor().getType().hasStaticShape() &&
        getShape(use.get())[dim] == range)
      return Access{unsigned(dim)};
  }
  return std::nullopt;
}

static Axes findIndexedAxes(linalg::LinalgOp op) {
  SmallVector<OpOperand *> uses = getUses(op);
  Axes axes;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  ArrayRef<AffineMap> resultMaps =
      ArrayRef(maps).take_back(op->getNumResults());
  // Slices of a sum keep the order in which each element is updated only if no
  // loop outside the sum comes back to that element.
  bool keepsOrder = llvm::all_of(resultMaps, [](AffineMap map) {
    return map.isProjectedPermutation(/*allowZeroInResults=*/true);
  });
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    if (ranges[loop] == 1)
      continue;
    Axis axis;
    axis.loop = loop;
    axis.accesses.resize(maps.size());
    bool splits = true;
    for (auto [map, access] : llvm::zip(maps, axis.accesses))
      splits = splits && readAccess(map, axis.loop, ranges, access);
    for (const auto &access :
         ArrayRef(axis.accesses).take_back(resultMaps.size()))
      if (splits && access && access->isIdentity())
        axis.resultDims.push_back(access->dim);

    bool isParallel = axis.resultDims.size() == resultMaps.size();
    axis.isSum = splits && keepsOrder && axis.resultDims.empty();
    keepsOrder &= isParallel || axis.isSum;
    if (!axis.isSum &&
        !(isParallel && iterator == utils::IteratorType::parallel))
      continue;

    for (OpOperand *use : llvm::drop_begin(uses, maps.size()))
      axis.accesses.push_back(readExtract(op, *use, axis.loop, ranges[loop]));
    axes.push_back(std::move(axis));
  }
  return axes;
}

namespace {
/// The box that a tiled op takes of one operand. It is empty for the whole.
struct Box {
  SmallVector<int64_t> offsets, sizes;
};
} // namespace

/// Tiles `op` in a scratch block, to see what it reads for positions
/// [offset, offset + size) of `loop`.
static std::optional<SmallVector<Box>> probe(TilingInterface op, unsigned loop,
                                             int64_t offset, int64_t size) {
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  SmallVector<OpFoldResult> offsets, sizes;
  for (const Range &range : op.getIterationDomain(builder)) {
    offsets.push_back(range.offset);
    sizes.push_back(range.size);
  }
  offsets[loop] = builder.getIndexAttr(offset);
  sizes[loop] = builder.getIndexAttr(size);
  FailureOr<TilingResult> tiled =
      op.getTiledImplementation(builder, offsets, sizes);
  if (failed(tiled) || tiled->tiledOps.size() != 1)
    return std::nullopt;
  Operation *tiledOp = tiled->tiledOps.front();
  if (tiledOp->getName() != op->getName() ||
      tiledOp->getNumOperands() != op->getNumOperands() ||
      !llvm::equal(tiledOp->getResults(), tiled->tiledValues))
    return std::nullopt;

  SmallVector<Box> boxes;
  for (auto [whole, part] :
       llvm::zip(op->getOperands(), tiledOp->getOperands())) {
    Box &box = boxes.emplace_back();
    if (part == whole)
      continue;
    auto slice = part.getDefiningOp<tensor::ExtractSliceOp>();
    if (!slice || slice.getSource() != whole || !slice.hasUnitStride() ||
        slice.getDroppedDims().any())
      return std::nullopt;
    auto starts = getConstantIntValues(slice.getMixedOffsets());
    auto extents = getConstantIntValues(slice.getMixedSizes());
    if (!starts || !extents)
      return std::nullopt;
    box = {*starts, *extents};
  }
  return boxes;
}

/// Infers an operand's access from its boxes for two slices of `unit`
/// positions, the first and the last, and for one of twice as many.
static bool inferAccess(ArrayRef<int64_t> shape, const Box &first,
                        const Box &last, const Box &wide, int64_t unit,
                        int64_t extent, std::optional<Access> &access) {
  if (first.sizes != last.sizes || first.sizes.size() != wide.sizes.size() ||
      first.offsets != wide.offsets)
    return false;
  for (auto [dim, size] : llvm::enumerate(first.sizes)) {
    int64_t moved = last.offsets[dim] - first.offsets[dim];
    if (moved == 0 && size == shape[dim] && wide.sizes[dim] == size)
      continue;
    int64_t stride = (wide.sizes[dim] - size) / unit;
    if (access || stride < 1 || moved != stride * (extent - unit))
      return false;
    access = Access{unsigned(dim), stride, first.offsets[dim],
                    size - (unit - 1) * stride};
  }
  return true;
}

static int64_t getMultiple(Operation *op, unsigned loop) {
  auto needs = dyn_cast<MemoryNeedsOpInterface>(op);
  return needs ? std::max<int64_t>(needs.getTileMultiple(loop), 1) : 1;
}

static Axes findProbedAxes(TilingInterface op) {
  Axes axes;
  auto destinations = dyn_cast<DestinationStyleOpInterface>(*op);
  if (!destinations)
    return axes;
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  SmallVector<Range> domain = op.getIterationDomain(builder);
  for (auto [loop, iterator] : llvm::enumerate(op.getLoopIteratorTypes())) {
    int64_t unit = getMultiple(op, loop);
    int64_t extent = getConstantIntValue(domain[loop].size).value_or(0);
    if (iterator != utils::IteratorType::parallel || extent < 2 * unit ||
        !isZeroInteger(domain[loop].offset))
      continue;
    auto first = probe(op, loop, 0, unit);
    auto last = probe(op, loop, extent - unit, unit);
    auto wide = probe(op, loop, 0, 2 * unit);
    Axis axis;
    axis.loop = loop;
    axis.accesses.resize(op->getNumOperands());
    bool splits = first && last && wide;
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (splits && isa<RankedTensorType>(operand.getType()))
        splits =
            inferAccess(getShape(operand), (*first)[index], (*last)[index],
                        (*wide)[index], unit, extent, axis.accesses[index]);
    for (OpOperand &init : destinations.getDpsInitsMutable()) {
      const auto &access = axis.accesses[init.getOperandNumber()];
      splits = splits && access && access->isIdentity() &&
               getShape(init.get())[access->dim] == extent;
      if (splits)
        axis.resultDims.push_back(access->dim);
    }
    if (splits)
      axes.push_back(std::move(axis));
  }
  return axes;
}

/// A reshape splits along the outermost of the dimensions that it merges.
static Axes findReshapeAxes(Operation *op,
                            ArrayRef<ReassociationIndices> groups) {
  bool expands = isa<tensor::ExpandShapeOp>(op);
  ArrayRef<int64_t> shape =
      getShape(expands ? op->getResult(0) : op->getOperand(0));
  Axes axes;
  for (auto [merged, group] : llvm::enumerate(groups)) {
    ArrayRef<int64_t> dims = ArrayRef(group).drop_while(
        [&](int64_t dim) { return shape[dim] == 1; });
    if (dims.empty())
      continue;
    ArrayRef<int64_t> innerShape = shape.slice(dims[0] + 1, dims.size() - 1);
    if (ShapedType::isDynamicShape(innerShape))
      continue;
    int64_t inner = ShapedType::getNumElements(innerShape);
    if (expands)
      addAxis(axes, op, dims[0]).accesses[0] =
          Access{unsigned(merged), inner, 0, inner};
    else
      addAxis(axes, op, merged).accesses[0] =
          Access{unsigned(dims[0]), 1, 0, 1, inner};
  }
  return axes;
}

/// Whether the size of a slice is static, or is the extent of `whole`.
static bool hasKnownSize(OffsetSizeAndStrideOpInterface slice, Value whole,
                         unsigned dim) {
  return !slice.isDynamicSize(dim) ||
         findSource({slice.getDynamicSize(dim), std::nullopt}) ==
             findSource({whole, dim});
}

static Axes findSliceAxes(tensor::ExtractSliceOp op) {
  Axes axes;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  unsigned resultDim = 0;
  for (unsigned dim : llvm::seq<unsigned>(dropped.size())) {
    if (dropped[dim])
      continue;
    if (!op.isDynamicOffset(dim) && hasKnownSize(op, op.getSource(), dim) &&
        !op.isDynamicStride(dim) && op.getStaticStride(dim) > 0) {
      Axis &axis = addAxis(axes, op, resultDim);
      axis.loop = dim;
      axis.accesses[0] =
          Access{dim, op.getStaticStride(dim), op.getStaticOffset(dim)};
    }
    ++resultDim;
  }
  return axes;
}

static Axes findInsertAxes(tensor::InsertSliceOp op) {
  Axes axes;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  unsigned sourceDim = 0;
  for (unsigned dim : llvm::seq<unsigned>(dropped.size())) {
    if (dropped[dim])
      continue;
    int64_t offset = op.getStaticOffsets()[dim];
    int64_t stride = op.getStaticStrides()[dim];
    bool isFull = op.getStaticSizes()[dim] == op.getType().getDimSize(dim);
    if (hasKnownSize(op, op.getDest(), dim) && offset >= 0 && stride > 0 &&
        (isFull || dropped.none())) {
      Axis &axis = addAxis(axes, op, dim);
      axis.accesses[0] = Access{sourceDim, 1, -offset, 1, stride, true};
      axis.accesses[1] = Access{dim};
    }
    ++sourceDim;
  }
  return axes;
}

static Axes findPadAxes(tensor::PadOp op) {
  Axes axes;
  auto isAmount = [](OpFoldResult amount) {
    return getConstantIntValue(amount).value_or(-1) >= 0;
  };
  if (!op.getConstantPaddingValue() ||
      !llvm::all_of(op.getMixedLowPad(), isAmount) ||
      !llvm::all_of(op.getMixedHighPad(), isAmount))
    return axes;
  for (auto [dim, low] : llvm::enumerate(op.getMixedLowPad()))
    if (!op.getType().isDynamicDim(dim) || !op.getPaddedDims()[dim])
      addAxis(axes, op, dim).accesses[0] =
          Access{unsigned(dim), 1, -*getConstantIntValue(low)};
  return axes;
}

static Axes findConcatAxes(tensor::ConcatOp op) {
  Axes axes;
  for (unsigned dim : llvm::seq<unsigned>(op.getRank())) {
    bool isJoined = dim == op.getDim();
    if (isJoined && llvm::any_of(op.getInputs(), [&](Value input) {
          return ShapedType::isDynamic(getShape(input)[dim]);
        }))
      continue;
    int64_t start = 0;
    for (auto [input, access] :
         llvm::zip(op.getInputs(), addAxis(axes, op, dim).accesses)) {
      access = Access{dim, 1, -start};
      start += isJoined ? getShape(input)[dim] : 0;
    }
  }
  return axes;
}

/// Sets the axis's extent. Fails if its tensors disagree on whether that is
/// dynamic, or if it is and is not read position by position.
static bool measureAxis(Operation *op, Axis &axis, Sizes &sizes) {
  SmallVector<std::pair<Value, unsigned>> dims;
  for (auto [result, dim] : llvm::zip(op->getResults(), axis.resultDims))
    dims.emplace_back(result, dim);
  bool isPlain = true;
  int64_t largest = 0;
  for (auto [operand, access] : llvm::zip(op->getOperands(), axis.accesses)) {
    if (!access)
      continue;
    dims.emplace_back(operand, access->dim);
    isPlain &= access->isIdentity();
    // The largest operand decides how the op goes through memory.
    if (int64_t bytes = sizes.getBytes(operand); bytes > largest) {
      largest = bytes;
      axis.isInnermost =
          llvm::all_of(getShape(operand).drop_front(access->dim + 1),
                       [](int64_t extent) { return extent == 1; });
    }
  }

  auto isDynamic = [](std::pair<Value, unsigned> dim) {
    return ShapedType::isDynamic(getShape(dim.first)[dim.second]);
  };
  auto [first, firstDim] = dims.front();
  axis.isDynamic = isDynamic(dims.front());
  axis.extent =
      axis.isSum && !axis.isDynamic
          ? cast<linalg::LinalgOp>(op).getStaticLoopRanges()[axis.loop]
          : sizes.getLargestShape(first)[firstDim];
  axis.multiple = getMultiple(op, axis.loop);
  return axis.extent > 1 && llvm::all_equal(llvm::map_range(dims, isDynamic)) &&
         (!axis.isDynamic || (isPlain && axis.multiple == 1));
}

SmallVector<Axis, 0> stow::findAxes(Operation *op, Sizes &sizes) {
  auto isPlainTensor = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && !tensor.getEncoding() &&
           !llvm::is_contained(tensor.getShape(), 0);
  };
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), isPlainTensor) ||
      llvm::any_of(op->getOperandTypes(), [&](Type type) {
        return isa<ShapedType>(type) && !isPlainTensor(type);
      }))
    return {};

  Axes axes = llvm::TypeSwitch<Operation *, Axes>(op)
                  .Case<linalg::LinalgOp>(findIndexedAxes)
                  .Case<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
                      [](auto reshape) {
                        return findReshapeAxes(
                            reshape, reshape.getReassociationIndices());
                      })
                  .Case<tensor::ExtractSliceOp>(findSliceAxes)
                  .Case<tensor::InsertSliceOp>(findInsertAxes)
                  .Case<tensor::PadOp>(findPadAxes)
                  .Case<tensor::ConcatOp>(findConcatAxes)
                  .Case<TilingInterface>(findProbedAxes)
                  .Default([](Operation *) { return Axes(); });
  bool hasOuterSums = true;
  llvm::erase_if(axes, [&](Axis &axis) {
    bool isKept = measureAxis(op, axis, sizes) && (!axis.isSum || hasOuterSums);
    hasOuterSums &= isKept || !axis.isSum;
    return !isKept;
  });
  size_t numUses = axes.empty() ? 0 : getUses(op).size();
  for (Axis &axis : axes)
    axis.accesses.resize(numUses);
  return axes;
}
