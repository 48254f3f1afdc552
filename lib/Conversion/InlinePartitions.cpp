//===- InlinePartitions.cpp - Dissolve stow.partition ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/InlinePartitions.h"

#include "mlir/IR/PatternMatch.h"
#include "stow/Dialect/PartitionOps.h"

using namespace mlir;

void stow::inlinePartitions(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](PartitionOp partition) {
    Operation *yield = partition.getBody()->getTerminator();
    rewriter.inlineBlockBefore(partition.getBody(), partition,
                               partition.getInputs());
    rewriter.replaceOp(partition, yield->getOperands());
    rewriter.eraseOp(yield);
  });
}
