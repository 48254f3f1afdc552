//===- Recipes.h - What to compute again, and where -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_RECOMPUTE_RECIPES_H
#define STOW_PLANNING_RECOMPUTE_RECIPES_H

#include "Planning/Model/Graph.h"
#include "llvm/ADT/SetVector.h"

namespace stow::recompute {

/// A tensor is dead after the op `last`, and is made again before `next`.
struct Recipe {
  model::ValueId tensor = 0;
  model::OpId last = 0, next = 0;
  /// The results to compute again, with the views and empty tensors between.
  llvm::SmallSetVector<model::ValueId, 4> values;
};

struct RecipeChoice {
  std::vector<Recipe> recipes;
  /// The peak to expect with them.
  int64_t peak = 0;
  double work = 0;
};

/// Chooses recipes wherever the load is above `target`.
RecipeChoice chooseRecipes(const model::Graph &graph, int64_t target,
                           double allowedWork);

} // namespace stow::recompute

#endif // STOW_PLANNING_RECOMPUTE_RECIPES_H
