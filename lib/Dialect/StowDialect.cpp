//===- StowDialect.cpp - The stow dialect ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/StowDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/InliningUtils.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

#include "stow/Dialect/Interfaces.cpp.inc"
#include "stow/Dialect/StowDialect.cpp.inc"

namespace {
struct StowInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  // A plan holds for one function's order of events only.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return !isa<ArenaOp, BorrowOp, SlotOp, LaneOp>(op);
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void StowDialect::initialize() {
  registerAttributes();
  registerMemoryOps();
  registerPartitionOps();
  registerShuffleOps();
  addInterfaces<StowInlinerInterface>();
}

Operation *StowDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
