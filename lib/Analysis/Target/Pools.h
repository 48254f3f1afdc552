//===- Pools.h - The pools of a module's target -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TARGET_POOLS_H
#define STOW_ANALYSIS_TARGET_POOLS_H

#include "Analysis/Target/Options.h"
#include "mlir/IR/BuiltinOps.h"

namespace stow {

struct Pool {
  mlir::StringAttr name;
  mlir::Attribute space;
  std::optional<int64_t> capacity;
  int64_t alignment = 1;
  offsets::SizeRule sizeRule;
  std::vector<offsets::AddressRange> reserved;
  /// Whether the option `budget` sets its capacity.
  bool takesBudget = false;
};

/// The pools of `stow.target`. Without one: "device", and one more for each
/// other memory space in use, all with the budget as their capacity. An
/// unlimited "host" comes last unless the target has its own.
llvm::SmallVector<Pool, 0> getPools(mlir::ModuleOp module,
                                    const PlannerOptions &options);

unsigned findHostPool(llvm::ArrayRef<Pool> pools);

/// The first pool of this memory space other than the host's, or else the first
/// of any space.
unsigned findDevicePool(llvm::ArrayRef<Pool> pools, mlir::Attribute space);

/// The pool of a buffer that `op` makes; diagnoses that there is none.
mlir::FailureOr<unsigned> findPool(llvm::ArrayRef<Pool> pools,
                                   mlir::Operation *op, mlir::Attribute space);

} // namespace stow

#endif // STOW_ANALYSIS_TARGET_POOLS_H
