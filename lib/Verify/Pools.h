//===- Pools.h - The limits of each pool ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_POOLS_H
#define STOW_VERIFY_POOLS_H

#include "Verify/Verify.h"
#include "stow/Dialect/MemoryOps.h"

namespace stow::verify {

struct Pool {
  /// Tells pools apart: a name, or without a target a memory space.
  mlir::Attribute key;
  std::optional<int64_t> capacity;
  int64_t alignment = 1, granule = 1, spare = 0;
  /// Pairs of offsets: begin, end.
  llvm::ArrayRef<int64_t> reserved;
};

/// Reads the pools from the module's target and the options.
class Pools {
public:
  Pools(mlir::ModuleOp root, const PlanLimits &limits)
      : root(root), limits(limits) {}

  bool haveCapacities() const;

  /// The pool of a buffer in `function`: the one called `name`, or without a
  /// name the first of its memory space. Nothing if the target has none.
  std::optional<Pool> find(mlir::Operation *function, mlir::StringAttr name,
                           mlir::Attribute space) const;
  /// The pool of an arena, or of what is carved from one.
  std::optional<Pool> find(mlir::Value bytes) const;

  /// The slot's size with its pool's spare bytes, in whole granules.
  int64_t getFootprint(SlotOp slot) const;

private:
  mlir::ModuleOp root;
  const PlanLimits &limits;
};

} // namespace stow::verify

#endif // STOW_VERIFY_POOLS_H
