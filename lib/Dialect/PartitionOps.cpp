//===- PartitionOps.cpp - Groups of ops -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/PartitionOps.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace stow;

#define GET_OP_CLASSES
#include "stow/Dialect/PartitionOps.cpp.inc"

void StowDialect::registerPartitionOps() {
  addOperations<
#define GET_OP_LIST
#include "stow/Dialect/PartitionOps.cpp.inc"
      >();
}

void PartitionOp::getSuccessorRegions(
    RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.emplace_back(&getBodyRegion(), getBody()->getArguments());
  else
    regions.emplace_back(getOperation(), getOutputs());
}

OperandRange PartitionOp::getEntrySuccessorOperands(RegionSuccessor) {
  return getInputs();
}

void PartitionOp::getRegionInvocationBounds(
    ArrayRef<Attribute>, SmallVectorImpl<InvocationBounds> &bounds) {
  bounds.emplace_back(/*lb=*/1, /*ub=*/1);
}
