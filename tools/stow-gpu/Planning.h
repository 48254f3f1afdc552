//===- Planning.h - The two versions of a model -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_GPU_PLANNING_H
#define STOW_TOOLS_STOW_GPU_PLANNING_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace stow::gpu_tool {

/// A model in the gpu dialect.
struct Version {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string entry;
  /// In the form that Harness/Linked.h gives.
  std::string summary;
};

struct Versions {
  /// They have the same kernels. The second is planned without a budget.
  Version planned, unswapped;
  std::string blankModel;
};

/// `options` are those of `stow-pipeline`. Failures are diagnosed.
mlir::FailureOr<Versions> planVersions(mlir::OwningOpRef<mlir::ModuleOp> model,
                                       llvm::StringRef options);

} // namespace stow::gpu_tool

#endif // STOW_TOOLS_STOW_GPU_PLANNING_H
