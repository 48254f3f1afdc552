//===- ShuffleEnums.td - How a cast rounds -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_SHUFFLEENUMS_TD
#define STOW_DIALECT_SHUFFLEENUMS_TD

include "stow/Dialect/StowDialect.td"

#endif // STOW_DIALECT_SHUFFLEENUMS_TD
