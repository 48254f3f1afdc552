//===- ByteSize.h - How many bytes a buffer takes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_BYTESIZE_H
#define STOW_DIALECT_BYTESIZE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace stow {

/// The distance in bytes between neighbouring elements, as lowered to LLVM:
/// 1 for i1 and i4, 4 for i24. Nothing for a type without a data layout.
std::optional<int64_t> getElementStride(mlir::Type element,
                                        const mlir::DataLayout &layout);

/// The power of two to which an element must be aligned. The element must have
/// a stride.
int64_t getElementAlignment(mlir::Type element, const mlir::DataLayout &layout);

/// The bytes that a tensor takes, or that a memref spans from its base. Nothing
/// if that is dynamic, unknown or past 63 bits.
std::optional<int64_t> getByteSize(mlir::ShapedType type,
                                   const mlir::DataLayout &layout);

} // namespace stow

#endif // STOW_DIALECT_BYTESIZE_H
