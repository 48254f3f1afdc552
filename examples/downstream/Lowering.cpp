//===- Lowering.cpp - From swaps to DMA, and from ops to calls ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/PlanQuery.h"

using namespace mlir;
using namespace npu;

void npu::lowerSwaps(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    stow::PlanQuery plan(function);
    for (stow::PlannedSwap swap : plan.getSwaps()) {
      OpBuilder builder(swap.op);
      Location loc = swap.op.getLoc();
      Value operands[] = {swap.op.getSource(), swap.op.getTarget(),
                          swap.condition ? swap.condition
                                         : arith::ConstantIntOp::create(
                                               builder, loc, 1, /*width=*/1)};
      Type type = builder.getI32Type();
      Value tag =
          swap.isToHost
              ? DmaStoreOp::create(builder, loc, type, operands).getTag()
              : DmaLoadOp::create(builder, loc, type, operands).getTag();
      builder.setInsertionPoint(swap.wait);
      DmaWaitOp::create(builder, swap.wait->getLoc(), tag);
      swap.wait->erase();
      swap.op.erase();
    }
  }
}

/// The driver takes matrices of any shape whose rows are contiguous.
static Value eraseShape(OpBuilder &builder, Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type)
    return value;
  constexpr int64_t any = ShapedType::kDynamic;
  auto layout = StridedLayoutAttr::get(builder.getContext(), any, {any, 1});
  return memref::CastOp::create(builder, value.getLoc(),
                                MemRefType::get({any, any},
                                                type.getElementType(), layout,
                                                type.getMemorySpace()),
                                value);
}

void npu::lowerToDriverCalls(ModuleOp module) {
  SymbolTable symbols(module);
  module.walk([&](Operation *op) {
    if (!isa<NpuDialect>(op->getDialect()) && !isa<memref::CopyOp>(op))
      return;
    OpBuilder builder(op);
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value it) { return eraseShape(builder, it); });
    std::string name = ("npu_" + op->getName().stripDialect()).str();
    if (auto matmul = dyn_cast<MatmulOp>(op); matmul && matmul.getRelu())
      name += "_relu";

    auto callee = symbols.lookup<func::FuncOp>(name);
    if (!callee) {
      callee = func::FuncOp::create(
          op->getLoc(), name,
          builder.getFunctionType(ValueRange(operands), op->getResultTypes()));
      callee.setPrivate();
      callee->setAttr("llvm.emit_c_interface", builder.getUnitAttr());
      symbols.insert(callee);
    }
    op->replaceAllUsesWith(
        func::CallOp::create(builder, op->getLoc(), callee, operands));
    op->erase();
  });
}
