//===- stow-gpu.cpp - Builds a GPU executable from a model ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiling.h"
#include "codegen/ModelFile.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "stow/PlanOptions.h"
#include "stow/Registration.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace stow;
using namespace stow::codegen;
using namespace stow::gpu_tool;
namespace cl = llvm::cl;

static cl::OptionCategory category("Options");
static cl::opt<std::string> input(cl::Positional, cl::Required,
                                  cl::desc("<model>"), cl::cat(category));
static cl::opt<std::string> output("o", cl::Required, cl::value_desc("file"),
                                   cl::desc("The executable to write"),
                                   cl::cat(category));
static cl::opt<std::string>
    budget("budget", cl::value_desc("bytes"),
           cl::desc("The most device memory to take, such as 2GiB"),
           cl::cat(category));
static cl::opt<std::string>
    options("options", cl::desc("Further options of stow-pipeline"),
            cl::cat(category));

static std::string findHarness(const char *tool) {
  std::string folder(llvm::sys::path::parent_path(
      llvm::sys::fs::getMainExecutable(tool, &category)));
  std::string built = folder + "/" STOW_BUILT_HARNESS;
  return llvm::sys::fs::exists(built) ? built
                                      : folder + "/" STOW_INSTALLED_HARNESS;
}

static DialectRegistry getRegistry() {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
  registerStowDialect(registry);
  return registry;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Builds an executable that runs a model on a GPU within a budget\n");
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  registerAllPasses();
  registerStowPasses();

  std::string pipelineOptions = options;
  if (budget.getNumOccurrences()) {
    std::optional<int64_t> bytes = parseByteCount(budget);
    if (!bytes)
      return failed(
          complain("'" + budget + "' is not a number of bytes, such as 2GiB"));
    pipelineOptions = ("budget=" + Twine(*bytes) + " " + options).str();
  }
  if (llvm::sys::fs::equivalent(input, output))
    return failed(complain("the executable would replace the model"));
  ModelFile file(getRegistry());
  OwningOpRef<ModuleOp> model = file.read(input);
  if (!model)
    return 1;
  FailureOr<Versions> versions =
      planVersions(std::move(model), pipelineOptions);
  return failed(versions) ||
         failed(writeExecutable(*versions, findHarness(argv[0]), output));
}
