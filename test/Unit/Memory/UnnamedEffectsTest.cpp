//===- UnnamedEffectsTest.cpp - Ops that write, somewhere -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/Registration.h"

#include "gtest/gtest.h"

using namespace mlir;
using namespace stow;

namespace {

/// Calls stand in for ops that declare `MemoryEffects<[MemWrite]>`.
struct WritesSomewhere
    : MemoryEffectOpInterface::ExternalModel<WritesSomewhere, func::CallOp> {
  void getEffects(Operation *,
                  SmallVectorImpl<MemoryEffects::EffectInstance> &all) const {
    all.emplace_back(MemoryEffects::Write::get());
  }
};

TEST(UnnamedEffects, AWriteThatNamesNoValueIsWrittenBack) {
  DialectRegistry registry;
  registerStowDialect(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();
  func::CallOp::attachInterface<WritesSomewhere>(context);

  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    func.func private @kernel(memref<32xf32>)
    func.func @f(%a: memref<32xf32> {stow.pool = "host"}) {
      call @kernel(%a) : (memref<32xf32>) -> ()
      return
    })",
                                                             &context);
  ASSERT_TRUE(module);
  PassManager pm(&context);
  PipelineOptions options;
  options.lower = Lowering::None;
  ASSERT_TRUE(succeeded(buildStowPlanPipeline(pm, options)));
  ASSERT_TRUE(succeeded(pm.run(*module)));

  std::vector<bool> directions;
  module->walk([&](SwapOpInterface swap) {
    directions.push_back(isa<SwapOutOp>(swap));
  });
  EXPECT_EQ(directions, (std::vector<bool>{false, true}));
}

} // namespace
