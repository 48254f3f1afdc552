//===- TensorLoad.h - Live bytes at each tensor op --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_TENSORLOAD_H
#define STOW_ANALYSIS_TENSORS_TENSORLOAD_H

#include "Analysis/Target/CostModel.h"
#include "Analysis/Tensors/BufferSharing.h"

namespace stow {

/// Whether the regions of `op` define tensors.
bool holdsTensors(mlir::Operation *op);

/// What the analyses of one function's blocks share.
struct TensorContext {
  explicit TensorContext(mlir::Operation *function) : costs(function) {}

  CostModel costs;
  /// The latest peak of each block of a loop or branch. It spares a nest of
  /// loops a new analysis for each level.
  llvm::DenseMap<mlir::Block *, int64_t> peaks;
};

/// The bytes that are alive while each op of a block runs, once stow-bufferize
/// has chosen destinations. Views, constants, arguments and whatever else comes
/// from outside the block cost nothing. Building it takes near-linear time, and
/// any change to the block makes it stale.
class TensorLoad {
public:
  TensorLoad(mlir::Block &block, TensorContext &context);

  TensorGraph graph;
  BufferSharing sharing;
  /// By step: the peak inside the op's regions, and the load with that added.
  std::vector<int64_t> scratch, loads;
  int64_t peak = 0;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_TENSORLOAD_H
