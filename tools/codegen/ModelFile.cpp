//===- ModelFile.cpp - Reads the model of a tool --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "codegen/ModelFile.h"

#include "Report/ShortMessages.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"

using namespace mlir;
using namespace stow::codegen;

LogicalResult stow::codegen::complain(const Twine &message) {
  llvm::errs() << "error: " << message << '\n';
  return failure();
}

ModelFile::ModelFile(const DialectRegistry &registry)
    : sources(std::make_shared<llvm::SourceMgr>()), context(registry),
      handler(*sources, &context) {
  context.printOpOnDiagnostic(false);
}

OwningOpRef<ModuleOp> ModelFile::read(StringRef path) {
  std::string problem;
  // Bytecode wants its buffer as aligned as its resources are.
  std::unique_ptr<llvm::MemoryBuffer> bytes =
      openInputFile(path, llvm::Align(64), &problem);
  if (!bytes) {
    (void)complain(problem);
    return nullptr;
  }
  stow::shortenMessages(context, *bytes);
  sources->AddNewSourceBuffer(std::move(bytes), llvm::SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}

LogicalResult ModelFile::readResources(StringRef path) {
  // In the model's context they would be renamed.
  resources = std::make_unique<ModelFile>(DialectRegistry());
  OwningOpRef<ModuleOp> holder = resources->read(path);
  if (!holder)
    return failure();
  DialectResourceBlobManager &manager =
      DenseResourceElementsHandle::getManagerInterface(&context)
          .getBlobManager();
  holder.get()->getAttrDictionary().walk([&](DenseResourceElementsAttr attr) {
    DenseResourceElementsHandle handle = attr.getRawHandle();
    AsmResourceBlob *blob = handle.getBlob();
    if (auto *entry = manager.lookup(handle.getKey()); entry && blob)
      entry->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
          blob->getData(), blob->getDataAlignment()));
  });
  return success();
}
