//===- ShortMessages.h - Keeps a tool's diagnostics short -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_SHORTMESSAGES_H
#define STOW_REPORT_SHORTMESSAGES_H

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace stow {

/// Registers a handler that prints each diagnostic which would be too long, and
/// leaves the others to the handlers registered before it. It cuts a source
/// line, such as that of an inline weight, to the part round the location, and
/// cuts long texts and lists of notes, so that all stays under 8 KB.
///
/// `input` is the tool's input, if known, and must outlive the context.
void shortenMessages(mlir::MLIRContext &context,
                     std::optional<llvm::MemoryBufferRef> input);

/// Does so in each context of a tool like `mlir-opt`, which makes contexts and
/// their handlers itself. It takes effect when the parser loads a dialect.
void shortenMessages(mlir::DialectRegistry &registry,
                     std::optional<llvm::MemoryBufferRef> input);

/// Reports an error that the parser meets before it loads one of the
/// registry's dialects, if that error needs cutting.
mlir::LogicalResult checkStartOfInput(const mlir::DialectRegistry &registry,
                                      llvm::MemoryBufferRef input,
                                      bool allowsUnregisteredDialects);

} // namespace stow

#endif // STOW_REPORT_SHORTMESSAGES_H
