//===- SharedState.h - Memory that tensors read -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_SHAREDSTATE_H
#define STOW_ANALYSIS_TENSORS_SHAREDSTATE_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SparseBitVector.h"

namespace stow {

/// A tensor never changes, but the buffer or global that it was read from may.
/// Such a read makes no copy, so the tensor is a *view of state* for as long as
/// nothing writes there. This tells every tensor pass what that forbids:
///
/// - No op passes a fence.
/// - An op that reads changing state is not cancelled, repeated, or merged into
///   a reader that comes later.
///
/// Where a view does outlive a write, bufferization copies it first.
///
/// Memory is followed through views, control flow and the calls under `root`.
class SharedState {
public:
  /// Each piece of memory that some tensor views has a number.
  using Memories = llvm::SparseBitVector<>;

  /// What is assumed of callers that are not under the root.
  enum class Outside : uint8_t {
    /// Callers may pass one buffer twice, or a global. This holds for all
    /// programs, and costs only some freedom to move ops.
    MayAlias,
    /// They do not. A program that keeps a tensor across such a hidden
    /// write has no meaning, so bufferization need not pay for it with copies.
    IsDistinct
  };

  explicit SharedState(mlir::Operation *root,
                       Outside outside = Outside::MayAlias);

  /// The memory of which the result of `op` is a view, if it is one.
  std::optional<unsigned> getViewedMemory(mlir::Operation *op) const;

  /// What `op` may write or read, with its regions and callees.
  const Memories &getWrites(mlir::Operation *op) const;
  const Memories &getReads(mlir::Operation *op) const;

  /// Whether `op` writes state, or reads state that a tensor op may update in
  /// place.
  bool isFence(mlir::Operation *op) const;

  /// Whether `op` uses a tensor that may lie in memory that its function
  /// writes.
  bool readsChangingState(mlir::Operation *op) const {
    return readers.contains(op);
  }

private:
  struct Accesses {
    Memories reads, writes;
  };
  class Builder;

  llvm::DenseMap<mlir::Operation *, unsigned> views;
  llvm::DenseMap<mlir::Operation *, Accesses> accesses;
  llvm::DenseSet<mlir::Operation *> readers;
  /// What has a view that tensor ops may write to.
  Memories writable;
  /// What several ops view, so that an update of one view shows in another.
  Memories viewedTwice;
  Accesses nothing;
};

/// While this object lives, the ops that read changing state carry `stow.keep`.
/// It is for passes that cannot tell how far a rewrite moves a read.
class KeepStateReaders {
public:
  explicit KeepStateReaders(mlir::Operation *root);
  KeepStateReaders(const KeepStateReaders &) = delete;
  ~KeepStateReaders();

private:
  llvm::SmallVector<mlir::Operation *> marked;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_SHAREDSTATE_H
