//===- Schedule.cpp - Orders tensor ops for the lowest peak ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Schedule.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Transforms/OrderPasses.h"

namespace stow {
#define GEN_PASS_DEF_SCHEDULE
#include "stow/Transforms/OrderPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct SchedulePass : stow::impl::ScheduleBase<SchedulePass> {
  using Base::Base;
  void runOnOperation() override {
    reorderFunctions(getOperation());
    if (recompute)
      recomputeInFunctions(getOperation());
  }
};
} // namespace
