//===- MemoryPasses.td - Memory passes ---------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_MEMORYPASSES_TD
#define STOW_TRANSFORMS_MEMORYPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // STOW_TRANSFORMS_MEMORYPASSES_TD
