//===- Pipelines.h - The whole job in one call ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PIPELINES_PIPELINES_H
#define STOW_PIPELINES_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"
#include "stow/PlanOptions.h"

namespace stow {

/// What becomes of the stow ops at the end.
enum class Lowering : uint8_t {
  /// Upstream ops that run in program order.
  Serial,
  /// They stay, for the user's own back end.
  None,
  /// As `Serial`, but each swap is a task of the `async` dialect.
  Async,
  /// Kernels, and copies on streams of their own, in the `gpu` dialect.
  Gpu,
};

/// docs/pipelines.md describes each option.
struct PipelineOptions : mlir::PassPipelineOptions<PipelineOptions> {
  Option<std::string> budget{
      *this, "budget",
      llvm::cl::desc("The most bytes that a public function may take")};
  Option<int64_t> alignment{*this, "alignment",
                            llvm::cl::desc("The least alignment of a slot"),
                            llvm::cl::init(64)};
  Option<ArenaSource> arena{
      *this, "arena", llvm::cl::desc("Where the arena comes from"),
      llvm::cl::init(ArenaSource::Alloc), getArenaSourceNames()};
  Option<offsets::Effort> effort{
      *this, "effort", llvm::cl::desc("How long to search for offsets"),
      llvm::cl::init(offsets::Effort::Default), getEffortNames()};
  ListOption<std::string> report{
      *this, "report",
      llvm::cl::desc(
          "Files ending in .json, .html or .h, and '-' for text on stderr")};
  Option<bool> strict{*this, "strict",
                      llvm::cl::desc("Make an unplanned buffer an error")};
  Option<bool> poison{*this, "poison",
                      llvm::cl::desc("Fill each slot with 0xFF when it dies")};
  ListOption<std::string> skip{*this, "skip",
                               llvm::cl::desc("Stages to leave out")};
  Option<Lowering> lower{
      *this, "lower", llvm::cl::desc("What becomes of the stow ops"),
      llvm::cl::init(Lowering::Serial),
      llvm::cl::values(
          clEnumValN(Lowering::Serial, "serial", "Upstream ops, in order"),
          clEnumValN(Lowering::Async, "async", "Swaps overlap other ops"),
          clEnumValN(Lowering::Gpu, "gpu", "Kernels and copies for a GPU"),
          clEnumValN(Lowering::None, "none", "They stay"))};
  ListOption<std::string> host{
      *this, "host",
      llvm::cl::desc(
          "What lives in the host pool: arguments, constants, results")};
  ListOption<std::string> count{
      *this, "count",
      llvm::cl::desc(
          "What else the budget counts: arguments, constants, stack")};
  Option<std::string> hostBudget{
      *this, "host-budget",
      llvm::cl::desc("The most bytes to take from the host pool")};
  Option<std::string> swaps{
      *this, "swaps",
      llvm::cl::desc("Further options of stow-insert-swaps, in braces")};
  ListOption<std::string> shape{
      *this, "shape",
      llvm::cl::desc("Fixed extents of arguments, such as 0:1x49x10")};
  ListOption<std::string> bound{
      *this, "bound",
      llvm::cl::desc("The largest extents of arguments, such as 0:1x128")};
  ListOption<std::string> alias{
      *this, "alias",
      llvm::cl::desc("Arguments, each with the result that updates it: 1:0")};

  /// Why no pipeline can be built from these options, if so.
  std::optional<std::string> findMistake() const;
};

/// Adds `stow-pipeline` to a module's pass manager: from TOSA, linalg on
/// tensors or memrefs to a planned program. Fails, and adds nothing, if
/// `findMistake` finds one.
mlir::LogicalResult buildStowPipeline(mlir::OpPassManager &pm,
                                      const PipelineOptions &options);

/// Adds `stow-plan-pipeline`, which starts at bufferization and leaves compute
/// ops and their order alone.
mlir::LogicalResult buildStowPlanPipeline(mlir::OpPassManager &pm,
                                          const PipelineOptions &options);

} // namespace stow

#endif // STOW_PIPELINES_PIPELINES_H
