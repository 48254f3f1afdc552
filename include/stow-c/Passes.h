//===- Passes.h - The passes and pipelines, from C ----------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_C_PASSES_H
#define STOW_C_PASSES_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Makes every pass and pipeline known to `mlirOpPassManagerAddPipeline` and
/// `mlirParsePassPipeline`. Further calls do nothing.
MLIR_CAPI_EXPORTED void mlirRegisterStowPasses(void);

/// Adds `stow-pipeline` to a module's pass manager, with options such as
/// "budget=2MiB arena=global". It needs no registration. If the options are
/// wrong it adds nothing, and `onError`, unless null, gets the cause.
MLIR_CAPI_EXPORTED MlirLogicalResult
stowAddPipeline(MlirOpPassManager passManager, MlirStringRef options,
                MlirStringCallback onError, void *userData);

/// The same for `stow-plan-pipeline`.
MLIR_CAPI_EXPORTED MlirLogicalResult
stowAddPlanPipeline(MlirOpPassManager passManager, MlirStringRef options,
                    MlirStringCallback onError, void *userData);

/// If the diagnostic is the error of a program that does not fit, gives the
/// JSON report of the smallest plan, whose `refusal` has the cause and the
/// least budget. The text lives as long as the context. Otherwise it is empty.
MLIR_CAPI_EXPORTED MlirStringRef
stowDiagnosticGetRefusal(MlirDiagnostic diagnostic);

/// The argument whose buffer a function's result is, by `stow.alias`; a caller
/// must not free such a result. It is -1 for any other result or op.
MLIR_CAPI_EXPORTED intptr_t
stowFunctionGetAliasedArgument(MlirOperation function, intptr_t result);

#ifdef __cplusplus
}
#endif

#endif // STOW_C_PASSES_H
