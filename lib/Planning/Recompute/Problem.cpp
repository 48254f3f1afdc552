//===- Problem.cpp - From the tensor model --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Recompute/Problem.h"

#include "Planning/Recompute/Timetable.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::model;
using namespace stow::recompute;

/// The buffers behind `values`, without those that are always there.
static llvm::SmallVector<ValueId, 4>
getBuffers(const Graph &graph, llvm::ArrayRef<ValueId> values) {
  llvm::SmallVector<ValueId, 4> buffers;
  for (ValueId value : values) {
    ValueId buffer = graph.values[value].buffer;
    Owner owner = graph.values[buffer].owner;
    if (owner != Owner::None && owner != Owner::ReadOnly)
      buffers.push_back(buffer);
  }
  llvm::sort(buffers);
  buffers.erase(llvm::unique(buffers), buffers.end());
  return buffers;
}

static void addTensors(Problem &problem, const Graph &graph) {
  // A buffer of which an op updates a part holds several values in turn.
  std::vector<bool> isUpdated(graph.values.size());
  for (auto [id, value] : llvm::enumerate(graph.values))
    if (value.buffer != ValueId(id) && !graph.ops[*value.producer].isView)
      isUpdated[value.buffer] = true;

  problem.tensors.resize(graph.values.size());
  for (auto [id, value, tensor] :
       llvm::enumerate(graph.values, problem.tensors)) {
    if (getBuffers(graph, ValueId(id)) != llvm::ArrayRef<ValueId>(ValueId(id)))
      continue;
    tensor.bytes = value.getOwnBytes();
    tensor.producer = value.producer.value_or(-1);
    tensor.overwritable = value.overwritable;
    tensor.isHeld = value.isEmbedded;
    if (value.producer)
      problem.steps[*value.producer].results.push_back(ValueId(id));
    for (OpId reader : value.readers)
      problem.steps[reader].reads.push_back(ValueId(id));

    if (value.owner != Owner::Block || value.escapes || value.isBorrowed ||
        isUpdated[id] || value.readers.empty()) {
      tensor.deadline = value.readers.empty() ? -1 : value.readers.back();
    } else if (value.derivation) {
      tensor.isRepeatable = true;
      tensor.reads = getBuffers(graph, value.derivation->reads);
      // Some operands are only asked for their shape.
      llvm::erase_if(tensor.reads, [&, op = tensor.producer](ValueId read) {
        return !llvm::binary_search(graph.values[read].readers, op);
      });
      tensor.seconds = value.derivation->seconds;
      tensor.work = value.derivation->work;
      tensor.isJoint = !value.derivation->standsAlone;
      tensor.scratch = graph.ops[*value.producer].scratch;
    }
  }
}

/// Whether each result, with its own reads, can be left out.
static bool isOptional(const Problem &problem, const Op &op, const Step &step) {
  auto standsAlone = [&](ValueId result) {
    return problem.tensors[result].isRepeatable &&
           !problem.tensors[result].isJoint;
  };
  auto isForResult = [&](ValueId read) {
    return llvm::any_of(op.results, [&](ValueId result) {
      return llvm::is_contained(problem.tensors[result].reads, read);
    });
  };
  return !op.results.empty() && llvm::all_of(op.results, standsAlone) &&
         llvm::all_of(step.reads, isForResult);
}

Problem recompute::buildProblem(const Graph &graph) {
  Problem problem;
  problem.steps.resize(graph.ops.size());
  addTensors(problem, graph);
  for (auto [op, step] : llvm::zip_equal(graph.ops, problem.steps)) {
    step.scratch = op.scratch;
    step.isOptional = isOptional(problem, op, step);
    if (step.isOptional)
      step.reads.clear();
  }

  // The model also knows of embeddings, which are taken to stay as they are.
  std::vector<int64_t> loads = Timetable(problem, /*target=*/0).getLoads();
  for (auto [op, step, load] : llvm::zip_equal(graph.ops, problem.steps, loads))
    step.rest = op.load - load;
  return problem;
}

void recompute::countOnTiles(Problem &problem, const Graph &graph,
                             int64_t sliceBytes) {
  // A loop holds all that lies between a slice's making and its last use.
  constexpr OpId longestLife = 64;
  auto canSplit = [&](OpId op) { return !graph.ops[op].axes.empty(); };
  for (auto [value, tensor] : llvm::zip_equal(graph.values, problem.tensors)) {
    if (tensor.bytes <= sliceBytes || !tensor.isRepeatable || tensor.isHeld ||
        value.readers.back() - tensor.producer > longestLife ||
        !canSplit(tensor.producer) || !llvm::all_of(value.readers, canSplit))
      continue;
    tensor.bytes = sliceBytes;
    tensor.deadline = value.readers.back();
    tensor.isHeld = true;
  }
}
