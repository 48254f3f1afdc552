//===- PredicatesTest.cpp - Choosing ops from C++ -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Transforms/PartitionPasses.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace stow;
using testing::ElementsAre;

/// The names of the ops in each partition.
static std::vector<std::string> partition(PartitionPassOptions options,
                                          PartitionPredicates predicates) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  auto module = parseSourceString<ModuleOp>(R"(
    func.func @f(%x: f32) -> (f32, f64) {
      %a = arith.addf %x, %x : f32
      %b = arith.mulf %a, %a : f32
      %c = arith.extf %b : f32 to f64
      %d = arith.addf %c, %c : f64
      %e = arith.negf %a : f32
      return %e, %d : f32, f64
    })",
                                            &context);
  PassManager manager(&context);
  manager.addNestedPass<func::FuncOp>(
      createPartitionPass(std::move(options), std::move(predicates)));
  EXPECT_TRUE(succeeded(manager.run(*module)));

  std::vector<std::string> partitions;
  module->walk([&](PartitionOp partition) {
    llvm::raw_string_ostream os(partitions.emplace_back());
    llvm::interleave(
        partition.getBody()->without_terminator(), os,
        [&](Operation &op) { os << op.getName().stripDialect(); }, " ");
  });
  return partitions;
}

static bool givesF32(Operation *op) {
  return op->getResult(0).getType().isF32();
}

TEST(PartitionPredicates, SeeMoreThanTheName) {
  EXPECT_THAT(partition({}, {givesF32}), ElementsAre("addf mulf negf"));
}

TEST(PartitionPredicates, NarrowAListOfNames) {
  PartitionPassOptions options;
  options.ops = {"arith.addf"};
  EXPECT_THAT(partition(options, {givesF32}), ElementsAre("addf"));
}

TEST(PartitionPredicates, ConfineToWhatFeedsAValue) {
  auto isProduct = [](Value value) {
    return isa<arith::MulFOp>(value.getDefiningOp());
  };
  EXPECT_THAT(partition({}, {givesF32, isProduct}), ElementsAre("addf mulf"));
}
