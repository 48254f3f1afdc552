//===- BlockGraph.h - A block as the tensor model ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_BLOCKGRAPH_H
#define STOW_ANALYSIS_TENSORS_BLOCKGRAPH_H

#include "Analysis/Tensors/TensorLoad.h"

#include <set>

namespace stow {

/// A block's `model::Graph`, and the IR behind its numbers. Constants and empty
/// tensors of static shape are values without a producer. An op's first uses
/// are its operands; what its regions capture follows.
class BlockGraph {
public:
  BlockGraph(mlir::Block &block, TensorContext &context);

  // Each search adds what only it reads.
  void addOrderings(const llvm::DenseSet<mlir::Operation *> &fences);
  void addDerivations(bool onlyCheap);
  void addAxes();

  TensorLoad load;
  model::Graph graph;
  std::vector<mlir::Operation *> ops;
  std::vector<mlir::Value> values;

private:
  model::ValueId getId(mlir::Value value);
  void addOp(mlir::Operation *op, unsigned step);
  void addBuffers();

  CostModel &costs;
  llvm::DenseMap<mlir::Value, model::ValueId> ids;
  /// Each dynamic type, with the sources of its extents.
  std::set<llvm::SmallVector<uintptr_t>> dynamicTypes;
  /// By the block's step.
  std::vector<model::OpId> opAt;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_BLOCKGRAPH_H
