//===- ModelFile.h - Reads the model of a tool ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_CODEGEN_MODELFILE_H
#define STOW_TOOLS_CODEGEN_MODELFILE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace stow::codegen {

/// Prints an error that has no location.
mlir::LogicalResult complain(const llvm::Twine &message);

/// A context that prints short diagnostics, and the file that they quote.
class ModelFile {
public:
  explicit ModelFile(const mlir::DialectRegistry &registry);

  /// Text or bytecode. Failures are diagnosed, and give null. The resources of
  /// bytecode stay in the mapped file.
  mlir::OwningOpRef<mlir::ModuleOp> read(llvm::StringRef path);

  /// Gives the model's resources the bytes of those with the same names in the
  /// attributes of another module.
  mlir::LogicalResult readResources(llvm::StringRef path);

private:
  std::unique_ptr<ModelFile> resources;
  std::shared_ptr<llvm::SourceMgr> sources;
  mlir::MLIRContext context;
  mlir::SourceMgrDiagnosticHandler handler;
};

} // namespace stow::codegen

#endif // STOW_TOOLS_CODEGEN_MODELFILE_H
