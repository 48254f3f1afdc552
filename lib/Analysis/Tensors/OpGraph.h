//===- OpGraph.h - A block as a partitioning problem ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_OPGRAPH_H
#define STOW_ANALYSIS_TENSORS_OPGRAPH_H

#include "Analysis/Tensors/SharedState.h"
#include "Analysis/Tensors/TensorGraph.h"
#include "Planning/Partition/Problem.h"
#include "llvm/ADT/DenseSet.h"

namespace stow {

/// Whether each partition makes its own copy of what `op` defines, instead of
/// taking it as an input: true of empty tensors and of constants that are not
/// tensors. Such an op is not in the graph.
bool isRemadeInPartitions(mlir::Operation *op);

/// The tensor whose buffer `value` will be a view of, or null.
mlir::Value getViewedTensor(mlir::Value value);

/// What a group of ops takes and gives.
struct Boundary {
  /// In the order of their first reads.
  llvm::SmallVector<mlir::Value> inputs;
  /// The results that are read outside or not at all, in program order.
  llvm::SmallVector<mlir::Value> outputs;
};
Boundary getBoundary(llvm::ArrayRef<mlir::Operation *> ops);

/// The ops of `function` that no other op may pass, even one without effects:
/// those that deal with streams, and the fences of `shared`. An op that holds
/// one is one.
llvm::DenseSet<mlir::Operation *> findFences(mlir::Operation *function,
                                             const SharedState &shared);

/// The dependences of one block. Which ops join, and the limits, are left for
/// the caller to set.
class OpGraph {
public:
  OpGraph(mlir::Block &block, const llvm::DenseSet<mlir::Operation *> &fences,
          const llvm::DenseSet<mlir::OpOperand *> &fusingUses);

  /// Adds the buffers that the block's tensors will take.
  void addBuffers(Sizes &sizes);

  /// By OpId.
  std::vector<mlir::Operation *> ops;
  partition::Problem problem;

private:
  unsigned getIndex(mlir::Value value);
  void addRead(mlir::Value value, partition::Read read);
  void addEscapes(mlir::Block &block);
  void addOrderings(const llvm::DenseSet<mlir::Operation *> &fences);

  llvm::DenseMap<mlir::Value, unsigned> indices;
  std::vector<mlir::Value> values;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_OPGRAPH_H
