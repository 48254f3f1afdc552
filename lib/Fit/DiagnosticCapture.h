//===- DiagnosticCapture.h - Hold back a trial's diagnostics ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_FIT_DIAGNOSTICCAPTURE_H
#define STOW_FIT_DIAGNOSTICCAPTURE_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Threading.h"

namespace stow {

/// While it lives, keeps the diagnostics of the work that its own thread
/// starts. What is not taken from it is never shown.
///
/// A handler sees the whole context, where other threads may be compiling
/// sibling modules, so this one goes by the thread. That covers nested pass
/// managers, which emit their workers' diagnostics again on the thread that
/// started them. But a thread that waits for workers may run a sibling's task
/// meanwhile. So work that nests passes or runs the IR verifier should give
/// `accepts`, and keep only the diagnostics that it knows to be its own.
class DiagnosticCapture {
public:
  explicit DiagnosticCapture(mlir::MLIRContext *context,
                             bool (*accepts)(mlir::Diagnostic &) = nullptr)
      : handler(context, [this, accepts, thread = llvm::get_threadid()](
                             mlir::Diagnostic &diagnostic) {
          if (llvm::get_threadid() != thread ||
              (accepts && !accepts(diagnostic)))
            return mlir::failure();
          diagnostics.push_back(std::move(diagnostic));
          return mlir::success();
        }) {}

  std::vector<mlir::Diagnostic> take() {
    return std::exchange(diagnostics, {});
  }

private:
  std::vector<mlir::Diagnostic> diagnostics;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace stow

#endif // STOW_FIT_DIAGNOSTICCAPTURE_H
