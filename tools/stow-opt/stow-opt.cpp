//===- stow-opt.cpp - mlir-opt with Stowage built in ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "stow/Registration.h"

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  stow::registerStowPasses();

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  stow::registerStowDialect(registry);

  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Fits tensor programs into memory\n", registry));
}
