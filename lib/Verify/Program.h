//===- Program.h - The functions of a module, and their calls -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_PROGRAM_H
#define STOW_VERIFY_PROGRAM_H

#include "Verify/Holders.h"
#include "mlir/IR/BuiltinOps.h"

#include <deque>

namespace stow::verify {

/// What an op does with the bytes behind an operand, itself or in a callee.
struct Access {
  bool reads = false, writes = false, frees = false;
  /// The op does not say, or it takes the buffer's address. It may write.
  bool isOpaque = false;
  /// The buffer goes where no holder follows it, such as into memory.
  bool escapes = false;

  /// Tells whether that added anything.
  bool add(const Access &other);
};

bool containsSwap(mlir::Operation *op);

/// A function with a body.
struct Function {
  explicit Function(mlir::FunctionOpInterface op)
      : op(op), graph(op), hasSwaps(containsSwap(op)),
        arguments(op.front().getNumArguments()) {}

  /// Whether the step returns from the function.
  bool isReturn(const Step &step) const;

  mutable mlir::FunctionOpInterface op;
  FlowGraph graph;
  std::optional<Holders> holders;
  bool hasSwaps;
  /// It is public, or nothing in the module calls it.
  bool isEntry = true;
  bool isCalled = false;

  /// What it does with each argument.
  llvm::SmallVector<Access> arguments;
  /// For each result, the numbers of the arguments that it may point into.
  llvm::SmallVector<IndexSet, 0> returned;
};

/// All that the checks know of a module.
class Program {
public:
  explicit Program(mlir::ModuleOp module);

  /// Callees come before their callers, except in a recursion.
  llvm::ArrayRef<Function *> getFunctions() const { return order; }
  /// Null unless `op` calls a function with a body.
  const Function *getCallee(mlir::Operation *op) const;
  /// The argument of such a function that the operand becomes, or null.
  mlir::BlockArgument getParameter(mlir::OpOperand &operand) const;
  /// Whether that argument is an arena of the callee.
  bool isFrame(mlir::OpOperand &operand) const;
  Access getAccess(mlir::OpOperand &operand) const;

  mlir::SymbolTableCollection &getSymbols() const { return symbols; }

private:
  std::optional<llvm::SmallVector<mlir::Value>>
  getCallSources(mlir::OpResult result) const;
  bool summarize(Function &function);

  mutable mlir::SymbolTableCollection symbols;
  std::deque<Function> functions;
  llvm::DenseMap<mlir::Operation *, unsigned> numbers;
  llvm::SmallVector<Function *> order;
};

/// The arena, argument or allocation out of which a slot or a lane is carved in
/// the end. For any other buffer, the root of its views.
mlir::Value getOutermostBytes(mlir::Value buffer);

} // namespace stow::verify

#endif // STOW_VERIFY_PROGRAM_H
