//===- BlockGraph.h - Reads a block as a tiling problem ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_TILE_BLOCKGRAPH_H
#define STOW_TRANSFORMS_TILE_BLOCKGRAPH_H

#include "Planning/Tile/Graph.h"
#include "mlir/IR/Block.h"

namespace stow {

/// A block's graph, and the IR behind its numbers. An op's first uses are its
/// operands; what its regions capture follows.
struct BlockGraph {
  /// `getScratch` tells the bytes that an op takes inside its regions or
  /// callee.
  BlockGraph(mlir::Block &block,
             llvm::function_ref<int64_t(mlir::Operation *)> getScratch);

  tile::Graph graph;
  std::vector<mlir::Operation *> ops;
  std::vector<mlir::Value> values;

private:
  tile::ValueId getId(mlir::Value value);
  void addOp(mlir::Operation *op, int64_t scratch);

  llvm::DenseMap<mlir::Value, tile::ValueId> ids;
};

/// Whether the user has asked that `op` stay as it is.
bool isOffLimits(mlir::Operation *op);

} // namespace stow

#endif // STOW_TRANSFORMS_TILE_BLOCKGRAPH_H
