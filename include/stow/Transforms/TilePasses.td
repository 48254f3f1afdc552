//===- TilePasses.td - Runs the peak slice by slice --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_TILEPASSES_TD
#define STOW_TRANSFORMS_TILEPASSES_TD

include "stow/Transforms/BudgetOptions.td"

def Tile : Pass<"stow-tile"> {
  let summary = "Run the ops at the peak slice by slice";
  let description = [{
    Replaces groups of tensor ops with `scf.for` loops over one parallel
    dimension, so that what passes between them never exists whole. Results
    keep their bits. Convolutions recompute their halos, which may add a tenth
    to the work, or double it if only that meets a budget.

    Without a budget the pass aims for the lowest peak. With one, or with a
    capacity on the first pool of `stow.target`, it tiles only as much as the
    program needs to fit; it finds that out by planning a copy of the module
    with the given `alignment`, `arena` and `effort`. Either way it takes the
    largest slices that do the job. It never fails for want of memory: that is
    for `stow-plan-memory` to report.

    Groups are runs of neighbouring ops, so `stow-schedule` should come first.
    The choice is by dynamic programming on estimated live bytes, and is not
    always the best there is.
  }];
  let options = plannerOptions # [hostOption];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

#endif // STOW_TRANSFORMS_TILEPASSES_TD
