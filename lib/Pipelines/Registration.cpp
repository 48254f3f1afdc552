//===- Registration.cpp - Makes Stowage known to a tool -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Registration.h"

#include "Bufferization/Transfers.h"
#include "Pipelines/UpstreamModels.h"
#include "mlir/Pass/PassRegistry.h"
#include "stow/Dialect/StowDialect.h"
#include "stow/Pipelines/Pipelines.h"
#include "stow/Transforms/FitPasses.h"
#include "stow/Transforms/GpuPasses.h"
#include "stow/Transforms/MemoryPasses.h"
#include "stow/Transforms/OrderPasses.h"
#include "stow/Transforms/PartitionPasses.h"
#include "stow/Transforms/ShufflePasses.h"
#include "stow/Transforms/SignaturePasses.h"
#include "stow/Transforms/TilePasses.h"

using namespace mlir;
using namespace stow;

/// Unlike PassPipelineRegistration, this lets a pipeline refuse its options.
static void registerPipeline(StringRef name, StringRef summary,
                             decltype(&buildStowPipeline) build) {
  registerPassPipeline(
      name, summary,
      [build](OpPassManager &pm, StringRef text,
              function_ref<LogicalResult(const Twine &)> onError) {
        PipelineOptions options;
        std::string message;
        llvm::raw_string_ostream errors(message);
        if (failed(options.parseFromString(text, errors)))
          return message.empty() ? failure()
                                 : onError(StringRef(message).trim());
        if (std::optional<std::string> bad = options.findMistake())
          return onError(*bad);
        return build(pm, options);
      },
      [](function_ref<void(const detail::PassOptions &)> visit) {
        visit(PipelineOptions());
      });
}

void stow::registerStowDialect(mlir::DialectRegistry &registry) {
  registry.insert<StowDialect>();
  registerUpstreamModels(registry);
  registerTransferModels(registry);
}

void stow::registerStowPasses() {
  registerStowFitPasses();
  registerStowGpuPasses();
  registerStowMemoryPasses();
  registerStowOrderPasses();
  registerStowTilePasses();
  registerStowPartitionPasses();
  registerStowShufflePasses();
  registerStowSignaturePasses();
  registerPipeline("stow-pipeline",
                   "Fit a TOSA, tensor or memref program into memory",
                   buildStowPipeline);
  registerPipeline("stow-plan-pipeline",
                   "Bufferize and plan, and leave compute ops as they are",
                   buildStowPlanPipeline);
}
