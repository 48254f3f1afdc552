//===- OrderPasses.td - Reorders and reuses in place -------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_ORDERPASSES_TD
#define STOW_TRANSFORMS_ORDERPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // STOW_TRANSFORMS_ORDERPASSES_TD
