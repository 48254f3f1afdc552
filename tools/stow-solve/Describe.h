//===- Describe.h - From offsets to their JSON and page ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_SOLVE_DESCRIBE_H
#define STOW_TOOLS_STOW_SOLVE_DESCRIBE_H

#include "Document.h"

#include "PlanView/Plan.h"

namespace stow::offsets {

/// The buffers of the file `name`, at their places in `plan`.
view::Pool describeBuffers(llvm::StringRef name, const Document &document,
                           const Plan &plan);

/// Prints a LaTeX document that draws the main arena, up to `height`.
void printTikz(const view::Pool &pool, Bytes height, llvm::raw_ostream &os);

} // namespace stow::offsets

#endif // STOW_TOOLS_STOW_SOLVE_DESCRIBE_H
