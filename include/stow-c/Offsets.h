//===- Offsets.h - The offset solver, from C ----------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_C_OFFSETS_H
#define STOW_C_OFFSETS_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

// These mirror stow/Planning/Offsets/Problem.h and Solver.h. Buffers are
// numbered from 0 in the order in which they are added. Arrays and strings are
// copied. Building a problem never fails: `stowSolve` and `stowCheck` report
// whatever is wrong with it, to `onError` unless that is null.

typedef struct StowProblem {
  void *ptr;
} StowProblem;

typedef struct StowSolution {
  const void *ptr;
} StowSolution;

typedef enum StowEffort {
  StowEffortLow,
  StowEffortDefault,
  StowEffortHigh,
} StowEffort;

//===----------------------------------------------------------------------===//
// Problems
//===----------------------------------------------------------------------===//

/// Returns an empty problem, which the caller destroys.
MLIR_CAPI_EXPORTED StowProblem stowProblemCreate(void);

MLIR_CAPI_EXPORTED void stowProblemDestroy(StowProblem problem);

/// Adds a buffer that lives over [lower, upper), and returns its number.
/// Messages use `name`.
MLIR_CAPI_EXPORTED uint32_t stowProblemAddBuffer(StowProblem problem,
                                                 MlirStringRef name,
                                                 int64_t lower, int64_t upper,
                                                 int64_t size,
                                                 int64_t alignment);

MLIR_CAPI_EXPORTED void stowProblemFixOffset(StowProblem problem,
                                             uint32_t buffer, int64_t offset);

/// Over [lower, upper) the buffer uses only its bytes [windowBegin, windowEnd).
MLIR_CAPI_EXPORTED void stowProblemAddGap(StowProblem problem, uint32_t buffer,
                                          int64_t lower, int64_t upper,
                                          int64_t windowBegin,
                                          int64_t windowEnd);

/// The two buffers share no byte, whatever their lifetimes.
MLIR_CAPI_EXPORTED void stowProblemAddConflict(StowProblem problem,
                                               uint32_t first, uint32_t second);

/// Each member sits its delta above a common base, and members may overlap.
MLIR_CAPI_EXPORTED void stowProblemAddUnion(StowProblem problem,
                                            intptr_t numMembers,
                                            const uint32_t *members,
                                            const int64_t *deltas);

/// The members may overlap each other.
MLIR_CAPI_EXPORTED void stowProblemAllowOverlap(StowProblem problem,
                                                intptr_t numMembers,
                                                const uint32_t *members);

/// Each member starts where the one before ends, and `guard` bytes stay free at
/// both ends.
MLIR_CAPI_EXPORTED void stowProblemAddContiguousList(StowProblem problem,
                                                     intptr_t numMembers,
                                                     const uint32_t *members,
                                                     int64_t guard);

/// No buffer uses the addresses [begin, end).
MLIR_CAPI_EXPORTED void stowProblemReserve(StowProblem problem, int64_t begin,
                                           int64_t end);

/// A buffer occupies its size plus `spare`, rounded up to `granule`.
MLIR_CAPI_EXPORTED void stowProblemSetSizeRule(StowProblem problem,
                                               int64_t granule, int64_t spare);

/// Orders lifetimes by vector clocks. Each array has `numEntries` entries,
/// `numStreams` for each buffer in turn. One buffer precedes another when its
/// `done` is at most the other's `ready` on every stream.
MLIR_CAPI_EXPORTED void stowProblemSetStreamOrder(StowProblem problem,
                                                  uint32_t numStreams,
                                                  intptr_t numEntries,
                                                  const uint32_t *ready,
                                                  const uint32_t *done);

//===----------------------------------------------------------------------===//
// Solving and checking
//===----------------------------------------------------------------------===//

/// Returns the lowest plan found, which the caller destroys, or null if the
/// problem is malformed or contradicts itself. The search stops at the first
/// plan within `capacity`; a negative one means none.
MLIR_CAPI_EXPORTED StowSolution stowSolve(StowProblem problem,
                                          StowEffort effort, int64_t capacity,
                                          MlirStringCallback onError,
                                          void *userData);

/// Returns the height of a plan from any source, or -1 if it breaks a
/// constraint.
MLIR_CAPI_EXPORTED int64_t stowCheck(StowProblem problem, intptr_t numOffsets,
                                     const int64_t *offsets,
                                     MlirStringCallback onError,
                                     void *userData);

//===----------------------------------------------------------------------===//
// Solutions
//===----------------------------------------------------------------------===//

static inline bool stowSolutionIsNull(StowSolution solution) {
  return !solution.ptr;
}

/// Accepts null.
MLIR_CAPI_EXPORTED void stowSolutionDestroy(StowSolution solution);

/// One offset for each buffer, valid as long as the solution.
MLIR_CAPI_EXPORTED const int64_t *stowSolutionGetOffsets(StowSolution solution);

/// The end of the highest buffer. It may exceed the capacity.
MLIR_CAPI_EXPORTED int64_t stowSolutionGetHeight(StowSolution solution);

/// No plan is lower, so a plan of this height is optimal.
MLIR_CAPI_EXPORTED int64_t stowSolutionGetLowerBound(StowSolution solution);

/// When the lower bound exceeds the capacity, there is a small set of buffers
/// that do not fit even without the others. This is its size.
MLIR_CAPI_EXPORTED intptr_t stowSolutionGetNumCannotFit(StowSolution solution);

/// The buffers of that set, valid as long as the solution.
MLIR_CAPI_EXPORTED const uint32_t *
stowSolutionGetCannotFit(StowSolution solution);

#ifdef __cplusplus
}
#endif

#endif // STOW_C_OFFSETS_H
