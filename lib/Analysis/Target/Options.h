//===- Options.h - The options of planning, parsed --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TARGET_OPTIONS_H
#define STOW_ANALYSIS_TARGET_OPTIONS_H

#include "mlir/IR/MLIRContext.h"
#include "stow/PlanOptions.h"

namespace stow {

/// What a budget leaves out, unless it is asked to count it.
enum class Counted : uint8_t { Arguments, Constants, Stack };

/// What can be put in the host pool all at once.
enum class OnHost : uint8_t { Arguments, Constants, Results };

struct PlannerOptions {
  std::optional<int64_t> budget, hostBudget;
  int64_t alignment = 64;
  ArenaSource arena = ArenaSource::Alloc;
  offsets::Effort effort = offsets::Effort::Default;
  llvm::SmallVector<Counted, 3> counted;
};

/// Completes `options` from those that are texts, and diagnoses bad ones.
llvm::FailureOr<PlannerOptions>
parsePlannerOptions(mlir::MLIRContext *context, PlannerOptions options,
                    llvm::StringRef budget, llvm::StringRef hostBudget,
                    llvm::ArrayRef<std::string> count);

llvm::FailureOr<llvm::SmallVector<OnHost, 3>>
parseHostOption(mlir::MLIRContext *context, llvm::ArrayRef<std::string> host);

/// Reads the option `name`; an empty text leaves `bytes` as it is.
llvm::LogicalResult parseByteOption(mlir::MLIRContext *context,
                                    llvm::StringRef name, llvm::StringRef text,
                                    std::optional<int64_t> &bytes);

} // namespace stow

#endif // STOW_ANALYSIS_TARGET_OPTIONS_H
