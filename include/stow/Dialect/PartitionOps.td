//===- PartitionOps.td - Groups of ops ---------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_PARTITIONOPS_TD
#define STOW_DIALECT_PARTITIONOPS_TD

include "stow/Dialect/StowDialect.td"

#endif // STOW_DIALECT_PARTITIONOPS_TD
