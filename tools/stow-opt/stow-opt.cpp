//===- stow-opt.cpp - mlir-opt with Stowage built in ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/ShortMessages.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "stow/Registration.h"
#include "llvm/Support/Debug.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

static LogicalResult complain(StringRef message) {
  llvm::errs() << message << '\n';
  return failure();
}

/// Opens the files here, because short messages have to quote the input.
static LogicalResult run(StringRef inputName, StringRef outputName,
                         const MlirOptMainConfig &config,
                         DialectRegistry &registry) {
  if (inputName == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the program from the terminal)\n";
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(inputName, &problem);
  if (!input)
    return complain(problem);
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputName, &problem);
  if (!output)
    return complain(problem);

  if (config.getIrdlFile().empty() &&
      failed(stow::checkStartOfInput(registry, *input,
                                     config.shouldAllowUnregisteredDialects())))
    return failure();
  stow::shortenMessages(registry, *input);
  if (failed(MlirOptMain(output->os(), llvm::MemoryBuffer::getMemBuffer(*input),
                         registry, config)))
    return failure();
  output->keep();
  return success();
}

/// An LLVM without assertions lacks the option that turns our traces on.
static void addDebugOption() {
#ifndef NDEBUG
  if (llvm::cl::getRegisteredOptions().contains("debug-only"))
    return;
  static llvm::cl::opt<std::string> option(
      "debug-only", llvm::cl::desc("Trace stow-fit, stow-swaps or both"),
      llvm::cl::callback([](const std::string &list) {
        auto names = llvm::to_vector_of<std::string>(llvm::split(list, ','));
        auto pointers = llvm::map_to_vector(
            names, [](const std::string &name) { return name.c_str(); });
        llvm::DebugFlag = true;
        llvm::setCurrentDebugTypes(pointers.data(), pointers.size());
      }));
#endif
}

int main(int argc, char **argv) {
  addDebugOption();
  registerAllPasses();
  stow::registerStowPasses();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  stow::registerStowDialect(registry);

  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Fits tensor programs into memory\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM init(argc, argv);
  return asMainReturnCode(run(input, output, config, registry));
}
