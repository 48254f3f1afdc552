//===- Sizes.h - How large a tensor or a buffer gets ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TARGET_SIZES_H
#define STOW_ANALYSIS_TARGET_SIZES_H

#include "Analysis/Buffers/SizeBounds.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace stow {

/// The sizes by which tensors and buffers are compared and priced. A dynamic
/// extent counts with the bound that follows from `stow.bound` and the program.
/// Without one it counts as 1 in a buffer, and as `nominalExtent` in a tensor,
/// so that a dynamic dimension is worth splitting.
class Sizes {
public:
  /// For the values of the function or module that is or holds `root`.
  explicit Sizes(mlir::Operation *root)
      : layout(mlir::DataLayout::closest(root)) {}

  /// Empty for what has no rank.
  llvm::SmallVector<int64_t> getLargestShape(mlir::Value value);
  int64_t getElementBytes(mlir::Value value) const;
  int64_t getBytes(mlir::Value value);
  /// For a loop on buffers, if its bounds follow from bounded extents.
  std::optional<int64_t> getLargestTripCount(mlir::Operation *loop);

  /// No tensor counts for more, so that sums of sizes cannot overflow.
  static constexpr int64_t maxTensorBytes = int64_t(1) << 40;

private:
  struct Function {
    explicit Function(mlir::Operation *function);

    SizeBounds bounds;
    /// Passes replace tensors as they go, so these are known by their type.
    llvm::DenseMap<mlir::Type, llvm::SmallVector<int64_t>> tensorShapes;
    /// Or by the sources of their extents, which slices share with their whole.
    llvm::DenseMap<std::pair<mlir::Value, unsigned>, int64_t> sourceBounds;
  };

  Function &getFunction(mlir::Region *region);

  mlir::DataLayout layout;
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Function>> functions;
};

} // namespace stow

#endif // STOW_ANALYSIS_TARGET_SIZES_H
