//===- PartitionPasses.h - Partitioning and fusion --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_PARTITIONPASSES_H
#define STOW_TRANSFORMS_PARTITIONPASSES_H

#include "mlir/Pass/Pass.h"

#include <functional>

namespace stow {

enum class PartitionMode { Regions, Components };
enum class PartitionFormat { Json, Dot };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "stow/Transforms/PartitionPasses.h.inc"

/// Choices that options cannot spell. Either may be empty. They may be called
/// from several threads.
struct PartitionPredicates {
  /// Whether an op may join a partition. With `ops`, it must be listed too.
  std::function<bool(mlir::Operation *)> canJoin;
  /// Only what feeds the op results chosen here, or by `results`, is grouped.
  std::function<bool(mlir::Value)> isRoot;
};

std::unique_ptr<mlir::Pass> createPartitionPass(PartitionPassOptions options,
                                                PartitionPredicates predicates);

} // namespace stow

#endif // STOW_TRANSFORMS_PARTITIONPASSES_H
