//===- MemoryNeedsTest.cpp - A downstream op's scratch --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Dialect/MemoryOps.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/Registration.h"

#include "gtest/gtest.h"

using namespace mlir;
using namespace stow;

namespace {

/// Calls stand in for kernels: each wants 256 bytes of scratch, passed last,
/// and its first operand on a 128-byte boundary.
struct KernelNeeds
    : MemoryNeedsOpInterface::ExternalModel<KernelNeeds, func::CallOp> {
  SmallVector<MemRefType> getWorkspaceTypes(Operation *op) const {
    if (op->getNumOperands() > 1)
      return {};
    return {MemRefType::get({256}, IntegerType::get(op->getContext(), 8))};
  }
  void setWorkspaces(Operation *op, ValueRange workspaces) const {
    auto call = cast<func::CallOp>(op);
    call.getOperandsMutable().append(workspaces);
    call.setCallee("kernel_with_scratch");
  }
  int64_t getOperandAlignment(Operation *, OpOperand &operand) const {
    return operand.getOperandNumber() == 0 ? 128 : 1;
  }
};

TEST(MemoryNeeds, WorkspacesLiveDuringTheirOpOnly) {
  DialectRegistry registry;
  registry.insert<func::FuncDialect, memref::MemRefDialect>();
  registerStowDialect(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();
  func::CallOp::attachInterface<KernelNeeds>(context);

  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    func.func private @kernel(memref<32xf32>)
    func.func private @kernel_with_scratch(memref<32xf32>, memref<256xi8>)
    func.func @f() {
      %a = memref.alloc() : memref<32xf32>
      call @kernel(%a) : (memref<32xf32>) -> ()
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

  int calls = 0;
  module->walk([&](func::CallOp call) {
    ++calls;
    ASSERT_EQ(call.getNumOperands(), 2u);
    auto operand = call.getOperand(0).getDefiningOp<SlotOp>();
    auto arena = operand.getArena().getDefiningOp<ArenaOp>();
    EXPECT_TRUE(call.getOperand(1).getDefiningOp<SlotOp>());
    EXPECT_EQ(operand.getOffsets().front() % 128, 0);
    EXPECT_EQ(arena.getAlignment(), 128u);
    EXPECT_EQ(arena.getType().getDimSize(0), 128 + 256);
  });
  EXPECT_EQ(calls, 2);
}

} // namespace
