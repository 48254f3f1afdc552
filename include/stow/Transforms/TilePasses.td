//===- TilePasses.td - Runs the peak slice by slice --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_TILEPASSES_TD
#define STOW_TRANSFORMS_TILEPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // STOW_TRANSFORMS_TILEPASSES_TD
