//===- Globals.cpp - Globals on the device, and pinned ones ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

/// Adds an empty function that runs when the program is loaded or unloaded, as
/// upstream does for the kernels. Returns a builder inside it.
template <typename ListOp>
static ImplicitLocOpBuilder addHook(SymbolTable &symbols, StringRef name) {
  auto module = cast<ModuleOp>(symbols.getOp());
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto function = LLVM::LLVMFuncOp::create(
      b, name, LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), {}),
      LLVM::Linkage::Internal);
  auto reference = FlatSymbolRefAttr::get(symbols.insert(function));
  // The earliest priority that programs may use, so that their own
  // constructors can call planned functions.
  ListOp::create(b, b.getArrayAttr(reference), b.getI32ArrayAttr(101),
                 b.getArrayAttr(b.getAttr<LLVM::ZeroAttr>()));
  b.setInsertionPointToStart(function.addEntryBlock(b));
  b.setInsertionPoint(LLVM::ReturnOp::create(b, ValueRange()));
  return b;
}

static Value get(ImplicitLocOpBuilder &b, memref::GlobalOp global) {
  return memref::GetGlobalOp::create(b, global.getType(), global.getSymName());
}

static Value getHeld(ImplicitLocOpBuilder &b, memref::GlobalOp holder) {
  return memref::LoadOp::create(b, get(b, holder), ValueRange());
}

/// Adds the global that holds the descriptor of `global`'s copy on the device.
static memref::GlobalOp addHolder(SymbolTable &symbols,
                                  memref::GlobalOp global) {
  ImplicitLocOpBuilder b(global.getLoc(), global);
  auto holder = memref::GlobalOp::create(
      b, (global.getSymName() + "_on_device").str(), b.getStringAttr("private"),
      MemRefType::get({}, global.getType()), b.getUnitAttr(),
      /*constant=*/false, /*alignment=*/IntegerAttr());
  symbols.insert(holder);
  return holder;
}

void gpu_lowering::lowerGlobals(ModuleOp module, const HostOps &hostOps) {
  SymbolTable symbols(module);
  llvm::MapVector<memref::GlobalOp, SmallVector<memref::GetGlobalOp>> uses;
  for (auto function : module.getOps<FunctionOpInterface>())
    function.walk([&](memref::GetGlobalOp use) {
      uses[symbols.lookup<memref::GlobalOp>(use.getName())].push_back(use);
    });
  if (uses.empty())
    return;

  auto load = addHook<LLVM::GlobalCtorsOp>(symbols, "stow_load");
  auto unload = addHook<LLVM::GlobalDtorsOp>(symbols, "stow_unload");
  for (auto &[global, gets] : uses) {
    if (global->removeAttr(annotation::pool) ||
        hostOps.arenas.contains(global)) {
      // What another file defines may share pages, or lie on read-only ones,
      // and the driver pins neither.
      if (global.isExternal())
        continue;
      global.setConstant(false);
      global.setAlignment(
          std::max<uint64_t>(pageBytes, global.getAlignment().value_or(1)));
      pin(load, get(load, global));
      unpin(unload, get(unload, global));
      continue;
    }

    memref::GlobalOp holder = addHolder(symbols, global);
    Value buffer = allocateOnDevice(load, global.getType());
    memref::StoreOp::create(load, buffer, get(load, holder), ValueRange());
    freeOnDevice(unload, getHeld(unload, holder));
    for (memref::GetGlobalOp use : gets) {
      ImplicitLocOpBuilder b(use.getLoc(), use);
      use.replaceAllUsesWith(getHeld(b, holder));
      use.erase();
    }
    if (global.isUninitialized() && global.isPrivate())
      symbols.erase(global);
    else
      startCopy(load, get(load, global), buffer);
  }
}
