//===- Signatures.h - What a call does to tensors ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_SIGNATURES_H
#define STOW_BUFFERIZATION_SIGNATURES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/BitVector.h"

namespace stow {

/// What a function does to the buffers of the tensors that it takes and gives.
struct Signature {
  /// By argument: whether the function may, and whether it does, write to it;
  /// whether it needs its contents; and whether it hands it on as a memref.
  llvm::BitVector mayWrite, writes, reads, exposes;
  /// By result: whether it is a ranked tensor, and so needs an owner.
  llvm::BitVector isTensor;
  /// By result: the argument of which it is a view. All other results are new
  /// buffers that the caller owns.
  llvm::SmallVector<std::optional<unsigned>> borrows;
  /// By result: whether it is all of that argument, by `stow.alias`; and
  /// whether its value is known to overlap no such argument, unless it is its
  /// own.
  llvm::BitVector isAliased, liesApart;
  /// Only a function whose calls are all in sight may return views.
  bool mayBorrow = false;
};

/// The signatures of a module's functions. They start out assuming the worst,
/// and are narrowed as each body is analysed.
class Signatures {
public:
  explicit Signatures(mlir::ModuleOp module);

  /// Callees come before their callers, except in recursion.
  llvm::ArrayRef<mlir::FunctionOpInterface> getFunctions() const {
    return functions;
  }

  Signature &operator[](mlir::Operation *function) {
    return signatures.at(function);
  }

  /// Null if `op` is not a direct call of one of the functions.
  const Signature *findCallee(mlir::Operation *op);

  /// Whether `use` is passed as a donated argument, whose bytes the planner may
  /// lend to other buffers. That is not worth a copy, so a caller that still
  /// needs the tensor withdraws the donation.
  bool mayLend(mlir::OpOperand &use);
  void withdrawDonation(mlir::OpOperand &use);

  /// Once bufferized, lets each call's aliased results be its operands.
  void forwardAliasedResults();

  /// Once bufferized, makes each result that is not borrowed a new buffer, and
  /// each aliased one its argument.
  void establishOwners();

private:
  std::pair<mlir::FunctionOpInterface, unsigned>
  findArgument(mlir::OpOperand &use);
  bool isNew(mlir::Value buffer, mlir::Operation *exit);
  void tieResults(mlir::FunctionOpInterface function, mlir::Operation *exit);

  mlir::SymbolTableCollection symbols;
  llvm::SmallVector<mlir::FunctionOpInterface> functions;
  llvm::DenseMap<mlir::Operation *, Signature> signatures;
  /// By function and aliased result: where the op stands that keeps it from
  /// being updated in place.
  llvm::DenseMap<std::pair<mlir::Operation *, unsigned>, mlir::NameLoc>
      forcingReaders;
};

/// The alignment of the buffers that bufferization makes.
inline constexpr unsigned allocationAlignment = 64;

} // namespace stow

#endif // STOW_BUFFERIZATION_SIGNATURES_H
