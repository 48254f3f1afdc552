//===- FlowGraph.h - The paths through a function -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_FLOWGRAPH_H
#define STOW_VERIFY_FLOWGRAPH_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/BitVector.h"

#include <vector>

namespace stow::verify {

/// The operands whose bytes the op needs: for a swap's wait, both ends of the
/// copy.
mlir::MutableArrayRef<mlir::OpOperand> getUsedOperands(mlir::Operation *op);

/// An op that needs the bytes behind an operand.
struct Use {
  mlir::Operation *op;
  mlir::OpOperand *operand;

  mlir::Value get() const { return operand->get(); }
};

/// An op, or the start or the end of one whose regions have steps of their own.
struct Step {
  mlir::Operation *op;
  /// These are needed all at once. To make a view, to ask for a shape or to
  /// hand a value on is no use.
  llvm::SmallVector<Use, 3> uses;
  /// Whether the op's results get their values here, rather than on an edge.
  bool defines = true;
  /// Whether the op is over afterwards.
  bool ends = true;
};

struct Edge {
  /// The terminator that ends here, if any.
  mlir::Operation *terminator;
  unsigned to;
  /// Each block argument or region result, with the value that it gets.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>, 1> moves;
};

/// A value that another may stand for.
struct Source {
  mlir::Value value;
  /// Null for an operand of a `select`.
  const Edge *edge;
};

/// One flat graph of a function's blocks and regions. An analysis sweeps all of
/// it until nothing changes, so the depth of a loop nest costs nothing extra.
class FlowGraph {
public:
  /// Steps that run one after another.
  struct Node {
    std::vector<Step> steps;
    std::vector<Edge> edges;
  };

  explicit FlowGraph(mlir::FunctionOpInterface function);
  FlowGraph(const FlowGraph &) = delete;

  /// The nodes that can be reached, each after those that dominate it.
  auto getNodes() const {
    return llvm::map_range(
        order, [this](unsigned id) -> const Node & { return nodes[id]; });
  }
  void forEachStep(llvm::function_ref<void(const Step &)> visit) const;

  /// What a block argument, a region result or a `select` may be; else nothing.
  llvm::ArrayRef<Source> getSources(mlir::Value value) const;

  /// Of two values that are both in scope, whether `a` was defined first.
  bool isOlder(mlir::Value a, mlir::Value b) const {
    return getAge(a) < getAge(b);
  }

  /// Goes back to just before the younger of two values in scope was defined,
  /// and lists what the pair may have been there. So a loop that exchanges two
  /// values never pairs one with itself. Empty if the younger has no sources.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>>
  stepBack(mlir::Value a, mlir::Value b) const;

  /// Runs `analysis` to a fixed point, and returns the state in which each of
  /// `getNodes` starts. `analysis.run(stepOrEdge, state)` changes a state, and
  /// `state.join(other)` adds a path and tells whether that changed anything.
  template <typename State, typename Analysis>
  std::vector<State> solve(Analysis &analysis) const;

private:
  friend class FlowGraphBuilder;

  unsigned getAge(mlir::Value value) const;

  std::vector<Node> nodes;
  std::vector<unsigned> order;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Source, 2>> sources;
  /// Numbers the definitions in `order`. Those of one edge or op are equal.
  llvm::DenseMap<mlir::Value, unsigned> ages;
};

template <typename State, typename Analysis>
std::vector<State> FlowGraph::solve(Analysis &analysis) const {
  std::vector<State> states(nodes.size());
  llvm::BitVector isReached(nodes.size());
  llvm::BitVector isPending = isReached.set(order.front());
  while (isPending.any())
    for (unsigned id : order) {
      if (!isPending[id])
        continue;
      isPending.reset(id);
      State state = states[id];
      for (const Step &step : nodes[id].steps)
        analysis.run(step, state);
      for (const Edge &edge : nodes[id].edges) {
        State next = state;
        analysis.run(edge, next);
        if (!isReached[edge.to])
          states[edge.to] = std::move(next);
        else if (!states[edge.to].join(next))
          continue;
        isReached.set(edge.to);
        isPending.set(edge.to);
      }
    }
  std::vector<State> ordered;
  for (unsigned id : order)
    ordered.push_back(std::move(states[id]));
  return ordered;
}

} // namespace stow::verify

#endif // STOW_VERIFY_FLOWGRAPH_H
