//===- ValueKinds.h - Which values are buffers, views or tokens -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_VALUEKINDS_H
#define STOW_DIALECT_VALUEKINDS_H

#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace stow {

/// Whether a value of this type tells when asynchronous work has finished.
bool isToken(mlir::Type type);

/// True for buffers, and for every type that we do not know to be plain data.
bool mayHoldBuffer(mlir::Type type);

/// Whether the type is an integer, or a vector of them, as wide as an address.
bool mayHoldAddress(mlir::Type type);

/// Whether `op` asks for a buffer's shape, and touches none of its bytes.
bool readsOnlyShape(mlir::Operation *op);

/// An effect that names no value, or none declared at all, counts for each
/// operand.
bool mayRead(mlir::Operation *op, mlir::Value operand);
bool mayWrite(mlir::Operation *op, mlir::Value operand);

/// The operand of which `op` makes a view, and that view; or nulls.
std::pair<mlir::OpOperand *, mlir::Value> getViewedOperand(mlir::Operation *op);

/// The value of which `value` is a view, through any number of views.
mlir::Value getViewRoot(mlir::Value value);

/// Whether `buffer` is, or is a view of, memory that is marked as the host's.
bool isOnHost(mlir::Value buffer, mlir::SymbolTableCollection &symbols);

/// Whether the operand is the host's end of a swap, or goes to an argument or a
/// result that is marked as the host's.
bool expectsHost(mlir::OpOperand &operand,
                 mlir::SymbolTableCollection &symbols);

/// A result that is an argument's buffer, by `stow.alias`.
struct AliasedResult {
  unsigned argument, result;
};
llvm::SmallVector<AliasedResult> getAliases(mlir::FunctionOpInterface function);

/// Whether the argument is `stow.donate`, and not also declared read-only.
bool isDonated(mlir::FunctionOpInterface function, unsigned argument);

/// The buffer of which `value` is a view that leaves nothing out.
mlir::Value getWholeBuffer(mlir::Value value);

/// The ops by which `function` returns.
llvm::SmallVector<mlir::Operation *>
getExits(mlir::FunctionOpInterface function);

} // namespace stow

#endif // STOW_DIALECT_VALUEKINDS_H
