//===- solver.cpp - Uses the offset solver without MLIR -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Planning/Offsets/Solver.h"

int main() {
  stow::offsets::Problem problem;
  for (int64_t time = 0; time < 3; ++time) {
    stow::offsets::Buffer &buffer = problem.buffers.emplace_back();
    buffer.lower = time;
    buffer.upper = time + 2;
    buffer.size = 10;
  }
  return llvm::cantFail(solve(problem)).height == 20 ? 0 : 1;
}
