//===- TensorCopies.h - Gives a tensor a new buffer -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_TENSORCOPIES_H
#define STOW_BUFFERIZATION_TENSORCOPIES_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Builds a copy of `tensor` before `user`. Reports an error and returns null
/// if the tensor's rank cannot be found.
mlir::Value copyTensor(mlir::Operation *user, mlir::Value tensor);

/// Likewise, but the new tensor has no contents. It gets the memory space of
/// `origin`.
mlir::Value allocateLike(mlir::Operation *user, mlir::Value tensor,
                         mlir::Value origin);

/// The cost of copying `tensor`, where copying `whole` costs 1. `isPart` says
/// that the one was cut from the other.
double estimateShare(mlir::Value tensor, mlir::Value whole, bool isPart);

/// The iterations of a parallel loop update one buffer, but none may see what
/// another wrote. This lets them read the loop's initial value instead, except
/// for the slices that they write themselves.
void keepIterationsApart(mlir::Operation *root);

/// The op before which what `user` needs can be made. Some regions hold only
/// the one op that is masked, or the writes that end a parallel loop.
mlir::Operation *getPlaceAhead(mlir::Operation *user);

} // namespace stow

#endif // STOW_BUFFERIZATION_TENSORCOPIES_H
