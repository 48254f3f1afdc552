//===- CostOpTest.cpp - A downstream op's time ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Registration.h"
#include "stow/Transforms/MemoryPasses.h"

#include "gtest/gtest.h"

using namespace mlir;
using namespace stow;

namespace {

/// Calls stand in for kernels of a thousand operations.
struct KernelCost : CostOpInterface::ExternalModel<KernelCost, func::CallOp> {
  double getSeconds(Operation *, TargetAttr target) const {
    return 1000 / target.getFlops().getValueAsDouble();
  }
};

TEST(CostOp, OverridesTheRooflineAndYieldsToAMeasuredTime) {
  DialectRegistry registry;
  registry.insert<func::FuncDialect, memref::MemRefDialect>();
  registerStowDialect(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();
  func::CallOp::attachInterface<KernelCost>(context);

  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    module attributes {stow.target = #stow.target<
        pools = [#stow.pool<name = "device", capacity = 64>], flops = 100.0>} {
      func.func private @kernel(memref<16xf32>)
      func.func @f() {
        %a = memref.alloc() : memref<16xf32>
        %b = memref.alloc() : memref<16xf32>
        call @kernel(%a) : (memref<16xf32>) -> ()
        call @kernel(%b) {stow.cost = 3.0} : (memref<16xf32>) -> ()
        call @kernel(%a) : (memref<16xf32>) -> ()
        return
      }
    })",
                                                             &context);
  ASSERT_TRUE(module);
  PassManager pm(&context);
  pm.addPass(createInsertSwaps());
  ASSERT_TRUE(succeeded(pm.run(*module)));

  auto bound = module->lookupSymbol("f")->getAttrOfType<FloatAttr>(
      annotation::timeBound);
  ASSERT_TRUE(bound);
  EXPECT_NEAR(bound.getValueAsDouble(), 10 + 3 + 10, 1e-3);
}

} // namespace
