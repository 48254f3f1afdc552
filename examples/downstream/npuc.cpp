//===- npuc.cpp - A compiler that leaves memory to Stowage ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "stow/Dialect/PartitionOps.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/PlanQuery.h"
#include "stow/Registration.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/PartitionPasses.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace npu;
namespace cl = llvm::cl;

enum class Stage { Partitions, Plan, Dma, Calls };

static cl::opt<std::string> inputPath(cl::Positional, cl::Required,
                                      cl::desc("<model>"));
static cl::opt<std::string> outputPath("o", cl::init("-"),
                                       cl::desc("Where the IR goes"));
static cl::opt<std::string> headerPath("header",
                                       cl::desc("Where the pools' sizes go"));
static cl::list<std::string> reports("report", cl::desc("Stowage's report"));
static cl::opt<std::string> sram("sram", cl::Required,
                                 cl::desc("The size of SRAM, such as 32KiB"));
static cl::opt<Stage> lastStage(
    "emit", cl::init(Stage::Calls), cl::desc("Where to stop"),
    cl::values(clEnumValN(Stage::Partitions, "partitions", "Grouped ops"),
               clEnumValN(Stage::Plan, "plan", "Stowage's slots and swaps"),
               clEnumValN(Stage::Dma, "dma", "The device's own ops"),
               clEnumValN(Stage::Calls, "calls", "Calls of the driver")));

static constexpr StringLiteral target = R"(#stow.target<
  pools = [#stow.pool<name = "sram">, #stow.pool<name = "host">],
  link = #stow.link<to_host = 4.0e9, from_host = 4.0e9, latency = 2.0e-7>>)";

/// The matrix unit can run a product and the ReLU after it as one command.
static bool fitsMatrixUnit(Operation *op) {
  if (isa<ReluOp>(op))
    op = op->getOperand(0).getDefiningOp();
  return isa_and_present<MatmulOp>(op) && op->hasOneUse() &&
         isa<ReluOp>(*op->user_begin());
}

static LogicalResult partition(ModuleOp module) {
  stow::PartitionPredicates predicates;
  predicates.canJoin = fitsMatrixUnit;
  PassManager passes(module.getContext());
  passes.addPass(stow::createPartitionPass({}, predicates));
  return passes.run(module);
}

static void formCommands(ModuleOp module) {
  module.walk([](ReluOp relu) {
    // A partition is isolated, so a producer that shows is inside it too.
    auto matmul = relu.getInput().getDefiningOp<MatmulOp>();
    if (!matmul || !isa<stow::PartitionOp>(relu->getParentOp()))
      return;
    matmul.setRelu(true);
    relu->replaceAllUsesWith(matmul);
    relu.erase();
  });
}

/// Tiles, orders, bufferizes, swaps, plans and verifies.
static LogicalResult plan(ModuleOp module) {
  stow::PipelineOptions options;
  if (failed(options.parseFromString(
          "arena=argument host=arguments,constants,results lower=none strict")))
    return failure();
  options.budget = sram.getValue();
  options.report = ArrayRef<std::string>(reports);
  options.skip = {"partition", "fuse"};
  PassManager passes(module.getContext());
  return success(succeeded(stow::buildStowPipeline(passes, options)) &&
                 succeeded(passes.run(module)));
}

static void printHeader(ModuleOp module, raw_ostream &os) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    stow::PlanQuery plan(function);
    std::string define = "#define " + function.getName().upper();
    os << define << "_SRAM_BYTES " << plan.getArenaSize("sram") << "\n"
       << define << "_DRAM_BYTES " << plan.getArenaSize("host") << "\n"
       << define << "_ALIGNMENT " << plan.getArenaAlignment() << "\n";
    for (const stow::PlannedSlot &slot : plan.getSlots())
      os << "// " << slot.arena->pool.getValue() << ": " << slot.size
         << " bytes at " << slot.offsets.front() << "\n";
  }
}

static LogicalResult write(StringRef path,
                           function_ref<void(raw_ostream &)> print) {
  llvm::Error error = llvm::writeToOutput(path, [&](raw_ostream &os) {
    print(os);
    return llvm::Error::success();
  });
  if (!error)
    return success();
  llvm::logAllUnhandledErrors(std::move(error), llvm::errs(), "error: ");
  return failure();
}

static LogicalResult compile(ModuleOp module) {
  module->setAttr("stow.target", parseAttribute(target, module.getContext()));
  if (failed(partition(module)))
    return failure();
  if (lastStage == Stage::Partitions)
    return success();

  formCommands(module);
  if (failed(plan(module)) ||
      (!headerPath.empty() && failed(write(headerPath, [&](raw_ostream &os) {
        printHeader(module, os);
      }))))
    return failure();
  if (lastStage == Stage::Plan)
    return success();

  lowerSwaps(module);
  PassManager passes(module.getContext());
  passes.addPass(stow::createLower());
  if (failed(passes.run(module)))
    return failure();
  if (lastStage == Stage::Calls)
    lowerToDriverCalls(module);
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv, "Compiles a model for the NPU\n");

  DialectRegistry registry;
  registry.insert<NpuDialect>();
  registerModels(registry);
  stow::registerStowDialect(registry);
  MLIRContext context(registry);

  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module = parseSourceFile<ModuleOp>(inputPath, sources, &context);
  return !module || failed(compile(*module)) ||
         failed(write(outputPath, [&](raw_ostream &os) { module->print(os); }));
}
