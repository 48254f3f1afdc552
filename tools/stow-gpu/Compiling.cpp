//===- Compiling.cpp - From the gpu dialect to an executable --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiling.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_tool;

/// Unlike `gpu-lower-to-nvvm-pipeline`, this does not canonicalize, which can
/// change values. The driver compiles the PTX for any GPU from sm_75 on.
static constexpr StringLiteral toLlvm =
    "convert-vector-to-scf,expand-strided-metadata,lower-affine,"
    "math-expand-ops{ops=clampf},convert-scf-to-cf,"
    "nvvm-attach-target{chip=sm_75 O=3},gpu.module(convert-gpu-to-nvvm),"
    "convert-math-to-llvm,convert-math-to-libm,gpu-to-llvm,"
    "reconcile-unrealized-casts";

/// Names an op that no conversion took. Translating to LLVM would blame the
/// first of the casts that are left round it.
static LogicalResult checkLowered(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    bool isInKernel = op->getParentOfType<gpu::GPUModuleOp>();
    if (llvm::is_contained<StringRef>({"builtin", "gpu", "llvm", "nvvm"},
                                      op->getName().getDialectNamespace()))
      return success();
    return op->emitOpError("of type ")
           << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                op->getResultTypes())
           << " has no lowering "
           << (isInKernel ? "in a kernel" : "on the host");
  });
  return failure(result.wasInterrupted());
}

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

/// Adds a function that calls `entry` with the pointers in an array. The first
/// is for the results, and is skipped if there are none.
static void addCaller(llvm::Function &entry, bool hasResults,
                      const Twine &name) {
  llvm::IRBuilder<> b(entry.getContext());
  auto *caller = llvm::Function::Create(
      llvm::FunctionType::get(b.getVoidTy(), b.getPtrTy(), /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, entry.getParent());
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", caller));
  SmallVector<llvm::Value *> pointers;
  for (size_t index : llvm::seq(entry.arg_size()))
    pointers.push_back(b.CreateLoad(
        b.getPtrTy(), b.CreateConstGEP1_64(b.getPtrTy(), caller->getArg(0),
                                           index + !hasResults)));
  b.CreateCall(&entry, pointers);
  b.CreateRetVoid();
}

/// `name` is the version's part in the names of Harness/Linked.h.
static std::unique_ptr<llvm::Module> translate(Version &version, StringRef name,
                                               llvm::LLVMContext &context) {
  ModuleOp module = *version.module;
  auto entry = module.lookupSymbol<FunctionOpInterface>(version.entry);
  bool hasResults = entry.getNumResults() != 0;
  entry->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                 UnitAttr::get(module.getContext()));
  // The translation warns of attributes that it does not know.
  module.walk([](FunctionOpInterface function) {
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
  });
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
  addCaller(*code->getFunction("_mlir_ciface_" + version.entry), hasResults,
            "stowRun" + name);
  addText(*code, "stow" + name + "Summary", version.summary);
  return code;
}

static llvm::Error writeObject(llvm::Module &code, int file) {
  llvm::raw_fd_ostream out(file, /*shouldClose=*/true);
  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return llvm::createStringError(problem);

  llvm::TargetOptions options;
  options.UseInitArray = true;
  // The host only issues work, and optimizing its long functions takes minutes.
  std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(triple, "", "", options, llvm::Reloc::PIC_,
                                  std::nullopt, llvm::CodeGenOptLevel::None));
  code.setTargetTriple(triple);
  code.setDataLayout(machine->createDataLayout());
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, out, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return llvm::createStringError("LLVM writes no objects for this machine");
  passes.run(code);
  out.close();
  std::error_code error = out.error();
  out.clear_error();
  return llvm::errorCodeToError(error);
}

namespace {
/// A temporary file.
struct Object {
  LogicalResult write(llvm::Module &code, Location loc) {
    int file = -1;
    llvm::Error error = llvm::errorCodeToError(
        llvm::sys::fs::createTemporaryFile("stow-gpu", "o", file, path));
    if (!error) {
      remover.setFile(path);
      error = writeObject(code, file);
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
