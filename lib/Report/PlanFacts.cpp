//===- PlanFacts.cpp - What all reports agree on --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/PlanFacts.h"

#include "Analysis/Target/Pools.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"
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

/// The constant of which `op` fetches all or a part, or null.
static memref::GlobalOp getFetchedWeight(Operation *op) {
  auto fetch = dyn_cast<SwapInOp>(op);
  auto use =
      fetch
          ? getViewRoot(fetch.getSource()).getDefiningOp<memref::GetGlobalOp>()
          : nullptr;
  auto global = use ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                          use, use.getNameAttr())
                    : nullptr;
  return global && global.getConstant() ? global : nullptr;
}

static bool holdsWeight(Value buffer, const BufferUses &uses) {
  SmallVector<Operation *> writers = uses.getWriters(buffer);
  return !writers.empty() && llvm::all_of(writers, getFetchedWeight);
}

StringRef Origin::getLayer() const {
  auto named = loc->findInstanceOf<NameLoc>();
  return named ? named.getName().getValue() : "";
}

std::string Origin::formatDetails() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  constexpr size_t mostCharacters = 120;
  // TFLite joins the names of all layers that it has fused.
  if (StringRef layer = getLayer().split(';').first; !layer.empty()) {
    os << ", layer \"";
    llvm::printEscapedString(layer.take_front(mostCharacters), os);
    os << (layer.size() > mostCharacters ? "...\"" : "\"");
  }
  if (writer)
    os << ", " << writer->getName();
  if (auto buffer = dyn_cast_or_null<MemRefType>(type)) {
    os << ", ";
    for (int64_t extent : buffer.getShape())
      os << (ShapedType::isDynamic(extent) ? "?" : std::to_string(extent))
         << 'x';
    os << buffer.getElementType();
  }
  return text;
}

/// Ops that only prepare or move a buffer say less of it than one that
/// computes, and a sum says more than the elementwise ops after it.
static int rankWriter(Operation *op) {
  if (isa<linalg::FillOp, linalg::BroadcastOp>(op))
    return 0;
  if (isa<SwapOpInterface, memref::CopyOp, linalg::CopyOp>(op))
    return 1;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && structured.getNumReductionLoops() > 0 ? 3 : 2;
}

Origin stow::getOrigin(const Site &site, const BufferUses &uses) {
  Origin origin{site.op->getLoc(), nullptr, site.type};
  Value buffer = getValue(site);
  if (!buffer)
    return origin;
  for (Operation *writer : uses.getWriters(buffer))
    if (!origin.writer || rankWriter(writer) > rankWriter(origin.writer))
      origin.writer = writer;
  // Front ends merge equal `tensor.empty`s, so the location of an allocation
  // may be that of another layer.
  if (origin.writer && rankWriter(origin.writer) >= 2 &&
      origin.writer->getLoc()->findInstanceOf<NameLoc>())
    origin.loc = origin.writer->getLoc();
  return origin;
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
    if (holdsWeight(getValue(buffer.site), uses))
      return "weight";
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
      entries.push_back({getOrigin(buffer->site, uses), buffer->site.op,
                         *buffer->size, getKindName(*buffer, uses),
                         buffer->lender.has_value()});
  }
  DenseMap<Operation *, const BufferPlan *> buffers;
  for (const BufferPlan &buffer : function.buffers)
    if (buffer.placement != Placement::Slot)
      buffers[buffer.site.op] = &buffer;
  for (auto [op, bytes] : function.heap[pool].atPeak)
    if (const BufferPlan *buffer = buffers.lookup(op))
      entries.push_back({getOrigin(buffer->site, uses), op, bytes,
                         getKindName(*buffer, uses)});
    else
      entries.push_back({{op->getLoc()}, op, bytes, "callee"});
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
  if (place.getLine() == 0)
    return place.getFilename().str();
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}
