//===- Machine.h - From LLVM IR to an object file ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_CODEGEN_MACHINE_H
#define STOW_TOOLS_CODEGEN_MACHINE_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace stow::codegen {

/// An empty triple is this machine's. An empty `cpu` is the least that the
/// triple's ABI needs, and "native" is this machine's. `features` are as in
/// "+f,-c". The triple's back end must be initialized.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(llvm::StringRef triple, llvm::StringRef cpu,
              llvm::StringRef features, llvm::CodeGenOptLevel level);

/// Whether the machine's programs run without an operating system.
bool isBareMetal(const llvm::Triple &triple);

/// The file appears whole or not at all.
llvm::Error writeObject(llvm::Module &code, llvm::TargetMachine &machine,
                        llvm::StringRef path);

} // namespace stow::codegen

#endif // STOW_TOOLS_CODEGEN_MACHINE_H
