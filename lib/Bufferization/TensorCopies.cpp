//===- TensorCopies.cpp - Gives a tensor a new buffer ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/TensorCopies.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Vector/Interfaces/MaskingOpInterface.h"
#include "mlir/Interfaces/SubsetOpInterface.h"

using namespace mlir;
using namespace stow;
using bufferization::AllocTensorOp;

Operation *stow::getPlaceAhead(Operation *user) {
  Operation *parent = user->getParentOp();
  return parent->hasTrait<OpTrait::IsTerminator>() ||
                 isa<vector::MaskingOpInterface>(parent)
             ? parent
             : user;
}

/// Calls `build` on a ranked form of `tensor`, and casts what it gives back.
static Value buildRanked(Operation *user, Value tensor,
                         function_ref<Value(OpBuilder &, Value)> build) {
  Value ranked = tensor;
  while (!isa<RankedTensorType>(ranked.getType())) {
    auto cast = ranked.getDefiningOp<tensor::CastOp>();
    if (!cast) {
      emitError(user->getLoc(),
                "a tensor must be copied here, but has no rank");
      return {};
    }
    ranked = cast.getSource();
  }
  OpBuilder builder(user);
  Value built = build(builder, ranked);
  if (ranked == tensor)
    return built;
  return tensor::CastOp::create(builder, user->getLoc(), tensor.getType(),
                                built);
}

Value stow::copyTensor(Operation *user, Value tensor) {
  return buildRanked(user, tensor, [&](OpBuilder &builder, Value source) {
    return AllocTensorOp::create(builder, user->getLoc(),
                                 cast<RankedTensorType>(source.getType()),
                                 ValueRange(), source);
  });
}

Value stow::allocateLike(Operation *user, Value tensor, Value origin) {
  return buildRanked(user, tensor, [&](OpBuilder &builder, Value source) {
    auto type = cast<RankedTensorType>(source.getType());
    auto made = AllocTensorOp::create(
        builder, user->getLoc(), type,
        tensor::createDynamicDimValues(builder, user->getLoc(), source));
    // A function's arguments and results lie in the default space.
    Operation *owner = bufferization::getOwnerOfValue(origin);
    if (isa<FunctionOpInterface, CallOpInterface>(owner))
      return made;
    auto buffer = bufferization::getBufferType(
        origin, bufferization::BufferizationOptions(),
        bufferization::BufferizationState());
    if (succeeded(buffer))
      made.setMemorySpaceAttr(cast<BaseMemRefType>(*buffer).getMemorySpace());
    return made;
  });
}

double stow::estimateShare(Value tensor, Value whole, bool isPart) {
  auto type = cast<ShapedType>(tensor.getType());
  auto wholeType = cast<ShapedType>(whole.getType());
  if (!type.hasStaticShape() || !wholeType.hasStaticShape())
    return isPart ? 0.5 : 1;
  return double(type.getNumElements() + 1) /
         double(wholeType.getNumElements() + 1);
}

void stow::keepIterationsApart(Operation *root) {
  root->walk([](scf::ForallOp loop) {
    for (auto [init, shared] :
         llvm::zip_equal(loop.getOutputs(), loop.getRegionOutArgs())) {
      if (init.getDefiningOp<tensor::EmptyOp>())
        continue;
      SmallVector<SubsetInsertionOpInterface> inserts;
      for (OpOperand &use : shared.getUses())
        if (auto insert = dyn_cast<SubsetInsertionOpInterface>(use.getOwner());
            insert && insert->getParentOp() == loop.getTerminator() &&
            &insert.getDestinationOperand() == &use)
          inserts.push_back(insert);
      shared.replaceUsesWithIf(init, [&](OpOperand &use) {
        Operation *user = use.getOwner();
        return !readsOnlyShape(user) &&
               llvm::none_of(inserts, [&](SubsetInsertionOpInterface insert) {
                 return &insert.getDestinationOperand() == &use ||
                        (isa<tensor::ExtractSliceOp>(user) &&
                         insert.isEquivalentSubset(user->getResult(0),
                                                   std::equal_to<Value>()));
               });
      });
    }
  });
}
