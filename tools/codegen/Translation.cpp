//===- Translation.cpp - From the LLVM dialect to LLVM IR -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "codegen/Translation.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace stow;

std::string codegen::requestCInterface(Operation *function) {
  function->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                    UnitAttr::get(function->getContext()));
  return "_mlir_ciface_" + SymbolTable::getSymbolName(function).str();
}

void codegen::dropAnnotations(ModuleOp module) {
  auto keepLlvm = [](ArrayRef<NamedAttribute> attrs) {
    return llvm::filter_to_vector(attrs, [](NamedAttribute attr) {
      return attr.getName().getValue().starts_with("llvm.");
    });
  };
  module.walk([&](FunctionOpInterface function) {
    for (unsigned index : llvm::seq(function.getNumArguments()))
      function.setArgAttrs(index, keepLlvm(function.getArgAttrs(index)));
    for (unsigned index : llvm::seq(function.getNumResults()))
      function.setResultAttrs(index, keepLlvm(function.getResultAttrs(index)));
  });
}

LogicalResult codegen::checkLowered(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    bool isInKernel = op->getParentOfType<gpu::GPUModuleOp>();
    if (llvm::is_contained<StringRef>({"builtin", "gpu", "llvm", "nvvm"},
                                      op->getName().getDialectNamespace()))
      return success();
    return op->emitOpError("of type ")
           << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                op->getResultTypes())
           << " has no lowering "
           << (isInKernel ? "in a kernel" : "on the host");
  });
  return failure(result.wasInterrupted());
}

void codegen::addCaller(llvm::Function &entry, bool hasResults,
                        const Twine &name) {
  llvm::IRBuilder<> b(entry.getContext());
  auto *caller = llvm::Function::Create(
      llvm::FunctionType::get(b.getVoidTy(), b.getPtrTy(), /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, entry.getParent());
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", caller));
  auto getPointer = [&](size_t index) -> llvm::Value * {
    return b.CreateLoad(
        b.getPtrTy(),
        b.CreateConstGEP1_64(b.getPtrTy(), caller->getArg(0), index));
  };
  bool returnsValue = !entry.getReturnType()->isVoidTy();
  SmallVector<llvm::Value *> arguments;
  for (llvm::Argument &argument : entry.args()) {
    llvm::Value *pointer =
        getPointer(argument.getArgNo() + (!hasResults || returnsValue));
    arguments.push_back(argument.getType()->isPointerTy()
                            ? pointer
                            : b.CreateLoad(argument.getType(), pointer));
  }
  llvm::CallInst *call = b.CreateCall(&entry, arguments);
  // A second copy of the model would only take time to compile.
  call->setIsNoInline();
  if (returnsValue)
    b.CreateStore(call, getPointer(0));
  b.CreateRetVoid();
}
