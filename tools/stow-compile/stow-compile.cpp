//===- stow-compile.cpp - From a model to an object file ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Signature/Entry.h"
#include "Dialects.h"
#include "Lowering.h"
#include "Optimizing.h"
#include "PlanView/OutputFile.h"
#include "Preparing.h"
#include "Signature.h"
#include "codegen/Machine.h"
#include "codegen/ModelFile.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "stow/Pipelines/Pipelines.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace stow;
using namespace stow::codegen;
using namespace stow::compile_tool;
namespace cl = llvm::cl;

namespace {
enum class Product : uint8_t { Object, Text, Bytecode };
enum class Level : uint8_t { O0, O1, O2, O3, Os };
} // namespace

static cl::OptionCategory category("Options");
static cl::opt<std::string> input(cl::Positional, cl::Required,
                                  cl::desc("<model>"), cl::cat(category));
static cl::opt<std::string> output("o", cl::Required, cl::value_desc("file"),
                                   cl::desc("The file to write"),
                                   cl::cat(category));
static cl::opt<std::string>
    weights("weights", cl::value_desc("file"), cl::cat(category),
            cl::desc("A module whose attributes hold the resources that the "
                     "model leaves out"));
static cl::opt<Product> product(
    "emit", cl::desc("What to write"), cl::cat(category),
    cl::values(clEnumValN(Product::Object, "object", "An object file"),
               clEnumValN(Product::Text, "mlir", "The planned IR"),
               clEnumValN(Product::Bytecode, "bytecode", "The same, binary")));
static cl::opt<std::string>
    options("options", cl::desc("Options of stow-pipeline"), cl::cat(category));
static cl::list<std::string>
    reports("report", cl::value_desc("file"), cl::cat(category),
            cl::desc("A .json, .html or .h file to write, or '-'"));
static cl::opt<bool> isPlanned("planned",
                               cl::desc("The model is planned already"),
                               cl::cat(category));
static cl::opt<std::string>
    triple("target", cl::value_desc("triple"), cl::cat(category),
           cl::desc("Such as thumbv7em-none-eabi; by default this machine's"));
static cl::opt<std::string> cpu("cpu", cl::desc("Such as cortex-m4, or native"),
                                cl::cat(category));
static cl::opt<std::string> features("features", cl::desc("Such as +f,-c"),
                                     cl::cat(category));
static cl::opt<Level>
    level(cl::desc("Optimization; by default -Os on bare metal, and else -O2"),
          cl::cat(category), cl::init(Level::O2),
          cl::values(clEnumValN(Level::O0, "O0", "None"),
                     clEnumValN(Level::O1, "O1", "Without vectors"),
                     clEnumValN(Level::O2, "O2", "With vectors"),
                     clEnumValN(Level::O3, "O3", "With unrolling too"),
                     clEnumValN(Level::Os, "Os", "For size")));
static cl::opt<std::string>
    entryName("name", cl::cat(category),
              cl::desc("A new name for the entry point"));
static cl::opt<std::string>
    rates("machine", cl::cat(category),
          cl::desc("A #stow.target<...>, with the pools and the rates"));
static cl::list<std::string> quantized(
    "quantized", cl::cat(category),
    cl::desc("A scale and a zero point for the header: arg0:0.5:-128"));
static cl::opt<std::string> signature(
    "signature", cl::value_desc("file"), cl::cat(category),
    cl::desc("Describe the entry point in JSON, and export stowCallEntry"));

static LogicalResult check(llvm::Error error, StringRef path) {
  if (!error)
    return success();
  return complain("cannot write '" + path + "': " + toString(std::move(error)));
}

/// No file that is written may take the place of another that is named.
static LogicalResult checkOverwrites() {
  SmallVector<std::pair<StringRef, StringRef>> files = {
      {"the model", input}, {"the weights", weights}};
  size_t read = files.size();
  files.append({{"the output", output}, {"the signature", signature}});
  for (const std::string &report : reports)
    files.emplace_back("a report", report);
  for (size_t later = read; later < files.size(); ++later) {
    auto [role, path] = files[later];
    llvm::sys::fs::file_status status;
    bool isDevice = !llvm::sys::fs::status(path, status) && is_other(status);
    if (path.empty() || path == "-" || isDevice)
      continue;
    for (auto [otherRole, other] : ArrayRef(files).take_front(later))
      if (role != otherRole &&
          (path == other || llvm::sys::fs::equivalent(path, other)))
        return complain(role + " would replace " + otherRole);
  }
  return success();
}

static LogicalResult checkArguments() {
  if (failed(checkOverwrites()))
    return failure();
  if (!signature.empty() &&
      failed(
          check(llvm::errorCodeToError(checkWritable(signature)), signature)))
    return failure();
  if (isPlanned && (!options.empty() || !reports.empty() || !rates.empty() ||
                    !quantized.empty()))
    return complain("--planned takes no --options, --report, --machine or "
                    "--quantized");
  return check(llvm::errorCodeToError(checkWritable(output)), output);
}

static LogicalResult plan(ModuleOp model, const llvm::Triple &target) {
  PipelineOptions parsed;
  if (failed(parsed.parseFromString(options)))
    return failure();
  for (const std::string &destination : reports)
    parsed.report.push_back(destination);
  if (!parsed.arena.hasValue() && isBareMetal(target))
    parsed.arena = ArenaSource::Global;
  if (parsed.lower == Lowering::Gpu)
    return complain("stow-gpu compiles for a GPU");
  if (std::optional<std::string> mistake = parsed.findMistake())
    return complain(*mistake);

  if (!rates.empty() && failed(setMachine(model, rates)))
    return failure();
  for (StringRef text : quantized)
    if (failed(setQuantization(model, text)))
      return failure();
  PassManager pm(model.getContext());
  return failed(buildStowPipeline(pm, parsed)) ? failure() : pm.run(model);
}

static LogicalResult writeModel(ModuleOp model) {
  auto print = [&](raw_ostream &os) {
    if (product == Product::Bytecode)
      (void)writeBytecodeToFile(model, os);
    else
      model.print(os);
  };
  return check(writeWhole(output, print), output);
}

static llvm::OptimizationLevel getLevel(const llvm::Triple &target) {
  using Llvm = llvm::OptimizationLevel;
  if (!level.getNumOccurrences() && isBareMetal(target))
    return Llvm::Os;
  return std::array{Llvm::O0, Llvm::O1, Llvm::O2, Llvm::O3,
                    Llvm::Os}[size_t(level.getValue())];
}

static LogicalResult compile(llvm::TargetMachine &machine) {
  const llvm::Triple &target = machine.getTargetTriple();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code;
  FailureOr<std::string> described = std::string();
  {
    // The model's copy of the weights goes before the assembler makes its own.
    ModelFile file(getRegistry());
    OwningOpRef<ModuleOp> model = file.read(input);
    if (!model || !findEntry(*model) ||
        (!weights.empty() && failed(file.readResources(weights))) ||
        failed(setIndexWidth(*model, machine.getPointerSizeInBits(0),
                             isPlanned)) ||
        (!entryName.empty() && failed(renameEntry(*model, entryName))) ||
        (!isPlanned && failed(plan(*model, target))))
      return failure();
    if (product != Product::Object)
      return writeModel(*model);
    if (!signature.empty())
      described = describeSignature(findEntry(*model));
    if (succeeded(described))
      code = lowerToLlvm(*model, machine, !signature.empty(), context);
  }
  if (!code)
    return failure();
  optimize(*code, machine, getLevel(target));
  if (failed(check(writeObject(*code, machine, output), output)))
    return failure();
  if (signature.empty())
    return success();
  return check(
      writeWhole(signature, [&](raw_ostream &os) { os << *described; }),
      signature);
}

#define INITIALIZE_BACK_END(Name)                                              \
  LLVMInitialize##Name##TargetInfo();                                          \
  LLVMInitialize##Name##Target();                                              \
  LLVMInitialize##Name##TargetMC();                                            \
  LLVMInitialize##Name##AsmPrinter()

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  registerAsmPrinterCLOptions();
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(
      argc, argv, "Plans a model, and compiles it to an object file\n");
  INITIALIZE_BACK_END(AArch64);
  INITIALIZE_BACK_END(ARM);
  INITIALIZE_BACK_END(RISCV);
  INITIALIZE_BACK_END(X86);

  if (failed(checkArguments()))
    return 1;
  auto machine =
      createMachine(triple, cpu, features,
                    level == Level::O0 ? llvm::CodeGenOptLevel::None
                                       : llvm::CodeGenOptLevel::Default);
  return failed(machine ? compile(**machine)
                        : complain(toString(machine.takeError())));
}
