//===- NestModel.h - The bytes and seconds of a nest ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_STREAM_NESTMODEL_H
#define STOW_PLANNING_STREAM_NESTMODEL_H

#include "Planning/Stream/Problem.h"
#include "Planning/Tile/Split.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace stow::stream {

/// Prices the nests of one run of ops, whose tensors have their homes.
class NestModel {
public:
  /// `lastUsers` has the last op that uses each buffer.
  NestModel(const Problem &problem, llvm::ArrayRef<OpId> lastUsers, OpId first,
            OpId root, llvm::function_ref<bool(ValueId)> isSlow);

  /// What one loop does to each op and each fetch.
  struct Cut {
    struct Part {
      tile::Split::Role role = tile::Split::Role::Behind;
      const model::Axis *axis = nullptr;
      /// Of the op's positions, on each trip.
      double share = 1;
    };
    struct Read {
      /// The dimension that it splits, or -1.
      int dim = -1;
      double size = 0;
    };

    Level level;
    int64_t trips = 0;
    size_t lastStep = 0;
    std::vector<Part> parts;
    std::vector<Read> reads;
  };

  /// Nothing if the ops cannot run in such slices.
  std::optional<Cut> cut(const tile::Split &split,
                         tile::Split::Slicing &slicing) const;

  struct Price {
    int64_t peak = 0;
    double seconds = 0;
  };
  struct Prices {
    /// By whether it fetches ahead, and whether it stores behind.
    Price options[2][2];
    /// The bytes of all buffers, which fall even where the peak does not.
    double bulk = 0;
  };

  /// Nothing if a loop's last op is not inside the loops before it.
  std::optional<Prices> price(llvm::ArrayRef<const Cut *> cuts,
                              int64_t heldBytes);

private:
  /// An op that is not a view.
  struct Step {
    OpId op = 0;
    llvm::SmallVector<size_t, 2> consumers;
    // For the nest that is being priced.
    size_t depth = 0;
    bool isBehind = false;
  };

  /// A result of a step.
  struct Buffer {
    ValueId value = 0;
    size_t producer = 0;
    llvm::SmallVector<size_t, 2> consumers;
    Home homeAfter = Home::Either;
    /// The buffers that it may take the place of.
    llvm::SmallVector<size_t, 2> overwritable;
    // For the nest that is being priced.
    size_t level = 0;
    /// It begins with the first of the buffers whose place it takes.
    size_t begin = 0, end = 0;
    int64_t bytes = 0;
    bool isOverwritten = false;
  };

  struct Fetch {
    size_t step = 0;
    unsigned use = 0;
    ValueId value = 0;
    /// For a gather, the rows that it names.
    double rows = 0;
    // For the nest that is being priced.
    size_t level = 0;
    int64_t bytes = 0;
  };

  /// What one trip of a loop does, apart from the loop inside it.
  struct Trip {
    double compute = 0, fetch = 0, store = 0;
  };

  /// The buffer of a fetch or a store, in its phases and steps.
  struct Stay {
    size_t level = 0, begin = 0, end = 0;
    int64_t bytes = 0;
  };

  bool findDepths();
  size_t getBegin(size_t step, size_t level) const;
  size_t getEnd(size_t step, size_t level) const;
  void occupy(size_t begin, size_t end, int64_t bytes);
  void addBuffers();
  void addFetch(Fetch &fetch, int64_t heldBytes);
  void doubleBuffers(llvm::ArrayRef<Stay> stays, size_t level, int64_t sign);
  double getSeconds(size_t fetchLevel, size_t storeLevel) const;

  const Problem &problem;
  const model::Graph &graph;
  OpId root;
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  std::vector<Fetch> fetches;

  // For the nest that is being priced.
  llvm::ArrayRef<const Cut *> cuts;
  llvm::SmallVector<Trip, 8> trips;
  /// The ops of a nest run in phases: those ahead of each loop, those of the
  /// innermost one, and those behind each loop. By phase and step, this is how
  /// the load changes.
  std::vector<int64_t> changes;
  llvm::SmallVector<Stay, 8> fetched, stored;
  double bulk = 0;
};

} // namespace stow::stream

#endif // STOW_PLANNING_STREAM_NESTMODEL_H
