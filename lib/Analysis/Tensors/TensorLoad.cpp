//===- TensorLoad.cpp - Live bytes at each tensor op ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/TensorLoad.h"

#include <numeric>

using namespace mlir;
using namespace stow;

bool stow::holdsTensors(Operation *op) {
  auto makesTensors = [&](Operation *inner) {
    auto function = dyn_cast<FunctionOpInterface>(inner);
    TypeRange types = function ? function.getArgumentTypes()
                               : TypeRange(inner->getResultTypes());
    return (function ? !function.isExternal() : inner != op) &&
                   llvm::any_of(types, llvm::IsaPred<TensorType>)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->getNumRegions() > 0 && op->walk(makesTensors).wasInterrupted();
}

TensorLoad::TensorLoad(Block &block, TensorContext &context)
    : graph(block, context.costs.sizes), sharing(findOverwrites(graph)),
      scratch(graph.ops.size()) {
  for (auto [op, bytes] : llvm::zip_equal(graph.ops, scratch))
    if (holdsTensors(op))
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          bytes = std::max(bytes, context.peaks.contains(&inner)
                                      ? context.peaks[&inner]
                                      : TensorLoad(inner, context).peak);
  // Where a donated argument is dead, there is that much more room.
  std::vector<int64_t> taken(scratch.size() + 1);
  for (const TensorGraph::Node &node : graph.nodes)
    if (node.owner == TensorGraph::Owner::Donated &&
        node.producer == TensorGraph::none && !node.readers.empty()) {
      taken.front() += node.bytes;
      taken[node.readers.back() + 1] -= node.bytes;
    }
  taken.pop_back();
  std::partial_sum(taken.begin(), taken.end(), taken.begin());
  for (auto [bytes, inner] : llvm::zip_equal(taken, scratch))
    bytes += inner;
  addEmbeddings(sharing, graph, taken);
  loads = sumLoads(sharing, scratch);
  peak = loads.empty() ? 0 : *llvm::max_element(loads);
  if (isa<RegionBranchOpInterface>(block.getParentOp()))
    context.peaks[&block] = peak;
}
