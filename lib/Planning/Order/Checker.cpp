//===- Checker.cpp - Checks an order of ops -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/Checker.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow::order;

std::optional<int64_t> stow::order::check(const Problem &problem,
                                          llvm::ArrayRef<OpId> order) {
  if (order.size() != problem.ops.size())
    return std::nullopt;
  llvm::BitVector hasRun(order.size());
  std::vector<OpId> lastUser(problem.tensors.size());
  for (OpId id : order) {
    if (id >= order.size() || hasRun[id])
      return std::nullopt;
    const Op &op = problem.ops[id];
    for (OpId predecessor : op.predecessors)
      if (!hasRun[predecessor])
        return std::nullopt;
    hasRun.set(id);
    for (TensorId tensor : llvm::concat<const TensorId>(op.inputs, op.outputs))
      lastUser[tensor] = id;
  }

  llvm::BitVector isTaken(problem.tensors.size());
  int64_t live = 0, peak = 0;
  for (OpId id : order) {
    const Op &op = problem.ops[id];
    for (TensorId output : op.outputs) {
      const Tensor &tensor = problem.tensors[output];
      const auto *taken =
          llvm::find_if(tensor.overwritable, [&](TensorId input) {
            return lastUser[input] == id && !isTaken[input];
          });
      if (taken == tensor.overwritable.end())
        live += tensor.bytes;
      else
        isTaken.set(*taken);
    }
    peak = std::max(peak, live + op.scratch);
    for (TensorId tensor : llvm::concat<const TensorId>(op.inputs, op.outputs))
      if (lastUser[tensor] == id && !isTaken[tensor])
        live -= problem.tensors[tensor].bytes;
  }
  return peak;
}
