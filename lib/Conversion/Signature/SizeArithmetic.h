//===- SizeArithmetic.h - Simplifies computed sizes -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_CONVERSION_SIGNATURE_SIZEARITHMETIC_H
#define STOW_CONVERSION_SIGNATURE_SIZEARITHMETIC_H

#include "mlir/IR/PatternMatch.h"

namespace stow {

/// Front ends compute a size with the general rules for negative indices, for
/// slices past the end and for inferred extents, which hides its bound. These
/// patterns drop the cases that the arguments' `stow.bound`s rule out.
void populateSizeArithmeticPatterns(mlir::RewritePatternSet &patterns);

} // namespace stow

#endif // STOW_CONVERSION_SIGNATURE_SIZEARITHMETIC_H
