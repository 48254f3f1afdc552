//===- RerunFacts.cpp - What reports say of recomputation -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/RerunFacts.h"

#include "Analysis/Target/CostModel.h"
#include "Report/PlanReport.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

static void addBody(Operation *parent, double trips, bool isInRerun,
                    CostModel &costs, view::Reruns &reruns) {
  CostModel::Body body = costs.getBody(parent);
  trips *= body.trips;
  for (Block *block : body.blocks)
    for (Operation &op : *block) {
      bool isRerun = isInRerun || op.hasAttr(annotation::recomputed);
      if (isRerun && !isInRerun)
        reruns.seconds += trips * costs.getSeconds(&op);
      (isRerun ? reruns.operations : reruns.otherOperations) +=
          trips * costs.countOperations(&op);
      if (!isa<CallOpInterface>(op))
        addBody(&op, trips, isRerun, costs, reruns);
    }
}

std::optional<view::Reruns> stow::describeReruns(FunctionOpInterface function) {
  view::Reruns reruns;
  function.walk([&](Operation *op) {
    reruns.ops += op->hasAttr(annotation::recomputed);
  });
  if (reruns.ops == 0)
    return std::nullopt;
  CostModel costs(function);
  addBody(function, /*trips=*/1, /*isInRerun=*/false, costs, reruns);
  return reruns;
}

SmallVector<std::string> stow::formatReruns(FunctionOpInterface function) {
  std::optional<view::Reruns> reruns = describeReruns(function);
  if (!reruns)
    return {};
  return {llvm::formatv("ops that run again: {0}", reruns->ops),
          llvm::formatv("added work: {0:f0} operations, {1:f1}% of the others",
                        reruns->operations,
                        100 * reruns->operations /
                            std::max(reruns->otherOperations, 1.0)),
          "added time: " + formatSeconds(reruns->seconds)};
}
