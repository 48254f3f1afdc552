//===- TileMultipleTest.cpp - Slices obey an op's tile multiple -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Transforms/TilePasses.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {
template <typename OpT>
struct RowsOfSix
    : stow::MemoryNeedsOpInterface::ExternalModel<RowsOfSix<OpT>, OpT> {
  void setWorkspaces(Operation *, ValueRange) const {}
  int64_t getTileMultiple(Operation *, unsigned loop) const {
    return loop == 0 ? 6 : 1;
  }
};
} // namespace

/// The rows of the wide tensor after tiling, if `OpT` wants multiples of six.
template <typename OpT>
static int64_t getTiledRows() {
  DialectRegistry registry;
  registerAllDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<linalg::LinalgDialect>();
  OpT::template attachInterface<RowsOfSix<OpT>>(context);
  auto module = parseSourceString<ModuleOp>(R"mlir(
    func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
      %0 = tensor.empty() : tensor<64x4096xf32>
      %1 = linalg.broadcast ins(%x : tensor<64xf32>)
          outs(%0 : tensor<64x4096xf32>) dimensions = [1]
      %2 = linalg.reduce { arith.addf } ins(%1 : tensor<64x4096xf32>)
          outs(%x : tensor<64xf32>) dimensions = [1]
      return %2 : tensor<64xf32>
    })mlir",
                                            &context);
  PassManager passes(&context);
  passes.addPass(stow::createTile());
  EXPECT_TRUE(succeeded(passes.run(*module)));
  int64_t rows = 0;
  module->walk([&](linalg::BroadcastOp op) {
    rows = op.getInit().getType().getDimSize(0);
  });
  return rows;
}

TEST(TileMultiple, OfTheLastOp) {
  EXPECT_EQ(getTiledRows<linalg::ReduceOp>(), 6);
}

TEST(TileMultiple, OfAProducer) {
  EXPECT_EQ(getTiledRows<linalg::BroadcastOp>(), 6);
}
