//===- PostOrder.h - Depth-first order of numbered nodes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_POSTORDER_H
#define STOW_VERIFY_POSTORDER_H

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

#include <vector>

namespace stow::verify {

/// The nodes that the first `numRoots` lead to, each after its children unless
/// they lie on a cycle with it. The last child is entered first.
template <typename GetChildren>
std::vector<unsigned> getPostOrder(unsigned numNodes, unsigned numRoots,
                                   GetChildren getChildren) {
  std::vector<unsigned> order;
  llvm::BitVector isEntered(numNodes);
  // A node, and whether its children are done.
  std::vector<std::pair<unsigned, bool>> stack;
  for (unsigned root = numRoots; root-- > 0;)
    stack.emplace_back(root, false);
  while (!stack.empty()) {
    auto [node, isDone] = stack.back();
    stack.pop_back();
    if (isDone) {
      order.push_back(node);
    } else if (!isEntered[node]) {
      isEntered.set(node);
      stack.emplace_back(node, true);
      for (unsigned child : getChildren(node))
        stack.emplace_back(child, false);
    }
  }
  return order;
}

} // namespace stow::verify

#endif // STOW_VERIFY_POSTORDER_H
