//===- Trials.h - Carries out decisions on copies ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_TRIALS_H
#define STOW_FIT_TRIALS_H

#include "Fit/FitSettings.h"
#include "Planning/Stream/Planner.h"
#include "Scheduling/Recompute.h"
#include "Scheduling/TileBlocks.h"
#include "Swapping/SwapPools.h"

#include <deque>
#include <map>

namespace stow {

/// What a trial does to the tensors, beside reordering them.
struct Decisions {
  bool fuses = false, recomputes = false;
  std::optional<TileGoal> tiles;
  /// To count on the bytes of donated arguments may turn out worse.
  bool sparesDonated = false;
  bool inlines = false;
  /// If set, it streams within these bytes, in place of `tiles`.
  std::optional<int64_t> streams;
  bool sparesHost = false;
  /// Counts only with `recomputes`.
  RecomputeGoal reruns;
};

struct Candidate;

/// The module with some decisions carried out. It is bufferized once.
struct Trial {
  /// Without those that changed nothing.
  Decisions decisions;
  TileOutcome tiles;
  /// Before and after tiling. The latter only if it is to be kept.
  mlir::ModuleOp untiled;
  mlir::OwningOpRef<mlir::ModuleOp> tiled;
  /// Null if that failed.
  mlir::OwningOpRef<mlir::ModuleOp> bufferized;
  /// Its smallest plans, without and with evictions. Null if they failed.
  std::optional<Candidate *> smallest[2];
  /// The same for its latest plans.
  Candidate *latest[2] = {};
  bool hasMarkedReads = false;
};

/// A trial with swaps and offsets.
struct Candidate : SwappedModule {
  Trial *trial = nullptr;
  bool mayEvict = false;
  /// The least budget that holds it.
  int64_t bytes = 0;
  double seconds = 0;
  /// A size has no bound, or a pool other than the budget's is too small.
  bool isHopeless = false;
  bool overfillsOtherPool = false;
};

inline bool fits(const Candidate *candidate, int64_t budget) {
  return candidate && !candidate->isHopeless && candidate->bytes <= budget;
}

/// Of two that are equal, the first. Either may be null.
Candidate *getSmaller(Candidate *first, Candidate *second);
Candidate *getQuicker(Candidate *first, Candidate *second);

/// Makes trials and their plans, each once. Only the first trial shows its
/// errors: whatever fails later is merely not a candidate.
class Trials {
public:
  /// With `keepsTensors`, all stages of a trial stay at hand.
  Trials(mlir::ModuleOp module, const FitSettings &options, bool keepsTensors);

  /// Null if a stage fails.
  Trial *get(Decisions decisions);
  /// Streamed trials share the nests that they have found, so each depends on
  /// those before it. The next one then starts afresh.
  void forgetStreams();
  /// Whether such a trial would recompute anything. That is quicker to tell.
  bool recomputesAnything(const Decisions &decisions);
  /// The quickest plan within `budget`, or else the smallest.
  Candidate *plan(Trial *trial, std::optional<int64_t> budget, bool mayEvict);
  /// A plan that does not fit is the same whatever the budget.
  Candidate *planSmallest(Trial *trial, bool mayEvict);
  /// Plans the swaps again, so that they use the room that the budget leaves.
  Candidate *speedUpSwaps(Candidate *fitting, int64_t budget);

  /// The module as it came, and as the scheduler got it, if they are kept.
  mlir::ModuleOp getOriginal() const { return *original; }
  mlir::ModuleOp getLowered(const Decisions &decisions) const {
    return *variants.at(getKey(decisions)).lowered;
  }
  /// What the scheduler made of that.
  mlir::ModuleOp getOrdered(const Decisions &decisions) const {
    return *variants.at(getKey(decisions)).ordered;
  }

  /// One for each trial.
  void emitRemarks();

  const FitSettings &options;
  /// Whether buffers live on the host, so that every plan swaps.
  bool usesHost = false;
  bool hasDonatedTensors = false, hasCalls = false;
  int64_t numOps = 0;

private:
  /// The stages that the trials of the fused or the unfused program share.
  struct Variant {
    mlir::OwningOpRef<mlir::ModuleOp> lowered, ordered;
    /// Null if nothing is worth recomputing.
    std::map<RecomputeGoal, mlir::OwningOpRef<mlir::ModuleOp>> recomputed;
  };

  using VariantKey = std::array<bool, 3>;
  static VariantKey getKey(const Decisions &decisions) {
    return {decisions.fuses, decisions.sparesDonated, decisions.inlines};
  }

  mlir::OwningOpRef<mlir::ModuleOp> getSource(const Decisions &decisions);
  Variant *getVariant(const Decisions &decisions);
  mlir::ModuleOp getUntiled(const Decisions &decisions, Variant *variant);
  Trial *make(Decisions decisions, Variant *variant);
  mlir::LogicalResult bufferize(Trial &trial, mlir::ModuleOp copy);

  mlir::ModuleOp module;
  bool keepsTensors, hasTensors;
  mlir::OwningOpRef<mlir::ModuleOp> original;
  std::map<VariantKey, Variant> variants;
  /// Once `module` is fused, whether its calls were inlined first.
  std::optional<bool> isFusedInlined;
  std::map<std::tuple<VariantKey, bool, RecomputeGoal, std::optional<TileGoal>,
                      std::optional<int64_t>, bool>,
           Trial *>
      answers;
  stream::KnownNests knownNests;
  std::deque<Trial> trials;
  std::deque<Candidate> candidates;
};

} // namespace stow

#endif // STOW_FIT_TRIALS_H
