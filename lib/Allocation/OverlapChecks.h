//===- OverlapChecks.h - Stop where a host buffer has an alias --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_OVERLAPCHECKS_H
#define STOW_ALLOCATION_OVERLAPCHECKS_H

#include "Allocation/ModulePlanner.h"
#include "llvm/ADT/MapVector.h"

namespace stow {

/// Ops work on a copy of a host buffer, so a write to that copy is not seen
/// through another name for the same bytes, nor the other way round. Only the
/// addresses tell whether buffers that come from outside a function overlap, so
/// the function compares them when it runs.
class OverlapChecks {
public:
  /// A buffer that its function does not allocate.
  struct Given {
    /// Null for a global.
    mlir::Value value;
    mlir::Operation *global = nullptr;
    bool isWritten = false, isCopied = false;
  };

  /// Notes what the function does with the buffers that it is given.
  void add(const FunctionAnalysis &analysis);

  /// Diagnoses a buffer that needs a check, but whose bytes cannot be told.
  mlir::LogicalResult verify();

  /// Writes the checks. They touch no buffer's bytes, so a plan stays valid.
  void insert();

private:
  struct Function {
    llvm::SmallVector<Given, 0> buffers;
    /// Null stands for the callee of an indirect call.
    llvm::SmallVector<mlir::Operation *, 0> callees;
  };

  llvm::SmallVector<Given> findGlobals(mlir::Operation *function);
  llvm::SmallVector<Given> findChecked(mlir::Operation *function);

  mlir::SymbolTableCollection symbols;
  llvm::MapVector<mlir::Operation *, Function> functions;
};

} // namespace stow

#endif // STOW_ALLOCATION_OVERLAPCHECKS_H
