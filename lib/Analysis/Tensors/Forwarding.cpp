//===- Forwarding.cpp - Values that control flow hands on -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/Forwarding.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace stow;

SmallVector<Forwarding> stow::getForwardings(Operation *op) {
  SmallVector<Forwarding> found;
  if (auto branch = dyn_cast<BranchOpInterface>(op))
    for (OpOperand &operand : op->getOpOperands())
      if (auto input =
              branch.getSuccessorBlockArgument(operand.getOperandNumber()))
        found.push_back({&operand, *input});

  // The iterations of such a loop update their destinations, and yield nothing.
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (loop && isa<DestinationStyleOpInterface>(op)) {
    for (auto [init, argument, result] :
         llvm::zip(loop.getInitsMutable(), loop.getRegionIterArgs(),
                   op->getResults()))
      found.append({{&init, argument}, {&init, result}});
    return found;
  }

  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  if (!branch)
    return found;
  for (RegionBranchPoint point : branch.getAllRegionBranchPoints()) {
    SmallVector<RegionSuccessor> successors;
    branch.getSuccessorRegions(point, successors);
    for (RegionSuccessor successor : successors) {
      OperandRange operands = branch.getSuccessorOperands(point, successor);
      for (auto [index, input] : llvm::enumerate(
               successor.getSuccessorInputs().take_front(operands.size())))
        found.push_back({operands.getBase() + index, input});
    }
  }
  return found;
}
