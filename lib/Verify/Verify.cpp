//===- Verify.cpp - Checks a memory plan ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Verify.h"

#include "Verify/Checks.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

LogicalResult stow::verifyPlan(ModuleOp module, const PlanLimits &limits) {
  Program program(module);
  Pools pools(module, limits);
  if (failed(checkBudget(program, pools, limits)) ||
      failed(checkAddresses(program, pools)))
    return failure();
  for (const Function *function : program.getFunctions())
    if (failed(checkOwnership(program, *function, pools)) ||
        failed(checkEscapes(*function)) || failed(checkBorrows(*function)) ||
        failed(checkOrder(*function, pools)) ||
        failed(checkHostPool(program, *function)))
      return failure();
  if (failed(checkSwaps(program)))
    return failure();
  for (const Function *function : program.getFunctions())
    if (failed(checkData(program, *function)))
      return failure();
  return success();
}
