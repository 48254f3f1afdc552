//===- PlanReport.cpp - Tells the user about a plan -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/PlanReport.h"

#include "Report/AliasFacts.h"
#include "Report/RerunFacts.h"
#include "Report/Traffic.h"
#include "mlir/IR/Remarks.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

static std::string formatLocation(Location loc) {
  if (std::string place = formatPlace(loc); !place.empty())
    return place;
  if (auto named = loc->findInstanceOf<NameLoc>())
    return llvm::formatv("an unknown location named {0}",
                         Attribute(named.getName()));
  return "an unknown location";
}

std::string stow::formatSeconds(double seconds) {
  return llvm::formatv("{0:f1} us", seconds * 1e6);
}

std::string stow::formatNotCounted(view::NotCounted bytes) {
  return llvm::formatv("not counted: arguments {0}, globals {1}, stack {2}",
                       bytes.arguments, bytes.globals, bytes.stack);
}

SmallVector<std::string> stow::formatStages(ArrayRef<view::Stage> stages) {
  SmallVector<std::string> lines;
  std::optional<uint64_t> before;
  for (const auto &[name, after] : stages) {
    std::string &line = lines.emplace_back(
        name + ": " + (after ? std::to_string(*after) + " bytes" : "no bound"));
    if (before && after)
      line += *after <= *before ? ", saves " + std::to_string(*before - *after)
                                : ", adds " + std::to_string(*after - *before);
    before = after;
  }
  return lines;
}

SmallVector<std::string> stow::formatSwaps(const SwapFacts &swaps) {
  const Timing &timing = swaps.timing;
  SmallVector<std::string> lines = {
      llvm::formatv("moved: {0:f0} bytes to the host, {1:f0} from it",
                    timing.bytesToHost, timing.bytesFromHost),
      "predicted time: " + formatSeconds(timing.seconds) + ", " +
          formatSeconds(timing.secondsWithoutSwaps) + " without swaps"};
  if (swaps.lowerBound)
    lines.back() += ", lower bound " + formatSeconds(*swaps.lowerBound);
  return lines;
}

static void printPool(const ModulePlan &plan, const FunctionPlan &function,
                      unsigned index, const BufferUses &uses, raw_ostream &os) {
  const Pool &pool = plan.pools[index];
  const HeapUsage &heap = function.heap[index];
  uint64_t total = getBudgetedBytes(plan, function, index);
  if (index > 0 && total == 0 && !heap.unbounded)
    return;
  os << "  pool " << pool.name << "\n";
  if (const FramePlan *frame = function.getScratch(index)) {
    uint64_t unshared = 0;
    for (SiteId id : frame->buffers)
      unshared += *function.buffers[id].size;
    os << "    arena: " << frame->size << " bytes, lower bound "
       << frame->lowerBound
       << (frame->size == frame->lowerBound ? ", optimal\n" : "\n")
       << "    slots: " << frame->buffers.size() << ", of " << unshared
       << " bytes in all\n"
       << "    peak load: " << frame->peakLoad << " bytes\n";
  }
  if (heap.unbounded) {
    os << "    total: no bound\n";
    return;
  }
  os << "    total: " << total << " bytes";
  if (pool.capacity && function.isEntry)
    os << " of " << *pool.capacity;
  os << "\n";
  SmallVector<PeakEntry> peak = getPeak(function, index, uses);
  for (const PeakEntry &entry : ArrayRef(peak).take_front(maxBuffersShown)) {
    std::string place = formatPlace(entry.origin.loc);
    os << "    at the peak: " << entry.bytes << " bytes, " << entry.kind << ", "
       << (place.empty() ? "an unknown location" : place)
       << entry.origin.formatDetails() << "\n";
  }
}

void stow::printPlanSummary(const ModulePlan &plan, const StageLog &log,
                            raw_ostream &os) {
  for (const FunctionPlan &function : plan.functions) {
    os << "@" << FunctionOpInterface(function.function).getName() << "\n";
    BufferUses uses(function.function);
    for (unsigned pool : llvm::seq<unsigned>(plan.pools.size()))
      printPool(plan, function, pool, uses, os);
    for (const BufferPlan &buffer : function.buffers)
      if (buffer.placement == Placement::Heap)
        os << "  unplanned: " << buffer.site.type << " at "
           << formatLocation(buffer.site.op->getLoc()) << ": "
           << buffer.unplanned.reason << "\n";
    os << "  " << formatNotCounted(getNotCounted(plan, function)) << "\n";
  }

  // Users check the lines above with CHECK-NEXT, so new ones go below.
  auto printSection = [&](const Twine &title, ArrayRef<std::string> lines) {
    if (!lines.empty())
      os << title << "\n  " << llvm::join(lines, "\n  ") << "\n";
  };
  for (auto [function, swaps] :
       llvm::zip_equal(plan.functions, getSwapFacts(plan))) {
    StringRef name = FunctionOpInterface(function.function).getName();
    for (auto [index, pool] : llvm::enumerate(plan.pools))
      printSection(llvm::formatv("stages of @{0} in {1}", name, pool.name),
                   formatStages(log.getStages(plan, function, index)));
    if (swaps)
      printSection("swaps of @" + name, formatSwaps(*swaps));
    printSection("state of @" + name, formatAliases(function.function));
    if (swaps) {
      printSection("traffic of @" + name, formatTraffic(swaps->timing));
      printSection("nests of @" + name, formatNests(swaps->timing));
    }
    printSection(
        "not split further in @" + name,
        llvm::map_to_vector(log.getUnsplit(name), [](const view::Unsplit &it) {
          return "'" + it.op + "'" +
                 (it.location.empty() ? "" : " at " + it.location) + ": " +
                 it.reason;
        }));
    printSection("recomputed in @" + name, formatReruns(function.function));
  }
}

void stow::emitPlanRemarks(const ModulePlan &plan) {
  for (const FunctionPlan &function : plan.functions) {
    FunctionOpInterface op = function.function;
    auto named = [&](StringRef name) {
      return remark::RemarkOpts::name(name).category("stow").function(
          op.getName());
    };
    for (const FramePlan &frame : function.frames)
      if (frame.isScratch())
        remark::passed(op.getLoc(), named("Arena"))
            << remark::metric("Pool", plan.pools[frame.pool].name.str())
            << remark::metric("Bytes", frame.size)
            << remark::metric("LowerBound", frame.lowerBound);
    for (const BufferPlan &buffer : function.buffers)
      if (buffer.placement == Placement::Heap)
        remark::missed(buffer.site.op->getLoc(), named("Unplanned"))
            << remark::reason("{0}", buffer.unplanned.reason);
  }
}

LogicalResult stow::checkAllPlanned(const ModulePlan &plan, StringRef demand) {
  for (const FunctionPlan &function : plan.functions)
    for (const BufferPlan &buffer : function.buffers) {
      Operation *op = buffer.site.op;
      if (buffer.placement != Placement::Heap ||
          op->hasAttr(annotation::external) ||
          buffer.site.kind == Site::Kind::CallResult)
        continue;
      InFlightDiagnostic error = emitError(op->getLoc())
                                 << demand << " needs this buffer planned, but "
                                 << buffer.unplanned.reason;
      if (buffer.unplanned.op != op)
        error.attachNote(buffer.unplanned.op->getLoc()) << "because of this op";
      return error;
    }
  return success();
}
