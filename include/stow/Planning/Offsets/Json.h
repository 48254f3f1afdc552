//===- Json.h - The JSON form of problems and plans -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_OFFSETS_JSON_H
#define STOW_PLANNING_OFFSETS_JSON_H

#include "stow/Planning/Offsets/Solver.h"
#include "llvm/Support/raw_ostream.h"

namespace stow::offsets {

/// Writes the whole problem in the form that `stow-solve` reads.
void writeJson(const Problem &problem, llvm::raw_ostream &os);

/// Writes the problem together with its solution.
void writeJson(const Problem &problem, const Solution &solution,
               llvm::raw_ostream &os);

} // namespace stow::offsets

#endif // STOW_PLANNING_OFFSETS_JSON_H
