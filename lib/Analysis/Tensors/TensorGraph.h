//===- TensorGraph.h - Who makes and reads each tensor ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_TENSORGRAPH_H
#define STOW_ANALYSIS_TENSORS_TENSORGRAPH_H

#include "Analysis/Target/Sizes.h"
#include "Analysis/Tensors/Ties.h"
#include "Planning/Model/Graph.h"

namespace stow {

/// The operands of `op`, and then the uses in its regions of outer values.
llvm::SmallVector<mlir::OpOperand *> getUses(mlir::Operation *op);
void forEachRead(mlir::Operation *op,
                 llvm::function_ref<void(mlir::OpOperand &)> visit);

/// Whether the user has asked that `op` be neither repeated nor split.
bool isOffLimits(mlir::Operation *op);

/// While a function carries this, the tensor model leaves its donated arguments
/// alone. Their bytes may still be lent when offsets are planned.
inline constexpr llvm::StringLiteral sparesDonated = "stow.spares_donated";

/// Whether `op` gives a new view of the tensor that is its first operand.
bool isTensorView(mlir::Operation *op);

/// Whether `op` is a view that leaves nothing out and keeps the element order.
bool isTensorReshape(mlir::Operation *op);

/// The operand in whose buffer `result` is computed, or null.
mlir::OpOperand *getDestination(mlir::OpResult result);

/// The result for which `use` is the destination, or null.
mlir::OpResult getResultFor(mlir::OpOperand &use);

/// How an op goes through an input, compared with one of its results.
enum class Stepping {
  Apart,
  /// In step, as the op's bufferization model tells.
  Same,
  /// In step through memory, under another shape or indexing.
  Flat
};
Stepping compareStepping(mlir::OpOperand &input, mlir::OpOperand &destination);

/// Whether the ops of `function` run one after another, so that a tensor is
/// dead after its last reader in the text.
bool runsInProgramOrder(mlir::Operation *function);

/// The tensors of one block. A tensor and its views are one node, and an empty
/// tensor is none. An op's step is its position in the block.
class TensorGraph {
public:
  static constexpr unsigned none = -1;

  using Owner = model::Owner;

  struct Node {
    mlir::Value value;
    int64_t bytes = 0;
    Owner owner = Owner::Other;
    /// The step that makes it; `none` for what comes from outside the block.
    unsigned producer = none;
    /// The steps that need its contents, ascending.
    llvm::SmallVector<unsigned, 2> readers;
    /// The operands that the producer may write over if they die there, best
    /// first.
    llvm::SmallVector<mlir::OpOperand *, 2> overwritable;
    /// Whether it has aliases that are not followed here.
    bool escapes = false;
  };

  TensorGraph(mlir::Block &block, Sizes &sizes);

  /// The step of `op`, or of the op around it; the last for another block's.
  unsigned getStep(mlir::Operation *op) const;

  /// The node of which `value` is a view, or `none`.
  unsigned find(mlir::Value value) const;

  /// Whether `value` has a node, and is all of it.
  bool isWhole(mlir::Value value) const;

  mlir::Block &block;
  std::vector<mlir::Operation *> ops;
  std::vector<Node> nodes;
  /// Each target has a node, even if it comes from an outer block.
  llvm::SmallVector<Tie> ties;

private:
  struct View {
    unsigned node = none;
    bool isWhole = false;
  };

  Node &addNode(mlir::Value value, Owner owner, unsigned producer);
  void addResult(mlir::OpResult result, unsigned step);
  void addReads(mlir::Value value);
  void addOverwritable(Node &node);

  Sizes &sizes;
  llvm::DenseMap<mlir::Operation *, unsigned> steps;
  llvm::DenseMap<mlir::Value, View> views;
  /// By node and step.
  llvm::DenseMap<std::pair<unsigned, unsigned>, unsigned> numReads;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_TENSORGRAPH_H
