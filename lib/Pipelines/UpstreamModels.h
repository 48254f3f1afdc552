//===- UpstreamModels.h - What the passes need of upstream ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PIPELINES_UPSTREAMMODELS_H
#define STOW_PIPELINES_UPSTREAMMODELS_H

#include "mlir/IR/DialectRegistry.h"

namespace stow {

/// Registers the dialects that the passes write, and their external models. A
/// host that lacked one would abort in a pass, or get a worse plan.
void registerUpstreamModels(mlir::DialectRegistry &registry);

} // namespace stow

#endif // STOW_PIPELINES_UPSTREAMMODELS_H
