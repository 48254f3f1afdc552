//===- ShufflePasses.td - Shuffle passes -------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_SHUFFLEPASSES_TD
#define STOW_TRANSFORMS_SHUFFLEPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // STOW_TRANSFORMS_SHUFFLEPASSES_TD
