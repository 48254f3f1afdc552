//===- AnnotationCarrier.h - Keeps stow.* attributes alive ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_BUFFERIZATION_ANNOTATIONCARRIER_H
#define STOW_BUFFERIZATION_ANNOTATIONCARRIER_H

#include "mlir/IR/Operation.h"

namespace stow {

/// Upstream's rewrites drop attributes but keep locations. While this object
/// lives, the `stow.*` attributes of the ops under `root` ride in their
/// locations. They then go to every op that was made from those ops.
class AnnotationCarrier {
public:
  explicit AnnotationCarrier(mlir::Operation *root);
  AnnotationCarrier(const AnnotationCarrier &) = delete;
  ~AnnotationCarrier();

private:
  mlir::Operation *root;
  bool carriesAny = false;
};

} // namespace stow

#endif // STOW_BUFFERIZATION_ANNOTATIONCARRIER_H
