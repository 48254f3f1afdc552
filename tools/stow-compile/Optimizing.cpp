//===- Optimizing.cpp - Optimizes LLVM IR for a machine -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Optimizing.h"

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

/// The default model of x86-64 keeps code and data within 2 GiB.
static void pickCodeModel(const Module &code, TargetMachine &machine) {
  uint64_t bytes = 0;
  for (const GlobalVariable &global : code.globals())
    bytes += code.getDataLayout().getTypeAllocSize(global.getValueType());
  if (machine.getTargetTriple().isX86_64() && bytes >= uint64_t(1) << 30)
    machine.setCodeModel(CodeModel::Medium);
}

void stow::compile_tool::optimize(Module &code, TargetMachine &machine,
                                  OptimizationLevel level) {
  pickCodeModel(code, machine);
  for (Function &function : code) {
    if (function.isDeclaration())
      continue;
    // Otherwise an Arm object needs the unwinder of the C++ runtime.
    function.setDoesNotThrow();
    if (level.isOptimizingForSize() && !function.hasOptNone())
      function.addFnAttr(Attribute::OptimizeForSize);
  }

  PipelineTuningOptions tuning;
  // Unrolling the small windows of convolutions multiplies the compile time.
  tuning.LoopUnrolling = level == OptimizationLevel::O3;
  tuning.LoopVectorization = level.getSpeedupLevel() > 1;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(level).run(code, modules);
}
