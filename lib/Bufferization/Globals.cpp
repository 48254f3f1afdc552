//===- Globals.cpp - Turns tensor globals into buffers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Globals.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;

static MemRefType getBufferType(Type tensorType) {
  auto type = cast<TensorType>(tensorType);
  return MemRefType::get(type.getShape(), type.getElementType());
}

static LogicalResult lowerGlobal(ml_program::GlobalOp global) {
  auto type = cast<TensorType>(global.getType());
  if (!type.hasStaticShape() ||
      !BaseMemRefType::isValidElementType(type.getElementType()))
    return emitError(global.getLoc(),
                     "a global needs a static shape and "
                     "elements that a memref can hold, but is ")
           << type;

  // To memref.global, a unit means no contents, and nothing means a
  // declaration.
  OpBuilder builder(global);
  Attribute value = global.getValue().value_or(builder.getUnitAttr());
  if (!isa<ElementsAttr, UnitAttr>(value))
    value = nullptr;
  memref::GlobalOp::create(builder, global.getLoc(), global.getSymName(),
                           global.getSymVisibilityAttr(), getBufferType(type),
                           value, !global.getIsMutable(),
                           /*alignment=*/nullptr);
  global.erase();
  return success();
}

static LogicalResult lowerAccess(Operation *op, SymbolRefAttr global,
                                 Value tensor) {
  if (!isa<TensorType>(tensor.getType()))
    return success();
  if (!isa<FlatSymbolRefAttr>(global))
    return emitError(op->getLoc(),
                     "a global must lie in the module that uses it");
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value buffer = memref::GetGlobalOp::create(b, getBufferType(tensor.getType()),
                                             global.getLeafReference());
  if (op->getNumResults() == 0)
    bufferization::MaterializeInDestinationOp::create(
        b, Type(), tensor, buffer, /*restrict=*/true, /*writable=*/true);
  else
    op->replaceAllUsesWith(bufferization::ToTensorOp::create(
        b, tensor.getType(), buffer, /*restrict=*/true, /*writable=*/false));
  op->erase();
  return success();
}

LogicalResult stow::lowerTensorGlobals(ModuleOp module) {
  for (auto global :
       llvm::make_early_inc_range(module.getOps<ml_program::GlobalOp>()))
    if (isa<TensorType>(global.getType()) && failed(lowerGlobal(global)))
      return failure();
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(
            [](auto load) {
              return lowerAccess(load, load.getGlobal(), load.getResult());
            })
        .Case([](ml_program::GlobalStoreOp store) {
          return lowerAccess(store, store.getGlobal(), store.getValue());
        })
        .Default(success());
  });
  return failure(result.wasInterrupted());
}
