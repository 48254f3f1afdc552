//===- Traffic.cpp - What crosses the link, and why -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/Traffic.h"

#include "Analysis/Target/CostModel.h"
#include "Dialect/ValueKinds.h"
#include "Report/PlanReport.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

static std::string getName(Value host) {
  if (auto argument = dyn_cast<BlockArgument>(host))
    return llvm::formatv("argument {0}", argument.getArgNumber());
  if (auto global = host.getDefiningOp<memref::GetGlobalOp>())
    return llvm::formatv("constant {0}", global.getNameAttr());
  Operation *exit = host.getParentBlock()->getTerminator();
  bool isReturned = isa<FunctionOpInterface>(exit->getParentOp()) &&
                    llvm::any_of(exit->getOperands(), [&](Value result) {
                      return getViewRoot(result) == host;
                    });
  return isReturned ? "result" : "temporary";
}

std::vector<view::Traffic> stow::describeTraffic(const Timing &timing) {
  llvm::MapVector<Value, view::Traffic> byBuffer;
  for (Timing::Copy copy : timing.copies) {
    bool isToHost = isa<SwapOutOp>(*copy.op);
    Value host = getViewRoot(copy.op->getOperand(isToHost));
    view::Traffic &traffic = byBuffer[host];
    if (traffic.name.empty())
      traffic = {getName(host), llvm::formatv("{0}", host.getType()),
                 formatPlace(host.getLoc())};
    (isToHost ? traffic.bytesToHost : traffic.bytesFromHost) += copy.totalBytes;
    traffic.stall += copy.totalStall;
  }

  auto order = llvm::to_vector(llvm::seq(byBuffer.size()));
  auto getEntry = [&](size_t index) -> view::Traffic & {
    return byBuffer.begin()[index].second;
  };
  llvm::stable_sort(order, [&](size_t a, size_t b) {
    return getEntry(a).bytesToHost + getEntry(a).bytesFromHost >
           getEntry(b).bytesToHost + getEntry(b).bytesFromHost;
  });
  std::vector<view::Traffic> sorted;
  llvm::append_range(sorted, llvm::map_range(order, getEntry));
  return sorted;
}

std::vector<view::Nest> stow::describeNests(const Timing &timing) {
  llvm::MapVector<Operation *, double> stalls;
  for (Timing::Copy copy : timing.copies) {
    Operation *outer = copy.op;
    while (!isa<FunctionOpInterface>(outer->getParentOp()))
      outer = outer->getParentOp();
    if (isa<LoopLikeOpInterface>(outer))
      stalls[outer] += copy.totalStall;
  }
  if (stalls.empty())
    return {};

  CostModel costs(stalls.front().first);
  std::vector<view::Nest> nests;
  for (auto [loop, stall] : stalls)
    nests.push_back(
        {formatPlace(loop->getLoc()), costs.getSeconds(loop) + stall, stall});
  return nests;
}

static std::string formatAt(StringRef location) {
  return location.empty() ? "" : (", at " + location).str();
}

SmallVector<std::string> stow::formatTraffic(const Timing &timing) {
  std::vector<view::Traffic> all = describeTraffic(timing);
  SmallVector<std::string> lines;
  for (const view::Traffic &it : ArrayRef(all).take_front(maxBuffersShown))
    lines.push_back(llvm::formatv(
        "{0}, {1}: {2:f0} bytes fetched, {3:f0} stored, stalls {4}{5}", it.name,
        it.type, it.bytesFromHost, it.bytesToHost, formatSeconds(it.stall),
        formatAt(it.location)));
  if (all.size() > maxBuffersShown)
    lines.push_back(
        llvm::formatv("and {0} with less", all.size() - maxBuffersShown));
  return lines;
}

SmallVector<std::string> stow::formatNests(const Timing &timing) {
  std::vector<view::Nest> all = describeNests(timing);
  llvm::sort(all, [](const view::Nest &a, const view::Nest &b) {
    return std::tie(b.seconds, b.stall, a.location) <
           std::tie(a.seconds, a.stall, b.location);
  });
  SmallVector<std::string> lines;
  for (const view::Nest &it : ArrayRef(all).take_front(maxBuffersShown))
    lines.push_back(llvm::formatv(
        "{0}, stalls {1}, waits for {2}{3}", formatSeconds(it.seconds),
        formatSeconds(it.stall), it.waitsForLink() ? "the link" : "compute",
        formatAt(it.location)));
  if (all.size() > maxBuffersShown)
    lines.push_back(
        llvm::formatv("and {0} quicker ones", all.size() - maxBuffersShown));
  return lines;
}
