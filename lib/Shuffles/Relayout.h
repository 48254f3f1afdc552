//===- Relayout.h - Ops that can work in another layout ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SHUFFLES_RELAYOUT_H
#define STOW_SHUFFLES_RELAYOUT_H

#include "Dialect/ShuffleMap.h"
#include "mlir/IR/PatternMatch.h"

namespace stow {

/// Whether `op` is free of annotations and of a destination that the user
/// allocated, either of which a rewrite would lose.
bool isRewritable(mlir::Operation *op);

/// Another layout for some axes: each is cut into blocks, and the pieces are
/// put in a new order. It does not depend on the axes' extents.
struct Relayout {
  struct Piece {
    unsigned axis;
    /// The extent of a block, or zero for the outermost piece.
    int64_t extent;
    /// The piece's position within its axis, outermost first.
    unsigned level;
  };
  llvm::SmallVector<Piece, 8> pieces;

  /// The layout that has the elements in the order that `map` gives them.
  static std::optional<Relayout> get(const ShuffleMap &map);

  /// The elements that one step of the outermost piece of `axis` covers.
  int64_t getBlockSize(unsigned axis) const;

  /// The shuffle into this layout, for a tensor whose axes are `axes` here.
  /// An axis of extent one may be `noAxis`, and is dropped. With
  /// `keepsRank`, the result has extent one for each piece that it lacks.
  std::optional<ShuffleMap> getMap(llvm::ArrayRef<int64_t> shape,
                                   llvm::ArrayRef<unsigned> axes,
                                   bool keepsRank = false) const;

  static constexpr unsigned noAxis = ~0U;
};

/// An op, and the layout that it could work in.
struct RelaidOp {
  /// A tensor that the op reads or makes, and its shuffle into the layout.
  struct Port {
    /// The operand's number, or the result's after all operands.
    unsigned number;
    ShuffleMap map;
    /// The op's axis along each of the tensor's.
    llvm::SmallVector<unsigned> axes;
  };

  mlir::Operation *op;
  Relayout layout;
  llvm::SmallVector<Port, 0> ports;

  /// How `op` would work if `value`, an operand or result, were shuffled by
  /// `map`. Fails if the op cannot, or would give other bits.
  static std::optional<RelaidOp> get(mlir::Operation *op, mlir::Value value,
                                     const ShuffleMap &map);

  mlir::Value getValue(const Port &port) const;

  /// Makes the op work in the layout, between new shuffles that it returns.
  llvm::SmallVector<ShuffleOp> apply(mlir::RewriterBase &rewriter) const;
};

} // namespace stow

#endif // STOW_SHUFFLES_RELAYOUT_H
