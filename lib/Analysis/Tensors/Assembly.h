//===- Assembly.h - Tensors that are put together from parts ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_ASSEMBLY_H
#define STOW_ANALYSIS_TENSORS_ASSEMBLY_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Ops that only copy tensors into disjoint, static slices of a new one: a
/// concatenation in any of its forms, or a pad.
struct Assembly {
  struct Part {
    /// A read of the part by the assembly.
    mlir::OpOperand *use;
    llvm::SmallVector<int64_t, 4> offsets, sizes, strides;
  };

  mlir::Value getResult() const { return ops.back()->getResult(0); }

  /// In program order, with nothing between them that reads or writes.
  llvm::SmallVector<mlir::Operation *, 2> ops;
  llvm::SmallVector<Part, 2> parts;
  /// For a pad, the value around its one part.
  mlir::Value padding;
};

/// The assembly that ends in `op`, if there is one.
std::optional<Assembly> matchAssembly(mlir::Operation *op);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_ASSEMBLY_H
