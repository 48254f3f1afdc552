//===- Dialect.h - The stow dialect, from C -----------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_C_DIALECT_H
#define STOW_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The handle also brings the upstream dialects and interface models on which
/// the passes rely.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Stow, stow);

/// Whether `type` is `!stow.token`.
MLIR_CAPI_EXPORTED bool stowTypeIsAToken(MlirType type);

/// Returns `!stow.token`. The dialect must be loaded.
MLIR_CAPI_EXPORTED MlirType stowTokenTypeGet(MlirContext context);

#ifdef __cplusplus
}
#endif

#endif // STOW_C_DIALECT_H
