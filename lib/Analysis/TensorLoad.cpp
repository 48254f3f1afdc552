//===- TensorLoad.cpp - Live bytes at each tensor op ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/TensorLoad.h"

using namespace mlir;
using namespace stow;

bool stow::holdsTensors(Operation *op) {
  return op->getNumRegions() > 0 &&
         op->walk([&](Operation *inner) {
             return inner != op && llvm::any_of(inner->getResultTypes(),
                                                llvm::IsaPred<TensorType>)
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           }).wasInterrupted();
}

TensorLoad::TensorLoad(Block &block)
    : graph(block), sharing(findOverwrites(graph)), scratch(graph.ops.size()) {
  for (auto [op, bytes] : llvm::zip_equal(graph.ops, scratch))
    if (holdsTensors(op))
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          bytes = std::max(bytes, TensorLoad(inner).getPeak());
  addEmbeddings(sharing, graph, scratch);
  loads = sumLoads(sharing, scratch);
  peakStep = llvm::max_element(loads) - loads.begin();
}

SmallVector<std::pair<Value, int64_t>>
TensorLoad::getAlive(unsigned step) const {
  SmallVector<std::pair<Value, int64_t>> alive;
  for (auto [node, tensor] : llvm::zip_equal(graph.nodes, sharing.tensors))
    if (tensor.span.begin <= step && step < tensor.span.end &&
        tensor.span.bytes > 0)
      alive.emplace_back(node.value, tensor.span.bytes);
  return alive;
}
