//===- Passes.cpp - The passes and pipelines, from C ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow-c/Passes.h"

#include "Dialect/ValueKinds.h"
#include "Report/Refusal.h"
#include "mlir/CAPI/Diagnostics.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/Registration.h"

using namespace mlir;
using namespace stow;

static MlirLogicalResult
addPipeline(decltype(&buildStowPipeline) build, MlirOpPassManager passManager,
            MlirStringRef text, MlirStringCallback onError, void *userData) {
  PipelineOptions options;
  std::string message;
  llvm::raw_string_ostream errors(message);
  std::optional<std::string> mistake;
  if (succeeded(options.parseFromString(unwrap(text), errors)))
    mistake = options.findMistake();
  else if (message.empty()) // LLVM has printed the details to stderr.
    mistake = ("an option has a wrong value in '" + unwrap(text) + "'").str();
  else
    mistake = StringRef(message).trim().str();
  if (!mistake)
    return wrap(build(*unwrap(passManager), options));
  if (onError)
    onError(wrap(StringRef(*mistake)), userData);
  return mlirLogicalResultFailure();
}

void mlirRegisterStowPasses() {
  [[maybe_unused]] static bool done = (registerStowPasses(), true);
}

MlirStringRef stowDiagnosticGetRefusal(MlirDiagnostic diagnostic) {
  return wrap(getRefusalJson(unwrap(diagnostic)));
}

intptr_t stowFunctionGetAliasedArgument(MlirOperation function,
                                        intptr_t result) {
  if (auto op = dyn_cast<FunctionOpInterface>(unwrap(function)))
    for (AliasedResult alias : getAliases(op))
      if (alias.result == result)
        return alias.argument;
  return -1;
}

MlirLogicalResult stowAddPipeline(MlirOpPassManager passManager,
                                  MlirStringRef options,
                                  MlirStringCallback onError, void *userData) {
  return addPipeline(buildStowPipeline, passManager, options, onError,
                     userData);
}

MlirLogicalResult stowAddPlanPipeline(MlirOpPassManager passManager,
                                      MlirStringRef options,
                                      MlirStringCallback onError,
                                      void *userData) {
  return addPipeline(buildStowPlanPipeline, passManager, options, onError,
                     userData);
}
