//===- PickUnused.cpp - Picks a buffer that no value points into ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/PickUnused.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

Value stow::pickUnused(OpBuilder &builder, Location loc, ValueRange addresses,
                       ValueRange avoided) {
  ImplicitLocOpBuilder b(loc, builder);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  if (avoided.empty())
    return zero;

  // A value can point only into the nearest buffer at or below it. Ruling that
  // one out needs no sizes, and rules out at most one for each value.
  SmallVector<Value> taken;
  for (Value value : avoided) {
    Value pointer = memref::ExtractAlignedPointerAsIndexOp::create(b, value);
    Value nearest = zero;
    for (Value address : addresses) {
      Value isBelow =
          arith::CmpIOp::create(b, arith::CmpIPredicate::ule, address, pointer);
      nearest = arith::MaxUIOp::create(
          b, nearest, arith::SelectOp::create(b, isBelow, address, zero));
    }
    taken.push_back(nearest);
  }

  Value picked = zero;
  for (auto [index, address] : llvm::drop_begin(llvm::enumerate(addresses))) {
    Value candidate = arith::ConstantIndexOp::create(b, index);
    for (Value other : taken) {
      Value isTaken =
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, address, other);
      candidate = arith::SelectOp::create(b, isTaken, picked, candidate);
    }
    picked = candidate;
  }
  return picked;
}
