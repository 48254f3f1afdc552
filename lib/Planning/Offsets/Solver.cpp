//===- Solver.cpp - Finds offsets for buffers -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Planning/Offsets/Solver.h"

#include "Planning/Offsets/Checker.h"
#include "Planning/Offsets/Fill.h"
#include "Planning/Offsets/Occupancy.h"
#include "Planning/Offsets/Validation.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow;
using namespace stow::offsets;

static Bytes maxLoad(const Model &model) {
  std::vector<double> changes(model.numSections + 1);
  Bytes bound = 0;
  for (auto [id, block] : llvm::enumerate(model.blocks)) {
    bound = std::max(bound, block.extent);
    for (const Piece &piece :
         makeDisjoint(model.piecesOf(id)).value_or(std::vector<Piece>())) {
      if (model.footprints->hasAllowedOverlap(piece.owner))
        continue;
      changes[piece.lower] += piece.size();
      changes[piece.upper] -= piece.size();
    }
  }
  double load = 0;
  for (double change : changes)
    if ((load += change) < 0x1p52)
      bound = std::max(bound, Bytes(load));
  return bound;
}

llvm::Expected<Solution> offsets::solve(const Problem &problem,
                                        const SolverOptions &options) {
  if (llvm::Error error = validate(problem))
    return error;
  Footprints footprints(problem);
  Model model;
  Membership membership;
  if (llvm::Error error = buildModel(footprints, model, membership))
    return error;

  Solution solution;
  solution.lowerBound = problem.bins.empty() ? maxLoad(model) : 0;
  PieceTree tree(model);
  Budget budget(500'000'000);
  Packing best;
  auto order = llvm::to_vector(llvm::seq<BlockId>(model.blocks.size()));
  for (unsigned attempt = 0; attempt < 6 && best.height > solution.lowerBound;
       ++attempt) {
    auto key = [&](BlockId id) {
      double size = model.blocks[id].extent, time = model.blocks[id].duration;
      return std::tuple(std::array{time, time * size, size}[attempt % 3], size,
                        ~id);
    };
    llvm::sort(order, [&](BlockId a, BlockId b) { return key(a) > key(b); });
    Packing next =
        (attempt < 3 ? fill : firstFit)(tree, order, best.height - 1, budget);
    if (next.height < best.height)
      best = std::move(next);
  }
  if (best.height == tooHigh)
    return problemError("the plan overflows the limit of 2^62 bytes");

  for (auto [block, delta] : llvm::zip(membership.blockOf, membership.delta))
    solution.offsets.push_back(best.offsets[block] + delta);
  if (!problem.bins.empty())
    solution.bins.assign(problem.buffers.size(), mainArena);
  if (llvm::Error error =
          checkPlan(footprints, solution).moveInto(solution.height))
    return error;
  return solution;
}
