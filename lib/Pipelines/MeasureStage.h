//===- MeasureStage.h - Notes the bytes before a stage ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PIPELINES_MEASURESTAGE_H
#define STOW_PIPELINES_MEASURESTAGE_H

#include "stow/Pipelines/Pipelines.h"

namespace stow {

/// If a report asks for it, adds a pass that plans a copy of the module as it
/// is before `stage`, and notes the totals for the report.
void measureBefore(llvm::StringRef stage, mlir::OpPassManager &pm,
                   const PipelineOptions &options);

} // namespace stow

#endif // STOW_PIPELINES_MEASURESTAGE_H
