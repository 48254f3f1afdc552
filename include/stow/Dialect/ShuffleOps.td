//===- ShuffleOps.td - Shuffles and casts ------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_SHUFFLEOPS_TD
#define STOW_DIALECT_SHUFFLEOPS_TD

include "stow/Dialect/StowDialect.td"

#endif // STOW_DIALECT_SHUFFLEOPS_TD
