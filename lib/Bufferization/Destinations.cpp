//===- Destinations.cpp - Gives tensor ops their own destinations ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Destinations.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "Bufferization/TensorCopies.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SubsetOpInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

static void lowerElementwise(Operation *op) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Value shaped = *llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<RankedTensorType>(operand.getType());
  });
  int64_t rank = cast<RankedTensorType>(shaped.getType()).getRank();

  SmallVector<Value> destinations;
  for (Type type : op->getResultTypes()) {
    SmallVector<Value> extents;
    for (int64_t dim : llvm::seq(rank))
      if (cast<ShapedType>(type).isDynamicDim(dim))
        extents.push_back(
            builder.createOrFold<tensor::DimOp>(loc, shaped, dim));
    destinations.push_back(
        tensor::EmptyOp::create(builder, loc, type, extents));
  }
  SmallVector<AffineMap> maps;
  for (Type type : op->getOperandTypes())
    maps.push_back(isa<ShapedType>(type)
                       ? builder.getMultiDimIdentityMap(rank)
                       : AffineMap::get(rank, 0, op->getContext()));
  maps.append(destinations.size(), builder.getMultiDimIdentityMap(rank));

  auto generic = linalg::GenericOp::create(
      builder, loc, op->getResultTypes(), op->getOperands(), destinations, maps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &body, Location, ValueRange elements) {
        Operation *scalar = body.clone(*op);
        scalar->setOperands(elements.take_front(op->getNumOperands()));
        for (Value result : scalar->getResults())
          result.setType(getElementTypeOrSelf(result));
        linalg::YieldOp::create(body, loc, scalar->getResults());
      });
  for (StringRef name : {annotation::stream, annotation::keep,
                         annotation::lossy, annotation::cost})
    if (Attribute attr = generic.getBody()->front().removeDiscardableAttr(name))
      generic->setDiscardableAttr(name, attr);
  op->replaceAllUsesWith(generic);
  op->erase();
}

/// A fill can be computed in any buffer, where a constant has to be copied.
static void fillSplatDestinations(linalg::LinalgOp op) {
  for (OpOperand &init : op.getDpsInitsMutable()) {
    SplatElementsAttr splat;
    auto type = dyn_cast<RankedTensorType>(init.get().getType());
    if (!type || type.getEncoding() ||
        !type.getElementType().isSignlessIntOrFloat() ||
        !matchPattern(init.get(), m_Constant(&splat)))
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), getPlaceAhead(op));
    Operation *constant = init.get().getDefiningOp();
    Value element =
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
    Value empty = tensor::EmptyOp::create(b, type, ValueRange());
    init.set(linalg::FillOp::create(b, element, empty).getResult(0));
    if (constant->use_empty())
      constant->erase();
  }
}

void stow::lowerElementwiseOps(Operation *root) {
  root->walk([](Operation *op) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op);
        structured && !op->hasAttr(annotation::keep))
      return fillSplatDestinations(structured);
    if (OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() > 0 &&
        llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>) &&
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
      lowerElementwise(op);
  });
}

/// The use by which the slice that `use` puts back was taken out, or null.
static OpOperand *findExtraction(OpOperand &use) {
  auto insert = dyn_cast<SubsetInsertionOpInterface>(use.getOwner());
  if (!insert || &insert.getDestinationOperand() != &use)
    return nullptr;
  Value slice = insert.getSourceOperand().get();
  while (auto result = dyn_cast<OpResult>(slice)) {
    Operation *op = result.getOwner();
    if (OpOperand *destination = getDestination(result))
      slice = destination->get();
    else if (isTensorReshape(op))
      slice = op->getOperand(0);
    else
      return isa<tensor::ExtractSliceOp>(op) && op->getOperand(0) == use.get()
                 ? &op->getOpOperand(0)
                 : nullptr;
  }
  return nullptr;
}

/// Gives each chosen use of `op` a copy of it, right before that use. The two
/// ends of a slice's update share one.
static void recreateForUses(Operation *op,
                            function_ref<bool(OpOperand &)> isChosen) {
  auto recreateFor = [&](OpOperand &use) {
    use.set(OpBuilder(getPlaceAhead(use.getOwner())).clone(*op)->getResult(0));
  };
  for (OpOperand *use : to_vector(llvm::make_pointer_range(op->getUses())))
    if (OpOperand *extraction = findExtraction(*use)) {
      recreateFor(*extraction);
      use->set(extraction->get());
    }
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
    if (isChosen(use))
      recreateFor(use);
  if (op->use_empty())
    op->erase();
}

/// Whether `op` spreads one element over an empty tensor, in any spelling.
static bool isFill(linalg::LinalgOp op) {
  if (op->getNumResults() != 1 || op.getNumDpsInputs() != 1 ||
      op.getNumReductionLoops() != 0 || op->hasAttr(annotation::keep) ||
      !op.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>())
    return false;
  if (isa<linalg::FillOp>(op))
    return true;
  auto source = dyn_cast<ShapedType>(op->getOperand(0).getType());
  Block *body = op.getBlock();
  return (!source ||
          (isa<RankedTensorType>(source) && source.getRank() == 0)) &&
         llvm::hasSingleElement(*body) &&
         body->getTerminator()->getOperand(0) == body->getArgument(0);
}

void stow::separateDestinations(Operation *root, const SharedState &shared) {
  SmallVector<linalg::LinalgOp> fills;
  root->walk([&](linalg::LinalgOp op) {
    if (!op->hasOneUse() && isFill(op) && !shared.readsChangingState(op))
      fills.push_back(op);
  });
  for (linalg::LinalgOp fill : fills)
    recreateForUses(fill, [](OpOperand &use) { return !!getResultFor(use); });

  SmallVector<tensor::EmptyOp> empties;
  root->walk([&](tensor::EmptyOp empty) {
    if (!empty->hasOneUse() || *empty->user_begin() != empty->getNextNode())
      empties.push_back(empty);
  });
  for (tensor::EmptyOp empty : empties)
    recreateForUses(empty, [](OpOperand &) { return true; });
}
