//===- TensorLoad.h - Live bytes at each tensor op --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORLOAD_H
#define STOW_ANALYSIS_TENSORLOAD_H

#include "Analysis/BufferSharing.h"

namespace stow {

/// Whether the regions of `op` define tensors.
bool holdsTensors(mlir::Operation *op);

/// The bytes that are alive while each op of a block runs, once stow-bufferize
/// has chosen destinations. Views, constants, arguments and whatever else comes
/// from outside the block cost nothing. Building it takes near-linear time, and
/// any change to the block makes it stale.
class TensorLoad {
public:
  explicit TensorLoad(mlir::Block &block);

  /// The load while `op`, or the op of the block around it, runs.
  int64_t getLoad(mlir::Operation *op) const {
    return loads[graph.getStep(op)];
  }

  int64_t getPeak() const { return loads.empty() ? 0 : loads[peakStep]; }

  /// The first step with the highest load.
  unsigned getPeakStep() const { return peakStep; }

  /// The tensors whose bytes make up the load at `step`, with those bytes.
  llvm::SmallVector<std::pair<mlir::Value, int64_t>>
  getAlive(unsigned step) const;

  TensorGraph graph;
  BufferSharing sharing;
  /// By step: the peak inside the op's regions, and the load with that added.
  std::vector<int64_t> scratch, loads;

private:
  unsigned peakStep = 0;
};

} // namespace stow

#endif // STOW_ANALYSIS_TENSORLOAD_H
