//===- AddressConstraints.h - What users ask of offsets ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ALLOCATION_ADDRESSCONSTRAINTS_H
#define STOW_ALLOCATION_ADDRESSCONSTRAINTS_H

#include "Allocation/MemoryPlan.h"

namespace stow {

/// An annotation of the buffer's allocation, or null.
template <typename AttrT>
AttrT getAnnotation(const BufferPlan &buffer, llvm::StringRef name) {
  return buffer.site.kind == Site::Kind::Allocation
             ? buffer.site.op->getAttrOfType<AttrT>(name)
             : AttrT();
}

/// Whether the user has tied the buffer to an address or to other buffers.
bool hasAddressConstraint(const Site &site);

/// Buffers that are tied together must be placed by one run of the solver.
mlir::LogicalResult checkAddressConstraints(const FunctionPlan &plan);

/// The row in an offset problem for each offset of a slot.
using Rows = llvm::SmallVector<offsets::BufferId, 1>;

/// Adds the frame's lists, unions and allowed overlaps.
mlir::LogicalResult addAddressConstraints(const FunctionPlan &plan,
                                          const FramePlan &frame,
                                          llvm::ArrayRef<Rows> rowsOf,
                                          offsets::Problem &problem);

} // namespace stow

#endif // STOW_ALLOCATION_ADDRESSCONSTRAINTS_H
