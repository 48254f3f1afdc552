//===- Narrow.cpp - Computes only what is read ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Narrow.h"

#include "Analysis/Tensors/SharedState.h"
#include "Analysis/Tensors/TensorLoad.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stow;

static double countElements(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return type.hasStaticShape() ? double(type.getNumElements()) : INFINITY;
}

/// How often `op` runs for one run of `block`, at most.
static double countRuns(Operation *op, Block *block, CostModel &costs) {
  double runs = 1;
  while (op->getBlock() != block) {
    op = op->getParentOp();
    auto loop = dyn_cast<scf::ForOp>(op);
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (isa<FunctionOpInterface>(op) || isOffLimits(op))
      return INFINITY;
    if (std::optional<APInt> trips =
            loop ? loop.getStaticTripCount() : std::nullopt)
      runs *= trips->roundToDouble();
    else if (structured)
      runs *= costs.countPoints(op);
    else
      return INFINITY;
  }
  return runs;
}

/// Whether the op makes each element of its only result from the elements at
/// the same indices of its inputs, and those cost less to keep than the result.
static bool isNarrowable(linalg::LinalgOp op, CostModel &costs) {
  if (op->getNumResults() != 1 || !op.hasPureTensorSemantics() ||
      isOffLimits(op) || !isMemoryEffectFree(op) || op.hasDynamicShape() ||
      op.getNumReductionLoops() != 0 ||
      op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)) ||
      !op.getIndexingMapsArray().back().isPermutation() ||
      !llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return false;
  int64_t keptBytes = 0;
  forEachRead(op, [&](OpOperand &use) {
    Value value = use.get();
    while (value.getDefiningOp() && isTensorView(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    // What is updated in place would have to be copied for the late reader.
    if (llvm::any_of(value.getUses(),
                     [&](OpOperand &other) {
                       return other.getOwner() != op && getResultFor(other);
                     }) &&
        !value.getDefiningOp<tensor::EmptyOp>())
      keptBytes += Sizes::maxTensorBytes;
    if (Operation *source = value.getDefiningOp();
        source && !isa<tensor::EmptyOp>(source) &&
        !source->hasTrait<OpTrait::ConstantLike>())
      keptBytes += costs.sizes.getBytes(value);
  });
  return keptBytes <= costs.sizes.getBytes(op->getResult(0));
}

/// The values of the op's loops at which it writes the given place.
template <typename T>
static SmallVector<T> toLoops(linalg::LinalgOp op, ArrayRef<T> place) {
  return applyPermutationMap(
      inversePermutation(op.getIndexingMapsArray().back()), place);
}

static Value computeElement(linalg::LinalgOp op, tensor::ExtractOp read) {
  ImplicitLocOpBuilder b(op.getLoc(), read);
  SmallVector<Value> loops =
      toLoops<Value>(op, llvm::to_vector(read.getIndices()));
  IRMapping mapping;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value element = input->get();
    auto indices =
        llvm::map_to_vector(op.getMatchingIndexingMap(input).getResults(),
                            [&](AffineExpr index) -> Value {
                              auto loop = dyn_cast<AffineDimExpr>(index);
                              return loop
                                         ? loops[loop.getPosition()]
                                         : arith::ConstantIndexOp::create(b, 0);
                            });
    if (isa<TensorType>(element.getType()))
      element = tensor::ExtractOp::create(b, element, indices);
    mapping.map(op.getMatchingBlockArgument(input), element);
  }
  for (Operation &inner : op.getBlock()->without_terminator())
    b.clone(inner, mapping);
  op.getBlock()->walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() != op)
      return;
    Value copy = mapping.lookup(index.getResult());
    copy.replaceAllUsesWith(loops[index.getDim()]);
    mapping.map(index.getResult(), loops[index.getDim()]);
    copy.getDefiningOp()->erase();
  });
  return mapping.lookupOrDefault(op.getBlock()->getTerminator()->getOperand(0));
}

static Value computeSlice(linalg::LinalgOp op, tensor::ExtractSliceOp read) {
  ImplicitLocOpBuilder b(op.getLoc(), read);
  auto offsets = toLoops<OpFoldResult>(op, read.getMixedOffsets());
  auto sizes = toLoops<OpFoldResult>(op, read.getMixedSizes());
  auto part = cast<linalg::LinalgOp>(b.clone(*op));
  for (OpOperand *input : part.getDpsInputOperands()) {
    AffineMap map = part.getMatchingIndexingMap(input);
    SmallVector<OpFoldResult> ones(map.getNumResults(), b.getIndexAttr(1)),
        extents = ones;
    SmallVector<OpFoldResult> starts(map.getNumResults(), b.getIndexAttr(0));
    for (auto [dim, index] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        std::tie(starts[dim], extents[dim]) =
            std::pair(offsets[loop.getPosition()], sizes[loop.getPosition()]);
    b.setInsertionPoint(part);
    if (map.getNumResults() > 0)
      input->set(tensor::ExtractSliceOp::create(b, input->get(), starts,
                                                extents, ones));
  }
  b.setInsertionPoint(part);
  Value empty = tensor::EmptyOp::create(b, read.getMixedSizes(),
                                        read.getType().getElementType());
  part.setDpsInitOperand(0, empty);
  part->getResult(0).setType(empty.getType());
  linalg::offsetIndices(b, part, offsets);

  b.setInsertionPoint(read);
  return tensor::createCanonicalRankReducingExtractSliceOp(
      b, op.getLoc(), part->getResult(0), read.getType());
}

/// The elements that one use reads, or infinity if it cannot be narrowed.
static double countRead(Operation *user, Block *block, CostModel &costs) {
  if (isOffLimits(user))
    return INFINITY;
  if (isa<tensor::ExtractOp>(user))
    return countRuns(user, block, costs);
  // A slice in the same block is the tiler's to choose.
  auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
  return slice && slice.hasUnitStride() &&
                 isa<scf::ForOp>(user->getParentOp()) &&
                 user->getBlock() != block && !slice.getType().getEncoding()
             ? countRuns(user, block, costs) * countElements(slice)
             : INFINITY;
}

void stow::narrowProducers(Operation *root) {
  SmallVector<linalg::LinalgOp> producers;
  root->walk([&](linalg::LinalgOp op) {
    if (!op->use_empty() && !op->getParentOfType<linalg::LinalgOp>() &&
        op->getParentOfType<FunctionOpInterface>() &&
        llvm::all_of(op->getUsers(), [&](Operation *user) {
          return user->getBlock() != op->getBlock() ||
                 isa<linalg::LinalgOp, tensor::ExtractOp>(user);
        }))
      producers.push_back(op);
  });
  SharedState shared(root);
  llvm::erase_if(producers,
                 [&](Operation *op) { return shared.readsChangingState(op); });

  // Later ops go first, so that a chain of producers is narrowed link by link.
  CostModel costs(root);
  for (linalg::LinalgOp op : llvm::reverse(producers)) {
    double read = 0;
    bool readsElements = false;
    for (Operation *user : op->getUsers()) {
      read += countRead(user, op->getBlock(), costs);
      readsElements |= isa<tensor::ExtractOp>(user);
    }
    // Elements are computed without the vectors that a whole op may use.
    if (std::isinf(read) || !isNarrowable(op, costs) ||
        read > countElements(op->getResult(0)) / (readsElements ? 2 : 1) ||
        !runsInProgramOrder(op->getParentOfType<FunctionOpInterface>()))
      continue;
    for (Operation *user : llvm::make_early_inc_range(op->getUsers())) {
      auto element = dyn_cast<tensor::ExtractOp>(user);
      user->getResult(0).replaceAllUsesWith(
          element ? computeElement(op, element)
                  : computeSlice(op, cast<tensor::ExtractSliceOp>(user)));
      user->erase();
    }
    op->erase();
  }
}
