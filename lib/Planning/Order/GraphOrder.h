//===- GraphOrder.h - Orders the ops of a graph -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANNING_ORDER_GRAPHORDER_H
#define STOW_PLANNING_ORDER_GRAPHORDER_H

#include "Planning/Model/Graph.h"

namespace stow::order {

/// All ops of the graph, in an order with a lower peak than the given one.
/// Empty if none was found. The last op stays last.
std::vector<model::OpId> findLowerOrder(const model::Graph &graph);

} // namespace stow::order

#endif // STOW_PLANNING_ORDER_GRAPHORDER_H
