//===- FitPasses.td - Meets a budget -----------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_FITPASSES_TD
#define STOW_TRANSFORMS_FITPASSES_TD

include "stow/Transforms/BudgetOptions.td"

def BoundaryPass : Pass<"stow-boundary", "::mlir::ModuleOp"> {
  let summary = "Write down where arguments and results live";
  let description = [{
    Turns `host=` into `stow.pool = "host"` on the arguments and results of
    public functions, and on constant globals. The passes after it read those
    attributes, whether it or the user wrote them.

    A result can move to the host only if it is a new buffer, as every tensor
    result is. For a memref that is known once the function is bufferized, so
    `stow-fit` and `stow-insert-swaps` take `host=` too. They also mark the
    globals that tensor constants become.
  }];
  let options = [hostOption];
}

def Fit : Pass<"stow-fit", "::mlir::ModuleOp"> {
  let summary = "Fuse, order, tile, bufferize and swap to meet a budget";
  let description = [{
    The one loop over decisions on tensors. It carries out each set of
    decisions on a copy of the module, a *trial*, plans its offsets as
    `stow-plan-memory` will, and keeps the quickest trial that fits. A program
    that fits is neither tiled nor recomputed. Without a budget there is one
    trial, which aims for the lowest peak.

    If nothing fits, the error names the cause and the least budget that works.
    `--remarks-filter=stow` shows each trial, and `--debug-only=stow-fit` follows
    the search.
  }];
  let options = plannerOptions # [
    hostOption,
    reportOption,
    ListOption<"skip", "skip", "std::string",
               "Stages to leave out: partition, fuse, lower-tensors, schedule, "
               "tile, insert-swaps">,
    Option<"swaps", "swaps", "std::string", [{""}],
           "Further options of stow-insert-swaps, in braces">,
    Option<"gpu", "gpu", "bool", "false",
           "Run stow-prepare-gpu after bufferization">
  ];
}

def MeasureStage : Pass<"stow-measure-stage", "::mlir::ModuleOp"> {
  let summary = "Note for the report what the module takes before a stage";
  let description = [{
    Bufferizes and plans a copy of the module, and leaves the module as it is.
    The next report of the same pass manager gets a row for `stage`, with the
    bytes that it saved.
  }];
  let options = plannerOptions # [
    Option<"stage", "stage", "std::string", [{""}], "The name of the row">
  ];
}

#endif // STOW_TRANSFORMS_FITPASSES_TD
