//===- TimeBound.cpp - A time that no plan can beat -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fit/TimeBound.h"

#include "Analysis/Target/CostModel.h"
#include "Analysis/Tensors/TensorGraph.h"
#include "Dialect/ValueKinds.h"
#include "Streaming/Homes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

double stow::getTensorTimeBound(FunctionOpInterface function,
                                bool hasSlowConstants) {
  CostModel costs(function);
  Homes homes(hasSlowConstants);
  double work = 0, fetched = 0, stored = 0;
  DenseSet<Value> seen;
  for (auto op : function.front().getOps<linalg::LinalgOp>()) {
    if (op->use_empty() || op.hasDynamicShape() ||
        op->hasAttr(annotation::cost))
      continue;
    work += costs.countOperations(op);
    for (OpOperand *input : op.getDpsInputOperands()) {
      Value whole = input->get();
      while (whole.getDefiningOp() && isTensorReshape(whole.getDefiningOp()))
        whole = whole.getDefiningOp()->getOperand(0);
      if (!(whole.getDefiningOp() && isTensorView(whole.getDefiningOp())) &&
          homes.isSlow(whole) &&
          op.getMatchingIndexingMap(input).isProjectedPermutation() &&
          seen.insert(whole).second)
        fetched += double(costs.sizes.getBytes(whole));
    }
  }
  for (OpOperand &result : function.front().back().getOpOperands())
    if (homes.expectsSlow(result) &&
        result.get().getDefiningOp<DestinationStyleOpInterface>() &&
        !isa<tensor::InsertOp, tensor::InsertSliceOp>(
            result.get().getDefiningOp()) &&
        cast<ShapedType>(result.get().getType()).hasStaticShape() &&
        seen.insert(result.get()).second)
      stored += double(costs.sizes.getBytes(result.get()));
  return std::max({work * costs.getSecondsPerOperation(),
                   fetched / costs.getLink().fromHost,
                   stored / costs.getLink().toHost});
}
