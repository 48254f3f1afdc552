//===- FilledBuffers.h - Accept tensors that loops fill ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_FILLEDBUFFERS_H
#define STOW_CONVERSION_FILLEDBUFFERS_H

#include "mlir/Pass/Pass.h"

namespace stow {

/// Takes a local buffer as a tensor only once it is filled.
///
/// A partial bufferization, such as torch-mlir's of scans, sorts and scatters,
/// leaves a `bufferization.to_tensor` ahead of the writes that give the tensor
/// its value, and without the `restrict` that One-Shot Bufferize needs.
std::unique_ptr<mlir::Pass> createAdoptFilledBuffers();

} // namespace stow

#endif // STOW_CONVERSION_FILLEDBUFFERS_H
