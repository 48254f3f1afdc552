//===- UndefinedReads.cpp - Marks what a program leaves undefined ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/UndefinedReads.h"

#include "Verify/MissingData.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

void stow::markUndefinedReads(ModuleOp module) {
  Program program(module);
  for (const Function *function : program.getFunctions())
    for (const ReadWithoutData &read : findReadsWithoutData(program, *function))
      read.op->setDiscardableAttr(annotation::undefined,
                                  UnitAttr::get(module.getContext()));
}

void stow::markBeforeSwapping(ModuleOp module) {
  module.walk([&](FunctionOpInterface function) {
    function->setDiscardableAttr(annotation::readsMarked,
                                 UnitAttr::get(module.getContext()));
  });
  markUndefinedReads(module);
}

void stow::unmarkFunctionsWithoutSwaps(ModuleOp module) {
  module.walk([](FunctionOpInterface function) {
    if (containsSwap(function))
      return;
    function->removeDiscardableAttr(annotation::readsMarked);
    function->walk([](Operation *op) {
      op->removeDiscardableAttr(annotation::undefined);
    });
  });
}

bool stow::swapsLoseData(ModuleOp module) {
  if (!containsSwap(module))
    return false;
  Program program(module);
  return llvm::any_of(program.getFunctions(), [&](const Function *function) {
    return function->hasSwaps &&
           llvm::any_of(findReadsWithoutData(program, *function),
                        [](const ReadWithoutData &read) {
                          return !read.op->hasAttr(annotation::undefined);
                        });
  });
}
