//===- LowerElementwise.cpp - The stow-lower-elementwise pass -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Destinations.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_LOWERELEMENTWISE
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
struct LowerElementwisePass
    : stow::impl::LowerElementwiseBase<LowerElementwisePass> {
  void runOnOperation() override { lowerElementwiseOps(getOperation()); }
};
} // namespace
