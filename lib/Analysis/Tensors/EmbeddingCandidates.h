//===- EmbeddingCandidates.h - Where a tensor could go ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_EMBEDDINGCANDIDATES_H
#define STOW_ANALYSIS_TENSORS_EMBEDDINGCANDIDATES_H

#include "Analysis/Tensors/BufferSharing.h"

namespace stow {

/// An embedding that is legal as far as the embedded tensor goes.
struct EmbeddingCandidate {
  Embedding embedding;
  /// The nodes from the use back to the entry.
  llvm::SmallVector<unsigned, 4> path;
  /// The buffer type of each value that would lie in the place.
  llvm::DenseMap<mlir::Value, mlir::MemRefType> types;
  unsigned step = 0;
};

/// Follows tensors through the in-place updates that `sharing` has so far.
class CandidateFinder {
public:
  CandidateFinder(const TensorGraph &graph, const BufferSharing &sharing)
      : graph(graph), sharing(sharing) {}

  /// The ways to compute the value of `use` in a buffer of type `place`,
  /// earliest entry first. The place of a tie is a whole tensor.
  llvm::SmallVector<EmbeddingCandidate, 2>
  findCandidates(mlir::OpOperand &use, mlir::MemRefType place,
                 bool mayEnterAtAssembly, bool isTie = false);

  /// The result that is written over `use`, or null.
  mlir::Value getSuccessor(mlir::OpOperand &use) const;

  /// Whether `value` and its views are never written, returned or passed on.
  bool isOnlyRead(mlir::Value value) const;

private:
  bool followUses(EmbeddingCandidate &candidate, mlir::MemRefType type,
                  unsigned deadline, bool isDense);

  const TensorGraph &graph;
  const BufferSharing &sharing;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_EMBEDDINGCANDIDATES_H
