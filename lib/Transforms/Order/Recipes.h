//===- Recipes.h - Chooses the tensors to make again ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_ORDER_RECIPES_H
#define STOW_TRANSFORMS_ORDER_RECIPES_H

#include "Analysis/TensorLoad.h"
#include "llvm/ADT/SetVector.h"

namespace stow {

/// A rough count of the scalar operations of `op`.
double estimateWork(mlir::Operation *op);

/// What some results of an op depend on.
struct OpSlice {
  llvm::SmallVector<mlir::Value> reads;
  /// For an op with several results, the ops of its body that are needed.
  llvm::SmallPtrSet<mlir::Operation *, 16> body;
};
OpSlice sliceOp(llvm::ArrayRef<mlir::OpResult> results);

/// A tensor is dead after step `last`, and is made again before step `next`.
struct Recipe {
  unsigned node = 0, last = 0, next = 0;
  /// The results to compute again, with the views and empty tensors between.
  llvm::SmallSetVector<mlir::Value, 4> values;
};

struct RecipeChoice {
  std::vector<Recipe> recipes;
  /// The peak to expect with them.
  int64_t peak = 0;
  double work = 0;
};

/// Chooses recipes wherever the load is above `target`, and changes no IR.
RecipeChoice chooseRecipes(const TensorLoad &load, int64_t target,
                           double allowedWork);

} // namespace stow

#endif // STOW_TRANSFORMS_ORDER_RECIPES_H
