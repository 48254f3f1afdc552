//===- Checks.h - The parts of the verifier -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_CHECKS_H
#define STOW_VERIFY_CHECKS_H

#include "Verify/Pools.h"
#include "Verify/Program.h"

namespace stow::verify {

/// Reports an entry function that takes more of a pool than its capacity.
mlir::LogicalResult checkBudget(const Program &program, const Pools &pools,
                                const PlanLimits &limits);

/// Reports a slot that is misaligned, that lies in a reserved range, or that
/// the iterations of a parallel loop share.
mlir::LogicalResult checkAddresses(const Program &program, const Pools &pools);

/// Reports a use of a buffer whose bytes another slot has taken, and an op
/// that reaches a slot's bytes by another name.
mlir::LogicalResult checkOwnership(const Program &program,
                                   const Function &function,
                                   const Pools &pools);

/// Reports a slot in the bytes of an argument that is not donated, or not dead.
mlir::LogicalResult checkBorrows(const Function &function);

/// Reports arena memory that is freed, or that outlives its function.
mlir::LogicalResult checkEscapes(const Function &function);

/// Reports slots that share bytes, and whose uses may run at the same time.
mlir::LogicalResult checkOrder(const Function &function, const Pools &pools);

/// Reports an op that computes on the host pool, and a swap that does not go
/// between host and device.
mlir::LogicalResult checkHostPool(const Program &program,
                                  const Function &function);

/// Reports an op that disturbs a swap's copy before its wait.
mlir::LogicalResult checkSwaps(const Program &program);

/// Reports a read of bytes that hold no data, or old data.
mlir::LogicalResult checkData(const Program &program, const Function &function);

/// Whether two buffers that are in scope at once may have a byte in common. The
/// function's arguments count as apart, and so do different slots, whose
/// addresses `checkOwnership` compares.
bool mayOverlap(const Function &function, mlir::Value a, mlir::Value b);

/// Whether the user lets the two slots share bytes.
bool mayShareBytes(SlotOp a, SlotOp b);

/// The slot out of which `slot` is carved, directly or through a lane; or null.
SlotOp getEnclosingSlot(SlotOp slot);

} // namespace stow::verify

#endif // STOW_VERIFY_CHECKS_H
