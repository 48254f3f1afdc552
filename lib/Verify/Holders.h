//===- Holders.h - What each value may point into -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_HOLDERS_H
#define STOW_VERIFY_HOLDERS_H

#include "Verify/FlowGraph.h"
#include "Verify/IndexSet.h"

namespace stow::verify {

using HolderId = unsigned;

/// A value that may point into a buffer. Its views count as the value itself.
struct Holder {
  enum class Kind : uint8_t {
    /// It names memory of its own: a slot, an allocation, an argument.
    Origin,
    /// It is one of its sources: a block argument, a region result, a `select`.
    Choice,
    /// It points somewhere into its sources, or into other memory: an address,
    /// or the result of a call or of an unknown op.
    Derived,
  };

  mlir::Value value;
  Kind kind = Kind::Origin;
  llvm::SmallVector<HolderId, 2> sources;
  /// The holders, other than choices, whose memory this may point into.
  IndexSet origins;
  /// The op of its own block after which nothing names it; null if unknown.
  mlir::Operation *lastUser = nullptr;
};

/// A holder that gets a value, and the holders from which that may come.
struct Move {
  HolderId target;
  llvm::SmallVector<HolderId, 2> sources;
};

/// The holders of a function. Its arguments come first.
class Holders {
public:
  /// Gives the operands that a result of a call may point into, if its callee
  /// tells.
  using CallSources =
      llvm::function_ref<std::optional<llvm::SmallVector<mlir::Value>>(
          mlir::OpResult)>;

  Holders(mlir::FunctionOpInterface function, const FlowGraph &graph,
          CallSources getCallSources);

  unsigned size() const { return holders.size(); }
  unsigned getNumArguments() const { return numArguments; }
  const Holder &operator[](HolderId id) const { return holders[id]; }
  std::optional<HolderId> find(mlir::Value value) const;
  /// Empty for a value that holds no buffer.
  const IndexSet &getOrigins(mlir::Value value) const;

  /// The holders that get their values together.
  llvm::SmallVector<Move> getMoves(const Step &step) const;
  llvm::SmallVector<Move> getMoves(const Edge &edge) const;
  /// The holders that nothing names afterwards.
  llvm::ArrayRef<HolderId> getDead(const Step &step) const;
  llvm::ArrayRef<HolderId> getDead(const Edge &edge) const;

  /// Adds to the set of each holder the sets of its sources, and of theirs.
  void spread(std::vector<IndexSet> &sets, bool intoDerived = true) const;

private:
  void add(mlir::Value value);
  void followUses();
  void findSources(Holder &holder, const FlowGraph &graph,
                   CallSources getCallSources);
  void findOrigins();
  llvm::ArrayRef<HolderId> getDeadAfter(mlir::Operation *op) const;

  std::vector<Holder> holders;
  unsigned numArguments = 0;
  llvm::DenseMap<mlir::Value, HolderId> ids;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<HolderId, 2>> deadAfter;
  /// Sources come first, except round a loop.
  std::vector<HolderId> order;
  IndexSet none;
};

} // namespace stow::verify

#endif // STOW_VERIFY_HOLDERS_H
