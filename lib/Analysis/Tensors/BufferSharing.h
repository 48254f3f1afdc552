//===- BufferSharing.h - Which tensors share a buffer -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_BUFFERSHARING_H
#define STOW_ANALYSIS_TENSORS_BUFFERSHARING_H

#include "Analysis/Tensors/Assembly.h"
#include "Analysis/Tensors/TensorGraph.h"

namespace stow {

/// A tensor is computed where a later op would have copied it.
struct Embedding {
  /// The use that would have copied it.
  mlir::OpOperand *use = nullptr;
  /// The first result to be written there. Ops that run in place lead from it
  /// to `use`.
  mlir::OpResult entry;
  /// The reshapes on that way, last first.
  llvm::SmallVector<mlir::Operation *, 2> reshapes;

  /// If set, the entry's destination, as it stands.
  mlir::Value destination;
  /// What the place depends on and must move above the entry, in order.
  llvm::SmallVector<mlir::Operation *, 2> hoisted;
  /// For a part of an assembly, the uses of it that come later.
  llvm::SmallVector<mlir::OpOperand *, 2> laterUses;
};

/// The destinations that `stow-bufferize` chooses in one block.
struct BufferSharing {
  /// The bytes that a tensor adds over a half-open range of steps.
  struct LiveRange {
    unsigned begin = 0, end = 0;
    int64_t bytes = 0;
  };

  struct Tensor {
    LiveRange range;
    /// The operand that its producer writes over, or null.
    mlir::OpOperand *overwritten = nullptr;
    /// Whether it is all of a new buffer, which nothing else will write.
    bool isDense = false;
    /// Whether it lies in the place of an embedding.
    bool isEmbedded = false;
    /// If that place is the target of a tie, the target.
    mlir::Value tiedTo;
  };

  /// An assembly of which some part, or the result, is embedded.
  struct InPlaceAssembly {
    Assembly assembly;
    llvm::SmallVector<Embedding, 2> embeddings;
    /// The node whose range is that of the outermost buffer around it.
    unsigned host = 0;
  };

  /// By node.
  std::vector<Tensor> tensors;
  /// Into the slices of other tensors, and into what a loop carries.
  std::vector<Embedding> embeddings;
  /// Last first.
  std::vector<InPlaceAssembly> assemblies;
};

/// The bytes alive at each step, on top of `scratch`.
std::vector<int64_t> sumLoads(const BufferSharing &sharing,
                              llvm::ArrayRef<int64_t> scratch);

/// Lets each op write over an operand that dies there.
BufferSharing findOverwrites(const TensorGraph &graph);

/// Adds the embeddings that raise no peak. `scratch` has the bytes that each
/// step needs inside its regions.
void addEmbeddings(BufferSharing &sharing, const TensorGraph &graph,
                   llvm::ArrayRef<int64_t> scratch);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_BUFFERSHARING_H
