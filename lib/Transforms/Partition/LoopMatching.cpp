//===- LoopMatching.cpp - Line up loops across reshapes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Partition/LoopMatching.h"

#include "Analysis/Tensors/PartitionRoles.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace stow;
using Splits = LoopMatching::Splits;

linalg::GenericOp stow::generalize(RewriterBase &rewriter, Operation *op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return generic;
  rewriter.setInsertionPoint(op);
  return *linalg::generalizeNamedOp(rewriter, cast<linalg::LinalgOp>(op));
}

/// Cuts the dimensions of two shapes into one sequence of extents above 1.
static std::optional<std::array<Splits, 2>> refine(ShapedType a, ShapedType b) {
  // With two dynamic extents, equal shapes would not prove equal extents.
  if (a.getNumDynamicDims() > 1 || llvm::is_contained(a.getShape(), 0) ||
      llvm::is_contained(b.getShape(), 0))
    return std::nullopt;
  std::array<Splits, 2> splits = {Splits(a.getRank()), Splits(b.getRank())};
  SmallVector<int64_t> left[2] = {to_vector(a.getShape()),
                                  to_vector(b.getShape())};
  for (size_t i = 0, j = 0;;) {
    while (i < left[0].size() && left[0][i] == 1)
      ++i;
    while (j < left[1].size() && left[1][j] == 1)
      ++j;
    if (i == left[0].size() && j == left[1].size())
      return splits;
    if (i == left[0].size() || j == left[1].size())
      return std::nullopt;

    int64_t &x = left[0][i], &y = left[1][j];
    int64_t extent = std::min(x, y);
    if (x != y && (ShapedType::isDynamic(extent) || std::max(x, y) % extent))
      return std::nullopt;
    splits[0][i].push_back(extent);
    splits[1][j].push_back(extent);
    x /= extent;
    y /= extent;
  }
}

static bool isSplit(ArrayRef<int64_t> extents) { return extents.size() > 1; }

/// The splits of the loops of `op` that split `operand` as `dims` says.
static std::optional<Splits> splitLoopsLike(OpOperand &operand,
                                            const Splits &dims) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  Splits loops(op.getNumLoops());
  if (llvm::none_of(dims, isSplit))
    return loops;
  for (auto [index, extents] : llvm::zip_equal(
           op.getMatchingIndexingMap(&operand).getResults(), dims)) {
    if (!isSplit(extents))
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop || isSplit(loops[loop.getPosition()]))
      return std::nullopt;
    loops[loop.getPosition()] = extents;
  }

  for (OpOperand &other : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(other.get().getType());
    if (type && (!type.hasStaticShape() || type.getEncoding()))
      return std::nullopt;
    for (AffineExpr index : op.getMatchingIndexingMap(&other).getResults())
      for (auto [loop, extents] : llvm::enumerate(loops))
        if (isSplit(extents) && !isa<AffineDimExpr>(index) &&
            index.isFunctionOfDim(loop))
          return std::nullopt;
  }
  return loops;
}

std::optional<LoopMatching> LoopMatching::plan(OpOperand &input) {
  LoopMatching matching;
  matching.input = &input;
  auto source = cast<OpResult>(lookThroughReshapes(input.get()));
  if (source == input.get())
    return matching;

  auto dims = refine(cast<ShapedType>(source.getType()),
                     cast<ShapedType>(input.get().getType()));
  if (!dims)
    return std::nullopt;
  auto producer = cast<DestinationStyleOpInterface>(source.getOwner());
  auto producerLoops =
      splitLoopsLike(*producer.getTiedOpOperand(source), (*dims)[0]);
  auto readerLoops = splitLoopsLike(input, (*dims)[1]);
  if (!producerLoops || !readerLoops)
    return std::nullopt;
  matching.producerLoops = std::move(*producerLoops);
  matching.readerLoops = std::move(*readerLoops);
  return matching;
}

namespace {
/// Rewrites one op to have several loops in the place of some.
class LoopSplitter {
public:
  LoopSplitter(RewriterBase &rewriter, const Splits &loops)
      : rewriter(rewriter), loops(loops) {}

  Operation *split(Operation *op);

private:
  struct SplitOperand {
    Value value;
    AffineMap map;
    SmallVector<ReassociationIndices> groups;
  };

  SplitOperand splitOperand(linalg::GenericOp op, OpOperand &operand);
  void joinIndices(Block &body);

  RewriterBase &rewriter;
  const Splits &loops;
  /// The first new loop of each old one, and the kinds of the new ones.
  SmallVector<unsigned> firstLoops;
  SmallVector<utils::IteratorType> iterators;
};
} // namespace

LoopSplitter::SplitOperand LoopSplitter::splitOperand(linalg::GenericOp op,
                                                      OpOperand &operand) {
  SmallVector<AffineExpr> renamed, indices;
  for (unsigned loop : firstLoops)
    renamed.push_back(rewriter.getAffineDimExpr(loop));

  SplitOperand split = {operand.get()};
  SmallVector<int64_t> shape;
  for (auto [index, extent] :
       llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                       op.getShape(&operand))) {
    int64_t first = shape.size();
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop && isSplit(loops[loop.getPosition()])) {
      for (auto [offset, piece] : llvm::enumerate(loops[loop.getPosition()])) {
        indices.push_back(
            rewriter.getAffineDimExpr(firstLoops[loop.getPosition()] + offset));
        shape.push_back(piece);
      }
    } else {
      indices.push_back(index.replaceDims(renamed));
      shape.push_back(extent);
    }
    llvm::append_range(split.groups.emplace_back(),
                       llvm::seq<int64_t>(first, shape.size()));
  }
  split.map = AffineMap::get(iterators.size(), 0, indices, op.getContext());
  if (shape.size() == split.groups.size())
    return split;

  auto type = cast<RankedTensorType>(operand.get().getType()).clone(shape);
  if (split.value.getDefiningOp<tensor::EmptyOp>())
    split.value =
        tensor::EmptyOp::create(rewriter, op.getLoc(), type, ValueRange());
  else
    split.value = tensor::ExpandShapeOp::create(rewriter, op.getLoc(), type,
                                                split.value, split.groups);
  return split;
}

/// Makes each `linalg.index` give what it gave before the split.
void LoopSplitter::joinIndices(Block &body) {
  for (linalg::IndexOp index : to_vector(body.getOps<linalg::IndexOp>())) {
    ArrayRef<int64_t> extents = loops[index.getDim()];
    unsigned first = firstLoops[index.getDim()];
    if (!isSplit(extents)) {
      index.setDim(first);
      continue;
    }
    rewriter.setInsertionPoint(index);
    SmallVector<Value> pieces;
    SmallVector<AffineExpr> dims;
    for (unsigned offset : llvm::seq(extents.size())) {
      pieces.push_back(
          linalg::IndexOp::create(rewriter, index.getLoc(), first + offset));
      dims.push_back(rewriter.getAffineDimExpr(offset));
    }
    AffineExpr sum =
        linearize(rewriter.getContext(), dims, computeStrides(extents));
    rewriter.replaceOpWithNewOp<affine::AffineApplyOp>(
        index, AffineMap::get(dims.size(), 0, sum), pieces);
  }
}

Operation *LoopSplitter::split(Operation *original) {
  if (llvm::none_of(loops, isSplit))
    return original;
  linalg::GenericOp op = generalize(rewriter, original);
  for (auto [extents, kind] :
       llvm::zip_equal(loops, op.getIteratorTypesArray())) {
    firstLoops.push_back(iterators.size());
    iterators.append(std::max<size_t>(extents.size(), 1), kind);
  }

  rewriter.setInsertionPoint(op);
  SmallVector<Value> inputs, inits;
  SmallVector<AffineMap> maps;
  SmallVector<SmallVector<ReassociationIndices>> resultGroups;
  for (OpOperand &operand : op->getOpOperands()) {
    SplitOperand split = splitOperand(op, operand);
    (op.isDpsInit(&operand) ? inits : inputs).push_back(split.value);
    maps.push_back(split.map);
    if (op.isDpsInit(&operand))
      resultGroups.push_back(std::move(split.groups));
  }
  auto split = linalg::GenericOp::create(rewriter, op.getLoc(),
                                         ValueRange(inits).getTypes(), inputs,
                                         inits, maps, iterators);
  split.getRegion().takeBody(op.getRegion());

  for (auto [old, result, groups] :
       llvm::zip_equal(op.getResults(), split.getResults(), resultGroups)) {
    Value whole = result;
    if (result.getType() != old.getType() && !old.use_empty())
      whole = tensor::CollapseShapeOp::create(rewriter, op.getLoc(),
                                              old.getType(), result, groups);
    rewriter.replaceAllUsesWith(old, whole);
  }
  rewriter.eraseOp(op);
  joinIndices(*split.getBody());
  return split;
}

OpOperand &LoopMatching::apply(RewriterBase &rewriter) const {
  unsigned number = input->getOperandNumber();
  LoopSplitter(rewriter, producerLoops)
      .split(lookThroughReshapes(input->get()).getDefiningOp());
  return LoopSplitter(rewriter, readerLoops)
      .split(input->getOwner())
      ->getOpOperand(number);
}

AffineMap stow::getAccessToSource(OpOperand &input) {
  auto op = cast<linalg::LinalgOp>(input.getOwner());
  AffineMap map = op.getMatchingIndexingMap(&input);
  Value source = lookThroughReshapes(input.get());
  if (source == input.get())
    return map;

  SmallVector<AffineExpr> wideIndices, indices;
  for (auto [index, extent] :
       llvm::zip_equal(map.getResults(), op.getShape(&input)))
    if (extent != 1)
      wideIndices.push_back(index);
  const AffineExpr *next = wideIndices.begin();
  for (int64_t extent : cast<ShapedType>(source.getType()).getShape())
    indices.push_back(extent == 1 ? getAffineConstantExpr(0, op.getContext())
                                  : *next++);
  return AffineMap::get(map.getNumDims(), 0, indices, op.getContext());
}
