//===- Cascade.h - Loops with rolling buffers -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_TILE_CASCADE_H
#define STOW_PLANNING_TILE_CASCADE_H

#include "Planning/Model/Loads.h"
#include "Planning/Tile/Split.h"

#include "llvm/ADT/DenseMap.h"

namespace stow::tile {

/// Runs the members of a split so that nothing is computed twice. Where a
/// halo would be, a new stage begins. Each stage makes as few positions at a
/// time as it can, and as late as it can, into a ring that later stages read.
class Cascade {
public:
  Cascade(const Graph &graph, const model::Loads &loads, const Split &split)
      : graph(graph), loads(loads), split(split) {}

  /// To be called whenever the split starts again.
  void reset();

  /// Gives `loop`, whose members and outputs are known, its windows, stages and
  /// rings. Returns the most bytes that a stage needs for a window that wraps
  /// round in its ring, or nothing if the members cannot run so.
  std::optional<int64_t> schedule(Loop &loop);

private:
  /// Times count back from the root's first run.
  struct Timing : Stage {
    OpId root = 0;
  };

  struct Read {
    unsigned stage = 0;
    Window window;
    /// The reader copies what it needs straight from the ring.
    bool isCopy = false;
  };

  struct Step {
    Window window;
    unsigned stage = 0;
    /// Zero unless it is the root of a stage.
    int64_t ringSize = 0, wrappedSize = 0;
  };

  std::optional<Step> joinReaders(OpId op, llvm::ArrayRef<Read> reads) const;
  std::optional<Step> startStage(OpId op, llvm::ArrayRef<Read> reads);
  bool addStep(OpId op);

  const Graph &graph;
  const model::Loads &loads;
  const Split &split;

  /// From the root backwards.
  std::vector<Step> steps;
  std::vector<Timing> stages;
  /// By producer.
  llvm::DenseMap<OpId, llvm::SmallVector<Read, 2>> readsOf;
  bool isValid = true;
};

} // namespace stow::tile

#endif // STOW_PLANNING_TILE_CASCADE_H
