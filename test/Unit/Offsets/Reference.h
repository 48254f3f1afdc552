//===- Reference.h - A slow, plain reading of the model ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TEST_UNIT_OFFSETS_REFERENCE_H
#define STOW_TEST_UNIT_OFFSETS_REFERENCE_H

#include "stow/Planning/Offsets/Solver.h"

#include <random>

namespace stow::offsets::test {

/// Draws the same numbers with every standard library.
struct Dice {
  explicit Dice(unsigned seed) : engine(seed) {}
  /// From `low` to `high`, both included.
  int64_t roll(int64_t low, int64_t high) {
    return low + engine() % (high - low + 1);
  }
  bool oneIn(int64_t count) { return roll(1, count) == 1; }

  std::mt19937_64 engine;
};

/// `usual`, times the environment's STOW_TEST_SCALE for a longer run.
unsigned numSeeds(unsigned usual);

Buffer buffer(std::string name, Time lower, Time upper, Bytes size,
              Bytes alignment = 1);

/// Rectangles alone, over the times [0, numTimes).
Problem randomRectangles(Dice &dice, unsigned count, Time numTimes,
                         Bytes maxSize);

/// Mixes every kind of constraint. They may contradict each other.
Problem randomProblem(Dice &dice, unsigned count);

/// Adds the clocks of a random program whose steps are the problem's times.
void addRandomStreams(Dice &dice, Problem &problem, uint32_t numStreams);

/// Checks byte by byte and time by time, with none of the solver's code.
/// Returns the height of a valid plan.
std::optional<Bytes> referenceHeight(const Problem &problem, const Plan &plan);

/// Tries every offset for a plan no higher than `capacity`.
bool fitsByBruteForce(const Problem &problem, Bytes capacity);

} // namespace stow::offsets::test

#endif // STOW_TEST_UNIT_OFFSETS_REFERENCE_H
