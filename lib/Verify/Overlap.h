//===- Overlap.h - Whether two values may name the same bytes -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_VERIFY_OVERLAP_H
#define STOW_VERIFY_OVERLAP_H

#include "Verify/Program.h"

namespace stow::verify {

/// Whether two buffers that are in scope at once may have a byte in common. The
/// function's arguments count as apart, and so do different slots, whose
/// addresses `checkOwnership` compares.
bool mayOverlap(const Function &function, mlir::Value a, mlir::Value b);

} // namespace stow::verify

#endif // STOW_VERIFY_OVERLAP_H
