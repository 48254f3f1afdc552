//===- PlanFacts.cpp - What all reports agree on --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/PlanFacts.h"

#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

view::NotCounted stow::getNotCounted(const ModulePlan &plan,
                                     const FunctionPlan &function) {
  FunctionOpInterface op = function.function;
  DataLayout layout = DataLayout::closest(op);
  view::NotCounted bytes;
  // What lives on the host never counts.
  auto add = [&](uint64_t &sum, Counted kind, Type type, bool isOnHost) {
    if (auto buffer = dyn_cast<MemRefType>(type))
      if (isOnHost || !llvm::is_contained(plan.counted, kind))
        sum += getByteSize(buffer, layout).value_or(0);
  };
  for (auto [index, type] : llvm::enumerate(op.getArgumentTypes()))
    if (!op.getArgAttr(index, "bufferize.result"))
      add(bytes.arguments, Counted::Arguments, type,
          !function.isEntry || op.getArgAttr(index, annotation::pool));
  DenseSet<StringRef> seen;
  SymbolTableCollection symbols;
  auto isOnHost = [&](memref::GetGlobalOp use) {
    return !plan.counted.empty() &&
           symbols.lookupNearestSymbolFrom(use, use.getNameAttr())
               ->hasAttr(annotation::pool);
  };
  op.walk([&](Operation *inner) {
    if (auto alloca = dyn_cast<memref::AllocaOp>(inner))
      add(bytes.stack, Counted::Stack, alloca.getType(), /*isOnHost=*/false);
    else if (auto use = dyn_cast<memref::GetGlobalOp>(inner))
      if (seen.insert(use.getName()).second)
        add(bytes.globals, Counted::Constants, use.getType(), isOnHost(use));
  });
  return bytes;
}

Value stow::getValue(const Site &site) {
  bool isResult = site.kind == Site::Kind::Allocation ||
                  site.kind == Site::Kind::CallResult ||
                  site.kind == Site::Kind::OtherAllocation;
  return isResult ? site.op->getResult(site.index) : Value();
}

StringRef stow::getKindName(const BufferPlan &buffer, const BufferUses &uses) {
  if (buffer.placement != Placement::Slot)
    return buffer.placement == Placement::Result ? "result" : "unplanned";
  switch (buffer.site.kind) {
  case Site::Kind::Workspace:
    return "workspace";
  case Site::Kind::Frame:
    return "callee's frame";
  case Site::Kind::Lanes:
    return "scratch of a parallel loop";
  default:
    return uses.isShared(getValue(buffer.site)) ? "shared between streams"
                                                : "temporary";
  }
}

SmallVector<PeakEntry> stow::getPeak(const FunctionPlan &function,
                                     unsigned pool, const BufferUses &uses) {
  SmallVector<PeakEntry> entries;
  if (const FramePlan *frame = function.getScratch(pool)) {
    // Slots that take one offset hold it in turn; the largest stands for all.
    llvm::MapVector<std::pair<SiteId, int64_t>, const BufferPlan *> largest;
    for (SiteId id : frame->buffers) {
      const BufferPlan &buffer = function.buffers[id];
      auto isAtPeak = [&](Span span) { return span.contains(frame->peakTick); };
      if (buffer.donor || !isAtPeak(buffer.alive) ||
          llvm::any_of(buffer.idle, isAtPeak))
        continue;
      for (int64_t offset : buffer.offsets) {
        const BufferPlan *&other =
            largest[{buffer.lender.value_or(function.buffers.size()), offset}];
        if (!other || *other->size <= *buffer.size)
          other = &buffer;
      }
    }
    for (const BufferPlan *buffer : llvm::make_second_range(largest))
      entries.push_back({buffer->site.op, *buffer->size,
                         getKindName(*buffer, uses),
                         buffer->lender.has_value()});
  }
  DenseMap<Operation *, StringRef> kinds;
  for (const BufferPlan &buffer : function.buffers)
    if (buffer.placement != Placement::Slot)
      kinds[buffer.site.op] = getKindName(buffer, uses);
  for (auto [op, bytes] : function.heap[pool].atPeak)
    entries.push_back({op, bytes, kinds.lookup_or(op, "callee")});
  llvm::stable_sort(entries, [](const PeakEntry &a, const PeakEntry &b) {
    return a.bytes > b.bytes;
  });
  return entries;
}

std::vector<std::optional<SwapFacts>>
stow::getSwapFacts(const ModulePlan &plan) {
  std::vector<std::optional<SwapFacts>> facts(plan.functions.size());
  // Callees come first, so each function that reaches a swap follows one that
  // holds it.
  bool hasSwaps = false;
  for (auto [function, entry] : llvm::zip_equal(plan.functions, facts)) {
    FunctionOpInterface op = function.function;
    hasSwaps = hasSwaps || op.walk([](SwapOpInterface) {
                               return WalkResult::interrupt();
                             }).wasInterrupted();
    if (!hasSwaps)
      continue;
    Timing timing = predictTiming(op);
    if (timing.copies.empty() && timing.bytesToHost + timing.bytesFromHost == 0)
      continue;
    entry = {std::move(timing)};
    if (auto bound = op->getAttrOfType<FloatAttr>(annotation::timeBound))
      entry->lowerBound = bound.getValueAsDouble();
  }
  return facts;
}

std::string stow::formatPlace(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}
