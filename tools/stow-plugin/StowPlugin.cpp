//===- StowPlugin.cpp - Stowage as a plugin for mlir-opt ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/ShortMessages.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "stow/Registration.h"

// A user may load both entry points.
static void registerPassesOnce() {
  [[maybe_unused]] static bool done = (stow::registerStowPasses(), true);
}

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Stow", STOW_VERSION,
          [](mlir::DialectRegistry *registry) {
            stow::registerStowDialect(*registry);
            stow::shortenMessages(*registry, /*input=*/std::nullopt);
            registerPassesOnce();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Stow", STOW_VERSION, registerPassesOnce};
}
