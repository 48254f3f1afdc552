//===- Progress.cpp - The live bytes part way through an order ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Order/Progress.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow::order;

Progress::Progress(const Problem &problem)
    : problem(problem), numWaiting(problem.tensors.size()) {
  for (const Op &op : problem.ops)
    for (TensorId input : op.inputs)
      ++numWaiting[input];
}

int64_t Progress::run(OpId id) {
  const Op &op = problem.ops[id];
  int64_t load = live + op.scratch;
  for (TensorId input : op.inputs)
    if (--numWaiting[input] == 0)
      live -= problem.tensors[input].bytes;

  llvm::SmallVector<TensorId, 4> taken;
  for (TensorId output : op.outputs) {
    const Tensor &tensor = problem.tensors[output];
    const auto *dying = llvm::find_if(tensor.overwritable, [&](TensorId input) {
      return numWaiting[input] == 0 && !llvm::is_contained(taken, input);
    });
    if (dying == tensor.overwritable.end())
      load += tensor.bytes;
    else
      taken.push_back(*dying);
    if (numWaiting[output] > 0)
      live += tensor.bytes;
  }
  return load;
}

void Progress::undo(OpId id) {
  const Op &op = problem.ops[id];
  for (TensorId output : op.outputs)
    if (numWaiting[output] > 0)
      live -= problem.tensors[output].bytes;
  for (TensorId input : op.inputs)
    if (numWaiting[input]++ == 0)
      live += problem.tensors[input].bytes;
}

std::vector<int64_t> stow::order::getLoads(const Problem &problem,
                                           llvm::ArrayRef<OpId> order) {
  Progress progress(problem);
  std::vector<int64_t> loads;
  loads.reserve(order.size());
  for (OpId op : order)
    loads.push_back(progress.run(op));
  return loads;
}
