//===- TensorAliases.h - Where each tensor will lie -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_TENSORALIASES_H
#define STOW_BUFFERIZATION_TENSORALIASES_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/SparseBitVector.h"

#include <deque>

namespace stow {

/// What is known of the buffers that the tensors of one function will get, as a
/// walk in program order learns it.
class TensorAliases {
public:
  /// The age of a buffer that must not be written.
  static constexpr int readOnly = -1;

  /// Tensors that may share bytes.
  struct Group {
    /// A tensor that is no longer used may be taken out.
    llvm::SmallVector<mlir::Value, 2> members;
    /// The function's arguments among them.
    llvm::SparseBitVector<> arguments;
    /// Whether a memref may name their bytes.
    bool isState = false;
    /// Whether something that is not followed here may read their bytes.
    bool isFrozen = false;
  };

  struct Facts {
    /// The position at which the oldest buffer that it may lie in was made.
    int madeAt = readOnly;
    /// The first tensor with exactly its bytes, in the same order. Tensors with
    /// one place either coincide or do not overlap at all.
    mlir::Value place;
    /// A tensor that was the first in one of the buffers that it may lie in.
    mlir::Value origin;
    /// For a place that lies inside another tensor, that tensor.
    mlir::Value whole;
    /// Whether nothing was written to it yet.
    bool isUndefined = false;
  };

  /// Adds a tensor with a buffer of its own.
  Facts &addBuffer(mlir::Value tensor, int madeAt);

  /// Adds a tensor with exactly the bytes of `source`.
  Facts &addSame(mlir::Value tensor, mlir::Value source);

  /// Adds a tensor that lies somewhere in `source`.
  Facts &addPart(mlir::Value tensor, mlir::Value source);

  /// Adds a tensor that may lie in any of `sources`, of which there is one at
  /// least.
  Facts &addEither(mlir::Value tensor, llvm::ArrayRef<mlir::Value> sources);

  /// Notes that two tensors may share bytes.
  void merge(mlir::Value a, mlir::Value b);

  bool contains(mlir::Value tensor) const { return ids.contains(tensor); }
  Facts &operator[](mlir::Value tensor) { return nodes[ids.at(tensor)].facts; }
  Group &getGroup(mlir::Value tensor) {
    return nodes[findLeader(tensor)].group;
  }

  /// The tensor that the place of `tensor` was cut from, or null.
  mlir::Value getWhole(mlir::Value tensor) {
    return (*this)[(*this)[tensor].place].whole;
  }

private:
  struct Node {
    Facts facts;
    unsigned leader;
    /// Only a leader's is in use.
    Group group;
  };

  unsigned findLeader(mlir::Value tensor);

  llvm::DenseMap<mlir::Value, unsigned> ids;
  std::deque<Node> nodes;
};

} // namespace stow

#endif // STOW_BUFFERIZATION_TENSORALIASES_H
