//===- Entry.cpp - A model's entry point ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Signature/Entry.h"

using namespace mlir;

func::FuncOp stow::findEntry(ModuleOp module) {
  func::FuncOp entry;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal() &&
        (!entry || function.getName() == "main"))
      entry = function;
  if (!entry)
    emitError(module.getLoc(), "the model has no public function");
  return entry;
}

bool stow::isReferenced(func::FuncOp function) {
  return !SymbolTable::symbolKnownUseEmpty(function, function->getParentOp());
}
