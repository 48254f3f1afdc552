//===- Weights.cpp - Takes weights past the lowering ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Weights.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace stow;
using namespace stow::compile_tool;

FailureOr<SmallVector<Weight>> compile_tool::detachWeights(ModuleOp model) {
  DataLayout layout(model);
  SmallVector<Weight> weights;
  for (auto global : model.getOps<memref::GlobalOp>()) {
    Type element = global.getType().getElementType();
    std::optional<int64_t> size = getByteSize(global.getType(), layout);
    ArrayRef<char> bytes;
    if (auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(
            global.getInitialValueAttr())) {
      bytes = resource.getData();
      if (int64_t(bytes.size()) != size)
        return emitError(global.getLoc(), "the resource '")
               << resource.getRawHandle().getKey() << "' holds " << bytes.size()
               << " bytes, which do not make a " << resource.getType();
    } else if (auto dense = dyn_cast_or_null<DenseIntOrFPElementsAttr>(
                   global.getInitialValueAttr());
               dense && !element.isInteger(1)) {
      bytes = dense.getRawData();
    }
    // This leaves out splats, and elements that an attribute stores otherwise.
    if (bytes.empty() || int64_t(bytes.size()) != size)
      continue;
    weights.push_back(
        {global.getSymName(), bytes,
         std::max(global.getAlignment().value_or(1),
                  llvm::PowerOf2Ceil(*getElementStride(element, layout)))});
    global.removeInitialValueAttr();
    global.setPublic();
  }
  return weights;
}

void compile_tool::attachWeights(ArrayRef<Weight> weights, llvm::Module &code) {
  for (const Weight &weight : weights) {
    llvm::GlobalVariable *global = code.getNamedGlobal(weight.symbol);
    global->replaceInitializer(llvm::ConstantDataArray::getString(
        code.getContext(), {weight.bytes.data(), weight.bytes.size()},
        /*AddNull=*/false));
    global->setAlignment(llvm::Align(weight.alignment));
  }
}
