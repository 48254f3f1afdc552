//===- host.cpp - The least compiler that embeds Stowage ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/Registration.h"

int main(int argc, char **argv) {
  if (argc != 2)
    return 1;
  mlir::DialectRegistry registry;
  registry.insert<mlir::tosa::TosaDialect>();
  stow::registerStowDialect(registry);
  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context);

  stow::PipelineOptions options;
  options.budget = "256KiB";
  mlir::PassManager passes(&context);
  if (!module || failed(stow::buildStowPipeline(passes, options)) ||
      failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
  llvm::outs() << "\n";
  return 0;
}
