//===- TileBlocks.h - Tiles functions for a peak of live bytes --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_TILEBLOCKS_H
#define STOW_SCHEDULING_TILEBLOCKS_H

#include "Planning/Tile/Planner.h"
#include "mlir/IR/Operation.h"

namespace stow {

struct TileGoal {
  /// The live bytes to stay within. Zero asks for as few as can be had.
  int64_t bytes = 0;
  /// The share of the work that recomputed halos may add.
  double extraWork = 0.1;
  /// See `model::Graph`. A buffer stays in a donated argument or out of it for
  /// all its life, so offsets may use less of it than loads suggest.
  double donatedShare = 1;

  bool operator<(const TileGoal &other) const {
    return std::tie(bytes, extraWork, donatedShare) <
           std::tie(other.bytes, other.extraWork, other.donatedShare);
  }
};

struct TiledLoop {
  mlir::Location location;
  size_t numOps = 0;
  /// The extent of its last op's slices.
  int64_t sliceSize = 0;
  /// The loop of that op which is split.
  unsigned axis = 0;
  size_t numRings = 0;

  bool operator==(const TiledLoop &other) const {
    return location == other.location && numOps == other.numOps &&
           sliceSize == other.sliceSize && axis == other.axis &&
           numRings == other.numRings;
  }
};

/// An op at a function's peak, and why it is not split further.
struct TileLimit {
  mlir::StringAttr function;
  mlir::OperationName name;
  mlir::Location location;
  tile::Limit limit;
  /// From its operands to its results.
  mlir::Type signature;
};

struct TileOutcome {
  /// The estimated live bytes of the function that needs most.
  int64_t peak = 0;
  std::vector<TiledLoop> loops;
  std::vector<TileLimit> limits;
};

/// Asks no tensor for its shape, since that would have to exist whole.
void resolveShapes(mlir::Operation *function);

/// Tiles every function in `root`, which may be one itself.
TileOutcome tileFunctions(mlir::Operation *root, TileGoal goal);

void emitTileRemarks(const TileOutcome &outcome);

} // namespace stow

#endif // STOW_SCHEDULING_TILEBLOCKS_H
