//===- PartitionDump.h - Partitions as JSON and Graphviz --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_PARTITIONDUMP_H
#define STOW_REPORT_PARTITIONDUMP_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Both describe the `stow.partition` ops and the labelled components of each
/// function under `root`. docs/partitions.md gives the formats.
void printPartitionsAsJson(mlir::Operation *root, llvm::raw_ostream &os);
void printPartitionsAsDot(mlir::Operation *root, llvm::raw_ostream &os);

} // namespace stow

#endif // STOW_REPORT_PARTITIONDUMP_H
