//===- NpuOps.cpp - What the ops need, and what they cost -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace npu;

static constexpr int64_t rowsPerBlock = 8;
static constexpr double secondsPerCycle = 1e-9;
static constexpr double productsPerCycle = 64, elementsPerCycle = 8;

static ArrayRef<int64_t> getShape(Value matrix) {
  return cast<ShapedType>(matrix.getType()).getShape();
}

static double countElements(Value matrix) {
  return double(ShapedType::getNumElements(getShape(matrix)));
}

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// On tensors an op has no effects. On buffers it reads its inputs, and writes
/// `out` and the scratch that follows it.
static void addEffects(DestinationStyleOpInterface op, Effects &effects) {
  unsigned out = op.getDpsInitOperand(0)->getOperandNumber();
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (operand.getOperandNumber() < out)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

#include "NpuDialect.cpp.inc"
#define GET_OP_CLASSES
#include "NpuOps.cpp.inc"

void NpuDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "NpuOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

static LogicalResult verifyShapes(Operation *op, bool agree) {
  if (agree && llvm::all_of(op->getOperands(), [](Value matrix) {
        return ShapedType::isStaticShape(getShape(matrix));
      }))
    return success();
  return op->emitOpError("needs static shapes that agree");
}

LogicalResult MatmulOp::verify() {
  auto lhs = getShape(getLhs()), rhs = getShape(getRhs());
  auto out = getShape(getOut());
  if (failed(verifyShapes(*this, lhs[1] == rhs[0] && lhs[0] == out[0] &&
                                     rhs[1] == out[1])))
    return failure();
  if (out[0] % rowsPerBlock != 0)
    return emitOpError("needs a multiple of ") << rowsPerBlock << " rows";
  return success();
}

LogicalResult AddOp::verify() {
  return verifyShapes(*this, getShape(getLhs()) == getShape(getOut()) &&
                                 getShape(getRhs()) == getShape(getOut()));
}

LogicalResult ReluOp::verify() {
  return verifyShapes(*this, getShape(getInput()) == getShape(getOut()));
}

//===----------------------------------------------------------------------===//
// stow::MemoryNeedsOpInterface
//===----------------------------------------------------------------------===//

SmallVector<MemRefType> MatmulOp::getWorkspaceTypes() {
  if (getScratch())
    return {};
  return {MemRefType::get({rowsPerBlock, getShape(getOut())[1]},
                          Float32Type::get(getContext()))};
}

void MatmulOp::setWorkspaces(ValueRange workspaces) {
  getScratchMutable().assign(workspaces);
}

bool MatmulOp::mayRunInPlace() { return false; }

int64_t MatmulOp::getTileMultiple(unsigned loop) { return rowsPerBlock; }

//===----------------------------------------------------------------------===//
// stow::CostOpInterface
//===----------------------------------------------------------------------===//

double MatmulOp::getSeconds(stow::TargetAttr) {
  double products = countElements(getOut()) * double(getShape(getLhs())[1]);
  return products / productsPerCycle * secondsPerCycle;
}

double AddOp::getSeconds(stow::TargetAttr) {
  return countElements(getOut()) / elementsPerCycle * secondsPerCycle;
}

double ReluOp::getSeconds(stow::TargetAttr) {
  return countElements(getOut()) / elementsPerCycle * secondsPerCycle;
}
