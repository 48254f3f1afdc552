//===- PlanReport.cpp - Tells the user about a plan -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/PlanReport.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Remarks.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

static constexpr size_t maxBuffersShown = 8;

namespace {
struct PeakEntry {
  Operation *op;
  int64_t bytes;
  StringRef kind;
};
} // namespace

static StringRef getKindName(Site::Kind kind) {
  switch (kind) {
  case Site::Kind::Workspace:
    return "workspace";
  case Site::Kind::Frame:
    return "callee's frame";
  case Site::Kind::Lanes:
    return "scratch of a parallel loop";
  default:
    return "temporary";
  }
}

/// What is alive at the peaks of the arena and of the heap, largest first.
static SmallVector<PeakEntry> getPeak(const FunctionPlan &function,
                                      unsigned pool) {
  SmallVector<PeakEntry> entries;
  if (const FramePlan *frame = function.getScratch(pool))
    for (SiteId id : frame->buffers) {
      const BufferPlan &buffer = function.buffers[id];
      if (buffer.alive.contains(frame->peakTick))
        entries.append(buffer.offsets.size(), {buffer.site.op, *buffer.size,
                                               getKindName(buffer.site.kind)});
    }
  DenseMap<Operation *, StringRef> kinds;
  for (const BufferPlan &buffer : function.buffers)
    if (buffer.placement != Placement::Slot)
      kinds[buffer.site.op] =
          buffer.placement == Placement::Result ? "result" : "unplanned";
  for (auto [op, bytes] : function.heap[pool].atPeak)
    entries.push_back({op, bytes, kinds.lookup_or(op, "callee")});
  llvm::stable_sort(entries, [](const PeakEntry &a, const PeakEntry &b) {
    return a.bytes > b.bytes;
  });
  return entries;
}

/// An out-parameter of dynamic shape is as large as the slot copied into it.
static std::optional<int64_t> getOutParameterSize(const FunctionPlan &plan,
                                                  Value parameter) {
  auto type = cast<MemRefType>(parameter.getType());
  if (type.hasStaticShape())
    return getByteSize(type, DataLayout::closest(plan.function));
  auto copy = parameter.hasOneUse()
                  ? dyn_cast<memref::CopyOp>(*parameter.user_begin())
                  : nullptr;
  Operation *source =
      copy ? getViewRoot(copy.getSource()).getDefiningOp() : nullptr;
  for (const BufferPlan &buffer : plan.buffers)
    if (buffer.site.op == source && buffer.site.kind == Site::Kind::Allocation)
      return buffer.size;
  return std::nullopt;
}

/// With `arena=global`, results are arguments, and still count.
static int64_t getOutParameterBytes(const FunctionPlan &plan,
                                    const Pool &pool) {
  FunctionOpInterface function = plan.function;
  uint64_t bytes = 0;
  for (BlockArgument argument : function.getArguments())
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      if (function.getArgAttr(argument.getArgNumber(), "bufferize.result") &&
          (function.getArgAttr(argument.getArgNumber(), annotation::pool)
               ? pool.name == annotation::hostPool
               : type.getMemorySpace() == pool.space &&
                     pool.name != annotation::hostPool))
        bytes = std::min<uint64_t>(
            bytes + getOutParameterSize(plan, argument).value_or(INT64_MAX),
            INT64_MAX);
  return bytes;
}

uint64_t stow::getBudgetedBytes(const ModulePlan &plan,
                                const FunctionPlan &function, unsigned pool) {
  // An out-parameter is in the first pool of its memory space.
  bool isFirst = plan.pools[pool].name == annotation::hostPool ||
                 llvm::none_of(ArrayRef(plan.pools).take_front(pool),
                               [&](const Pool &other) {
                                 return other.space == plan.pools[pool].space;
                               });
  return uint64_t(function.getTotal(pool)) +
         (isFirst ? getOutParameterBytes(function, plan.pools[pool]) : 0);
}

static std::string formatLocation(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "an unknown location";
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}

/// Prints the bytes that the budget leaves out.
static void printUncounted(FunctionOpInterface function, raw_ostream &os) {
  DataLayout layout = DataLayout::closest(function);
  uint64_t arguments = 0, constants = 0, stack = 0;
  auto add = [&](uint64_t &sum, Type type) {
    if (auto buffer = dyn_cast<MemRefType>(type))
      sum += getByteSize(buffer, layout).value_or(0);
  };
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (!function.getArgAttr(index, "bufferize.result"))
      add(arguments, type);
  DenseSet<StringRef> globals;
  function.walk([&](Operation *op) {
    if (auto alloca = dyn_cast<memref::AllocaOp>(op))
      add(stack, alloca.getType());
    else if (auto global = dyn_cast<memref::GetGlobalOp>(op))
      if (globals.insert(global.getName()).second)
        add(constants, global.getType());
  });
  os << "  not counted: arguments " << arguments << ", globals " << constants
     << ", stack " << stack << "\n";
}

void stow::printPlanSummary(const ModulePlan &plan, raw_ostream &os) {
  for (const FunctionPlan &function : plan.functions) {
    os << "@" << FunctionOpInterface(function.function).getName() << "\n";
    for (auto [index, pool] : llvm::enumerate(plan.pools)) {
      const FramePlan *frame = function.getScratch(index);
      const HeapUsage &heap = function.heap[index];
      uint64_t total = getBudgetedBytes(plan, function, index);
      if (index > 0 && total == 0 && !heap.unbounded)
        continue;
      os << "  pool " << pool.name << "\n";
      if (frame) {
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
        continue;
      }
      os << "    total: " << total << " bytes";
      if (pool.capacity && function.isEntry)
        os << " of " << *pool.capacity;
      os << "\n";
      SmallVector<PeakEntry> peak = getPeak(function, index);
      for (const PeakEntry &entry : ArrayRef(peak).take_front(maxBuffersShown))
        os << "    at the peak: " << entry.bytes << " bytes, " << entry.kind
           << ", " << formatLocation(entry.op->getLoc()) << "\n";
    }
    for (const BufferPlan &buffer : function.buffers)
      if (buffer.placement == Placement::Heap)
        os << "  unplanned: " << buffer.site.type << " at "
           << formatLocation(buffer.site.op->getLoc()) << ": "
           << buffer.unplanned.reason << "\n";
    printUncounted(function.function, os);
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

static LogicalResult checkCapacity(
    const ModulePlan &plan, const FunctionPlan &function, unsigned index,
    function_ref<void(InFlightDiagnostic &, const FunctionPlan &, unsigned)>
        explain) {
  const Pool &pool = plan.pools[index];
  FunctionOpInterface op = function.function;
  if (Escape unbounded = function.heap[index].unbounded) {
    InFlightDiagnostic error = emitError(unbounded.op->getLoc())
                               << "cannot keep @" << op.getName() << " within "
                               << *pool.capacity << " bytes of pool "
                               << pool.name << ": " << unbounded.reason;
    if (unbounded.reason == unboundedSize)
      error << "; give the largest extents as 'stow.bound = [...]' on this "
               "allocation, or on its own function's arguments";
    return error;
  }

  uint64_t total = getBudgetedBytes(plan, function, index);
  if (total <= uint64_t(*pool.capacity))
    return success();
  const FramePlan *frame = function.getScratch(index);
  int64_t arena = frame ? frame->size : 0;
  InFlightDiagnostic error = emitError(op.getLoc())
                             << "@" << op.getName() << " needs " << total
                             << " bytes of pool " << pool.name << ", which has "
                             << *pool.capacity << ": an arena of " << arena;
  if (frame)
    error << (arena == frame->lowerBound
                  ? " (optimal)"
                  : " (lower bound " + std::to_string(frame->lowerBound) + ")");
  error << ", and " << total - arena
        << " for results, callees and unplanned buffers";
  if (function.counted[index] > 0)
    error << ", " << function.counted[index] << " of them counted on request";
  if (explain)
    explain(error, function, index);
  SmallVector<PeakEntry> peak = getPeak(function, index);
  for (const PeakEntry &entry : ArrayRef(peak).take_front(maxBuffersShown))
    error.attachNote(entry.op->getLoc())
        << "alive at the peak: " << entry.bytes << " bytes, " << entry.kind;
  if (peak.size() > maxBuffersShown)
    error.attachNote() << "and " << peak.size() - maxBuffersShown
                       << " smaller buffers";
  return error;
}

LogicalResult stow::checkCapacities(
    const ModulePlan &plan,
    function_ref<void(InFlightDiagnostic &, const FunctionPlan &, unsigned)>
        explain) {
  for (const FunctionPlan &function : plan.functions)
    for (auto [index, pool] : llvm::enumerate(plan.pools))
      if (function.isEntry && pool.capacity &&
          failed(checkCapacity(plan, function, index, explain)))
        return failure();
  return success();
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
