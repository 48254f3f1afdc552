//===- Compiling.cpp - From the gpu dialect to an executable --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiling.h"

#include "codegen/Machine.h"
#include "codegen/Translation.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace stow;
using namespace stow::codegen;
using namespace stow::gpu_tool;

/// Unlike `gpu-lower-to-nvvm-pipeline`, this does not canonicalize, which can
/// change values. The driver compiles the PTX for any GPU from sm_75 on.
static constexpr StringLiteral toLlvm =
    "convert-vector-to-scf,expand-strided-metadata,lower-affine,"
    "math-expand-ops{ops=clampf},convert-scf-to-cf,"
    "nvvm-attach-target{chip=sm_75 O=3},gpu.module(convert-gpu-to-nvvm),"
    "convert-math-to-llvm,convert-math-to-libm,gpu-to-llvm,"
    "reconcile-unrealized-casts";

static LogicalResult runPasses(StringRef passes, ModuleOp module) {
  PassManager pm(module.getContext());
  return failed(parsePassPipeline(passes, pm)) ? failure() : pm.run(module);
}

/// Without libdevice, upstream writes PTX that the driver cannot load.
static LogicalResult checkLinked(gpu::BinaryOp kernels) {
  StringRef ptx = cast<gpu::ObjectAttr>(kernels.getObjects()[0]).getObject();
  size_t call = ptx.find(" __nv_");
  if (call == StringRef::npos || !ptx.contains(".extern .func"))
    return success();
  StringRef name = ptx.substr(call + 1).take_until(llvm::isSpace);
  return emitError(kernels.getLoc(), "a kernel calls ")
         << name << " of libdevice; set CUDA_HOME to the CUDA toolkit's folder";
}

static void addText(llvm::Module &module, const Twine &name, StringRef text) {
  llvm::Constant *bytes =
      llvm::ConstantDataArray::getString(module.getContext(), text);
  new llvm::GlobalVariable(module, bytes->getType(), /*isConstant=*/true,
                           llvm::GlobalValue::ExternalLinkage, bytes, name);
}

/// `name` is the version's part in the names of Harness/Linked.h.
static std::unique_ptr<llvm::Module> translate(Version &version, StringRef name,
                                               llvm::LLVMContext &context) {
  ModuleOp module = *version.module;
  auto entry = module.lookupSymbol<FunctionOpInterface>(version.entry);
  bool hasResults = entry.getNumResults() != 0;
  std::string symbol = requestCInterface(entry);
  dropAnnotations(module);
  if (failed(runPasses(toLlvm, module)) || failed(checkLowered(module)) ||
      failed(runPasses("gpu-module-to-binary{format=isa}", module)))
    return nullptr;
  for (auto kernels : module.getOps<gpu::BinaryOp>())
    if (failed(checkLinked(kernels)))
      return nullptr;

  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(module, context);
  if (!code)
    return nullptr;
  // Both versions define the same names, and "main" may be one.
  for (llvm::GlobalValue &value : code->global_values())
    if (!value.isDeclaration() && !value.hasAppendingLinkage())
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  addCaller(*code->getFunction(symbol), hasResults, "stowRun" + name);
  addText(*code, "stow" + name + "Summary", version.summary);
  return code;
}

namespace {
/// A temporary file.
struct Object {
  LogicalResult write(llvm::Module &code, Location loc) {
    // The host only issues work, and optimizing its long functions takes
    // minutes.
    auto machine = createMachine("", "", "", llvm::CodeGenOptLevel::None);
    if (!machine)
      return emitError(loc, llvm::toString(machine.takeError()));
    llvm::Error error = llvm::errorCodeToError(
        llvm::sys::fs::createTemporaryFile("stow-gpu", "o", path));
    if (!error) {
      remover.setFile(path);
      error = writeObject(code, **machine, path);
    }
    if (error)
      return emitError(loc, "cannot write an object file: ")
             << llvm::toString(std::move(error));
    return success();
  }

  SmallString<128> path;
  llvm::FileRemover remover;
};
} // namespace

LogicalResult gpu_tool::writeExecutable(Versions &versions, StringRef harness,
                                        StringRef path) {
  Location loc = UnknownLoc::get(versions.planned.module->getContext());
  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName("c++");
  if (!linker)
    return emitError(loc, "linking needs a C++ compiler named 'c++' on PATH");

  llvm::LLVMContext context;
  Object planned, unswapped;
  std::unique_ptr<llvm::Module> code =
      translate(versions.planned, "Planned", context);
  if (!code)
    return failure();
  addText(*code, "stowBlankModel", versions.blankModel);
  if (failed(planned.write(*code, loc)))
    return failure();
  code = translate(versions.unswapped, "Unswapped", context);
  if (!code || failed(unswapped.write(*code, loc)))
    return failure();

  if (llvm::sys::ExecuteAndWait(
          *linker, {*linker, planned.path, unswapped.path, harness, "-o", path,
                    "-static-libstdc++", "-static-libgcc", "-pthread", "-ldl"}))
    return emitError(loc, "cannot link '") << path << "'";
  return success();
}
