//===- BufferSharing.cpp - Which tensors share a buffer -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/BufferSharing.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;
using namespace stow;
using Owner = TensorGraph::Owner;

std::vector<int64_t> stow::sumLoads(const BufferSharing &sharing,
                                    ArrayRef<int64_t> scratch) {
  std::vector<int64_t> loads(scratch.size() + 1);
  for (const BufferSharing::Tensor &tensor : sharing.tensors) {
    loads[tensor.range.begin] += tensor.range.bytes;
    loads[tensor.range.end] -= tensor.range.bytes;
  }
  loads.pop_back();
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
  for (auto [load, extra] : llvm::zip_equal(loads, scratch))
    load += extra;
  return loads;
}

BufferSharing stow::findOverwrites(const TensorGraph &graph) {
  BufferSharing sharing;
  sharing.tensors.resize(graph.nodes.size());
  llvm::BitVector taken(graph.nodes.size());
  // What has been stored may lie in the state, which must then stay as it is.
  for (Tie tie : graph.ties)
    if (unsigned stored = graph.find(tie.use->get());
        stored != TensorGraph::none)
      taken.set(stored);
  for (auto [node, tensor] : llvm::zip_equal(graph.nodes, sharing.tensors)) {
    if (node.producer == TensorGraph::none)
      continue;
    unsigned last = node.readers.empty() ? node.producer : node.readers.back();
    tensor.range = {node.producer, last + 1, node.bytes};
    OpOperand *destination = getDestination(cast<OpResult>(node.value));

    for (OpOperand *use : node.overwritable) {
      unsigned index = graph.find(use->get());
      const TensorGraph::Node &source = graph.nodes[index];
      const BufferSharing::Tensor &before = sharing.tensors[index];
      if (source.readers.back() != node.producer || taken[index])
        continue;
      if (use != destination) {
        // A result must be a new buffer, so it would be copied out again.
        if (before.range.bytes == 0 && last + 1 == graph.ops.size())
          continue;
        if (!before.isDense &&
            compareStepping(*use, *destination) == Stepping::Flat)
          continue;
      }
      taken.set(index);
      tensor.overwritten = use;
      tensor.range = {node.producer + 1, last + 1, before.range.bytes};
      tensor.isDense = before.isDense && !source.escapes;
      break;
    }
    if (!tensor.overwritten && node.owner == Owner::Block) {
      // Bufferization may find a way to use a destination that lives on.
      unsigned init =
          destination ? graph.find(destination->get()) : TensorGraph::none;
      tensor.isDense = init == TensorGraph::none ||
                       graph.nodes[init].owner == Owner::ReadOnly;
    }
  }
  return sharing;
}
