//===- ExtentSources.h - Where an extent comes from -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_ANALYSIS_TENSORS_EXTENTSOURCES_H
#define STOW_ANALYSIS_TENSORS_EXTENTSOURCES_H

#include "mlir/IR/Builders.h"

namespace stow {

/// An index value, or else a dimension of a tensor. Extents with the same
/// source are equal whenever both exist.
struct ExtentSource {
  mlir::Value value;
  std::optional<unsigned> dim;

  bool operator==(const ExtentSource &other) const {
    return value == other.value && dim == other.dim;
  }
};

/// Follows an extent back through the ops that hand it on unchanged.
ExtentSource findSource(ExtentSource extent);

/// Computes a dynamic extent, without asking the tensors that `isGone` accepts.
mlir::Value buildExtent(mlir::OpBuilder &builder, ExtentSource extent,
                        llvm::function_ref<bool(mlir::Operation *)> isGone);

/// Lets each query of a dynamic extent ask its source, so that no tensor has to
/// exist for its shape's sake, and equal extents are one value.
void askExtentSources(mlir::Operation *function);

} // namespace stow

#endif // STOW_ANALYSIS_TENSORS_EXTENTSOURCES_H
