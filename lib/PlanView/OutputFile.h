//===- OutputFile.h - Files that appear whole -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_PLANVIEW_OUTPUTFILE_H
#define STOW_PLANVIEW_OUTPUTFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace stow {

/// Tells, without touching anything, why `writeWhole` would fail.
std::error_code checkWritable(llvm::StringRef path);

/// A regular file appears whole or not at all. A pipe, a device or a link stays
/// what it is, and "-" is standard output.
llvm::Error writeWhole(llvm::StringRef path,
                       llvm::function_ref<void(llvm::raw_ostream &)> print);

} // namespace stow

#endif // STOW_PLANVIEW_OUTPUTFILE_H
